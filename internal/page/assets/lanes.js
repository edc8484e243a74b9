// Lanes draws rows along one axis, which the reader can zoom and pan. The axis stays
// in view while the rows scroll. The address keeps the visible stretch under a name,
// and the first visible lane under that name followed by "-top".
//
// A lane is { id, name, note, level }, where the note is a few characters beside the
// name and the level indents it. It may also have a brief name, for when the names lack
// room. The owner has these:
//
//   label                         what the lanes show, in words
//   tick(place)                   the text of a place on the axis
//   paint(pen, lane, area, span)  draws the span of a lane into { x, y, width, height }
//   tip(lane, place)              the tooltip, where the place is undefined off the axis
//   choose(lane, place)           acts on a click, or with no place on Enter
//
// It may also have these:
//
//   unit                          the least distance between two ticks
//   room                          a height in pixels that the lanes fit by growing thin
//   paintOver(pen)                draws across the lanes, by xOf and yOf
class Lanes {
  static axis = 20; // the height of the axis, in pixels
  static narrow = 560; // Below this width, each name has a line of its own.

  lanes = [];
  cursor = 0;
  top = "";

  constructor(parent, name, owner) {
    const box = element("div", { className: "lanes", ariaLabel: owner.label });
    Object.assign(this, { box, name, owner, span: new Span(name) });
    parent.append(box, this.makeBar());
    this.picture = new Picture(box, this);
    this.listenToMouse();
    const { span } = this;
    onKeys(box, {
      ...listKeys(this),
      ArrowLeft: () => span.pan(-0.2, "pan"),
      ArrowRight: () => span.pan(0.2, "pan"),
      "+": () => span.zoom(2),
      "=": () => span.zoom(2),
      "-": () => span.zoom(0.5),
      Escape: () => span.reset(),
    });
    box.addEventListener("scroll", () => this.recordTop());
  }

  makeBar() {
    const button = (text, title, onclick) => element("button", { title, ariaLabel: title, onclick }, text);
    this.status = element("output");
    return element("div", { className: "bar status" },
      button("+", "Zoom in", () => this.span.zoom(2)),
      button("−", "Zoom out", () => this.span.zoom(0.5)),
      button("Whole", "Show the whole axis", () => this.span.reset()),
      this.status,
      element("span", { className: "hints" },
        element("span", {}, "Ctrl+wheel or a drag along the axis zooms, and a drag on the lanes pans."),
        element("span", {}, "↑ ↓ move, Enter chooses, + and − zoom, ← → pan, Esc shows the whole.")));
  }

  // show takes the two ends of the axis, and the shortest stretch that is worth a zoom. If
  // only the owner's way of painting has changed, it must call picture.paint() itself.
  show(lanes, chosenID, ends, shortest) {
    const { span, owner } = this;
    span.read(ends, shortest);
    this.status.value = span.isWhole ? "" : `${owner.tick(this.rounded(span.from))} to ${owner.tick(this.rounded(span.to))}`;
    this.update(lanes, chosenID, address.get(this.name + "-top"));
    this.repaint(span.from, span.to);
  }

  repaint = memo(() => this.picture.paint());

  update = memo((lanes, chosenID, top) => {
    const chosen = chosenID === this.chosenID ? -1 : lanes.findIndex(({ id }) => id === chosenID);
    this.cursor = chosen >= 0 ? chosen : clamp(this.cursor, 0, Math.max(lanes.length - 1, 0));
    this.owesReveal ||= chosen >= 0 && top === this.top;
    this.longestLabel = lanes.reduce((most, { name, note, level }) => Math.max(most, name.length + note.length + Math.min(level, 6)), 0);
    Object.assign(this, { lanes, chosenID, top });
    this.fit();
  });

  // fit lays the lanes out for the width of the box, and scrolls to where the address says.
  fit() {
    const { box, picture } = this;
    if (!picture.width) return;
    const { room } = this.owner;
    this.stacked = !room && picture.width < Lanes.narrow;
    this.row = this.stacked ? 32 : room ? clamp(Math.floor(room / this.lanes.length), 3, 20) : 20;
    this.left = this.stacked ? 0 : Math.round(Math.min((this.longestLabel + 4) * picture.character, picture.width / 3));
    this.isTight = (this.longestLabel + 4) * picture.character > picture.width / 3;
    picture.height = this.yOf(this.lanes.length);
    if (this.topLane() !== Number(this.top)) box.scrollTop = Number(this.top) * this.row;
    if (this.owesReveal) this.revealCursor();
    this.owesReveal = false;
    picture.paint();
  }

  topLane() {
    return Math.round(this.box.scrollTop / this.row);
  }

  recordTop() {
    if (!this.picture.width || this.topLane() === Number(this.top)) return;
    this.top = String(this.topLane() || "");
    address.amend({ [this.name + "-top"]: this.top });
  }

  yOf(index) {
    return Lanes.axis + index * this.row;
  }

  xOf(place) {
    return this.left + ((place - this.span.from) / this.span.size) * (this.picture.width - this.left);
  }

  // placeAt returns the place on the axis of a column of pixels, or undefined among the names.
  placeAt(x) {
    return x < this.left ? undefined : this.rounded(this.span.at(this.shareAt(x)));
  }

  // shareAt returns how far along the axis a column of pixels is.
  shareAt(x) {
    return (x - this.left) / (this.picture.width - this.left);
  }

  // rounded drops the digits of a place that are much finer than a pixel.
  rounded(place) {
    const grain = 10 ** Math.max(Math.floor(Math.log10(this.span.size / 1000)), 0);
    return Math.round(place / grain) * grain;
  }

  // indexAt returns the index of the lane at a height, or -1 on the axis.
  indexAt(y) {
    return y - this.box.scrollTop < Lanes.axis ? -1 : Math.floor((y - Lanes.axis) / this.row);
  }

  listenToMouse() {
    const { picture, span } = this;
    let drag;
    picture.canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      const [x, y] = picture.place(event);
      drag = { x, index: this.indexAt(y), from: span.from, moved: false };
      picture.canvas.setPointerCapture(event.pointerId);
      address.endGesture();
    };
    picture.canvas.onpointermove = (event) => {
      const [x] = picture.place(event);
      if (!drag || (!drag.moved && Math.abs(x - drag.x) < 4)) return;
      drag.moved = true;
      const from = drag.from + (this.shareAt(drag.x) - this.shareAt(x)) * span.size;
      if (drag.index >= 0) span.go(from, from + span.size, "drag");
      else this.marked = [drag.x, x].map((edge) => clamp(edge, this.left, picture.width)).sort((a, b) => a - b);
      picture.paint();
    };
    picture.canvas.onpointerup = () => {
      if (this.marked) span.go(...this.marked.map((x) => span.at(this.shareAt(x))));
      if (drag && !drag.moved && this.lanes[drag.index]) {
        this.cursor = drag.index;
        this.choose(this.placeAt(drag.x));
      }
    };
    picture.canvas.onlostpointercapture = () => {
      drag = this.marked = undefined;
      picture.paint();
    };
    picture.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  // wheel zooms with Ctrl, which a pinch on a touchpad also reports, and pans sideways.
  wheel(event) {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      const share = clamp(this.shareAt(this.picture.place(event)[0]), 0, 1);
      this.span.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), share, "wheel");
    } else if (sideways) {
      this.span.pan(sideways / this.picture.width, "wheel");
    } else {
      return;
    }
    event.preventDefault();
  }

  moveBy(rows) {
    if (this.lanes.length === 0) return;
    this.cursor = clamp(this.cursor + rows, 0, this.lanes.length - 1);
    this.revealCursor();
    this.picture.tipAt(this.left, this.yOf(this.cursor) + 10, this.owner.tip(this.lanes[this.cursor]));
  }

  revealCursor() {
    reveal(this.box, this.yOf(this.cursor), this.yOf(this.cursor + 1), Lanes.axis);
    this.recordTop();
  }

  choose(place) {
    if (this.lanes[this.cursor]) this.owner.choose(this.lanes[this.cursor], place);
  }

  tip(x, y) {
    const lane = this.lanes[this.indexAt(y)];
    return lane && this.owner.tip(lane, this.placeAt(x));
  }

  paint(pen, top, bottom) {
    if (!this.row) return;
    const [first, end] = [Math.max(Math.floor(top / this.row), 0), Math.min(Math.ceil(bottom / this.row), this.lanes.length)];
    for (let i = first; i < end; i++) this.paintLane(pen, i);
    this.paintNames(pen, first, end);
    this.paintOver(pen, top, bottom);
    if (this.picture.hasKeys && this.lanes[this.cursor]) this.picture.outline(pen, 0, this.yOf(this.cursor), this.picture.width, this.row, colors.focus);
    this.paintAxis(pen, top);
    if (this.marked) {
      pen.fillStyle = css(colors.focus, 0.2);
      pen.fillRect(this.marked[0], top, this.marked[1] - this.marked[0], bottom - top);
    }
  }

  paintLane(pen, index) {
    const { picture, left, row } = this;
    const [lane, y] = [this.lanes[index], this.yOf(index)];
    if (lane.id === this.chosenID) {
      pen.fillStyle = css(colors.chosen);
      pen.fillRect(0, y, picture.width, row);
    }
    const gap = row >= 16 ? 4 : row >= 6 ? 1 : 0;
    const height = this.stacked ? 13 : row - gap;
    this.owner.paint(pen, lane, { x: left, y: y + row - height - Math.floor(gap / 2), width: picture.width - left, height }, this.span);
  }

  // paintNames names every lane, or of thin ones the chosen and as many others as have room.
  paintNames(pen, first, end) {
    const { picture, lanes, row } = this;
    const every = 2 ** Math.max(Math.ceil(Math.log2(13 / row)), 0);
    const chosen = every > 1 ? lanes.findIndex(({ id }) => id === this.chosenID) : -1;
    for (let i = first; i < end; i++) {
      if (i !== chosen && (i % every !== 0 || (chosen >= 0 && Math.abs(i - chosen) * row < 13))) continue;
      const [lane, y] = [lanes[i], clamp(this.yOf(i) + Math.min(row, 20) / 2, Lanes.axis + 6, this.yOf(lanes.length) - 6)];
      const indent = 4 + Math.min(lane.level, 6) * picture.character;
      const noteWidth = lane.note.length * picture.character;
      const noteX = (this.stacked ? picture.width : this.left) - noteWidth - 8;
      picture.label(pen, (this.isTight && lane.brief) || lane.name, indent, y, noteX - indent - picture.character, i === chosen ? colors.focus : colors.ink);
      picture.label(pen, lane.note, noteX, y, noteWidth, colors.faint);
    }
  }

  paintOver(pen, top, bottom) {
    pen.save();
    pen.beginPath();
    pen.rect(this.left, top, this.picture.width, bottom - top);
    pen.clip();
    this.owner.paintOver?.(pen);
    pen.restore();
  }

  // tickRoom returns the pixels that a tick needs, whose text grows with the zoom.
  tickRoom() {
    const digits = Math.ceil(Math.log10(this.span.to / this.span.size)) + 1;
    return Math.max(80, (digits + 6) * this.picture.character);
  }

  paintAxis(pen, top) {
    const { picture, left, span } = this;
    const width = picture.width - left;
    pen.fillStyle = css(colors.white);
    pen.fillRect(0, top, picture.width, Lanes.axis);
    for (const place of span.size > 0 ? span.ticks(width / this.tickRoom(), this.owner.unit) : []) {
      const x = Math.round(this.xOf(place));
      const text = this.owner.tick(place);
      pen.fillStyle = css(colors.rule);
      pen.fillRect(x, top + 3, 1, Lanes.axis - 5);
      if (x + 4 + text.length * picture.character <= picture.width) picture.label(pen, text, x + 4, top + Lanes.axis / 2, width, colors.faint);
    }
  }
}

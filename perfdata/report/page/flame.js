// A Flame draws the stacks of a view, with the roots on top.
class Flame {
  static row = 19;
  static minShare = 1 / 2500; // A frame with less of the width is not drawn.
  static pale = [240, 226, 208];
  static coral = [244, 134, 92];

  // The keys move a cursor over the frames. It is kept as the id of a node, which outlasts new data.
  cursorID = "";

  constructor() {
    const box = $("#flame");
    this.picture = new Picture(box, this);
    this.picture.canvas.onclick = (event) => this.zoom(this.frameAt(...this.picture.place(event)));
    onKeys(box, {
      ArrowUp: () => this.moveTo(this.frameOf(this.view.tree.parent[this.cursor.node])),
      ArrowDown: () => this.moveTo(this.widestCallee(this.cursor)),
      ArrowLeft: () => this.moveTo(this.beside(this.cursor, -1)),
      ArrowRight: () => this.moveTo(this.beside(this.cursor, 1)),
      Home: () => this.moveTo(this.frameOf(this.view.focus)),
      Enter: () => this.zoom(this.cursor),
      " ": () => this.zoom(this.cursor),
    });
  }

  show = memo((view) => {
    const { tree, sums, shape, focus } = view;
    this.view = view;
    this.rows = this.layOutZoomed(tree, shape, focus);
    // A zoom does not make the picture lower, so that nothing moves under the mouse.
    this.picture.height = Math.max(this.rows.length, this.layOutWhole(tree, shape, 0).length, 3) * Flame.row;
    this.largestChange = this.findLargestChange(sums);
    this.cursor = this.frameOf(tree.find(this.cursorID)) ?? this.frameOf(focus);
    this.follow(tree.idOf(focus));
    showLegend($("#flame-legend"), this.legend(view));
    this.picture.paint();
  });

  // follow puts the cursor on the frame that the view has zoomed to, and scrolls it near the top.
  follow = memo((id) => {
    const { box } = this.picture;
    const y = this.view.tree.depth[this.view.focus] * Flame.row;
    [this.cursorID, this.cursor] = [id, this.frameOf(this.view.focus)];
    if (y < box.scrollTop || y > box.scrollTop + box.clientHeight / 2) box.scrollTop = y - 2 * Flame.row;
  });

  layOutWhole = memo(layOutFrames);
  layOutZoomed = memo(layOutFrames);

  findLargestChange = memo(({ cost, base }) => base && cost.own.reduce((most, own, node) => Math.max(most, Math.abs(own - base.own[node])), 0));

  legend({ base, off, preempted }) {
    if (base) return [["own cost rose", colors.red], ["fell", colors.blue]];
    if (!off) return [];
    const states = [["on the CPU", colors.orange], ["blocked", colors.blue], ...(preempted.total[0] > 0 ? [["preempted", colors.green]] : [])];
    return [...states, ["half on the CPU", Flame.pale]];
  }

  color(node) {
    const { tree, cost, off, preempted, base, search } = this.view;
    if (node === 0) return colors.grey;
    if (search?.marks?.[tree.function[node]]) return colors.violet;
    if (base) {
      const change = (cost.own[node] - base.own[node]) / (this.largestChange || 1);
      return mix(colors.grey, change > 0 ? colors.red : colors.blue, Math.sqrt(Math.abs(change)));
    }
    // The way to blue leads through a pale colour, as the straight one is muddy.
    const warm = mix(Flame.coral, colors.amber, (tree.at(node).hash >>> 24) / 255);
    const share = off ? off.total[node] / cost.total[node] : 0;
    if (!(share > 0.5)) return mix(warm, Flame.pale, 2 * share || 0);
    return mix(Flame.pale, mix(colors.blue, colors.green, preempted.total[node] / off.total[node]), 2 * share - 1);
  }

  paint(pen, top, bottom) {
    const { picture, view } = this;
    const outline = ({ node, x, width }, color) =>
      picture.outline(pen, x * picture.width, view.tree.depth[node] * Flame.row, width * picture.width - 1, Flame.row - 1, color);
    const frames = this.rows.slice(Math.max(Math.floor(top / Flame.row), 0), Math.ceil(bottom / Flame.row)).flat();
    const full = picture.width;
    for (const { node, x, width } of frames) {
      const [y, w] = [view.tree.depth[node] * Flame.row, width * full];
      pen.fillStyle = css(this.color(node), node < view.focus ? 0.45 : 1);
      pen.fillRect(x * full, y, w > 3 ? w - 1 : w, Flame.row - 1);
      if (w > 20) picture.label(pen, view.tree.at(node).brief, x * full + 4, y + Flame.row / 2, w - 8);
    }
    for (const frame of frames) {
      if (view.tree.at(frame.node) === view.chosen) outline(frame, colors.ink);
    }
    if (picture.hasKeys) outline(this.cursor, colors.focus);
    if (!view.shape.total[0]) picture.label(pen, "Nothing was recorded for this choice.", 4, 2 * Flame.row, full, colors.faint);
  }

  frameAt(x, y) {
    const share = x / this.picture.width;
    return this.rows[Math.floor(y / Flame.row)]?.find((frame) => share >= frame.x && share < frame.x + frame.width);
  }

  frameOf(node) {
    return this.rows[this.view.tree.depth[node]]?.find((frame) => frame.node === node);
  }

  // beside returns the next frame of the same row to the left or the right.
  beside(frame, step) {
    const row = this.rows[this.view.tree.depth[frame.node]];
    return row[row.indexOf(frame) + step];
  }

  widestCallee({ node }) {
    const { depth, parent } = this.view.tree;
    const callees = this.rows[depth[node] + 1]?.filter((frame) => parent[frame.node] === node) ?? [];
    return callees.reduce((a, b) => (b.width > a.width ? b : a), callees[0]);
  }

  moveTo(frame = this.cursor) {
    const { picture, view } = this;
    const y = view.tree.depth[frame.node] * Flame.row;
    [this.cursor, this.cursorID] = [frame, view.tree.idOf(frame.node)];
    reveal(picture.box, y, y + Flame.row);
    picture.tipAt(frame.x * picture.width, y + Flame.row / 2, this.describe(frame.node));
  }

  zoom(frame) {
    hideTip();
    if (frame) address.go({ zoom: this.view.tree.idOf(frame.node), function: "", file: "" });
  }

  tip(x, y) {
    const frame = this.frameAt(x, y);
    return frame && this.describe(frame.node);
  }

  describe(node) {
    const { tree, unit, cost, off, preempted, base, focus } = this.view;
    const [own, total] = [cost.own[node], cost.total[node]];
    return [
      tree.at(node).id,
      `${amount(total, unit)}: ${shareOf(total, { ...this.view, focus: node > focus ? focus : 0 })}`,
      base && changeFrom(base.total[node], total, unit),
      `own ${amount(own, unit)}` + (base ? `, ${changeFrom(base.own[node], own, unit)}` : ""),
      off && total > 0 && `${percent(off.total[node] - preempted.total[node], total)} of it is blocked` +
        (preempted.total[node] > 0 ? `, and ${percent(preempted.total[node], total)} preempted` : ""),
    ];
  }
}

// layOutFrames returns the frames of each row, with their places as shares of the width.
// The focus and its callers have the whole width.
function layOutFrames(tree, { total }, focus) {
  const { depth, end } = tree;
  const rows = tree.path(focus).map((node) => [{ node, x: 0, width: 1 }]);
  const next = { [depth[focus] + 1]: 0 };
  for (let node = focus + 1; node < end[focus]; ) {
    const x = next[depth[node]];
    const width = total[node] / total[focus];
    next[depth[node]] += width;
    if (width >= Flame.minShare) {
      (rows[depth[node]] ??= []).push({ node, x, width });
      next[depth[node] + 1] = x;
      node++;
    } else {
      node = end[node];
    }
  }
  return rows;
}

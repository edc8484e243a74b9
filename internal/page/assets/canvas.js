// A colour is its red, green and blue, from 0 to 255.
const colors = {
  ink: [29, 33, 41],
  faint: [98, 107, 121],
  rule: [163, 170, 181],
  grey: [228, 230, 234],
  white: [255, 255, 255],
  chosen: [219, 231, 250],
  focus: [26, 95, 208],
  orange: [246, 156, 84],
  blue: [116, 172, 232],
  green: [120, 200, 170],
  red: [240, 98, 82],
  amber: [251, 200, 96],
  violet: [218, 150, 240],
};

const mix = (a, b, share) => a.map((value, i) => value + (b[i] - value) * Math.min(share, 1));
const css = (color, alpha = 1) => `rgb(${color.map(Math.round).join(" ")} / ${alpha})`;

const monospace = (within) => getComputedStyle(within).getPropertyValue("--mono");

// characterWidth returns that of the page's monospace font, in pixels.
function characterWidth(within) {
  const pen = element("canvas").getContext("2d");
  pen.font = monospace(within);
  return pen.measureText("0").width;
}

// A Picture is a drawing of any height in a box that scrolls. Its canvas is only as
// large as the box, and only the visible part is painted.
//
// The owner has paint(pen, top, bottom) and tip(x, y), and may have fit(), which is
// called when the width has changed. All places are in pixels from the top left corner
// of the whole drawing.
class Picture {
  constructor(box, owner) {
    Object.assign(this, { box, owner, canvas: element("canvas"), sheet: element("div"), character: characterWidth(box) });
    Object.assign(box, { tabIndex: 0, role: "application" });
    box.classList.add("picture");
    box.append(this.sheet);
    this.sheet.append(this.canvas);
    tipOver(this.canvas, (event) => owner.tip(...this.place(event)));
    for (const type of ["scroll", "focus", "blur", "keydown"]) box.addEventListener(type, () => this.paint());
    box.addEventListener("blur", hideTip);
    new ResizeObserver(() => this.paint()).observe(box);
  }

  get width() {
    return this.box.clientWidth;
  }

  set height(pixels) {
    this.sheet.style.height = pixels + "px";
  }

  // hasKeys reports whether the reader is steering by keys, and so needs a cursor.
  get hasKeys() {
    return this.box.matches(":focus-visible");
  }

  place(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top + this.box.scrollTop];
  }

  // tipAt shows the tooltip of a place that the keys have reached. It stands above, as
  // the reader mostly moves down.
  tipAt(x, y, content) {
    const { left, top } = this.box.getBoundingClientRect();
    showTip(left + x, top + y - this.box.scrollTop, content, true);
  }

  // paint draws the picture once before the next frame, however often it is called.
  paint() {
    this.request ??= requestAnimationFrame(() => {
      this.request = undefined;
      if (this.width !== this.fittedWidth) this.owner.fit?.();
      this.fittedWidth = this.width;
      const { clientWidth, clientHeight, scrollTop } = this.box;
      if (!clientWidth) return;
      Object.assign(this.canvas, { width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio });
      this.canvas.style.height = clientHeight + "px";
      const pen = this.canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.translate(0, -scrollTop);
      pen.font = monospace(this.box);
      pen.textBaseline = "middle";
      this.owner.paint(pen, scrollTop, scrollTop + clientHeight);
    });
  }

  // label writes as much of a text as fits into a width.
  label(pen, text, x, y, width, color = colors.ink) {
    const room = Math.floor(width / this.character + 0.01);
    if (room < Math.min(text.length, 3)) return;
    pen.fillStyle = css(color);
    pen.fillText(text.length > room ? text.slice(0, room - 1) + "…" : text, x, y, width);
  }

  // outline draws a line just inside a rectangle.
  outline(pen, x, y, width, height, color) {
    pen.strokeStyle = css(color);
    pen.lineWidth = 2;
    pen.strokeRect(x + 1, y + 1, Math.max(width - 2, 0.1), height - 2);
  }
}

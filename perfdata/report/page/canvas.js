// A Scroller paints only the visible part of a picture of any height. Its view
// has paint(pen, width, top, bottom), tip(x, y) and click(x, y).
class Scroller {
  constructor(box, view) {
    Object.assign(this, { box, view, canvas: box.firstElementChild });
    const at = (event) => [event.offsetX, event.offsetY + box.scrollTop];
    this.canvas.onmousemove = (event) => showTip(event, view.tip(...at(event)));
    this.canvas.onmouseleave = (event) => showTip(event, null);
    this.canvas.onclick = (event) => {
      showTip(event, null);
      view.click(...at(event));
    };
    box.onscroll = () => this.paint();
  }

  get width() {
    return this.box.clientWidth;
  }

  resize(height, visible) {
    this.visible = visible;
    this.box.style.height = this.canvas.style.height = visible + "px";
    this.box.lastElementChild.style.height = Math.max(height - visible, 0) + "px";
  }

  paint() {
    const top = this.box.scrollTop;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.visible * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(0, -top);
    pen.font = getComputedStyle(this.box).getPropertyValue("--mono");
    pen.textBaseline = "middle";
    this.charWidth = pen.measureText("m").width;
    this.view.paint(pen, this.width, top, top + this.visible);
  }

  // label writes as much of a text as fits.
  label(pen, text, x, y, width, color = "#1d2129") {
    const room = Math.floor(width / this.charWidth);
    if (room < 3) return;
    pen.fillStyle = color;
    pen.fillText(text.length > room ? text.slice(0, room - 1) + "…" : text, x, y, width);
  }
}


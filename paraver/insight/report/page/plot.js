// A Scale maps values to shares of an axis, and has round ticks.
class Scale {
  // The options are a label, a format for the ticks, and log or names. A scale with names has a place for each.
  constructor(low, high, options) {
    const map = options.log ? Math.log10 : (value) => value;
    const margin = (map(high) - map(low)) * 0.04 || 0.5;
    Object.assign(this, options, { map, low: map(low) - margin, high: map(high) + margin });
  }

  // shareOf puts a value that is beyond the scale on its edge.
  shareOf(value) {
    return clamp((this.map(value) - this.low) / (this.high - this.low), 0, 1);
  }

  ticks(most) {
    const isSparse = this.names || (this.log && this.high - this.low > 2);
    const [low, high] = this.log && !isSparse ? [10 ** this.low, 10 ** this.high] : [this.low, this.high];
    if (this.log && !isSparse && high > 4 * low) {
      const round = [-1, 0, 1, 2].flatMap((power) => [1, 2, 5].map((k) => k * 10 ** (Math.floor(this.low) + 1 + power)));
      return round.filter((value) => value >= low && value <= high);
    }
    const least = Math.max((high - low) / Math.max(most, 2), isSparse ? 1 : 0);
    const step = [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(least))).find((size) => size >= least);
    const ticks = [];
    for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(this.log && isSparse ? 10 ** (i * step) : i * step + 0);
    return ticks;
  }
}

// A Plot is a picture with two scales. Its owner has paint(pen), tip(item) and choose(item),
// and step(by) for the arrow keys. An item is anything with an x and a y.
class Plot {
  static margins = { left: 62, top: 22, right: 10, bottom: 36 };

  items = [];

  constructor(box, owner) {
    Object.assign(this, { owner, picture: new Picture(box, this) });
    this.picture.canvas.onclick = (event) => owner.choose(this.nearest(...this.picture.place(event)));
    const [next, previous] = [() => owner.step(1), () => owner.step(-1)];
    onKeys(box, { ArrowDown: next, ArrowRight: next, ArrowUp: previous, ArrowLeft: previous });
  }

  show(title, x, y, items) {
    Object.assign(this, { title, x, y, items });
    this.picture.paint();
  }

  // place returns the pixel of an item.
  place({ x, y }) {
    const { left, top, width, height } = this.area;
    return [left + this.x.shareOf(x) * width, top + (1 - this.y.shareOf(y)) * height];
  }

  // nearest returns the item under the mouse, or undefined.
  nearest(x, y) {
    let [found, least] = [undefined, 12];
    for (const item of this.area ? this.items : []) {
      const [itemX, itemY] = this.place(item);
      const distance = Math.hypot(itemX - x, itemY - y);
      if (distance < least) [found, least] = [item, distance];
    }
    return found;
  }

  tip(x, y) {
    const item = this.nearest(x, y);
    return item && this.owner.tip(item);
  }

  paint(pen, _, bottom) {
    if (!this.x) return;
    const { picture, x, y } = this;
    const { left, top, right, bottom: below } = Plot.margins;
    const { width, height } = (this.area = { left, top, width: picture.width - left - right, height: bottom - top - below });
    const write = (text, at, middle, align, color = colors.faint) => {
      const length = Math.min(text.length * picture.character, picture.width);
      picture.label(pen, text, clamp(at - align * length, 0, picture.width - length), middle, length, color);
    };
    const rule = (...rectangle) => {
      pen.fillStyle = css(colors.grey);
      pen.fillRect(...rectangle.map(Math.round));
    };
    const slot = x.names && Math.min(Math.max(...x.names.map((name) => name.length)), 14);
    for (const value of x.ticks(width / (x.names ? (slot + 1) * picture.character : 70))) {
      const [at] = this.place({ x: value, y: 1 });
      rule(at, top, 1, height);
      write(x.names ? shorten(x.names[value] ?? "", slot) : x.format(value), at, top + height + 10, 0.5);
    }
    for (const value of y.ticks(height / 36)) {
      const [, at] = this.place({ x: 1, y: value });
      rule(left, at, width, 1);
      write(y.format(value), left - 5, at, 1);
    }
    write(y.label, 0, 8, 0);
    write(this.title, Math.max(left + width / 2, (y.label.length + 2 + this.title.length / 2) * picture.character), 8, 0.5, colors.ink);
    write(x.label, left + width / 2, bottom - 9, 0.5);
    this.owner.paint(pen);
  }
}

const shorten = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

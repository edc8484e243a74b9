// A Flame draws the stacks of a view, with the roots on top.
class Flame {
  static row = 19;
  static minShare = 1 / 2500; // of the width; a narrower frame is not drawn

  constructor(tree, onZoom) {
    Object.assign(this, { tree, onZoom, scroller: new Scroller($("#flame"), this) });
    this.warm = tree.functions.map(({ name }) => {
      let hash = 0;
      for (const c of name) hash = Math.imul(hash ^ c.codePointAt(0), 0x9e3779b1);
      return mix(colors.coral, colors.amber, (hash >>> 24) / 255);
    });
  }

  // show takes the unit, the cost, and the parts off the CPU or the base.
  show(view, focus) {
    const zoomed = view === this.view;
    Object.assign(this, { view, focus, rows: this.layOut(view.cost.total, focus) });
    const height = this.rows.length * Flame.row;
    const visible = zoomed ? this.scroller.visible : Math.min(Math.max(height, 300), Math.max(innerHeight - 330, 380), 700);
    this.scroller.resize(height, visible);
    const { box } = this.scroller;
    const y = this.tree.depth[focus] * Flame.row;
    if (y < box.scrollTop || y > box.scrollTop + visible / 2) box.scrollTop = y - 2 * Flame.row;
  }

  // layOut returns the frames of each row, with their places as shares of the width.
  layOut(total, focus) {
    const { depth, end } = this.tree;
    const rows = this.tree.path(focus).map((node) => [{ node, x: 0, width: 1 }]);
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

  color(node) {
    const { cost, off, base, largestChange } = this.view;
    const id = this.tree.function[node];
    if (node === 0) return colors.grey;
    if (this.marks?.[id]) return colors.found;
    if (base) {
      const change = (cost.own[node] - base.own[node]) / (largestChange || 1);
      return mix(colors.grey, change > 0 ? colors.rising : colors.blocked, Math.sqrt(Math.abs(change)));
    }
    // The way to blue leads through a pale colour, as the straight one is muddy.
    const share = off ? off.total[node] / cost.total[node] : 0;
    return share < 0.5 ? mix(this.warm[id], colors.pale, 2 * share) : mix(colors.pale, colors.blocked, 2 * share - 1);
  }

  paint(pen, full, top, bottom) {
    const last = Math.min(Math.ceil(bottom / Flame.row), this.rows.length);
    for (let row = Math.max(Math.floor(top / Flame.row), 0); row < last; row++) {
      const y = row * Flame.row;
      for (const { node, x, width } of this.rows[row]) {
        const w = width * full;
        pen.fillStyle = css(this.color(node), row < this.tree.depth[this.focus] ? 0.45 : 1);
        pen.fillRect(x * full, y, w > 3 ? w - 1 : w, Flame.row - 1);
        if (w > 20) this.scroller.label(pen, brief(this.tree.at(node)), x * full + 4, y + Flame.row / 2, w - 8);
      }
    }
    if (!this.view.cost.total[0]) this.scroller.label(pen, "Nothing was recorded for this choice.", 4, 2 * Flame.row, full, "#626b79");
  }

  nodeAt(x, y) {
    const share = x / this.scroller.width;
    return this.rows[Math.floor(y / Flame.row)]?.find((box) => share >= box.x && share < box.x + box.width)?.node;
  }

  click(x, y) {
    const node = this.nodeAt(x, y);
    if (node !== undefined) this.onZoom(node);
  }

  tip(x, y) {
    const node = this.nodeAt(x, y);
    if (node === undefined) return null;
    const { unit, cost, off, base } = this.view;
    const [own, total] = [cost.own[node], cost.total[node]];
    return [
      this.tree.at(node).name,
      `${amount(total, unit)} (${percent(total, cost.total[0])}), own ${amount(own, unit)}`,
      off && `${percent(off.total[node], total)} off the CPU`,
      base && `${signed(total - base.total[node], unit)} against the base, own ${signed(own - base.own[node], unit)}`,
    ];
  }
}


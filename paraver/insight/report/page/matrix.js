// A Matrix draws pairs as cells. Of a large one, a cell sums up a square of pairs, until a
// pair is chosen: it then shows the pairs around that one. The owner has name(index, rows),
// tip(pair, rows) and choose(pair).
class Matrix {
  static mostCells = 64; // along one side
  static left = 44;
  static top = 34;

  cells = new Map();

  constructor(box, owner) {
    Object.assign(this, { owner, picture: new Picture(box, this) });
    box.tabIndex = -1; // The table of pairs does the same by keys.
    this.picture.canvas.onclick = (event) => owner.choose(this.cellAt(...this.picture.place(event))?.largest);
  }

  // show takes the pairs with the largest first, and the number of rows.
  show(pairs, size, measure, chosen) {
    const isClose = chosen && size > Matrix.mostCells;
    const rows = isClose ? 1 : 2 ** Math.max(Math.ceil(Math.log2(size / Matrix.mostCells)), 0);
    const side = isClose ? Matrix.mostCells / 2 : Math.ceil(size / rows);
    const [firstRow, firstColumn] = ["from", "to"].map((end) => (isClose ? clamp(chosen[end] - side / 2, 0, size - side) : 0));
    Object.assign(this, { rows, side, firstRow, firstColumn, measure, chosen, cells: new Map(), most: 0 });
    for (const pair of pairs) {
      const [row, column] = [Math.floor((pair.from - firstRow) / rows), Math.floor((pair.to - firstColumn) / rows)];
      if (Math.min(row, column) < 0 || Math.max(row, column) >= side) continue;
      const empty = { row, column, from: firstRow + row * rows, to: firstColumn + column * rows, largest: pair, messages: 0, bytes: 0, waiting: 0 };
      const cell = this.cells.get(row * side + column) ?? empty;
      for (const key of ["messages", "bytes", "waiting"]) cell[key] += pair[key];
      this.cells.set(row * side + column, cell);
      this.most = Math.max(this.most, cell[measure.key]);
    }
    showHeatLegend($("#matrix-legend"), this.most, (value) => (value === 0 ? "over 0" : measure.format(value)));
    this.fit();
  }

  fit() {
    if (!this.side || !this.picture.width) return;
    this.cell = clamp(Math.floor(Math.min(this.picture.width - Matrix.left - 1, 400) / this.side), 1, 48);
    this.picture.height = Matrix.top + this.side * this.cell + 1;
    this.picture.paint();
  }

  cellAt(x, y) {
    const [row, column] = [y - Matrix.top, x - Matrix.left].map((pixels) => Math.floor(pixels / this.cell));
    return column >= 0 && column < this.side ? this.cells.get(row * this.side + column) : undefined;
  }

  tip(x, y) {
    const cell = this.cellAt(x, y);
    return cell && this.owner.tip(cell, this.rows);
  }

  paint(pen) {
    if (!this.cell) return;
    const { picture, cell: size, side, rows } = this;
    const { left, top } = Matrix;
    const gap = size > 8 ? 1 : 0;
    pen.fillStyle = css(colors.grey, 0.4);
    pen.fillRect(left, top, side * size, side * size);
    for (const cell of this.cells.values()) {
      const area = [left + cell.column * size, top + cell.row * size, size - gap, size - gap];
      pen.fillStyle = css(heat(cell[this.measure.key] / this.most || 0));
      if (cell[this.measure.key] > 0) pen.fillRect(...area);
      if (cell.largest === this.chosen) picture.outline(pen, ...area, colors.focus);
    }

    const number = (index) => this.owner.name(index, 1).match(/\d+/)?.[0] ?? "?";
    const every = (pixels) => 2 ** Math.max(Math.ceil(Math.log2(pixels / size)), 0);
    const widest = (number(this.firstColumn + (side - 1) * rows).length + 1) * picture.character;
    for (let i = 0; i < side; i++) {
      const [row, column] = [number(this.firstRow + i * rows), number(this.firstColumn + i * rows)];
      const [x, y] = [left + i * size + Math.max((size - column.length * picture.character) / 2, 0), top + (i + 0.5) * size];
      if (i % every(14) === 0) picture.label(pen, row, left - 4 - row.length * picture.character, y, left, colors.faint);
      if (i % every(widest) === 0) picture.label(pen, column, x, top - 8, widest, colors.faint);
    }
    picture.label(pen, "from", 0, top - 8, left, colors.ink);
    picture.label(pen, "to", left, 8, left, colors.ink);
  }
}

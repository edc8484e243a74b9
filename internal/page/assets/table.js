// A Table lists rows that the reader can sort, walk through and choose from. Only
// the rows near the visible ones are in the document, so there may be any number.
//
// A row is any object with an id, and perhaps a color.
// A column is { id, label, text(row), value(row), width }.
// The first column names the row and takes the spare room. The others hold figures,
// and their width is in characters.
class Table {
  static spare = 50; // This many rows are drawn beyond each edge.

  rows = [];
  cursor = 0;

  // The address keeps the order under a name: the id of a column, after a "-" if it
  // descends. The owner has a label, a text for when it is empty, choose(row) and tip(row).
  constructor(box, name, owner) {
    Object.assign(this, { box, name, owner, head: element("tr"), body: element("tbody"), character: characterWidth(box) });
    this.table = element("table", { role: "grid", tabIndex: 0, ariaLabel: owner.label }, element("thead", {}, this.head), this.body);
    this.empty = element("p", { className: "hint" }, owner.empty);
    box.classList.add("table");
    box.append(this.table, this.empty);
    box.onscroll = () => this.draw();
    new ResizeObserver(() => this.fit()).observe(box);

    const indexAt = (event) => this.first + (event.target.closest("tr")?.sectionRowIndex ?? NaN);
    this.body.onclick = (event) => {
      if (!this.rows[indexAt(event)]) return;
      this.cursor = indexAt(event);
      this.choose();
    };
    tipOver(this.body, (event) => this.rows[indexAt(event)] && owner.tip(this.rows[indexAt(event)]));
    onKeys(this.table, listKeys(this));
    this.table.onblur = hideTip;
  }

  // show takes the rows in their natural order, and returns them as they are sorted.
  show(columns, rows, chosenID) {
    this.rows = this.sort(columns, rows, address.get(this.name));
    this.update(columns, this.rows, chosenID);
    return this.rows;
  }

  sort = memo((columns, rows, order) => {
    const column = columns.find(({ id }) => order === id || order === "-" + id);
    if (!column) return rows;
    const sign = order === column.id ? 1 : -1;
    const compare = column === columns[0] ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    return rows.toSorted((a, b) => sign * compare(column.value(a), column.value(b)));
  });

  update = memo((columns, rows, chosenID) => {
    const moved = chosenID !== this.chosenID;
    Object.assign(this, { columns, chosenID });
    const chosen = moved ? rows.findIndex(({ id }) => id === chosenID) : -1;
    this.cursor = chosen >= 0 ? chosen : clamp(this.cursor, 0, Math.max(rows.length - 1, 0));
    this.owesReveal ||= chosen >= 0;
    this.empty.hidden = rows.length > 0;
    this.table.ariaRowCount = rows.length + 1;
    this.drawHead();
    this.fit();
  });

  // reorder steps a column through the largest first, the smallest first, and the natural order.
  reorder(column) {
    const steps = column === this.columns[0] ? [column.id, "-" + column.id, ""] : ["-" + column.id, column.id, ""];
    this.cursor = this.box.scrollTop = 0;
    address.go({ [this.name]: steps[(steps.indexOf(address.get(this.name)) + 1) % steps.length] });
  }

  drawHead() {
    keepChildren(this.head, this.columns.length, () => element("th", {}, element("button")));
    this.columns.forEach((column, i) => {
      const cell = this.head.cells[i];
      cell.ariaSort = { [column.id]: "ascending", ["-" + column.id]: "descending" }[address.get(this.name)] ?? "none";
      Object.assign(cell.firstChild, { textContent: column.label, title: `Sort by ${column.label}`, value: column.id, onclick: () => this.reorder(column) });
    });
  }

  // fit gives the names a line of their own if the figures leave them too little room.
  fit() {
    if (!this.columns || !this.box.clientWidth) return;
    const widths = this.columns.slice(1).map(({ width }) => width + 2);
    const characters = this.box.clientWidth / this.character;
    const stacked = characters - widths.reduce((a, b) => a + b, 0) < 18;
    this.box.classList.toggle("stacked", stacked);
    this.box.style.setProperty("--figures", widths.map((width) => (stacked ? `minmax(0, ${width}fr)` : `${width}ch`)).join(" "));
    this.rowHeight = stacked ? 38 : 22;
    this.box.style.setProperty("--row", this.rowHeight + "px");
    this.draw();
    if (this.owesReveal) this.revealCursor();
    this.owesReveal = false;
  }

  // draw fills the same elements again, so that new data disturbs neither a click nor the focus.
  draw() {
    const { box, body, rows, rowHeight } = this;
    if (!rowHeight) return;
    body.style.height = rows.length * rowHeight + "px";
    this.first = clamp(Math.floor(box.scrollTop / rowHeight) - Table.spare, 0, rows.length);
    const shown = rows.slice(this.first, Math.ceil((box.scrollTop + innerHeight) / rowHeight) + Table.spare);
    body.style.paddingTop = this.first * rowHeight + "px";
    keepChildren(body, shown.length, () => element("tr"));
    shown.forEach((row, i) => this.drawRow(body.rows[i], row, this.first + i));
    this.table.setAttribute("aria-activedescendant", `${this.name}-${this.cursor}`);
  }

  drawRow(line, row, index) {
    Object.assign(line, { id: `${this.name}-${index}`, ariaRowIndex: index + 2, ariaSelected: row.id === this.chosenID });
    line.classList.toggle("cursor", index === this.cursor);
    line.classList.toggle("colored", Boolean(row.color));
    if (row.color) line.style.setProperty("--swatch", css(row.color));
    keepChildren(line, this.columns.length, () => element("td"));
    this.columns.forEach((column, i) => {
      const text = column.text(row);
      if (line.cells[i].textContent !== text) line.cells[i].textContent = text;
    });
  }

  moveBy(rows) {
    if (this.rows.length === 0) return;
    this.cursor = clamp(this.cursor + rows, 0, this.rows.length - 1);
    this.revealCursor();
    const { left, top } = this.body.rows[this.cursor - this.first].getBoundingClientRect();
    showTip(left, top + 10, this.owner.tip(this.rows[this.cursor]), true);
  }

  revealCursor() {
    const covered = this.head.offsetHeight;
    const top = covered + this.cursor * this.rowHeight;
    reveal(this.box, top, top + this.rowHeight, covered);
    this.draw();
  }

  choose() {
    if (this.rows[this.cursor]) this.owner.choose(this.rows[this.cursor]);
  }
}

// keepChildren adds or removes children at the end until there are n.
function keepChildren(parent, n, make) {
  for (let i = parent.children.length; i < n; i++) parent.append(make());
  for (let i = parent.children.length; i > n; i--) parent.lastChild.remove();
}

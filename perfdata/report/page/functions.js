// Functions lists the functions from the zoomed frame down, or those of them that match
// the search. In a comparison it lists those of either run, with the largest change first.
class Functions {
  label = "Functions";
  empty = "No function here has a cost, or matches the search.";

  constructor() {
    this.table = new Table($("#functions"), "functions", this);
  }

  show(view) {
    this.view = view;
    const rows = this.matching(this.list(view.tree, view.sums, view.focus), view.search);
    this.table.show(this.columns(view.sums, view.focus), rows, view.chosen?.id);
  }

  list = memo((tree, { cost, base }, focus) => {
    const now = tree.byFunction(cost, focus);
    const before = base && tree.byFunction(base, focus);
    const rows = tree.functions.filter(({ index }) => now.total[index] || before?.total[index]).map((f) => ({
      id: f.id,
      f,
      own: now.own[f.index],
      total: now.total[f.index],
      baseOwn: before?.own[f.index] ?? 0,
      baseTotal: before?.total[f.index] ?? 0,
    }));
    const [own, total] = [(row) => Math.abs(row.own - row.baseOwn), (row) => Math.abs(row.total - row.baseTotal)];
    return rows.sort((a, b) => own(b) - own(a) || total(b) - total(a));
  });

  matching = memo((rows, search) => (search?.marks ? rows.filter(({ f }) => search.marks[f.index]) : rows));

  columns = memo(({ unit, cost, base }, focus) => {
    const status = (row) => (!base ? "" : !row.total ? "[gone] " : !row.baseTotal ? "[new] " : "");
    const label = focus ? `functions in ${this.view.tree.at(focus).short}` : "function";
    const width = unit === "ns" ? 8 : 11;
    const costOf = (id, value) => ({ id, label: bareUnit(unit) === unit ? id : `${id} (${unit})`, width, value, text: (row) => amount(value(row), bareUnit(unit)) });
    const percentOf = (id, value) => ({ id: id + "-share", label: "%", width: 6, value, text: (row) => percent(value(row), cost.total[focus]) });
    const changeOf = (id, value) => ({ id: id + "-change", label: "change", width: width + 1, value, text: (row) => signed(value(row), bareUnit(unit)) });
    return [
      { id: "name", label, value: ({ f }) => f.brief, text: (row) => status(row) + row.f.brief },
      costOf("own", (row) => row.own),
      base ? changeOf("own", (row) => row.own - row.baseOwn) : percentOf("own", (row) => row.own),
      costOf("total", (row) => row.total),
      base ? changeOf("total", (row) => row.total - row.baseTotal) : percentOf("total", (row) => row.total),
    ];
  });

  // choose outlines the frames of a function and opens its source, or undoes that.
  choose({ f }) {
    address.go({ function: f === this.view.chosen ? "" : f.id, file: "" });
  }

  tip(row) {
    const { unit, base } = this.view;
    const line = (label, now, before) => `${label} ${amount(now, unit)}: ${base ? changeFrom(before, now, unit) : shareOf(now, this.view)}`;
    return [row.f.id, line("own", row.own, row.baseOwn), line("total", row.total, row.baseTotal), row.f.file && `in ${row.f.file}`];
  }
}

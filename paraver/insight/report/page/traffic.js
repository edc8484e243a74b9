// Traffic shows the bytes and the waiting between ranks or nodes, as a matrix and as a table of pairs.
class Traffic {
  static ends = [{ id: "", label: "between ranks", key: "ranks" }, { id: "nodes", label: "between nodes", key: "nodes" }];
  static measures = [
    { id: "", label: "bytes", key: "bytes", format: bytes },
    { id: "waiting", label: "waiting", key: "waiting", format: duration },
    { id: "messages", label: "messages", key: "messages", format: count },
  ];

  label = "Pairs";
  empty = "There are none.";
  matrix = new Matrix($("#matrix"), this);
  table = new Table($("#pairs"), "pairs", this);
  columns = memo((measures) => [
    { id: "name", label: "from → to", value: (pair) => pair.index, text: (pair) => this.title(pair, 1) },
    ...measures.map(({ key, label, format }) => ({ id: key, label, width: 9, value: (pair) => pair[key], text: (pair) => format(pair[key]) })),
  ]);

  constructor() {
    $("#between").onchange = (event) => address.go({ between: event.target.value, pair: "" });
    $("#measure").onchange = (event) => address.go({ measure: event.target.value });
    $("#no-pair").onclick = () => address.go({ pair: "" });
  }

  show({ run }) {
    this.update(run, ...["between", "measure", "pair", "pairs"].map((name) => address.get(name)));
  }

  update = memo((run, endsID, measureID, pairID) => {
    const ends = Traffic.ends.find(({ id }) => id === endsID) ?? Traffic.ends[0];
    // Without steps the waiting is not known, and without messages it is all that there is to see.
    const known = Traffic.measures.filter(({ id }) => (id === "waiting" ? run.hasSteps : run.data.hasMessages));
    const measures = known.length > 0 ? known : Traffic.measures;
    const measure = measures.find(({ id }) => id === measureID) ?? measures[0];
    this.run = run;
    const { names, group } = (this.data = run.data[ends.key]);
    const pairs = this.sorted(this.pairs(this.data), measure);
    const chosen = pairs.find(({ id }) => id === pairID);
    const sum = (key) => pairs.reduce((total, pair) => total + pair[key], 0);
    const size = Math.ceil((names?.length ?? 0) / group);
    showOptions($("#between"), Traffic.ends, ends);
    showOptions($("#measure"), measures, measure);
    const waiting = run.hasSteps ? `, and ${duration(sum("waiting"))} of waiting` : "";
    $("#traffic-sum").value = pairs.length === 0
      ? `The trace shows no messages and no waiting ${ends.label}.`
      : `Between all ranks: ${bytes(sum("bytes"))} in ${plural(sum("messages"), "message")}${waiting}.`;
    $("#no-pair").hidden = size <= Matrix.mostCells;
    $("#no-pair").ariaDisabled = !chosen;
    $("#traffic .pair").hidden = $("#traffic-note").hidden = $("#measure").hidden = pairs.length === 0;
    $("#traffic-note").textContent = "A row sends, or is waited for; a column receives, or waits. Collectives count as waiting, but not as bytes." +
      (ends.key === "nodes" ? " The diagonal is between the ranks of one node." : "") +
      (group > 1 ? ` So many pairs have traffic that ${group} neighbours count as one.` : "");
    this.matrix.show(pairs, size, measure, chosen);
    this.table.show(this.columns(measures), pairs, chosen?.id);
  });

  pairs = once((data) => unpackRows(data.pairs, "from", "to", "messages", "bytes", "waiting").map((pair) => Object.assign(pair, { id: `${pair.from}_${pair.to}` })));

  sorted = memo((pairs, { key }) => pairs.toSorted((a, b) => b[key] - a[key]));

  // name returns that of some neighbouring rows of the matrix.
  name(index, rows) {
    const { names, group } = this.data;
    const [first, last] = [index * group, Math.min((index + rows) * group, names.length) - 1];
    return first === last ? names[first] : `${names[first]} to ${names[last].replace(/^\w+ /, "")}`;
  }

  title({ from, to }, rows) {
    return `${this.name(from, rows)} → ${this.name(to, rows)}`;
  }

  tip(pair, rows = 1) {
    return [this.title(pair, rows), `${bytes(pair.bytes)} in ${plural(pair.messages, "message")}`, this.run.hasSteps && `the second waits ${duration(pair.waiting)} for the first`];
  }

  choose(pair) {
    address.go({ pair: !pair || pair.id === address.get("pair") ? "" : pair.id });
  }
}

// Timeline has the controls of the threads, a board for each axis, and the table of their totals.
class Timeline {
  static mostLanes = 128; // See timeline.go.
  static colorings = [{ id: "", label: "by phase" }, { id: "lateness", label: "by lateness" }];

  label = "Totals of the threads";
  empty = "The trace has no threads with records.";
  range = new Span("threads");
  boards = { physical: new Board($("#physical"), "time"), logical: new Board($("#logical"), "steps") };
  tabs = new Tabs($("#axes"), "axis", (panel) => this.carryOver(panel));
  table = new Table($("#totals"), "totals", this);
  switches = [...document.querySelectorAll("#layers input")];
  columns = [
    { id: "name", label: "thread", value: (row) => row.index, text: (row) => row.name },
    { id: "rank", label: "rank", width: 5, value: (row) => row.rank, text: (row) => String(row.rank) },
    { id: "node", label: "node", width: 5, value: (row) => row.node, text: (row) => String(row.node || "n/a") },
    ...[["useful", "computing"], ["waiting", "waiting"], ["critical", "critical path"]].map(([id, label]) =>
      ({ id, label, width: Math.max(label.length, 9), value: (row) => row[id], text: (row) => (id === "useful" || this.view.run.hasSteps ? duration(row[id]) : "n/a") })),
  ];

  constructor() {
    const { range } = this;
    const zoom = (factor) => {
      const middle = this.view.thread && this.view.thread.index >= range.from && this.view.thread.index < range.to ? this.view.thread.index : range.at(0.5);
      range.go(middle - range.size / factor / 2, middle + range.size / factor / 2);
    };
    const actions = {
      fewer: () => zoom(2),
      more: () => zoom(0.5),
      every: () => range.reset(),
      earlier: () => range.pan(-0.75),
      later: () => range.pan(0.75),
      "all-iterations": () => address.go(this.toIterations()[0]),
      "one-iteration": () => address.go(this.toIterations()[1]),
    };
    for (const [id, action] of Object.entries(actions)) $("#" + id).onclick = action;
    $("#color").onchange = (event) => address.go({ color: event.target.value });
    for (const input of this.switches) {
      input.onchange = () => address.go({ hide: this.switches.filter(({ checked }) => !checked).map(({ value }) => value).join(".") });
    }
  }

  show(view) {
    const { run, thread } = (this.view = view);
    $("#axes [value=logical]").hidden = !run.hasSteps;
    this.tabs.show();
    this.range.read([0, run.threadCount], 4);
    this.board = this.boards[this.tabs.current.value];
    const coloring = (run.hasSteps && Timeline.colorings.find(({ id }) => id === address.get("color"))) || Timeline.colorings[0];
    this.showControls(view, coloring);
    if (this.board) {
      this.board.show(view, this.lanes(run, Math.round(this.range.from), Math.round(this.range.to)), coloring.id, address.get("hide"));
    } else {
      this.table.show(this.columns, run.threads(), thread?.id);
    }
  }

  showControls({ run, finding, burst, phase }, coloring) {
    const { range, board } = this;
    showOptions($("#color"), Timeline.colorings, coloring);
    for (const input of this.switches) input.checked = !address.get("hide").split(".").includes(input.value);
    $("#layers").hidden = $("#key").hidden = !board;
    const has = { messages: run.data.hasMessages, path: run.hasSteps, iterations: run.data.iterations.count > 0 };
    for (const input of this.switches) input.parentElement.hidden = !has[input.value];
    $("#color").hidden = !run.hasSteps;
    $("#jumps").hidden = !board || run.data.iterations.count === 0;
    $("#range").hidden = !board || (run.threadCount <= 20 && range.isWhole);
    $("#shown").value = `${range.isWhole ? "all" : `${count(Math.round(range.size))} of`} ${count(run.threadCount)}`;
    for (const id of ["more", "every"]) $("#" + id).ariaDisabled = range.isWhole;
    $("#earlier").ariaDisabled = range.from <= 0;
    $("#later").ariaDisabled = range.to >= run.threadCount;
    $("#chosen").value = phase ? `Chosen: ${phase.name}, ${phase.sites[0].name}. It has ${share(phase.share)} of the computation. Click it again to see all phases.` : "";
    $("#marked").value = keepUnits(finding?.text ?? (burst ? describeBurst(run, burst) : ""));
  }

  // lanes returns one for each thread of a range, or for each group if there are too many.
  lanes = memo((run, from, to) => {
    let group = 1;
    while (group * Timeline.mostLanes < to - from) group *= 2;
    const isOneProgram = run.data.threads?.every((name) => !/ \((?!1\.)/.test(name));
    const lanes = [];
    for (let first = from - (from % group); first < to; first += group) {
      const end = Math.min(first + group, run.threadCount);
      const name = isOneProgram ? run.data.threads[first].replace(/ \(.*/, "") : run.data.threads[first];
      const { rank } = run.threads()[first];
      // The name of a thread or a stream does not tell its rank, by which the traffic goes.
      const note = run.data.ranks.names.length > 1 && !name.startsWith("rank") ? `rank ${rank}` : "";
      lanes.push({ id: String(first), name, brief: name.replace(/^thread /, ""), note, level: 0, first, end, group });
    }
    return lanes;
  });

  // carryOver returns the changes that keep the same part of the run in view on the axis of another panel.
  carryOver(panel) {
    const [from, to] = [this.board, this.boards[panel]];
    if (!from || !to || from === to) return {};
    const { run, series, mark } = this.view;
    const { span } = from.lanes;
    const landmarks = [mark && series.toStretch(run, mark, 1), ...(span.isWhole ? [] : this.toIterations())];
    const landmark = landmarks.find((changes) => changes?.[from.axis] === address.get(from.axis));
    if (landmark) return { [to.axis]: landmark[to.axis] };
    const stretch = [span.from, span.to].map((place) => run.convert(place, from.axis, to.axis));
    return { [to.axis]: span.isWhole ? "" : Span.text([stretch[0], Math.max(stretch[1], stretch[0] + 1)], run.data.extent[to.axis]) };
  }

  // toIterations returns the changes that show all iterations, and those that show the middle one.
  toIterations() {
    const { run, series } = this.view;
    const bounds = run.bounds();
    const middle = bounds.findIndex(({ over }) => over === Math.floor(run.data.iterations.count / 2));
    const between = (a, b, margin) => series.toStretch(run, { time: [a.time, b.time], steps: [a.steps, b.steps] }, margin);
    return middle < 0 ? [] : [between(bounds[0], bounds.at(-1), 0.02), between(bounds[middle], bounds[middle + 1], 0.05)];
  }

  // choose shows the thread of a row in the timeline.
  choose(row) {
    address.go({ ...this.view.series.toThread(this.view.run, row.index), axis: "" });
    $("#physical .lanes").focus();
  }

  tip() {}
}

function describeBurst(run, { thread, time, ink }) {
  return `A burst of ${run.inks[ink].name} on ${run.data.threads[thread]} takes ${duration(time[1] - time[0])}, from ${instant(time[0])} on.`;
}

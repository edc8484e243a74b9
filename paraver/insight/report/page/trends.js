// A Chart draws lines over the runs of a series. A line is { name, color, values }, with
// null for a value that is not known. The line of a phase also has its id, caption and site.
class Chart {
  constructor(box, legend) {
    Object.assign(this, { legend, plot: new Plot(box, this) });
  }

  show(view, lines, { label, format, log }) {
    Object.assign(this, { view, lines, format });
    const { runs } = view.series;
    const items = lines.flatMap((line) => line.values.map((y, x) => ({ line, x, y }))).filter(({ y }) => y !== null && (!log || y > 0));
    const values = items.length > 0 ? items.map(({ y }) => y) : [1];
    const x = new Scale(0, runs.length - 1, { label: "ranks × threads", names: runs.map(({ data }) => data.label) });
    const high = Math.max(...values);
    const low = Math.min(...values, 0.9 * high); // A change of a percent should not fill the chart.
    this.plot.show("", x, new Scale(low, high, { label, format, log }), items);
    showLegend(this.legend, lines.map(({ name, caption = name, color }) => [caption, color]));
  }

  paint(pen) {
    const chosen = this.lines.find(({ id }) => id === address.get("phase"));
    const byLine = Map.groupBy(this.plot.items, ({ line }) => line);
    for (const line of [...this.lines.toReversed(), chosen]) {
      const items = byLine.get(line) ?? [];
      pen.beginPath();
      items.forEach((item, i) => {
        const [x, y] = this.plot.place(item);
        if (items[i - 1]?.x === item.x - 1) pen.lineTo(x, y);
        pen.rect(x - 1.5, y - 1.5, 3, 3);
        pen.moveTo(x, y);
      });
      if (items.length === 0) continue;
      const color = chosen && line !== chosen ? pale(line.color) : line.color;
      for (const [shade, lineWidth] of [[0.3, 3], [0, 1.8]]) {
        Object.assign(pen, { strokeStyle: css(mix(color, colors.rule, shade)), lineWidth });
        pen.stroke();
      }
    }
  }

  tip({ line, x, y }) {
    return [line.name, line.site, `${this.format(y)} in ${this.view.series.runs[x].data.label}`];
  }

  // choose shows the run of a point, and its phase if it has one.
  choose(item) {
    const { series } = this.view;
    if (item) address.go({ ...series.toRun(series.runs[item.x]), ...(item.line.id && { phase: item.line.id, burst: "" }) });
  }

  // step goes through the phases, or in a chart of factors through the runs.
  step(by) {
    const { series, run } = this.view;
    if (this.lines[0]?.id) stepPhase(this.lines, by);
    else address.go(series.toRun(series.runs[Number(run.id) + by] ?? run), "runs");
  }
}

// Trends shows how the factors and the phases change from run to run.
class Trends {
  static colors = [[29, 33, 41], [0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0]];
  static measures = [
    { id: "", label: "time of all threads", value: (phase) => phase.time, format: duration, log: true },
    { id: "share", label: "share of the computation", value: (phase) => phase.share, format: share },
    { id: "instructions", label: "instructions in all", value: (phase) => phase.instructions && phase.instructions * phase.bursts, format: count, log: true },
    { id: "ipc", label: "IPC", value: (phase) => phase.ipc, format: ratio },
    { id: "ghz", label: "frequency in GHz", value: (phase) => phase.ghz, format: ratio },
    { id: "balance", label: "load balance", value: (phase) => phase.balance, format: share },
  ];

  factors = new Chart($("#factor-trends"), $("#factor-legend"));
  phases = new Chart($("#phase-trends"), $("#trend-legend"));

  constructor() {
    for (const name of ["factors", "trend"]) $("#" + name).onchange = (event) => address.go({ [name]: event.target.value });
  }

  show(view) {
    $("#trends").hidden = !view.series.isSeveral;
    if (!view.series.isSeveral) return;
    this.showFactors(view, address.get("part"), address.get("factors"));
    this.showPhases(view, address.get("trend"));
  }

  // showFactors draws one row of the sheet with those whose product it is.
  showFactors = memo((view, part, chosenID) => {
    const { sheets } = view.series.data;
    const sheet = (part === "loop" && sheets[1]) || sheets[0];
    const rows = sheet.rows.filter(({ unit }) => unit === "");
    const families = rows.map((row, i) => {
      const end = rows.findIndex((other, k) => k > i && other.depth <= row.depth);
      const parts = rows.slice(i + 1, end < 0 ? undefined : end).filter(({ depth }) => depth === row.depth + 1);
      return { id: i === 0 ? "" : String(i), label: row.name, rows: [row, ...parts] };
    }).filter((family) => family.rows.length > 1);
    const family = families.find(({ id }) => id === chosenID) ?? families[0];
    showOptions($("#factors"), families, family);
    const lines = family.rows.map(({ name, values }, i) => ({ name, values, color: Trends.colors[i] }));
    this.factors.show(view, lines, { label: sheet.title.split(",")[0].toLowerCase(), format: share });
  });

  // showPhases draws the phases that have the largest share in any run, and the chosen one.
  showPhases = memo((view, measureID) => {
    const { runs, data: { tracked } } = view.series;
    $("#untracked").hidden = tracked;
    $("#trend").hidden = $("#phase-trends").hidden = !tracked;
    if (!tracked) return;
    const measure = Trends.measures.find(({ id }) => id === measureID) ?? Trends.measures[0];
    showOptions($("#trend"), Trends.measures, measure);
    const byShare = runs.flatMap((run) => run.phases).sort((a, b) => b.share - a.share);
    const lines = [...Map.groupBy(byShare, ({ id }) => id).values()].filter(([{ id }], i) => i < 8 || id === address.get("phase")).map(([{ id, name, caption, color, sites }]) => {
      const values = runs.map((run) => run.phases.find((phase) => phase.id === id)).map((phase) => (phase ? measure.value(phase) : null));
      return { id, name, caption, color, site: sites[0].name, values };
    });
    this.phases.show(view, lines, measure);
  });
}

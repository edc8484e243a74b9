// The states of a thread are in the order in which the data has them.
const states = [
  { id: "cpu", label: "on the CPU", color: colors.orange },
  { id: "blocked", label: "blocked", color: colors.blue },
  { id: "preempted", label: "preempted", color: colors.green },
];

// Threads shows each thread as a lane of a timeline and as a row of times. The lanes
// follow the order of the rows.
class Threads {
  label = "Threads";
  empty = "The run has no threads.";
  tick = instant;

  constructor() {
    this.tabs = new Tabs($("#thread-tabs"), "tab");
    this.lanes = new Lanes($("#timeline"), "time", this);
    this.table = new Table($("#times"), "threads", this);
  }

  show(view) {
    const { timeline } = view.run.data;
    $("#threads").hidden = !timeline;
    if (!timeline) return;
    Object.assign(this, { view, timeline });
    this.tabs.show();
    const rows = this.table.show(this.columns(view.run, view.metric), this.list(view.run), view.choice.id);
    const fewestBins = 20;
    this.lanes.show(rows, view.choice.id, [0, timeline.duration], (timeline.duration / timeline.bins) * fewestBins);
    const recorded = states.filter((_, i) => timeline.known[i] || i === 0).map(({ label, color }) => [label, color]);
    showLegend($("#thread-legend"), [...recorded, [timeline.known[1] ? "not known" : "not sampled", colors.grey]]);
    $("#thread-legend").hidden = $("#timeline").hidden;
    $("#spread").hidden = $("#timeline").hidden || !rows.some(({ spread }) => spread);
  }

  list = memo(({ data }) => data.timeline.lanes.map((lane) => {
    const thread = data.threadList[lane.thread];
    return { ...lane, ...thread, note: String(thread.tid) };
  }));

  // columns has the time in each state. It adds the chosen event if that is another
  // measure, and its change if there is a base with threads.
  columns = memo(({ data }, metric) => {
    const columns = [
      { id: "name", label: "thread", value: (row) => row.name, text: (row) => `${row.name} (${row.tid})${row.idle ? ", idle" : ""}` },
      ...states.map(({ id, label }, i) => ({
        id,
        label,
        width: data.timeline.known[i] ? 10 : 12,
        value: (row) => row.times[i],
        text: (row) => this.timeIn(row, i),
      })),
    ];
    const totals = (all) => all.map((costs) => costs[metric.index].values?.reduce((a, b) => a + b, 0) ?? 0);
    const now = totals(data.threads);
    if (metric.unit !== "ns") {
      columns.push({ id: "event", label: metric.label, width: 12, value: (row) => now[row.thread], text: (row) => count(now[row.thread]) });
    }
    if (data.baseList) {
      const before = totals(data.base);
      const change = (row) => now[row.thread] - (before[row.counterpart] ?? 0);
      columns.push({ id: "change", label: `change in ${metric.label}`, width: 11, value: change, text: (row) => signed(change(row), bareUnit(metric.unit)) });
    }
    return columns;
  });

  timeIn(row, state) {
    return this.timeline.known[state] ? amount(row.times[state], "ns") : "not recorded";
  }

  // choose shows the stacks of a thread, or again those of all.
  choose({ id }) {
    address.go({ thread: id === this.view.choice.id ? "" : id });
  }

  tip(row, time) {
    return [
      row.name,
      `thread ${row.tid} of process ${row.pid}` + (row.source && `, in ${row.source}`),
      row.spawn && `started in ${row.spawn}`,
      ...states.map(({ label }, i) => `${label}: ${this.timeIn(row, i)}`),
      time !== undefined && `The mouse is at ${instant(time)}.`,
    ];
  }

  // paint stacks the shares of the states in each column of pixels.
  paint(pen, lane, { x, y, width, height }, span) {
    const { duration, bins } = this.timeline;
    const xOf = (share) => clamp(((share * duration - span.from) / span.size) * width, 0, width);
    pen.fillStyle = css(colors.grey);
    pen.fillRect(x + xOf(lane.from), y, xOf(lane.to) - xOf(lane.from), height);

    const shares = (lane.shares ??= expandRuns(lane.runs, bins));
    const binAt = (column) => Math.min(Math.floor((span.at(column / width) / duration) * bins), bins - 1);
    const filled = new Float32Array(width);
    states.forEach(({ color }, state) => {
      pen.fillStyle = css(color);
      for (let column = 0; column < width; column++) {
        const from = binAt(column);
        const to = Math.max(binAt(column + 1), from + 1);
        let sum = 0;
        for (let bin = from; bin < to; bin++) sum += shares[3 * bin + state];
        const share = Math.min(sum / 255 / (to - from), 1 - filled[column]);
        filled[column] += share;
        if (share > 0) pen.fillRect(x + column, y + height * (1 - filled[column]), 1, height * share);
      }
    });
  }
}

// expandRuns returns three shares for each bin, from runs of four bytes in base64.
function expandRuns(encoded, bins) {
  const runs = Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0));
  const shares = new Uint8Array(3 * bins);
  for (let i = 0, at = 0; i < runs.length; i += 4) {
    const bin = runs.subarray(i + 1, i + 4);
    for (let n = runs[i]; n > 0; n--, at += 3) shares.set(bin, at);
  }
  return shares;
}

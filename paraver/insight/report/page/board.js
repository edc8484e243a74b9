// A Board draws the lanes of a run along one axis, which is "time" or "steps".
class Board {
  room = 400;

  constructor(parent, axis) {
    const isTime = axis === "time";
    Object.assign(this, { axis, unit: isTime ? 1 : stepLength, label: isTime ? "Timeline in physical time" : "Timeline in logical steps" });
    this.tick = isTime ? instant : (place) => `step ${count(Math.floor(place / stepLength))}`;
    this.lanes = new Lanes(parent, axis, this);
    this.layers = new Layers(this.lanes, axis);
  }

  show(view, lanes, coloring, hidden) {
    const { run, thread, phase } = view;
    const { span } = this.lanes;
    const chosen = thread && lanes.find(({ first, end }) => first <= thread.index && thread.index < end);
    Object.assign(this, { view, run });
    this.lanes.show(lanes, chosen?.id, run.data.extent[this.axis], this.axis === "time" ? 100 : stepLength / 8);
    this.painter = this.painterOf(run, coloring, phase, lanes, span.from, span.to);
    this.painter.showLegend($("#inks"));
    this.layers.show(view, hidden, lanes, span.from, span.to);
    $("#detail").value = [this.describeDetail(lanes), ...this.layers.notes].filter(Boolean).join(" ");
    this.repaint(view, this.painter, hidden);
  }

  painterOf = memo((run, coloring, phase, lanes, ...stretch) =>
    coloring === "lateness" ? new LatenessPainter(run, this.axis, stretch, lanes, phase) : new PhasePainter(run, this.axis, stretch, phase));

  repaint = memo(() => this.lanes.picture.paint());

  // describeDetail says how much of what is in view is a summary.
  describeDetail(lanes) {
    if (lanes.length === 0) return "No thread computes, makes calls or has states.";
    const { run, axis } = this;
    const { span } = this.lanes;
    const grouped = lanes[0].group > 1 ? `A lane sums up ${lanes[0].group} threads; choose it to see them.` : "";
    const parts = lanes.flatMap((lane) => run.parts(lane, axis, span.from, span.to));
    const summary = parts.find(({ tile }) => tile instanceof Summary)?.tile;
    if (!summary) return grouped;
    const width = axis === "time" ? duration(summary.data.width) : plural(summary.data.width / stepLength, "step");
    const where = parts.some(({ tile }) => tile instanceof Detail) ? "Except under the blue bar, this" : "This";
    const [from, to] = [span.from, span.to].map((place) => Math.round(axis === "time" ? place : run.convert(place, "steps", "time")));
    const closer = span.isWhole ? "The largest findings and the middle iteration have full detail." : `For more detail here, run insight with --from ${Math.max(from, 0)} --to ${to}.`;
    const blend = this.lanes.row <= Painter.leastStacked ? " A thin lane blends its colours; hover over it for the shares." : "";
    return `${grouped} ${where} is a summary in bins of ${width}, without messages.${blend} ${closer}`.trim();
  }

  paint(pen, lane, area) {
    this.painter.paint(pen, lane, area);
  }

  paintOver(pen) {
    this.layers.paint(pen);
  }

  // sharesAt returns pairs of an ink and its share in the pixel at a place, the largest first.
  sharesAt(lane, place) {
    const shares = new Map();
    const [from, to] = this.pixelAt(place);
    this.run.eachPiece(lane, this.axis, [from, to], (begin, end, ink, part) => shares.set(ink, (shares.get(ink) ?? 0) + (part * (end - begin)) / (to - from)));
    return [...shares].filter(([, part]) => part > 0).sort((a, b) => b[1] - a[1]);
  }

  pixelAt(place) {
    const { span, picture, left } = this.lanes;
    const half = span.size / (picture.width - left) / 2;
    return [Math.max(place - half, span.begin), Math.min(place + half, span.end)];
  }

  // choose opens a group. In the lane of one thread, it chooses the phase at a place, or else the thread.
  choose(lane, place) {
    const { run, view } = this;
    if (lane.group > 1) {
      const margin = Math.max(Series.markedThreads - lane.group, 0) / 2;
      return address.go({ threads: Span.text([lane.first - margin, lane.end + margin], [0, run.threadCount]) });
    }
    const ink = place === undefined ? undefined : (run.pieceAt(lane, this.axis, place)?.ink ?? this.sharesAt(lane, place)[0]?.[0]);
    if (run.phaseOf(ink)) choosePhase(run.phaseOf(ink));
    else address.go({ thread: lane.first === view.thread?.index ? "" : lane.id });
  }

  tip(lane, place) {
    const threads = this.run.threads().slice(lane.first, lane.end);
    const name = threads.length > 1 ? `${threads[0].name} to ${threads.at(-1).name}` : threads[0].name;
    if (place === undefined) return [name, ...this.describeThreads(threads)];
    const piece = this.run.pieceAt(lane, this.axis, place);
    const shares = this.sharesAt(lane, place).slice(0, 5);
    let lateness = -1;
    this.run.eachCell(lane, this.axis, piece ? [place, place + 1e-3] : this.pixelAt(place), (begin, end, late) => (lateness = Math.max(lateness, late)));
    return [
      name,
      ...(piece ? this.describePiece(piece) : [`${shares.length > 0 ? "at" : "nothing is recorded at"} ${this.tick(place)}`]),
      (!piece || shares.length > 1) && shares.length > 0 && "around here: " + shares.map(([ink, part]) => `${Math.round(100 * part)}% ${this.run.inks[ink].name}`).join(", "),
      [this.iterationAt(place), piece?.step && `step ${count(piece.step)}`, lateness >= 0 && `lateness ${piece ? "" : "up to "}${duration(lateness)}`].filter(Boolean).join(", "),
      ...(lane.group === 1 && piece ? this.layers.messagesOf(lane.first, piece) : []),
    ];
  }

  describeThreads(threads) {
    const mean = (column) => duration(threads.reduce((sum, thread) => sum + thread[column], 0) / threads.length);
    return [
      threads.length > 1 ? `means of ${plural(threads.length, "thread")}:` : threads[0].node > 0 && `on node ${threads[0].node}`,
      `computing: ${mean("useful")}`,
      this.run.hasSteps && `waiting: ${mean("waiting")}`,
      this.run.hasSteps && `on the critical path: ${mean("critical")}`,
    ];
  }

  describePiece({ ink, name, begin, end, amount, cycles }) {
    const when = `${duration(end - begin)} from ${instant(begin)} on`;
    if (ink === inks.wait) return [`waits for ${this.run.data.threads[amount]}` + (name && ` in ${name}`), when];
    if (ink < inks.work) return [name || this.run.inks[ink].name, when];
    return [this.run.inks[ink].name + (name && `: ${name}`), when, cycles > 0 && `${count(amount)} instructions, IPC ${ratio(amount / cycles)}`];
  }

  iterationAt(place) {
    const bounds = this.run.bounds();
    const next = firstWhere(bounds.length, (i) => bounds[i][this.axis] > place);
    if (bounds.length === 0) return "";
    if (next === 0 || next === bounds.length) return next === 0 ? "before the iterations" : "after the iterations";
    const [first, last] = [bounds[next - 1].over + 1, bounds[next].over];
    return first === last ? `iteration ${count(first)}` : `iterations ${count(first)} to ${count(last)}`;
  }
}

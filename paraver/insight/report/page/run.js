// These are the inks before those of the phases, as run.go numbers them.
const inks = { wait: 0, call: 1, state: 2, untraced: 3, work: 4, firstPhase: 5 };

// A Run is one trace. It unpacks each part of its data when that is first asked for.
class Run {
  static coloredPhases = 12; // The lighter phases share the colour of the other computation, unless they are chosen.

  constructor(data, index) {
    Object.assign(this, { data, id: String(index), label: `${data.label}: ${data.name}`, hasSteps: data.extent.steps[1] > 0 });
    this.findings = data.findings ?? [];
    this.phases = (data.phases ?? []).map((phase, i) => ({
      ...phase,
      id: String(phase.number),
      name: `cluster ${phase.number}`,
      caption: `${phase.number}: ${phase.place}`,
      ink: inks.firstPhase + i,
      color: mix(phase.color, [160, 160, 160], 0.45), // This is Paraver's hue, with less glare.
    }));
    this.threadCount = data.threads?.length ?? 0;
    this.details = (data.timeline.details ?? []).map((detail) => new Detail(detail));
    this.summaries = (data.timeline.summaries ?? []).map((summary) => new Summary(summary, data.extent[summary.axis], this.threadCount));
    this.inks = [
      { name: "waiting", color: [44, 62, 110] },
      { name: "in a call", color: [222, 226, 232] },
      { name: "other state", color: [226, 204, 160] },
      { name: "tracing off", color: [250, 232, 236] },
      this.phases.length > 0 ? { name: "other computation", color: [150, 158, 168] } : { name: "computation", color: colors.orange },
      ...this.phases,
    ];
  }

  threads = once(() => unpackRows(this.data.threadTimes, "rank", "node", "useful", "waiting", "critical")
    .map((row) => Object.assign(row, { id: String(row.index), name: this.data.threads[row.index] })));

  points = once(() => unpackMarks(this.data.scatter.points, "ink", "instructions", "cycles", "warpedX", "warpedY"));
  bounds = once(() => unpackRows(this.data.iterations.bounds, "time", "steps", "over"));
  clock = once(() => [{ time: this.data.extent.time[0], steps: this.data.extent.steps[0] }, ...unpackRows(this.data.clock, "time", "steps")]);
  thinPath = once(() => unpackMarks(this.data.timeline.path));

  phaseOf(ink) {
    return this.phases[ink - inks.firstPhase];
  }

  // convert returns about where a place on one axis lies on the other.
  convert(place, from, to) {
    const clock = this.clock();
    const i = clamp(firstWhere(clock.length, (k) => clock[k][from] >= place), 1, clock.length - 1);
    const [a, b] = [clock[i - 1], clock[i]];
    return a[to] + ((place - a[from]) / (b[from] - a[from] || 1)) * (b[to] - a[to]);
  }

  // summary returns the finest one that tells a lane from its neighbours, or undefined if the run needs none.
  summary(lane, axis) {
    return this.summaries.find(({ data }) => data.axis === axis && data.group <= lane.group);
  }

  // parts divides a stretch of a lane into some { tile, from, to }, with a detail wherever there is one.
  parts(lane, axis, from, to) {
    const summary = this.summary(lane, axis);
    if (!summary) return [{ tile: this.details[0], from, to }];
    const covers = this.details.filter((detail) => detail.holds(lane) && lane.group === 1).map((tile) => ({ tile, ends: tile.ends(lane.first, axis) }));
    const parts = [];
    const extend = (tile, place) => {
      const end = Math.min(place, to);
      if (end > from) parts.push({ tile, from, to: end });
      from = Math.max(from, end);
    };
    for (const { tile, ends } of covers.sort((a, b) => a.ends[0] - b.ends[0])) {
      extend(summary, ends[0]);
      extend(tile, ends[1]);
    }
    extend(summary, to);
    return parts;
  }

  // eachPiece calls visit(begin, end, ink, share) for what a lane does in a stretch.
  eachPiece(lane, axis, stretch, visit) {
    for (const { tile, from, to } of this.parts(lane, axis, ...stretch)) {
      for (const { weight, pieces } of tile.rows(lane, axis)) {
        const { begin, end, ink, share } = pieces;
        for (let [i, last] = within(pieces, from, to); i < last; i++) {
          visit(Math.max(begin[i], from), Math.min(end[i], to), ink[i], share ? weight * share[i] : weight);
        }
      }
    }
  }

  // eachCell calls visit(begin, end, lateness) for the steps of a lane in a stretch.
  eachCell(lane, axis, stretch, visit) {
    for (const { tile, from, to } of this.parts(lane, axis, ...stretch)) {
      for (const { cells } of tile.rows(lane, axis)) {
        for (let [i, last] = within(cells, from, to); i < last; i++) visit(Math.max(cells.begin[i], from), Math.min(cells.end[i], to), cells.lateness[i]);
      }
    }
  }

  // pieceAt returns what a thread does at a place, if the page has that in detail.
  pieceAt(lane, axis, place) {
    const tile = this.parts(lane, axis, place, place + 1)[0]?.tile;
    if (lane.group > 1 || !(tile instanceof Detail)) return undefined;
    const [i, last] = within(tile.rows(lane, axis)[0].pieces, place, place + 1e-3);
    if (i >= last) return undefined;
    const { pieces, cells } = tile.inTime(lane.first);
    const [cell] = within(cells, pieces.begin[i], pieces.end[i]);
    const [begin, end, amount, cycles] = ["begin", "end", "amount", "cycles"].map((column) => pieces[column][i]);
    return { ...tile.data.kinds[pieces.kind[i]], begin, end, amount, cycles, step: cells.step[cell] };
  }
}

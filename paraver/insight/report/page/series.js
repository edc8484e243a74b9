// A Series is all runs of the page. It reads the choices that the parts share from the
// address, and knows the changes that lead to a run or a mark.
class Series {
  static markedThreads = 32; // So many are shown around a mark. A detail has twice as many.

  constructor(data) {
    Object.assign(this, { data, runs: data.runs.map((run, i) => new Run(run, i)), isSeveral: data.runs.length > 1 });
  }

  view() {
    const run = this.runs.find(({ id }) => id === address.get("run")) ?? this.runs.at(-1);
    return this.viewOf(run, ...["phase", "thread", "finding", "burst"].map((name) => address.get(name)));
  }

  viewOf = memo((run, phaseID, threadID, findingID, burstID) => {
    const item = (list, id) => (/^\d+$/.test(id) ? list[Number(id)] : undefined);
    const phase = run.phases.find(({ id }) => id === phaseID);
    const finding = item(run.findings, findingID);
    const burst = burstID === "longest" ? phase && { ...phase.longest, ink: phase.ink } : item(run.points(), burstID);
    return { series: this, run, phase, finding, burst, mark: finding?.mark ?? burst, thread: item(run.threads(), threadID) };
  });

  // toRun returns the changes that show a run. What was chosen in another has no meaning there.
  toRun(run) {
    if (run === this.view().run) return {};
    const cleared = ["finding", "burst", "thread", "time", "steps", "threads", "pair", ...(this.data.tracked ? [] : ["phase"])];
    return { ...Object.fromEntries(cleared.map((name) => [name, ""])), run: run === this.runs.at(-1) ? "" : run.id };
  }

  // toStretch returns the changes that show an extent on both axes, with a margin that is a share of it.
  toStretch(run, extent, margin) {
    const text = (axis, least) => {
      const [from, to] = extent[axis];
      const room = Math.max(margin * (to - from), least);
      return Span.text([from - room, to + room], run.data.extent[axis]);
    };
    return { time: text("time", 100), steps: text("steps", 4 * margin * stepLength), axis: address.get("axis") === "logical" ? "logical" : "" };
  }

  // toThread returns the changes that choose a thread and show it among its neighbours.
  toThread(run, thread) {
    const first = clamp(thread - Series.markedThreads / 2, 0, Math.max(run.threadCount - Series.markedThreads, 0));
    const threads = run.threadCount > 2 * Series.markedThreads ? `${first}_${first + Series.markedThreads}` : "";
    return { thread: String(thread), threads };
  }

  // reveal takes the reader to a mark in the timeline, and makes some other changes with that.
  reveal(run, mark, changes) {
    const place = mark ? { ...this.toStretch(run, mark, 1), ...this.toThread(run, mark.thread) } : { time: "", steps: "", threads: "", thread: "" };
    address.go({ ...this.toRun(run), finding: "", burst: "", ...place, ...changes });
    $("#timeline").scrollIntoView({ block: "nearest" });
  }
}

// choosePhase chooses a phase, or none if it is the chosen one.
function choosePhase(phase, changes = {}) {
  address.go({ burst: "", ...changes, phase: !phase || phase.id === address.get("phase") ? "" : phase.id });
}

// stepPhase chooses the next or the previous of some phases.
function stepPhase(phases, by) {
  const next = phases[clamp(phases.findIndex(({ id }) => id === address.get("phase")) + by, 0, phases.length - 1)];
  if (next) address.go({ phase: next.id, burst: "" }, "phases");
}

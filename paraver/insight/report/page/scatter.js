// A Scatter draws the bursts of a run in their own units, or after the warp.
class Scatter {
  constructor(box, isWarped) {
    Object.assign(this, { box, isWarped, plot: new Plot(box, this) });
  }

  show = memo((view) => {
    const { run } = (this.view = view);
    this.box.hidden = run.points().length === 0 || (this.isWarped && !run.data.scatter.warped);
    if (this.box.hidden) return;
    const title = run.data.scatter.warped ? (this.isWarped ? "after the warp" : "before the warp") : "";
    this.plot.show(title, ...this.layout(run));
  });

  // layout returns the two scales and the items. Without counters, it sets duration against time.
  layout = memo((run) => {
    const { counted } = run.data.scatter;
    const unit = (stored) => stored / 1e4 - 100; // See scatter.go.
    const own = (p) => (counted ? { x: p.instructions, y: p.instructions / p.cycles } : { x: p.begin, y: p.length });
    const warped = (p) => ({ x: counted ? unit(p.warpedX) : p.begin, y: unit(p.warpedY) });
    const items = run.points().filter((p) => !this.isWarped || p.warpedY > 0).map((point) => ({ point, ...(this.isWarped ? warped : own)(point) }));
    const scale = (name, options) => new Scale(items.reduce((low, item) => Math.min(low, item[name]), Infinity), items.reduce((high, item) => Math.max(high, item[name]), -Infinity), options);
    const power = (value) => (value < 1e4 ? count(value) : value.toExponential().replace("e+", "e"));
    const suffix = this.isWarped ? ", warped" : "";
    const x = counted ? { label: "instructions" + suffix, log: !this.isWarped, format: this.isWarped ? count : power } : { label: "time", format: duration };
    const y = counted ? { label: "IPC" + suffix, format: count } : { label: "duration" + suffix, log: !this.isWarped, format: this.isWarped ? count : duration };
    return [scale("x", x), scale("y", y), items];
  });

  // paint draws the heavier phases over the lighter ones, and the chosen one over all. A long burst has a larger dot.
  paint(pen) {
    const { plot, view: { run, phase, burst } } = this;
    const byInk = Map.groupBy(plot.items, ({ point }) => point.ink);
    const height = (ink) => (ink === phase?.ink ? Infinity : ink === inks.work ? -Infinity : -ink);
    const longest = plot.items.reduce((most, { point }) => Math.max(most, point.length), 1);
    const sizeOf = (point) => 2 + 3.5 * Math.sqrt(point.length / longest);
    for (const ink of [...byInk.keys()].sort((a, b) => height(a) - height(b))) {
      const isChosen = ink === phase?.ink;
      const { color } = run.inks[isChosen || ink < inks.firstPhase + Run.coloredPhases ? ink : inks.work];
      const dots = (fill, edge) => {
        pen.fillStyle = css(fill);
        for (const item of byInk.get(ink)) {
          const [[x, y], side] = [plot.place(item), sizeOf(item.point) + edge];
          pen.fillRect(x - side / 2, y - side / 2, side, side);
        }
      };
      // An edge keeps a light colour apart from the paper.
      if (isChosen) dots(colors.ink, 3);
      else if (!phase && ink !== inks.work) dots(mix(color, colors.ink, 0.35), 1.5);
      // The bursts in no phase are many and short, so they stay in the background.
      const strength = phase && !isChosen ? 0.15 : ink === inks.work && run.phases.length > 0 ? 0.45 : 1;
      dots(mix(colors.grey, color, strength), isChosen ? 1 : 0);
    }
    const marked = burst && plot.items.find(({ point }) => point.thread === burst.thread && point.begin === burst.time[0]);
    if (!marked) return;
    Object.assign(pen, { strokeStyle: css(markColor), lineWidth: 2.5 });
    pen.beginPath();
    pen.arc(...plot.place(marked), 8, 0, 2 * Math.PI);
    pen.stroke();
  }

  tip({ point }) {
    const { run } = this.view;
    return [
      run.inks[point.ink].name,
      `${run.data.threads[point.thread]}: ${duration(point.length)} from ${instant(point.begin)} on`,
      point.cycles > 0 && `${count(point.instructions)} instructions, IPC ${ratio(point.instructions / point.cycles)}`,
    ];
  }

  // choose takes a burst and its phase. A click beside all bursts clears both.
  choose(item) {
    const phase = item && this.view.run.phaseOf(item.point.ink);
    address.go({ phase: phase?.id ?? "", burst: item ? String(item.point.index) : "", finding: "" });
  }

  step(by) {
    stepPhase(this.view.run.phases, by);
  }
}

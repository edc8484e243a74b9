// A Timeline has a lane for each thread, under an axis that stays in view.
class Timeline {
  static row = 20;
  static left = 230; // the room for names
  static states = [["on the CPU", colors.running], ["blocked", colors.blocked], ["preempted", colors.preempted]];

  constructor(data, onChoose) {
    Object.assign(this, data, { onChoose, scroller: new Scroller($("#timeline"), this) });
    this.states = Timeline.states.slice(0, this.offCPU ? 3 : 1);
    $("#threads").hidden = false;
    showLegend($("#thread-legend"), [...this.states, [this.offCPU ? "not known" : "not sampled", colors.grey]]);
    const height = (this.lanes.length + 1) * Timeline.row;
    this.scroller.resize(height, Math.min(height, 11.5 * Timeline.row));
  }

  paint(pen, width, top, bottom) {
    const { row, left } = Timeline;
    const first = Math.max(Math.floor(top / row), 0);
    this.lanes.slice(first, Math.ceil(bottom / row)).forEach((lane, i) => {
      const y = (first + i + 1) * row;
      if (lane.thread === this.chosen) {
        pen.fillStyle = "#dbe7fa";
        pen.fillRect(0, y, width, row);
      }
      const indent = 4 + 10 * Math.min(lane.level, 6);
      this.scroller.label(pen, laneName(lane), indent, y + row / 2, left - indent - 66);
      pen.textAlign = "right";
      this.scroller.label(pen, String(lane.tid), left - 8, y + row / 2, 60, "#626b79");
      pen.textAlign = "left";
      this.paintLane(pen, lane, y + 2, width - left, row - 4);
    });
    this.paintAxis(pen, width, top);
  }

  // paintLane stacks the shares of the states in each column of pixels.
  paintLane(pen, lane, y, width, height) {
    pen.fillStyle = css(colors.grey);
    pen.fillRect(Timeline.left + lane.from * width, y, (lane.to - lane.from) * width, height);
    const bins = (lane.shares ??= Uint8Array.from(atob(lane.bins), (c) => c.charCodeAt(0)));
    const perPixel = bins.length / 3 / width;
    const filled = new Float32Array(Math.max(width, 0));
    this.states.forEach(([, color], state) => {
      pen.fillStyle = css(color);
      for (let x = 0; x < width; x++) {
        const from = Math.floor(x * perPixel);
        const count = Math.max(Math.floor((x + 1) * perPixel) - from, 1);
        let share = 0;
        for (let i = 0; i < count; i++) share += bins[3 * (from + i) + state] / 255 / count;
        share = Math.min(share, 1 - filled[x]);
        filled[x] += share;
        if (share > 0) pen.fillRect(Timeline.left + x, y + height * (1 - filled[x]), 1, height * share);
      }
    });
  }

  paintAxis(pen, width, top) {
    const { row, left } = Timeline;
    pen.fillStyle = "#fff";
    pen.fillRect(0, top, width, row);
    if (!this.duration || width <= left) return;
    const least = (this.duration * 90) / (width - left);
    const step = [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
    for (let time = 0; time <= this.duration; time += step) {
      const x = Math.round(left + (time / this.duration) * (width - left));
      pen.fillStyle = "#a3aab5";
      pen.fillRect(x, top + 3, 1, row - 5);
      if (x < width - 60) this.scroller.label(pen, time ? amount(time, "ns") : "0", x + 4, top + row / 2, 84, "#626b79");
    }
  }

  laneAt(y) {
    return y - this.scroller.box.scrollTop < Timeline.row ? undefined : this.lanes[Math.floor(y / Timeline.row) - 1];
  }

  click(x, y) {
    const lane = this.laneAt(y);
    if (lane) this.onChoose(lane.thread === this.chosen ? -1 : lane.thread);
  }

  tip(x, y) {
    const lane = this.laneAt(y);
    const share = (x - Timeline.left) / (this.scroller.width - Timeline.left);
    return lane && [
      laneName(lane),
      `thread ${lane.tid} of process ${lane.pid}` + (lane.source && `, in ${lane.source}`),
      lane.spawn && `started in ${lane.spawn}`,
      this.states.map(([label], state) => `${amount(lane.times[state], "ns")} ${label}`).join(", "),
      share >= 0 && `at ${amount(share * this.duration, "ns")}`,
    ];
  }
}


// Layers are what a board draws across its lanes: the iterations, the messages, the
// critical path, and the mark.
class Layers {
  constructor(lanes, axis) {
    Object.assign(this, { lanes, axis });
  }

  // show finds what is in view, and leaves in notes what it cannot draw.
  show = memo((view, hidden, lanes, from, to) => {
    Object.assign(this, { view, run: view.run, from, to, notes: [], first: lanes[0]?.first, end: lanes.at(-1)?.end, group: lanes[0]?.group });
    const isOn = (layer) => !hidden.split(".").includes(layer);
    this.bounds = isOn("iterations") ? view.run.bounds() : [];
    this.messages = isOn("messages") ? this.findMessages() : [];
    this.paths = isOn("path") ? [view.run.thinPath(), ...view.run.details.map((detail) => detail.path())] : [];
  });

  holds(thread) {
    return this.first <= thread && thread < this.end;
  }

  // findMessages returns all in view. Of too many, it returns those of the chosen thread, or none.
  findMessages() {
    if (this.group !== 1) return [];
    const chosen = this.view.thread;
    const most = clamp(25 * (this.end - this.first), 100, 600); // More would hide the lanes.
    const [all, own] = [[], []];
    let total = 0;
    const { details } = this.run;
    details.forEach((detail, k) => {
      const { count, from, to, sent, arrived } = detail.messages(this.axis);
      for (let i = 0; i < count; i++) {
        if (Math.max(sent[i], arrived[i]) < this.from || Math.min(sent[i], arrived[i]) > this.to || !(this.holds(from[i]) || this.holds(to[i]))) continue;
        if (details.some((other, j) => j < k && other.holdsMessage(detail.messages("time"), i))) continue;
        const isOwn = from[i] === chosen?.index || to[i] === chosen?.index;
        for (const list of isOwn ? [all, own] : [all]) {
          if (list.length <= most) list.push({ from: from[i], to: to[i], sent: sent[i], arrived: arrived[i] });
        }
        total++;
      }
    });
    if (total <= most) return all;
    const drawsOwn = own.length > 0 && own.length <= most;
    if (drawsOwn) this.notes.push(`Only the messages of ${chosen.name} are drawn; zoom in to see all.`);
    else this.notes.push(this.run.summaries.length > 0 ? "Zoom in to see the messages." : `Zoom in to see the messages; ${count(total)} are in view.`);
    return drawsOwn ? own : [];
  }

  // messagesOf describes the first few messages that a thread sends or receives in a piece.
  messagesOf(thread, { ink, begin, end }) {
    const detail = this.run.details.find((d) => d.holds({ first: thread, end: thread + 1 }) && d.data.time[0] <= end && begin <= d.data.time[1]);
    if (ink >= inks.work || !detail) return [];
    const { count: total, from, to, sent, arrived, bytes: size } = detail.messages("time");
    const lines = [];
    for (let i = 0; i < total && sent[i] <= end && lines.length < 4; i++) {
      if (from[i] === thread && sent[i] >= begin && sent[i] < end) lines.push(`sends ${bytes(size[i])} to ${this.run.data.threads[to[i]]}`);
      if (to[i] === thread && arrived[i] > begin && arrived[i] <= end) lines.push(`receives ${bytes(size[i])} from ${this.run.data.threads[from[i]]}`);
    }
    return lines;
  }

  // yOf returns the middle of a thread's lane. A thread out of view lies just beyond the edge.
  yOf(thread) {
    const { lanes } = this;
    return lanes.yOf(clamp(Math.floor((thread - this.first) / this.group), -1, lanes.lanes.length) + 0.5);
  }

  paint(pen) {
    if (!this.group) return;
    pen.globalAlpha = this.view.phase ? 0.3 : 1; // The lines would hide the short bursts of a chosen phase.
    this.paintIterations(pen);
    this.paintMessages(pen);
    this.paintPath(pen);
    pen.globalAlpha = 1;
    this.paintDetails(pen);
    this.paintMark(pen);
  }

  // stroke draws the pen's path on a white edge, so that it shows on every ink.
  stroke(pen, color, width, dashes = []) {
    for (const [style, lineWidth, dash] of [[css(colors.white, 0.75), width + 1.6, []], [css(color), width, dashes]]) {
      Object.assign(pen, { strokeStyle: style, lineWidth });
      pen.setLineDash(dash);
      pen.stroke();
    }
  }

  // paintIterations draws every bound if they are far enough apart, and else the first and the last.
  paintIterations(pen) {
    const { lanes, axis, bounds } = this;
    const seen = bounds.filter((bound) => bound[axis] >= this.from && bound[axis] <= this.to);
    const apart = (lanes.xOf(seen.at(-1)?.[axis]) - lanes.xOf(seen[0]?.[axis])) / (seen.length - 1);
    pen.beginPath();
    for (const bound of apart < 24 ? [bounds[0], bounds.at(-1)] : seen) {
      const x = Math.round(lanes.xOf(bound[axis])) + 0.5;
      pen.moveTo(x, lanes.yOf(0));
      pen.lineTo(x, lanes.yOf(lanes.lanes.length));
    }
    this.stroke(pen, colors.ink, 1, [4, 3]);
  }

  // paintMessages draws a line from each send to a dot at its arrival.
  paintMessages(pen) {
    pen.beginPath();
    for (const { from, to, sent, arrived } of this.messages) {
      const [x, y] = [this.lanes.xOf(arrived), this.yOf(to)];
      pen.moveTo(this.lanes.xOf(sent), this.yOf(from));
      pen.lineTo(x, y);
      pen.rect(x - 1, y - 1, 2, 2);
    }
    this.stroke(pen, colors.ink, 0.7);
  }

  // paintPath leaves out the stretches that are shorter than two pixels. It joins only the longer ones, or a
  // path that often changes thread would black out the lanes.
  paintPath(pen) {
    const { lanes, axis } = this;
    pen.beginPath();
    for (const path of this.paths) {
      let last;
      for (let i = firstWhere(path.length, (k) => path[k][axis][1] >= this.from - stepLength); i < path.length && path[i][axis][0] <= this.to + stepLength; i++) {
        const [from, to] = path[i][axis].map((place) => clamp(lanes.xOf(place), -1e4, 1e4));
        if (to - from < 2) continue;
        const y = this.yOf(path[i].thread);
        const follows = last && (last.time === path[i].time[0] || Math.abs(from - last.x) < 8);
        if (follows && (y === last.y || Math.min(to - from, last.length) > 5)) pen.lineTo(from, y);
        else pen.moveTo(from, y);
        pen.lineTo(to, y);
        last = { time: path[i].time[1], x: to, y, length: to - from };
      }
    }
    this.stroke(pen, [0, 0, 0], 1.6);
  }

  // paintDetails puts a bar over the lanes wherever a summarised run has full detail.
  paintDetails(pen) {
    const { lanes, run } = this;
    pen.fillStyle = css(colors.focus);
    for (const detail of run.summaries.length > 0 && this.group === 1 ? run.details : []) {
      const thread = Math.max(detail.first, this.first);
      if (thread >= Math.min(detail.end, this.end)) continue;
      const [from, to] = detail.ends(thread, this.axis).map((place) => lanes.xOf(clamp(place, this.from, this.to)));
      if (to > from) pen.fillRect(from, lanes.yOf(thread - this.first), Math.max(to - from, 2), 3);
    }
  }

  paintMark(pen) {
    const { lanes, view: { mark } } = this;
    if (!mark || !this.holds(mark.thread)) return;
    const [from, to] = mark[this.axis].map((place) => clamp(lanes.xOf(place), -1e4, 1e4));
    const height = Math.max(lanes.row, 8);
    pen.beginPath();
    pen.rect(from - 1, this.yOf(mark.thread) - height / 2, Math.max(to - from, 2) + 2, height);
    this.stroke(pen, markColor, 2.5);
  }
}

// The timeline of a run is made of tiles, which are details and summaries. For a lane
// and an axis, which is "time" or "steps", the method rows of either returns some
// { weight, pieces, cells }. The weight is the part of the lane's threads that a row stands for.
// The pieces have the columns begin, end and ink, and in a summary share. The cells
// have begin, end and lateness.

const stepLength = 1024; // See steps.go.

// A Detail has all that some threads do in some stretch of time.
class Detail {
  constructor(data) {
    Object.assign(this, { data, first: data.first, end: data.first + (data.pieces?.length ?? 0) });
  }

  holds(lane) {
    return this.first <= lane.first && lane.end <= this.end;
  }

  // holdsMessage reports whether a row of the messages of another detail is among these too.
  holdsMessage({ from, to, sent, arrived }, i) {
    const holds = (thread, time) => this.holds({ first: thread, end: thread + 1 }) && this.data.time[0] <= time && time <= this.data.time[1];
    return holds(from[i], sent[i]) && holds(to[i], arrived[i]);
  }

  // ends returns the stretch of an axis that the detail has of a thread.
  ends(thread, axis) {
    return axis === "time" ? this.data.time : this.data.time.map((time) => this.stepsAt(thread, time));
  }

  rows(lane, axis) {
    const weight = 1 / (lane.end - lane.first);
    return Array.from({ length: lane.end - lane.first }, (_, i) => ({ weight, ...(axis === "time" ? this.inTime : this.inSteps)(lane.first + i) }));
  }

  inTime = once((thread) => {
    const pieces = unpackStretches(this.data.pieces[thread - this.first], "kind", "amount", "cycles");
    pieces.ink = Uint32Array.from(pieces.kind, (kind) => this.data.kinds[kind].ink);
    return { pieces, cells: unpackStretches(this.data.cells[thread - this.first], "step", "lateness") };
  });

  inSteps = once((thread) => {
    const { pieces, cells } = this.inTime(thread);
    const [begin, end] = [new Float64Array(pieces.count), new Float64Array(pieces.count)];
    for (let i = 0, cell = 0; i < pieces.count && cells.count > 0; i++) {
      while (cell < cells.count - 1 && cells.end[cell] <= pieces.begin[i]) cell++;
      begin[i] = placeInStep(cells, cell, pieces.begin[i]);
      while (cell < cells.count - 1 && cells.end[cell] < pieces.end[i]) cell++;
      end[i] = placeInStep(cells, cell, pieces.end[i]);
    }
    const steps = (offset) => cells.step.map((step) => (step + offset) * stepLength);
    return { pieces: { ...pieces, begin, end }, cells: { ...cells, begin: steps(0), end: steps(1) } };
  });

  // stepsAt returns where a moment of a thread lies on the logical axis.
  stepsAt(thread, time) {
    const { cells } = this.inTime(thread);
    return cells.count && placeInStep(cells, firstWhere(cells.count - 1, (i) => cells.end[i] >= time), time);
  }

  // messages returns the columns from, to, bytes, sent and arrived. The last two are places on an axis.
  messages = once((axis) => {
    if (axis === "steps") {
      const table = this.messages("time");
      const convert = (times, threads) => times.map((time, i) => this.stepsAt(threads[i], time));
      return { ...table, sent: convert(table.sent, table.from), arrived: convert(table.arrived, table.to) };
    }
    const table = unpack(this.data.messages, "sent", "from", "to", "arrived", "skew", "bytes");
    for (let i = 0, last = 0; i < table.count; i++) {
      last = table.sent[i] += last;
      table.arrived[i] += last - table.skew[i];
    }
    return table;
  });

  path = once(() => unpackMarks(this.data.path));
}

function placeInStep(cells, i, time) {
  const share = time >= cells.end[i] ? 1 : Math.max((time - cells.begin[i]) / (cells.end[i] - cells.begin[i]), 0);
  return (cells.step[i] + share) * stepLength;
}

// A Summary has the share of each ink in the bins of one axis, for groups of threads.
class Summary {
  constructor(data, ends, threads) {
    Object.assign(this, { data, ends, threads });
  }

  // rows needs a lane that is made of whole groups.
  rows(lane) {
    const { group } = this.data;
    const rows = [];
    for (let first = lane.first; first < lane.end; first += group) {
      rows.push({ weight: Math.min(group, this.threads - first) / (lane.end - lane.first), ...this.row(first / group) });
    }
    return rows;
  }

  row = once((index) => {
    const edge = (bin) => Math.min(this.ends[0] + bin * this.data.width, this.ends[1]);
    const { count, code, percent } = unpack(this.data.shares[index], "code", "percent");
    let bin = -1;
    const bins = code.map((value) => (bin += value % 2));
    const pieces = { count, begin: bins.map(edge), end: bins.map((i) => edge(i + 1)), ink: code.map((value) => value >> 1), share: percent.map((p) => p / 100) };

    const { late } = unpack(this.data.lateness[index], "late");
    const known = Float64Array.from(late.keys()).filter((i) => late[i] > 0);
    return { pieces, cells: { count: known.length, begin: known.map(edge), end: known.map((i) => edge(i + 1)), lateness: known.map((i) => late[i] - 1) } };
  });
}

// A Span is the visible stretch of an axis. The address keeps it under a name, as "FROM_TO".
class Span {
  from = 0;
  to = 0;

  constructor(name) {
    this.name = name;
  }

  // read takes the stretch from the address, for an axis with two ends. It is never shorter than shortest.
  read([begin, end], shortest) {
    Object.assign(this, { begin, end, length: end - begin, shortest });
    const [from, to] = address.get(this.name).split("_").map(Number);
    [this.from, this.to] = to - from < Infinity && from < to ? this.fitted(from, to) : [begin, end];
  }

  get size() {
    return this.to - this.from;
  }

  get isWhole() {
    return this.size >= this.length;
  }

  // at returns the place at a share of the stretch.
  at(share) {
    return this.from + share * this.size;
  }

  fitted(from, to) {
    const size = clamp(to - from, this.shortest, this.length);
    from = clamp((from + to - size) / 2, this.begin, this.end - size);
    return [from, from + size];
  }

  // go shows another stretch, as nearly as the axis allows.
  go(from, to, gesture) {
    address.go({ [this.name]: Span.text(this.fitted(from, to), [this.begin, this.end]) }, gesture);
  }

  // text returns what the address has for a stretch of an axis with two ends.
  static text(stretch, [begin, end]) {
    const [from, to] = stretch.map((place) => clamp(Math.round(place), begin, end));
    return to - from >= end - begin ? "" : `${from}_${to}`;
  }

  // zoom magnifies by a factor, and keeps the place at a share of the stretch where it is.
  zoom(factor, share = 0.5, gesture) {
    const size = clamp(this.size / factor, this.shortest, this.length);
    const from = this.at(share) - share * size;
    this.go(from, from + size, gesture);
  }

  // pan moves by a share of the stretch.
  pan(share, gesture) {
    this.go(this.at(share), this.at(1 + share), gesture);
  }

  reset() {
    this.go(this.begin, this.end);
  }

  // ticks returns round places in the stretch, at most about n of them. They are whole multiples of a unit.
  ticks(n, unit = 1) {
    const least = Math.max(this.size / n / unit, 1);
    const step = unit * [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
    const ticks = [];
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) ticks.push(i * step);
    return ticks;
  }
}

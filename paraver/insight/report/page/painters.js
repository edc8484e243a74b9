// A painter colours the lanes for one stretch of an axis. It makes an image of each, as a
// lane may have far more pieces than pixels, and keeps it for as long as the stretch is in view.
class Painter {
  static leastStacked = 8; // In a lane of fewer pixels, stacked colours would be a flicker, so they blend.

  images = new Map();

  constructor(run, axis, stretch) {
    Object.assign(this, { run, axis, stretch });
  }

  paint(pen, lane, { x, y, width, height }) {
    if (width < 1) return;
    const rows = height < Painter.leastStacked ? 1 : height;
    let image = this.images.get(lane);
    if (image?.width !== width || image.height !== rows) {
      image = new ImageData(width, rows);
      this.draw(image, lane, (place) => ((place - this.stretch[0]) / (this.stretch[1] - this.stretch[0])) * width);
      this.images.set(lane, image);
    }
    // An image ignores the scale of the screen, unless it comes from another canvas.
    const sheet = (Painter.sheet ??= element("canvas"));
    if (sheet.width !== width || sheet.height !== rows) Object.assign(sheet, { width, height: rows });
    sheet.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(sheet, x, y, width, height);
  }
}

// A PhasePainter stacks the shares of the inks in each column of pixels, with waiting at the top.
// If a phase is chosen, all else is pale.
class PhasePainter extends Painter {
  static leastChosen = 0.3; // The chosen phase gets this much of any column that it is in, or short bursts would not show.

  constructor(run, axis, stretch, chosen) {
    super(run, axis, stretch);
    const isColored = (ink) => ink < inks.firstPhase + Run.coloredPhases || ink === chosen?.ink;
    this.palette = run.inks.map(({ name, caption = name, color }, ink) => ({ caption, ink, color: chosen && ink !== chosen.ink ? pale(color) : color })).filter(({ ink }) => isColored(ink));
    this.slotOf = run.inks.map((_, ink) => (isColored(ink) ? Math.min(ink, this.palette.length - 1) : inks.work));
    this.chosenSlot = this.slotOf[chosen?.ink];
  }

  showLegend(parent) {
    const used = new Set(this.run.data.usedInks.map((ink) => this.slotOf[ink]));
    const entries = this.palette.filter((_, slot) => used.has(slot) || slot >= inks.firstPhase);
    showLegend(parent, entries.map(({ caption, color }) => [caption, color]));
  }

  draw({ width, height, data }, lane, xOf) {
    const { palette, slotOf } = this;
    const shares = new Float32Array(width * palette.length);
    this.run.eachPiece(lane, this.axis, this.stretch, (begin, end, ink, share) => {
      const [from, to] = [xOf(begin), Math.min(xOf(end), width)];
      for (let x = Math.floor(from); x < to; x++) shares[x * palette.length + slotOf[ink]] += share * (Math.min(to, x + 1) - Math.max(from, x));
    });
    data.fill(255);
    for (let x = 0; x < width; x++) {
      if (this.chosenSlot) this.magnifyChosen(shares.subarray(x * palette.length, (x + 1) * palette.length));
      for (let slot = palette.length - 1, low = 0; slot >= 0; slot--) {
        const high = Math.min(low + shares[x * palette.length + slot] * height, height);
        // Two inks may share a pixel, so each takes its part of the way from white.
        for (let y = Math.floor(low); y < high && high > low; y++) {
          const [at, part] = [4 * ((height - 1 - y) * width + x), Math.min(high, y + 1) - Math.max(low, y)];
          for (let channel = 0; channel < 3; channel++) data[at + channel] -= part * (255 - palette[slot].color[channel]);
        }
        low = high;
      }
    }
  }

  magnifyChosen(column) {
    const [own, least] = [column[this.chosenSlot], PhasePainter.leastChosen];
    if (own === 0 || own >= least) return;
    column.forEach((share, slot) => (column[slot] = slot === this.chosenSlot ? least : (share * (1 - least)) / (1 - own)));
  }
}

// A LatenessPainter gives each column the greatest lateness in it. The scale ends at the greatest in view.
// If a phase is chosen, the columns without it are pale.
class LatenessPainter extends Painter {
  most = 0;

  constructor(run, axis, stretch, lanes, chosen) {
    super(run, axis, stretch);
    this.chosen = chosen;
    for (const lane of lanes) run.eachCell(lane, axis, stretch, (begin, end, lateness) => (this.most = Math.max(this.most, lateness)));
  }

  showLegend(parent) {
    showHeatLegend(parent, this.most, duration);
    parent.append("later than the step's first thread, not counting the wait in that step");
  }

  draw({ width, height, data }, lane, xOf) {
    const latest = new Float64Array(width).fill(-1);
    this.run.eachCell(lane, this.axis, this.stretch, (begin, end, lateness) => {
      const from = Math.min(Math.round(xOf(begin)), width - 1);
      for (let x = from, to = clamp(Math.round(xOf(end)), from + 1, width); x < to; x++) latest[x] = Math.max(latest[x], lateness);
    });
    const isMarked = new Uint8Array(width).fill(!this.chosen);
    if (this.chosen) this.run.eachPiece(lane, this.axis, this.stretch, (begin, end, ink) => ink === this.chosen.ink && isMarked.fill(1, xOf(begin), Math.ceil(xOf(end))));
    latest.forEach((lateness, x) => {
      const color = lateness < 0 ? colors.white : heat(lateness / (this.most || 1));
      data.set([...(isMarked[x] ? color : pale(color)), 255], 4 * x);
    });
    for (let y = 1; y < height; y++) data.copyWithin(4 * y * width, 0, 4 * width);
  }
}

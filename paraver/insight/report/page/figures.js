// known formats a value that may be null.
const known = (value, format) => (value === null ? "n/a" : format(value));
const duration = (ns) => amount(ns, "ns");
const share = (fraction) => known(fraction, (value) => percent(value, 1));
const ratio = (value) => known(value, (v) => v.toFixed(2));

// keepUnits keeps a line from breaking between a time and its unit.
const keepUnits = (text) => text.replace(/(\d) (?=[nµm]?s\b)/g, "$1\u00a0");

function bytes(n) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  for (; units.length > 1 && n >= 999.95; n /= 1000) units.shift();
  return amount(n, units[0]);
}

// ramp returns the colour at a share of the way along some evenly spaced ones.
function ramp(stops, at) {
  const place = clamp(at, 0, 1) * (stops.length - 1);
  const i = Math.min(Math.floor(place), stops.length - 2);
  return mix(stops[i], stops[i + 1], place - i);
}

const heat = (at) => ramp([[255, 247, 214], [254, 210, 110], [249, 138, 60], [215, 48, 31], [122, 10, 40]], at);

// showHeatLegend names some values of the scale that ends in the greatest.
function showHeatLegend(parent, most, format) {
  showLegend(parent, most > 0 ? [0, 0.25, 0.5, 0.75, 1].map((at) => [format(most * at), heat(at)]) : []);
}

const pale = (color) => mix(color, colors.white, 0.82);

// markColor outlines the place of a finding or a burst. The style sheet has it too.
const markColor = [224, 36, 94];

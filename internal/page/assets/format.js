const fourDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const allDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });
const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, notation: "engineering" });

// amount returns a value with its unit. A time, whose unit is "ns", gets the unit that suits it.
function amount(value, unit) {
  if (unit === "ns") return time(value, fourDigits);
  return `${count(value)} ${unit}`.trim();
}

// count keeps a number short enough for a column.
function count(value) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-3)) return compact.format(value).replace("E", "e");
  return size >= 1000 ? allDigits.format(Math.round(value)) : fourDigits.format(value);
}

function time(ns, digits) {
  const units = ["ns", "µs", "ms", "s"];
  for (; units.length > 1 && Math.abs(ns) >= 999.95; ns /= 1000) units.shift();
  return ns === 0 ? "0" : `${digits.format(ns)} ${units[0]}`;
}

// instant returns a place on an axis of time, with all the digits that tell it from its neighbours.
const instant = (ns) => time(ns, allDigits);

// bareUnit returns the unit for a column of amounts, whose heading has any but that of a time.
const bareUnit = (unit) => (unit === "ns" ? unit : "");

// signed returns a change.
const signed = (value, unit) => (value < 0 ? "−" : value > 0 ? "+" : "±") + amount(Math.abs(value), unit);

// percent returns a share. Only nothing is 0%, and a share of nothing is n/a.
function percent(part, whole) {
  if (!whole) return "n/a";
  const share = (100 * part) / whole;
  return share === 0 ? "0%" : share < 0.05 ? "<0.1%" : share.toFixed(1) + "%";
}

const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

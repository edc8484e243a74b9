"use strict";

// Text from a recording enters the page only through textContent and fillText.

const $ = (selector) => document.querySelector(selector);

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function tableRow(...cells) {
  const row = element("tr");
  row.append(...cells.map((text) => element("td", text)));
  return row;
}

// fill is replaceChildren for more children than a call can take.
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const whole = new Intl.NumberFormat("en");

function amount(value, unit) {
  if (unit !== "ns") return `${(Number.isInteger(value) ? whole : digits).format(value)} ${unit}`.trim();
  const units = ["ns", "µs", "ms", "s"];
  for (; units.length > 1 && Math.abs(value) >= 999.95; value /= 1000) units.shift();
  return `${digits.format(value)} ${units[0]}`;
}

const brief = ({ name, label }) => label ?? name;
const laneName = ({ name, label }) => (label ? `${label}: ${name}` : name);

const signed = (value, unit) => (value < 0 ? "−" : "+") + amount(Math.abs(value), unit);
const percent = (part, total) => (total ? (100 * part) / total : 0).toFixed(1) + "%";

const colors = {
  coral: [244, 134, 92],
  amber: [251, 200, 96],
  running: [246, 156, 84],
  blocked: [116, 172, 232],
  preempted: [120, 200, 170],
  found: [218, 150, 240],
  rising: [240, 98, 82],
  pale: [240, 226, 208],
  grey: [228, 230, 234],
};

const mix = (a, b, share) => a.map((v, i) => v + (b[i] - v) * Math.min(share, 1));
const css = (color, alpha = 1) => `rgb(${color.map(Math.round).join(" ")} / ${alpha})`;

function showLegend(parent, entries) {
  fill(parent, entries.flatMap(([label, color]) => {
    const swatch = element("i");
    swatch.style.background = css(color);
    return [swatch, label];
  }));
}

function showTip(event, content) {
  const tip = $("#tip");
  tip.hidden = !content;
  if (!content) return;
  const [heading, ...lines] = content;
  tip.replaceChildren(element("b", heading.slice(0, 1000)), lines.filter(Boolean).join("\n"));
  tip.style.left = "0"; // so that its width is not squeezed while it is measured
  const below = event.clientY + 18;
  tip.style.left = Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24), 0) + "px";
  tip.style.top = (below + tip.offsetHeight > innerHeight ? event.clientY - tip.offsetHeight - 8 : below) + "px";
}


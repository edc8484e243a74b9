const $ = (selector, within = document) => within.querySelector(selector);

// element returns a new element. A child that is a string becomes text, never markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// fill is replaceChildren for more children than one call can take.
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

// showLegend takes pairs of a label and a colour.
function showLegend(parent, entries) {
  fill(parent, entries.map(([label, color]) => {
    const swatch = element("i");
    swatch.style.setProperty("--swatch", css(color));
    return element("span", { title: label }, swatch, label);
  }));
}

// showOptions makes a select offer some { id, label }, and selects one of them. It
// changes only what differs, so that a list which is open stays so.
function showOptions(select, options, chosen) {
  const present = [...select.options];
  options.forEach(({ id, label }, i) => {
    if (!present[i]) select.append(new Option(label, id));
    else if (present[i].value !== id || present[i].textContent !== label) present[i].replaceWith(new Option(label, id));
  });
  for (const spare of present.slice(options.length)) spare.remove();
  if (select.value !== chosen.id) select.value = chosen.id;
}

// reveal scrolls a box by as little as brings a stretch of its content into view. The
// stretch is in pixels from the top of the content, and a header covers some of the box.
function reveal(box, top, bottom, covered = 0) {
  box.scrollTop = clamp(box.scrollTop, bottom - box.clientHeight, top - covered);
}

// clamp brings a value into a range. If the range is empty, its upper end wins.
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

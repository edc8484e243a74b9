// start runs a page. The page is a class with two methods: load(data) takes new
// data, and show() draws the view that the address describes. Controls never draw.
// They change the address, so a click, Back and a link all take the same way.
function start(Page) {
  const content = JSON.parse($("#data").textContent);
  if (handOver(content)) return;
  const page = new Page();
  const load = ({ facts = [], notes = [], data }) => {
    showHeader(facts, notes);
    page.load(data);
    page.show();
  };
  address.onChange = () => page.show();
  load(content);
  keepFresh(content, load);
}

function showHeader(facts, notes) {
  fill($("#facts"), facts.map(({ label, value }) => element("div", {}, element("dt", {}, label), element("dd", {}, value))));
  fill($("#notes"), notes.map((note) => element("li", {}, note)));
  $("#notes").hidden = notes.length === 0;
}

// memo returns a function that calls compute only if an argument is not the one of
// the call before. With it, show() can ask for everything and pay for what changed.
function memo(compute) {
  let last, result;
  return (...args) => {
    if (!last || args.some((arg, i) => arg !== last[i])) {
      last = args;
      result = compute(...args);
    }
    return result;
  };
}

const data = JSON.parse($("#data").textContent);
const tree = new Tree(data);
const flame = new Flame(tree, zoom);
const source = new Source(data.files ?? []);
const timeline = data.timeline && new Timeline(data.timeline, (thread) => {
  $("#thread").value = thread;
  choose();
});
const working = -2; // the choice of all threads but the idle ones
let view;
let focused = 0;

// choose adds up the chosen threads and event.
function choose() {
  const thread = Number($("#thread").value);
  const index = $("#metric").selectedIndex;
  const { unit, offCPU } = data.metrics[index];
  const among = (all, idle) => all.filter((_, i) => thread !== working || !idle?.[i]);
  const threads = thread < 0 ? among(data.threads, data.idle) : [data.threads[thread]];
  view = { unit, cost: tree.sum(threads, [index]), off: offCPU && tree.sum(threads, offCPU) };
  let legend = offCPU ? [["on the CPU", colors.running], ["half", colors.pale], ["off the CPU", colors.blocked]] : [];
  if (data.base && thread < 0) {
    view.base = tree.sum(among(data.base, data.baseIdle), [index]);
    const change = (own, node) => (view.cost.total[node] ? Math.abs(own - view.base.own[node]) : 0);
    view.largestChange = view.cost.own.reduce((most, own, node) => Math.max(most, change(own, node)), 0);
    legend = [["own cost rose", colors.rising], ["fell", colors.blocked]];
  }
  showLegend($("#flame-legend"), legend);
  if (timeline) {
    timeline.chosen = thread;
    timeline.scroller.paint();
  }
  if (source.metric !== index) source.measure(index, unit);
  zoom(view.cost.total[focused] ? focused : 0);
}

function zoom(node) {
  focused = node;
  const { unit, cost, base } = view;
  flame.show(view, node);
  $("#reset").disabled = node === 0;
  $("#open").disabled = !source.has(tree.at(node).file);
  $("#focus").textContent = `${tree.at(node).name}: ${amount(cost.total[node], unit)}` +
    (node ? ` (${percent(cost.total[node], cost.total[0])} of all)` : "") +
    (base ? `, ${signed(cost.total[node] - base.total[node], unit)} against the base` : "");
  fill($("#top tbody"), tree.costliest(cost, node, 100).map((f) => {
    const row = tableRow(percent(f.own, cost.total[node]), percent(f.total, cost.total[node]), brief(f));
    row.title = `${f.name}\nown ${amount(f.own, unit)}, total ${amount(f.total, unit)}`;
    row.onclick = () => {
      $("#search").value = `/^${f.name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}$/`;
      search();
      if (source.has(f.file)) source.open(f.file, f.line);
    };
    return row;
  }));
  search();
}

// matcher returns the test of a query: text in any case, or a /regexp/.
function matcher(query) {
  const [, expression] = query.match(/^\/(.+)\/$/) ?? [];
  if (!expression) return (name) => name.toLowerCase().includes(query.toLowerCase());
  const regexp = new RegExp(expression);
  return (name) => regexp.test(name);
}

function search() {
  const query = $("#search").value;
  flame.marks = null;
  $("#found").textContent = "";
  try {
    if (query) {
      const test = matcher(query);
      flame.marks = data.functions.map(({ name }) => test(name));
      const sum = tree.matched(flame.marks, view.cost, focused);
      $("#found").textContent = `${amount(sum, view.unit)} (${percent(sum, view.cost.total[focused])})`;
    }
  } catch {
    $("#found").textContent = "not a regular expression";
  }
  flame.scroller.paint();
}

// reloadLater keeps the reader's choices in the address, for the next page.
function reloadLater() {
  setTimeout(() => {
    const path = tree.path(focused).slice(1).map((node) => tree.at(node).name);
    const state = [$("#thread").value, $("#metric").value, $("#search").value, ...path];
    history.replaceState(null, "", "#" + new URLSearchParams(state.map((value) => ["s", value])));
    location.reload();
  }, data.refresh);
}

function start() {
  const lanes = data.timeline?.lanes ?? [];
  fill($("#thread"), [new Option("all threads", -1), ...lanes.map((l) => new Option(`${laneName(l)} (${l.tid})`, l.thread))]);
  const idle = data.idle?.filter(Boolean).length;
  if (idle) $("#thread").prepend(new Option(`all but ${idle} idle thread${idle > 1 ? "s" : ""}`, working, true, true));
  fill($("#metric"), data.metrics.map(({ name }, i) => new Option(name, name, false, i === data.opening)));
  $("#thread").hidden = !timeline;
  $("#open").hidden = !source.file;

  const [thread, metric, query = "", ...path] = new URLSearchParams(location.hash.slice(1)).getAll("s");
  if ([...$("#thread").options].some(({ value }) => value === thread)) $("#thread").value = thread;
  if (data.metrics.some(({ name }) => name === metric)) $("#metric").value = metric;
  $("#search").value = query;
  focused = tree.find(path);

  $("#thread").onchange = $("#metric").onchange = choose;
  $("#search").oninput = search;
  $("#reset").onclick = () => zoom(0);
  $("#open").onclick = () => {
    source.open(tree.at(focused).file, tree.at(focused).line);
    $("#source").scrollIntoView({ block: "nearest" });
  };
  onkeydown = (event) => event.key === "Escape" && zoom(0);
  choose();
  new ResizeObserver(() => [flame, timeline].forEach((part) => part?.scroller.paint())).observe(document.body);
  if (data.refresh) reloadLater();
}

start();

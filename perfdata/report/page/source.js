// A Source shows one file with the cost of each line in the chosen threads. It is the
// file of the chosen or the zoomed function, unless the reader has picked another.
class Source {
  constructor() {
    $("#file").onchange = (event) => address.go({ file: event.target.value });
    $("#open").onclick = () => this.bringIntoView();
  }

  show({ run, choice, metric, subject }) {
    const files = run.data.files ?? [];
    $("#source").hidden = files.length === 0;
    $("#open").hidden = files.length === 0;
    if (files.length === 0) return;
    const wanted = address.get("file") || subject?.file;
    const file = files.find(({ path }) => path === wanted) ?? this.costliest(files, choice, metric);
    this.draw(files, file, choice, metric, subject);
    this.scroll(file.path, subject?.id, choice.id, metric.id);
  }

  // costliest returns the file with the most own cost, of those that have text if any do.
  costliest = memo((files, choice, metric) => {
    const candidates = files.some(({ text }) => text) ? files.filter(({ text }) => text) : files;
    const own = (file) => [...lineCosts(file, choice, metric).values()].reduce((sum, line) => sum + line.own, 0);
    return candidates.map((file) => [file, own(file)]).reduce((a, b) => (b[1] > a[1] ? b : a))[0];
  });

  draw = memo((files, file, choice, metric, subject) => {
    showOptions($("#file"), files.map(({ path, text }) => ({ id: path, label: path + (text ? "" : " (no text)") })), { id: file.path });
    const pooled = file.costs.some((costs) => costs?.[0][0] < 0);
    const unknown = subject && !subject.file ? `No lines are known for ${subject.short}. ` : "";
    $("#origin").textContent = `${unknown}The costs are those of ${pooled ? "all threads" : choice.label}, whatever the zoom. ${file.origin}`;

    const costs = lineCosts(file, choice, metric);
    const most = (kind) => [...costs.values()].reduce((most, line) => Math.max(most, line[kind]), 0);
    const [mostOwn, mostTotal] = [most("own"), most("total")];
    const hottest = hottestLine(costs, subject?.file === file.path ? subject.lines : undefined);
    const numbers = file.text ? Object.keys(file.text).map(Number) : [...costs.keys()].sort((a, b) => a - b);
    fill($("#lines tbody"), numbers.map((number, i) => {
      const { own, total } = costs.get(number) ?? {};
      const cells = [own ? amount(own, metric.unit) : "", total ? amount(total, metric.unit) : "", number, file.text?.[number] ?? ""];
      const row = element("tr", {}, ...cells.map((text) => element("td", {}, text)));
      row.classList.toggle("apart", i > 0 && numbers[i - 1] !== number - 1);
      row.classList.toggle("current", number === hottest);
      if (own) row.style.background = css(colors.orange, 0.08 + (0.6 * own) / mostOwn);
      if (total) row.cells[1].style.background = css(colors.amber, 0.1 + (0.6 * total) / mostTotal);
      return row;
    }));
  });

  // scroll goes to the hottest line when the reader's choice changes, and not for new data.
  scroll = memo(() => this.showHottest());

  showHottest() {
    $("#lines").scrollTop = ($("#lines .current")?.offsetTop ?? 0) - $("#lines").clientHeight / 2;
  }

  // bringIntoView takes the reader to the hottest line, and gives the keys to the source.
  bringIntoView() {
    $("#lines").focus({ preventScroll: true });
    this.showHottest();
    $("#source").scrollIntoView({ block: "nearest" });
  }
}

// lineCosts returns the own and total cost of each line of a file, by its number.
function lineCosts(file, choice, metric) {
  const threads = new Set([-1, ...choice.threads]); // The index -1 stands for all threads together.
  const lines = new Map();
  for (const [thread, number, own, total] of file.costs[metric.index] ?? []) {
    if (!threads.has(thread)) continue;
    const line = lines.get(number) ?? { own: 0, total: 0 };
    lines.set(number, { own: line.own + own, total: line.total + total });
  }
  return lines;
}

// hottestLine returns the line of a function that costs most with what it calls. In a
// whole file that would be a call in main, so there the own cost decides.
function hottestLine(costs, linesOfFunction) {
  const [first, second] = linesOfFunction ? ["total", "own"] : ["own", "total"];
  const cost = (number, kind) => costs.get(number)?.[kind] ?? 0;
  const numbers = linesOfFunction ?? [...costs.keys()];
  return numbers.toSorted((a, b) => cost(b, first) - cost(a, first) || cost(b, second) - cost(a, second))[0];
}

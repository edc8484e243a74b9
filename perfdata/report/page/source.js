// A Source shows one file with the cost of each line.
class Source {
  constructor(files) {
    this.files = files;
    this.file = files.find((file) => file.text) ?? files[0];
    $("#source").hidden = !this.file;
    fill($("#file"), files.map((file) => new Option(file.path + (file.text ? "" : " (no text)"))));
    $("#file").onchange = (event) => this.open(files[event.target.selectedIndex].path);
  }

  has(path) {
    return this.files.some((file) => file.path === path);
  }

  measure(metric, unit) {
    Object.assign(this, { metric, unit });
    if (this.file) this.open(this.file.path, this.line);
  }

  // open shows a file at a line, or else at its costliest.
  open(path, line) {
    const file = (this.file = this.files.find((file) => file.path === path));
    this.line = line;
    $("#file").selectedIndex = this.files.indexOf(file);
    $("#origin").textContent = "Costs of all threads and frames. " + file.origin;

    const costs = file.costs[this.metric] ?? [];
    const [hottest, most] = costs.reduce((a, b) => (b[1] > a[1] ? b : a), costs[0] ?? []);
    const mostTotal = costs.reduce((a, b) => Math.max(a, b[2]), 0);
    const byLine = new Map(costs.map(([number, ...cost]) => [number, cost]));
    const text = file.text ?? {};
    const numbers = file.text ? Object.keys(text).map(Number) : [...byLine.keys()];
    let current;
    fill($("#lines tbody"), numbers.map((number, i) => {
      const [own, total] = byLine.get(number) ?? [];
      const row = tableRow(own ? amount(own, this.unit) : "", total ? amount(total, this.unit) : "", number, text[number]);
      row.classList.toggle("apart", i > 0 && numbers[i - 1] !== number - 1);
      if (own) row.style.background = css(colors.running, 0.12 + (0.55 * own) / most);
      if (total) row.cells[1].style.background = css(colors.amber, 0.15 + (0.5 * total) / mostTotal);
      if (number === (line ?? hottest)) current = row;
      return row;
    }));
    current?.classList.toggle("current", line !== undefined);
    $("#lines").scrollTop = (current?.offsetTop ?? 0) - 160;
  }
}


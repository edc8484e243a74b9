// Efficiency shows the sheets of the series as tables. The head of a run's column chooses it.
class Efficiency {
  static grades = [[240, 128, 112], [248, 184, 120], [251, 233, 160], [213, 235, 176], [143, 208, 168]];

  tabs = new Tabs($("#parts"), "part");

  show({ series, run }) {
    this.fill(series);
    this.tabs.show();
    for (const button of document.querySelectorAll(".sheet button")) button.ariaPressed = button.value === run.id;
  }

  fill = memo((series) => {
    const [whole, loop] = series.data.sheets;
    $("#overview").classList.toggle("several", series.isSeveral);
    $("#parts").hidden = $("#parts [value=loop]").hidden = !loop;
    $("#whole").replaceChildren(this.table(series, whole));
    if (loop) $("#loop").replaceChildren(this.table(series, loop));
  });

  table(series, { title, labels, rows }) {
    const head = (label, i) => {
      const onclick = () => address.go(series.toRun(series.runs[i]));
      return element("th", { scope: "col" }, series.isSeveral ? element("button", { value: i, title: "Show this run", onclick }, label) : label);
    };
    return element("table", {},
      element("thead", {}, element("tr", {}, element("th", {}, title), ...labels.map(head))),
      element("tbody", {}, ...rows.map((row) => this.line(row))));
  }

  // line colours an efficiency green from 80% on, which POP takes as good, and red towards 40%.
  line({ name, depth, unit, values, texts }) {
    const line = element("tr", {}, element("th", { scope: "row" }, name), ...texts.map((text) => element("td", {}, text)));
    if (meaningOf(name)) {
      line.cells[0].className = "explained";
      tipOver(line.cells[0], () => [name, meaningOf(name)]);
    }
    line.style.setProperty("--depth", depth);
    values.forEach((value, i) => {
      if (unit === "" && value !== null) line.cells[i + 1].style.background = css(ramp(Efficiency.grades, (value - 0.4) / 0.6));
    });
    return line;
  }
}

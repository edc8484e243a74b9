// Findings lists what the series loses and what limits the chosen run. Each entry is a
// button that leads to its place in the timeline.
class Findings {
  constructor() {
    $("#run").onchange = (event) => address.go(this.series.toRun(this.series.runs[event.target.value]));
    for (const list of [$("#losses"), $("#findings")]) {
      const step = (sibling) => document.activeElement.parentElement[sibling]?.firstChild.focus?.();
      onKeys(list, { ArrowDown: () => step("nextElementSibling"), ArrowUp: () => step("previousElementSibling") });
    }
  }

  show({ series, run, finding }) {
    this.series = series;
    this.fillLosses(series);
    this.fillFindings(series, run);
    showOptions($("#run"), series.runs, run);
    $("#findings").querySelectorAll("button").forEach((button, i) => (button.ariaPressed = run.findings[i] === finding));
  }

  fillLosses = memo((series) => {
    $("#series").hidden = $("#run").hidden = !series.isSeveral;
    const losses = series.data.losses ?? [];
    fill($("#losses"), losses.map((loss) => {
      const run = series.runs[loss.run];
      const mark = run.findings[loss.finding]?.mark;
      const changes = mark ? { finding: String(loss.finding), phase: "" } : { phase: loss.phase ? String(loss.phase) : "" };
      return this.entry(loss, loss.cost / run.data.runtime, () => series.reveal(run, mark, changes));
    }));
    this.fillNotes($("#series-gaps"), losses.length === 0 && "No known factor falls by 2%.", series.data.gaps);
  });

  fillFindings = memo((series, run) => {
    const { runtime, iterations, nodes } = run.data;
    const size = [plural(run.threadCount, "thread"), nodes.names?.length > 1 && plural(nodes.names.length, "node"), duration(runtime)];
    $("#size").value = [...size, iterations.count > 0 && plural(iterations.count, "iteration")].filter(Boolean).join(", ") + ".";
    fill($("#findings"), run.findings.map((finding, i) =>
      this.entry(finding, finding.share, finding.mark && (() => series.reveal(run, finding.mark, { finding: String(i), phase: "" })))));
    $("#findings").parentElement.scrollTop = 0;
    this.fillNotes($("#gaps"), run.findings.length === 0 && "There are no findings.", run.data.gaps);
  });

  entry({ text, cost }, part, onclick) {
    const figures = element("b", {}, share(part), element("span", {}, duration(cost)));
    const words = element("span", {}, text, onclick ? "" : element("span", { className: "hint" }, " It has no one place."));
    return element("li", {}, element("button", { onclick, ariaDisabled: !onclick }, figures, words));
  }

  fillNotes(list, first, gaps) {
    fill(list, [first, ...(gaps ?? [])].filter(Boolean).map((text) => element("li", {}, text)));
  }
}

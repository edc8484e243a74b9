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
    const { size: threads, devices, runtime, extent, iterations, nodes } = run.data;
    const length = duration(runtime) + (extent.time[0] > 0 ? ` from ${instant(extent.time[0])} on` : "");
    const size = [plural(threads, "thread"), devices > 0 && plural(devices, "device"), nodes.names?.length > 1 && plural(nodes.names.length, "node"), length];
    $("#size").value = [...size, iterations.count > 0 && plural(iterations.count, "iteration")].filter(Boolean).join(", ") + ".";
    $("#findings-hint").textContent = run.findings.length > 0 ? `${plural(run.findings.length, "finding")}; choose one to see its place.` : "";
    fill($("#findings"), run.findings.map((finding, i) =>
      this.entry(finding, finding.share, finding.mark && (() => series.reveal(run, finding.mark, { finding: String(i), phase: "" })))));
    $("#findings").parentElement.scrollTop = 0;
    this.fillNotes($("#gaps"), run.findings.length === 0 && "There are no findings.", run.data.gaps);
    $("#waiting").textContent = keepUnits(this.describeWaits(run.data.waits));
  });

  // describeWaits names the kinds that have at least a hundredth of all waiting.
  describeWaits(waits) {
    const total = waits.reduce((sum, { time }) => sum + time, 0);
    const kinds = waits.filter(({ time }) => time >= total / 100).map(({ name, time }) => `${duration(time)} ${name}`);
    return total > 0 ? `All threads together wait ${waits.length > 1 ? duration(total) + ": " : ""}${kinds.join(", ")}.` : "";
  }

  entry({ text, cost }, part, onclick) {
    const figures = element("b", { title: "Its cost, as a share of the run and as a time" }, share(part), element("span", {}, duration(cost)));
    const words = element("span", {}, keepUnits(text), onclick ? "" : element("span", { className: "hint" }, " It has no single place."));
    return element("li", {}, element("button", { onclick, ariaDisabled: !onclick }, figures, words));
  }

  fillNotes(list, first, gaps) {
    fill(list, [first, ...(gaps ?? [])].filter(Boolean).map((text) => element("li", {}, text)));
  }
}

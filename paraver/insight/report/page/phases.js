// Phases shows the scatters, the table of the phases, and all that is known of the chosen one.
class Phases {
  label = "Phases";
  empty = "The bursts have no phases.";
  scatters = [new Scatter($("#own-units"), false), new Scatter($("#warped"), true)];
  table = new Table($("#phase-table"), "phases", this);
  columns = memo((run) => [
    { id: "name", label: "cluster and site", value: (phase) => phase.number, text: (phase) => phase.caption },
    { id: "time", label: "time", width: 6, value: (phase) => phase.time, text: (phase) => share(phase.share) },
    { id: "ipc", label: "IPC", width: 4, value: (phase) => phase.ipc, text: (phase) => ratio(phase.ipc) },
    { id: "balance", label: "balance", width: 7, value: (phase) => phase.balance, text: (phase) => share(phase.balance) },
    { id: "saving", label: "saving", width: 8, value: (phase) => phase.saving, text: (phase) => duration(phase.saving) },
  ].filter(({ id }) => id !== "ipc" || run.data.scatter.counted));

  constructor() {
    const reveal = (mark, burst) => this.view.series.reveal(this.view.run, mark, { burst });
    $("#longest").onclick = () => reveal(this.view.phase.longest, "longest");
    $("#this-burst").onclick = () => reveal(this.view.burst, address.get("burst"));
    $("#no-phase").onclick = () => {
      $("#phase-table table").focus({ preventScroll: true }); // The button is about to vanish.
      choosePhase(undefined);
    };
  }

  show(view) {
    const { run, phase } = (this.view = view);
    const [points, bursts] = [run.points().length, run.data.bursts];
    $("#phases").hidden = bursts === 0;
    $("#sample").value = (points < bursts ? `The scatter has ${count(points)} of the ${plural(bursts, "burst")}.` : `The run has ${plural(bursts, "burst")}.`) +
      (run.phases.length > 0 ? " A phase is a cluster of like bursts. Choose one here or in the timeline to mark it in both." : "");
    $("#warp-note").hidden = points === 0 || !run.data.scatter.warped;
    for (const scatter of this.scatters) scatter.show(view);
    this.table.show(this.columns(run), run.phases, phase?.id);
    this.showChosen(view);
  }

  showChosen = memo(({ run, phase, burst }) => {
    $("#phase").hidden = !phase && !burst;
    $("#longest").hidden = !phase;
    $("#this-burst").hidden = !burst || address.get("burst") === "longest";
    $("#phase-name").textContent = phase?.name ?? "A burst in no phase";
    const list = (parent, pairs) => fill(parent, pairs.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]));
    list($("#counters"), phase ? this.figures(run, phase) : []);
    const sites = (phase?.sites ?? []).map(({ name, time }) => [`${percent(time, phase.time)} at`, name]);
    list($("#sites"), phase?.moreSites ? [...sites, ["and at", plural(phase.moreSites, "other site")]] : sites);
  });

  figures(run, phase) {
    const counters = `${count(phase.instructions)} instructions, ${count(phase.cycles)} cycles, IPC ${ratio(phase.ipc)}, ${ratio(phase.ghz)} GHz`;
    return [
      ["Time", `${duration(phase.time)} in ${plural(phase.bursts, "burst")}, ${share(phase.share)} of the computation`],
      ["Mean burst", `${duration(phase.time / phase.bursts)}, ${phase.ipc === null ? "no counters" : counters}`],
      ["Load balance", `${share(phase.balance)}; ${phase.slowest} is slowest, and an even share saves up to ${duration(phase.saving)}`],
      ["Waiting caused", run.hasSteps ? duration(phase.blamed) : "n/a"],
      ["On the critical path", run.hasSteps ? duration(phase.critical) : "n/a"],
    ];
  }

  choose(phase) {
    choosePhase(phase);
  }

  tip(phase) {
    return [phase.name, phase.sites[0].name];
  }
}

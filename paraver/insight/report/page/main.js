// A Report is the page of a trace or a series. These are the names that it keeps in the address:
//
//   run                      its index by size; the default is the largest
//   part, factors, trend     the sheet, and what the two charts of trends show
//   finding, burst           what is marked: an index, or "longest" for that of the phase
//   phase, thread            the number of the chosen cluster, and the index of the chosen thread
//   axis, color, hide        the view of the threads, their colours, and the layers that are off
//   time, steps, threads     the visible stretch of each axis, and of the threads
//   between, measure, pair   the matrix, and its chosen cell
//   totals, phases,
//   regions, pairs           the order of each table
class Report {
  efficiency = new Efficiency();
  findings = new Findings();
  trends = new Trends();
  timeline = new Timeline();
  phases = new Phases();
  regions = new Regions();
  traffic = new Traffic();

  constructor() {
    onKeys(document.body, {
      Escape: () => {
        hideTip();
        address.go({ finding: "", burst: "", phase: "", thread: "" });
      },
    });
  }

  load(data) {
    this.series = new Series(data);
  }

  show() {
    const view = this.series.view();
    for (const part of [this.efficiency, this.findings, this.trends, this.timeline, this.phases, this.regions, this.traffic]) part.show(view);
  }
}

start(Report);

// A Report is the page of a run. These are the names that it keeps in the address:
//
//   thread, event       whose costs are shown, and which
//   zoom, search        the frame that has the whole width, and the query
//   function, file      the chosen function, or a file that was picked by itself
//   widths              "base" if the frames have the widths of the base
//   tab                 the view of the threads
//   time, time-top      the stretch of the timeline in nanoseconds, and its first lane
//   threads, functions  the order of each table
class Report {
  threads = new Threads();
  controls = new Controls();
  flame = new Flame();
  functions = new Functions();
  source = new Source();

  load(data) {
    this.run = new Run(data);
    $("#roofline").hidden = !data.roofline;
    if (!data.roofline) return;
    $("#roofline img").src = data.roofline.wide;
    $("#roofline source").srcset = data.roofline.narrow;
    $("#method").textContent = data.roofline.method;
  }

  show() {
    const view = this.run.view();
    this.controls.show(view, address.get("search"));
    for (const part of [this.threads, this.flame, this.functions, this.source]) part.show(view);
  }
}

start(Report);

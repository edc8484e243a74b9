// A Run is the data of the page. It adds up the part of it that the address asks for.
class Run {
  constructor(data) {
    this.data = data;
    this.tree = new Tree(data);
    this.metrics = data.metrics.map((metric, index) => ({ ...metric, index, id: metric.name }));
    this.choices = this.listChoices();
  }

  // listChoices returns the sets of threads that the reader can choose, with the default
  // first. Each has the indices of its threads and of those in the base that it is
  // compared with, and a sentence on that comparison if it is not plain.
  listChoices() {
    const { threads, base, timeline } = this.data;
    const [own, old] = [this.data.threadList ?? [], this.data.baseList ?? []];
    const all = { id: "all", label: "all threads", threads: [...threads.keys()], base: base && [...base.keys()] };
    const idle = own.filter((thread) => thread.idle).length;
    const working = {
      id: "working",
      label: `all but ${plural(idle, "idle thread")}`,
      threads: all.threads.filter((i) => !own[i]?.idle),
      base: all.base?.filter((i) => !old[i]?.idle),
    };
    const single = (timeline?.lanes ?? []).map(({ thread }) => {
      const { id, name, tid } = own[thread];
      return { id, label: `${name} (${tid})`, threads: [thread], ...(base && this.counterpartOf(own[thread])) };
    });
    // A base that has no threads cannot leave any out, so it is compared with them all.
    return [...(idle && (!base || old.length) ? [working] : []), all, ...single];
  }

  counterpartOf({ counterpart }) {
    if (!this.data.baseList) return { against: "The base has no threads, so one thread cannot be compared with it." };
    const old = this.data.baseList[counterpart];
    if (!old) return { base: [], against: "The base has no such thread, so all of its cost is new." };
    return { base: [counterpart], against: `Compared with the thread ${old.name} (${old.tid}) of the base.` };
  }

  // view returns what the address asks for, with the default for whatever the run does not have.
  view() {
    const choice = this.choices.find(({ id }) => id === address.get("thread")) ?? this.choices[0];
    const metric = this.metrics.find(({ id }) => id === address.get("event")) ?? this.metrics[this.data.opening];
    const sums = this.sums(choice, metric);
    const shape = (address.get("widths") === "base" && sums.base) || sums.cost;
    const chosen = this.named(address.get("function"));
    return this.assemble(sums, shape, this.zoomed(address.get("zoom"), shape), this.search(address.get("search")), chosen);
  }

  // assemble returns the same view for as long as nothing in it changes. The shape is the
  // cost that gives the widths, the focus is the zoomed node, and the subject is the
  // function whose source is wanted.
  assemble = memo((sums, shape, focus, search, chosen) => {
    const subject = chosen ?? (focus ? this.tree.at(focus) : undefined);
    return { run: this, tree: this.tree, ...sums, sums, shape, focus, search, chosen, subject };
  });

  // sums returns the cost of each node, its parts off the CPU and preempted, and its cost in the base.
  sums = memo((choice, metric) => {
    const sum = (costs, threads, metrics) => threads && metrics && this.tree.sum(threads.map((i) => costs[i]), metrics);
    return {
      choice,
      metric,
      unit: metric.unit,
      cost: sum(this.data.threads, choice.threads, [metric.index]),
      off: sum(this.data.threads, choice.threads, metric.offCPU),
      preempted: sum(this.data.threads, choice.threads, metric.offCPU?.filter((i) => this.metrics[i].name === "preempted")),
      base: sum(this.data.base, choice.base, [metric.index]),
    };
  });

  // zoomed returns the node that has an id, or its nearest caller that has a width.
  zoomed = memo((id, shape) => this.tree.path(this.tree.find(id)).findLast((node) => shape.total[node] > 0) ?? 0);

  // named returns the function that has an id. In a live run, a namesake may have lengthened that id since.
  named = memo((wanted) => this.tree.functions.find(({ id }) => id === wanted) ?? this.tree.functions.find(({ name }) => name === wanted));

  // search marks the functions that match a query: text in any case, or a /regexp/.
  search = memo((query) => {
    if (!query) return undefined;
    const [, expression] = query.match(/^\/(.+)\/$/) ?? [];
    try {
      const regexp = expression ? new RegExp(expression) : new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
      return { marks: this.data.functions.map(({ name, label = name }) => regexp.test(name) || regexp.test(label)) };
    } catch {
      return { error: "This is not a regular expression." };
    }
  });
}

// shareOf says how much of a view a cost is, and of the frame that it is zoomed to.
function shareOf(value, { tree, cost, focus }) {
  const ofAll = `${percent(value, cost.total[0])} of all`;
  return focus ? `${percent(value, cost.total[focus])} of ${tree.at(focus).short}, ${ofAll}` : ofAll;
}

// changeFrom says how a cost differs from that in the base.
function changeFrom(before, now, unit) {
  const relative = before && now && now !== before ? ` (${now < before ? "−" : "+"}${percent(Math.abs(now - before), before)})` : "";
  return `${signed(now - before, unit)}${relative} from ${amount(before, unit)} in the base`;
}

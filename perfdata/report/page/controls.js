// Controls are the fields above the flame graph and the line below it.
class Controls {
  static widths = [{ id: "", label: "widths of this run" }, { id: "base", label: "widths of the base" }];

  constructor() {
    const search = $("#search");
    $("#thread").onchange = (event) => address.go({ thread: event.target.value });
    $("#metric").onchange = (event) => address.go({ event: event.target.value });
    $("#widths").onchange = (event) => address.go({ widths: event.target.value });
    search.oninput = () => address.go({ search: search.value }, "search");
    search.onblur = () => address.endGesture();
    $("#reset").onclick = () => address.go({ zoom: "" });
    onKeys(search, { Escape: () => address.go({ search: "" }), Enter: () => $("#functions table").focus() });
    onKeys(document.body, {
      Escape: () => {
        hideTip();
        address.go({ zoom: "" });
      },
      "/": () => {
        search.focus();
        search.select();
      },
    });
  }

  show = memo((view, query) => {
    const { run, choice, metric, cost, base, shape, focus } = view;
    showOptions($("#thread"), run.choices, choice);
    showOptions($("#metric"), run.metrics, metric);
    showOptions($("#widths"), Controls.widths, Controls.widths[shape === cost ? 0 : 1]);
    if ($("#search").value !== query) $("#search").value = query; // Setting it moves the caret.
    $("#graph").classList.toggle("compared", Boolean(run.data.base));
    $("#thread").hidden = !run.data.timeline;
    $("#widths").hidden = !base;
    $("#against").value = choice.against ?? "";
    $("#found").value = this.found(view);
    $("#focus").value = this.total(view);

    // A button that is truly disabled would lose the focus, and the reader their place.
    $("#reset").ariaDisabled = focus === 0;
  });

  total({ tree, unit, cost, base, focus }) {
    const total = cost.total[focus];
    return [
      `${tree.at(focus).short}: ${amount(total, unit)}`,
      focus && `${percent(total, cost.total[0])} of all`,
      base && changeFrom(base.total[focus], total, unit),
    ].filter(Boolean).join(", ");
  }

  // found says what the matches cost, within the zoom and in the whole graph.
  found(view) {
    const { tree, unit, cost, base, focus, search } = view;
    if (!search?.marks) return search?.error ?? "";
    const sum = (costs, root) => (costs ? tree.matched(search.marks, costs, root) : 0);
    if (!sum(cost, 0) && !sum(base, 0)) return "Nothing matches.";
    const within = (root) =>
      `${amount(sum(cost, root), unit)}, ${percent(sum(cost, root), cost.total[root])} of ${tree.at(root).short}` +
      (base ? `, ${changeFrom(sum(base, root), sum(cost, root), unit)}` : "");
    return focus ? `Matches in this zoom: ${within(focus)}. In the whole graph: ${within(0)}.` : `Matches: ${within(0)}.`;
  }
}

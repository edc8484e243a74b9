// Regions lists the parallel regions of an OpenMP run.
class Regions {
  label = "Parallel regions";
  empty = "There are none.";
  table = new Table($("#region-table"), "regions", this);
  columns = [
    { id: "name", label: "region", value: (region) => region.name, text: (region) => region.name },
    ...[["runs", 7, count], ["time", 8, duration], ["efficiency", 10, share], ["balance", 7, share], ["lost", 8, duration]].map(([id, width, format]) =>
      ({ id, label: id, width, value: (region) => region[id], text: (region) => format(region[id]) })),
  ];

  show({ run }) {
    const { regions, moreRegions } = run.data;
    $("#regions").hidden = regions.length === 0;
    $("#more-regions").textContent = moreRegions > 0 ? `The page leaves out ${plural(moreRegions, "cheaper region")}.` : "";
    this.table.show(this.columns, this.rows(regions));
  }

  rows = once((regions) => regions.map((region, i) => ({ ...region, id: String(i) })));

  choose() {}

  tip(region) {
    return [region.name];
  }
}

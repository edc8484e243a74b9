// Ranks is the least page that uses tabs, lanes and a table. Its data is the time at
// which each rank ends, within one second.
class Ranks {
  label = "Ranks";
  empty = "There are no ranks.";
  tick = instant;
  columns = [
    { id: "name", label: "rank", value: (rank) => rank.name, text: (rank) => rank.name },
    { id: "end", label: "end", width: 8, value: (rank) => rank.end, text: (rank) => amount(rank.end, "ns") },
  ];

  constructor() {
    this.tabs = new Tabs($("#tabs"), "tab");
    this.lanes = new Lanes($("#lanes"), "time", this);
    this.table = new Table($("#table"), "order", this);
  }

  load(ends) {
    this.ranks = ends.map((end, i) => ({ id: String(i), name: `rank ${i}`, note: "", level: 0, end }));
  }

  show() {
    const chosen = ($("#chosen").value = address.get("rank"));
    this.tabs.show();
    this.lanes.show(this.table.show(this.columns, this.ranks, chosen), chosen, [0, 1e9], 1000);
  }

  paint(pen, rank, { x, y, width, height }, span) {
    pen.fillStyle = css(colors.orange);
    pen.fillRect(x, y, clamp((rank.end - span.from) / span.size, 0, 1) * width, height);
  }

  tip(rank) {
    return [rank.name];
  }

  choose(rank) {
    address.go({ rank: rank.id });
  }
}

start(Ranks);

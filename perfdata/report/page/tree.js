// A Tree has its nodes in pre-order, under a node 0 that stands for all.
class Tree {
  constructor(data) {
    const n = data.depth.length + 1;
    this.functions = [...data.functions, { name: "all" }];
    this.function = new Int32Array(n).fill(data.functions.length, 0, 1);
    this.function.set(data.function, 1);
    this.depth = new Int32Array(n);
    this.parent = new Int32Array(n);
    this.end = new Int32Array(n);
    const path = [0];
    for (let node = 1; node < n; node++) {
      const depth = (this.depth[node] = data.depth[node - 1] + 1);
      this.parent[node] = path[depth - 1];
      path[depth] = node;
    }
    for (let node = n - 1; node >= 0; node--) {
      this.end[node] ||= node + 1;
      this.end[this.parent[node]] ||= this.end[node];
    }
  }

  at(node) {
    return this.functions[this.function[node]];
  }

  // path returns the nodes from 0 down to the given one.
  path(node) {
    const nodes = [node];
    while (node > 0) nodes.push((node = this.parent[node]));
    return nodes.reverse();
  }

  // find returns the deepest node along a path of names.
  find(names) {
    let node = 0;
    for (const name of names) {
      let child = node + 1;
      while (child < this.end[node] && this.at(child).name !== name) child = this.end[child];
      if (child === this.end[node]) break;
      node = child;
    }
    return node;
  }

  // sum returns each node's own and total cost, over some threads and metrics.
  sum(threads, metrics) {
    const own = new Float64Array(this.end.length);
    for (const { nodes = [], values } of threads.flatMap((costs) => metrics.map((m) => costs[m]))) {
      for (let i = 0; i < nodes.length; i++) own[nodes[i] + 1] += values[i];
    }
    const total = own.slice();
    for (let node = total.length - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return { own, total };
  }

  // matched returns the cost below a node of the stacks that pass through a
  // marked function, each counted once.
  matched(marks, { total }, root) {
    let sum = 0;
    for (let node = root; node < this.end[root]; ) {
      const marked = marks[this.function[node]];
      if (marked) sum += total[node];
      node = marked || !total[node] ? this.end[node] : node + 1;
    }
    return sum;
  }

  // costliest returns the functions below a node by their own cost. A total
  // counts a recursive call once.
  costliest(cost, root, count) {
    const rows = new Map();
    for (let node = root || 1; node < this.end[root]; node = cost.total[node] ? node + 1 : this.end[node]) {
      if (!cost.total[node]) continue;
      let row = rows.get(this.function[node]);
      if (!row) rows.set(this.function[node], (row = { ...this.at(node), own: 0, total: 0, covered: 0 }));
      row.own += cost.own[node];
      if (node < row.covered) continue;
      row.total += cost.total[node];
      row.covered = this.end[node];
    }
    return [...rows.values()].sort((a, b) => b.own - a.own || b.total - a.total).slice(0, count);
  }
}


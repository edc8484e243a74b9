// A Tree has its nodes in pre-order, under a node 0 that stands for all. So the
// subtree of a node is the range from it up to its end.
class Tree {
  constructor(data) {
    const n = data.depth.length + 1;
    this.functions = [...data.functions, { name: "all" }].map(withNames);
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
    this.hash = new Uint32Array(n);
    for (let node = 1; node < n; node++) this.hash[node] = hashStep(this.hash[this.parent[node]], this.at(node).hash);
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

  // idOf names a node as "FUNCTION.HASH", where the hash is that of the names on its
  // path. That is short at any depth, and stays the same while a live run adds nodes.
  // Where namesakes make several paths alike, a count follows.
  idOf(node) {
    if (node === 0) return "";
    const { name, label = name } = this.at(node);
    const count = this.alike(this.hash[node]).indexOf(node);
    return [label.replace(/\W+/g, "_").slice(0, 40), this.hash[node].toString(36), ...(count ? [count] : [])].join(".");
  }

  // find returns the node that has an id, or else 0.
  find(id) {
    const [, hash, count = 0] = id.split(".");
    return this.alike(parseInt(hash, 36))[Number(count)] ?? 0;
  }

  alike(hash) {
    const nodes = [];
    for (let node = this.hash.indexOf(hash, 1); node > 0; node = this.hash.indexOf(hash, node + 1)) nodes.push(node);
    return nodes;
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

  // matched returns the cost, from a node down, of the stacks that pass through a
  // marked function. Each stack counts once.
  matched(marks, { total }, root) {
    let sum = 0;
    for (let node = root || 1; node < this.end[root]; ) {
      const marked = marks[this.function[node]];
      if (marked) sum += total[node];
      node = marked || !total[node] ? this.end[node] : node + 1;
    }
    return sum;
  }

  // byFunction returns each function's own and total cost from a node down. A total
  // counts a recursive call once.
  byFunction(cost, root) {
    const [own, total, covered] = [0, 0, 0].map(() => new Float64Array(this.functions.length));
    for (let node = root || 1; node < this.end[root]; node = cost.total[node] ? node + 1 : this.end[node]) {
      const f = this.function[node];
      own[f] += cost.own[node];
      if (node < covered[f]) continue;
      total[f] += cost.total[node];
      covered[f] = this.end[node];
    }
    return { own, total };
  }
}

// withNames adds the forms of a function's name: the id is whole, the brief one is for
// boxes and rows, and the short one, without parameters, is for sentences.
function withNames(f, index) {
  const where = f.home ? ` (${f.home})` : "";
  const label = f.label ?? f.name;
  const bare = label.length > 30 ? label.replace(/(?<=[\w>])\(.*\)( const)?$/, "(…)") : label;
  const short = bare.length > 50 ? bare.slice(0, 49) + "…" : bare;
  return { ...f, index, hash: hashText(f.name), id: f.name + where, brief: label + where, short: short + where };
}

// hashStep mixes a number into a hash of 32 bits.
function hashStep(hash, value) {
  const product = Math.imul(hash ^ value, 0x9e3779b1) + 1;
  return (product ^ (product >>> 15)) >>> 0;
}

function hashText(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = hashStep(hash, text.charCodeAt(i));
  return hash;
}

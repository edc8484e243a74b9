// unpack returns the columns of a table that packed.go has written, by the given names.
// The result also has the number of rows, as count.
function unpack(text, ...names) {
  const bytes = atob(text ?? "");
  let numbers = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes.charCodeAt(at) < 128) numbers++;
  const count = numbers / names.length;
  const columns = names.map(() => new Float64Array(count));
  for (let row = 0, at = 0; row < count; row++) {
    for (const column of columns) {
      // A time has more than the 32 bits that a shift keeps.
      for (let byte = 128, scale = 1; byte >= 128; scale *= 128) {
        byte = bytes.charCodeAt(at++);
        column[row] += (byte & 127) * scale;
      }
    }
  }
  return { count, ...Object.fromEntries(names.map((name, i) => [name, columns[i]])) };
}

// unpackRows is unpack for a short table. It returns an object for each row, with its index.
function unpackRows(text, ...names) {
  const table = unpack(text, ...names);
  return Array.from({ length: table.count }, (_, index) => {
    const row = { index };
    for (const name of names) row[name] = table[name][index];
    return row;
  });
}

// unpackStretches is unpack for a table that begins with the columns gap and length.
// Those become begin and end.
function unpackStretches(text, ...names) {
  const table = unpack(text, "begin", "end", ...names);
  for (let i = 0, last = 0; i < table.count; i++) {
    table.begin[i] += last;
    last = table.end[i] += table.begin[i];
  }
  return table;
}

// unpackMarks is unpackRows for a table that begins with the columns of a mark. A mark
// has a thread, and under the name of each axis its two ends.
function unpackMarks(text, ...names) {
  const rows = unpackRows(text, "thread", "begin", "length", "firstStep", "steps", ...names);
  for (const row of rows) {
    row.time = [row.begin, row.begin + row.length];
    row.steps = [row.firstStep, row.firstStep + row.steps];
  }
  return rows;
}

// firstWhere returns the least index below n for which a test holds, or n. The test
// must hold for all later ones too.
function firstWhere(n, test) {
  let low = 0;
  while (low < n) {
    const middle = (low + n) >>> 1;
    if (test(middle)) n = middle;
    else low = middle + 1;
  }
  return low;
}

// within returns the first index, and the one after the last, of the ordered stretches that reach between two places.
const within = ({ count, begin, end }, from, to) => [firstWhere(count, (i) => end[i] > from), firstWhere(count, (i) => begin[i] >= to)];

// once returns a function that computes its result for each key only once.
function once(compute) {
  const results = new Map();
  return (key) => results.get(key) ?? results.set(key, compute(key)).get(key);
}

package caliper

import (
	"bytes"
	"sync"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/parallel"
)

// A long trace repeats a few hundred records that differ only in their numbers.
// Once the profiler has met the head of such a line, the text before ",data=", it
// knows where the numbers go, and all cores can sum such lines with no look at
// the nodes. The other lines are left to the profiler, in their order. The sizes
// are fixed, so that the sums do not depend on the number of cores.
const (
	bulkAfter   = 4096 // lines
	chunkBytes  = 256 << 10
	blockChunks = 8
	blockBytes  = blockChunks * chunkBytes
	maxCells    = 1 << 17
	longestHead = 256
)

// A shape says where the numbers go for all records that have the same head.
type shape struct {
	head   string
	next   *shape // This shape followed last time, so in a loop it is a good guess for the next line.
	values int    // The records have this many values.
	rank   int    // This is their rank, unless rankAt gives it. It may be none.
	rankAt int    // This is the index of the value that holds the rank, or none.
	first  int    // Their cells are bulk.cells[first:last].
	last   int
}

// A cell is where one number of a shape goes.
type cell struct {
	at       int // This is the index of the value, or none if the number is a constant from the shape's nodes.
	constant float64
	region   calltree.Ref
	metric   int
	rule     calltree.Rule
}

// A bulk holds what the workers share while they sum the lines of a long file.
type bulk struct {
	shapes     map[string]*shape // by head
	last       *shape            // The profiler learnt or met this shape last.
	cells      []cell
	ranks      int                    // A rank must be below this limit.
	chunkPools [blockChunks]chunkPool // by worker
}

// A chunkPool holds the chunks of one worker. Each worker reads its own text, because
// scanning text that another core has read takes 1.5 times as long.
type chunkPool struct {
	chunks []*chunk
	used   int
}

func (l *chunkPool) next() *chunk {
	l.used++
	if l.used > len(l.chunks) {
		l.chunks = append(l.chunks, new(chunk))
	}
	return l.chunks[l.used-1]
}

// readBulk counts whole blocks of lines, for as long as there are any.
func (p *profiler) readBulk() {
	if p.bulk == nil {
		p.bulk = &bulk{shapes: map[string]*shape{}, ranks: p.limits.Threads}
	}
	b := p.bulk
	for size := chunkBytes; p.err == nil; size = blockBytes { // The first block is small, as it only serves to learn shapes.
		var chunks []*chunk
		chunks, p.err = p.scanBlock(size)
		if len(chunks) == 0 {
			return
		}
		for i := 0; i < len(chunks) && p.err == nil; i++ {
			if p.closed { // No record may follow, so none must pass for a known one.
				chunks[i].scan(b)
			}
			if err := p.addChunk(chunks[i]); err != nil {
				p.fail(err)
			}
		}
	}
}

// scanBlock returns the scanned chunks of the next size bytes, in order. Workers
// take turns to read.
func (p *profiler) scanBlock(size int) (chunks []*chunk, err error) {
	b := p.bulk
	var turn sync.Mutex
	read := func(c *chunk) {
		turn.Lock()
		defer turn.Unlock()
		c.text = p.lines.Block(c.text, chunkBytes, size)
		if len(c.text) > 0 {
			chunks, size = append(chunks, c), size-len(c.text)
		}
	}
	for i := range b.chunkPools {
		b.chunkPools[i].used = 0
	}
	n := size / chunkBytes
	err = parallel.For(p.ctx, parallel.Workers(n), n, func(worker, _ int) error {
		c := b.chunkPools[worker].next()
		read(c)
		c.scan(b)
		return nil
	})
	return chunks, err
}

// addChunk counts what a chunk has summed, and then the lines that it left.
func (p *profiler) addChunk(c *chunk) error {
	b := p.bulk
	for _, i := range c.touched {
		p.sums.setRank(c.rank, &p.tree)
		p.sums.add(b.cells[i].region, b.cells[i].metric, c.sums[i])
	}
	for _, l := range c.left {
		p.lines.Advance(int(l.lines))
		text := c.text[l.start:l.end]
		if err := p.take(text); err != nil {
			return err
		}
		switch p.line.kind {
		case recordLine:
			if err := p.add(); err != nil {
				return err
			}
			p.learnShape(text)
		case globalsLine:
			b.shapes, b.last, b.cells = map[string]*shape{}, nil, nil
		}
	}
	p.lines.Advance(int(c.lines))
	return nil
}

// learnShape notes the shape of the record that was just added.
func (p *profiler) learnShape(text []byte) {
	b := p.bulk
	head, _, ok := cutHead(text)
	s := b.shapes[string(head)]
	if ok && s == nil && p.measure.region != calltree.Top && bytes.IndexByte(text, '\\') < 0 &&
		len(head) <= longestHead && len(b.cells)+len(b.shapes) < maxCells {
		s = p.newShape(string(head))
	}
	if b.last != nil {
		b.last.next = s
	}
	b.last = s
}

// newShape adds the shape of the current record. It returns nil if more than
// numbers can set the record apart from others with its head.
func (p *profiler) newShape(head string) *shape {
	b, m := p.bulk, &p.measure
	s := &shape{head: head, values: len(p.own), rank: m.rank, rankAt: none, first: len(b.cells)}
	at := map[int32]int{} // the last place of each attribute, which is the one that holds
	for i, a := range p.own {
		switch p.roles[a].kind {
		case ignoredRole:
		case rankRole:
			s.rankAt = i
		case metricRole:
			at[a] = i
		default:
			return nil
		}
	}
	cells := b.cells
	for _, v := range m.values {
		metric := p.roles[v.attribute].metric
		column := &p.sums.columns[metric]
		if column.direct {
			return nil
		}
		c := cell{none, v.value, m.region, metric, column.rule}
		if i, own := at[v.attribute]; own {
			c.at = i
			delete(at, v.attribute)
		}
		cells = append(cells, c)
	}
	if len(at) > 0 { // A value was absent, and has no cell.
		return nil
	}
	s.last, b.cells, b.shapes[head] = len(cells), cells, s
	return s
}

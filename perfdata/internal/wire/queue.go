package wire

import "container/heap"

// A queue sorts records stably by time. The file holds each CPU's buffer in
// turn, so records come in long sorted runs, and the queue merges those.
type queue struct {
	open   run  // New records are appended to this run.
	closed runs // The other runs form a heap, ordered by their first records.
	runs   int  // This counts the runs that were ever closed.
	length int
	dumped int // the bytes of the records' dumps
	spare  []*block
	latest uint64 // This is the greatest time so far, apart from synthetic ones.
}

type run struct {
	records []Record
	serial  int
	block   *block
}

// A block is the memory of some runs. It is used again once they are drained.
type block struct {
	records [512]Record
	runs    int // This counts the runs that use the block, including the open one.
}

func (q *queue) push(r *Record) {
	open := q.open.records
	if len(open) == cap(open) || len(open) > 0 && r.order < open[len(open)-1].order {
		q.closeRun()
	}
	q.open.records = append(q.open.records, *r)
	q.length, q.dumped = q.length+1, q.dumped+r.Dump.size()
	if r.order < syntheticTimes {
		q.latest = max(q.latest, r.order)
	}
}

// closeRun starts a new run in the rest of the block, or in another one.
func (q *queue) closeRun() {
	b, rest := q.open.block, q.open.records[len(q.open.records):]
	if len(q.open.records) > 0 {
		heap.Push(&q.closed, q.open)
		q.runs++
		b.runs++
	}
	if cap(rest) == 0 {
		q.leave(b)
		b = q.newBlock()
		rest = b.records[:0]
	}
	q.open = run{rest, q.runs, b}
}

func (q *queue) newBlock() (b *block) {
	if last := len(q.spare) - 1; last >= 0 {
		b, q.spare = q.spare[last], q.spare[:last]
	} else {
		b = new(block)
	}
	b.runs = 1
	return b
}

func (q *queue) leave(b *block) {
	if b == nil {
		return
	}
	b.runs--
	if b.runs == 0 {
		q.spare = append(q.spare, b)
	}
}

// popTo moves the earliest records, up to the time limit, into dst until its capacity is full.
func (q *queue) popTo(dst []Record, limit uint64) []Record {
	q.closeRun()
	for len(q.closed) > 0 && len(dst) < cap(dst) {
		top := &q.closed[0]
		if top.records[0].order > limit {
			break
		}
		dst = append(dst, top.records[0])
		q.length, q.dumped = q.length-1, q.dumped-top.records[0].Dump.size()
		top.records = top.records[1:]
		if len(top.records) == 0 {
			q.leave(top.block)
			heap.Pop(&q.closed)
		} else {
			heap.Fix(&q.closed, 0)
		}
	}
	return dst
}

type runs []run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(x any)   { *h = append(*h, x.(run)) }

func (h runs) Less(i, j int) bool {
	a, b := h[i].records[0].order, h[j].records[0].order
	return a < b || a == b && h[i].serial < h[j].serial
}

func (h *runs) Pop() any {
	last := len(*h) - 1
	(*h)[last] = run{}
	*h = (*h)[:last]
	return nil
}

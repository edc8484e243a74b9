package otf2

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"slices"
)

// A channel has the messages of one communicator, sender, receiver and tag. MPI keeps those in order.
type channel struct {
	communicator, from, to int32 // The last two are processes, or -1 if the archive does not tell.
	tag                    uint32
}

// A half is the sending or the receiving of a message.
type half struct {
	channel
	other     *half // It is nil unless the other half is found.
	called    int64 // At this time the call began that starts the send, or posts the receive.
	recorded  int64 // At this time the message left or arrived.
	completed int64 // At this time a send that does not block was found complete. Otherwise it is 0.
	bytes     int64
	serial    int64 // This is the place of a receive among those that its thread has posted.
	thread    int32
	pending   bool // It is a receive that is posted and never completes.
	cancelled bool
}

// A mailbox is the communication of one thread, in the order of its records.
type mailbox struct {
	sends, receives []half
	collectives     []record // These complete the non-blocking collectives, in the order of their starts. A missing one has no kind.
	switchedOff     int64    // The measurement is first switched off at this time.
}

// The senders are the ranks from first up to, but not including, end.
type senders struct{ first, end int32 }

func (s senders) has(rank int32) bool { return s.first <= rank && rank < s.end }

// ranksAtOnce returns for how many ranks the messages are held at a time. Each further
// group of ranks costs another pass over all events, so there are few groups.
func (a *archive) ranksAtOnce() int {
	const mostGroups = 16
	var size int64
	for _, l := range a.byThread {
		if info, err := os.Stat(a.pathOf(l, ".evt")); err == nil { // Reading will tell of a missing file.
			size += info.Size()
		}
	}
	groups := int(min(size/groupBytes+1, mostGroups))
	return (a.ranks + groups - 1) / groups
}

// groupBytes is the size of the events whose messages are held at a time. Tests lower it.
var groupBytes int64 = 64 << 20

// readMail reads what some ranks send, and their collectives, and joins the halves of each message.
func (a *archive) readMail(ctx context.Context, of senders) ([]mailbox, error) {
	mail, isMPI := make([]mailbox, len(a.byThread)), make([]bool, len(a.regions.list))
	for i, r := range a.regions.list {
		isMPI[i] = a.mpiCall(r) != ""
	}
	err := a.scanEach(ctx, func(l *location, scan scanFunc) error {
		mail[l.thread].switchedOff = math.MaxInt64
		s := sorter{
			archive: a, location: l, mailbox: &mail[l.thread], isMPI: isMPI, senders: of,
			remote: map[int32]uint32{}, sending: map[uint64]int{}, receiving: map[uint64]half{}, meeting: map[uint64]int{},
		}
		if err := scan(s.sort); err != nil && !a.keeps(err) {
			return err
		}
		s.finish()
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.match(mail)
	return mail, nil
}

// A sorter fills the mailbox of a location.
type sorter struct {
	*mailbox
	archive  *archive
	location *location
	isMPI    []bool // This is indexed by region.
	remote   map[int32]uint32
	senders  senders

	calls            int             // This counts the calls of MPI that are open.
	entered          uint64          // The last call began at this tick.
	posted           int64           // This counts the receives.
	sending, meeting map[uint64]int  // These give the index of each open request.
	receiving        map[uint64]half // These receives are posted, and not complete yet.
}

func (s *sorter) sort(_ *decoder, records []record) error {
	for i := range records {
		r := &records[i]
		switch r.kind {
		case enter, contextEnter:
			if s.isCall(r) {
				s.calls, s.entered = s.calls+1, r.tick
			}
		case leave, contextLeave:
			if s.isCall(r) {
				s.calls = max(s.calls-1, 0)
			}
		case reading:
		default:
			now := s.archive.time(s.location, r.tick)
			if now > s.archive.end {
				return errEnough
			}
			s.file(r, now)
		}
	}
	return nil
}

func (s *sorter) isCall(r *record) bool {
	region := r.index
	if r.kind == contextEnter || r.kind == contextLeave {
		region = s.archive.regions.index(s.archive.contexts.list[r.index].region)
	}
	return region >= 0 && s.isMPI[region]
}

func (s *sorter) file(r *record, now int64) {
	own := half{called: now, recorded: now, bytes: int64(r.value), thread: int32(s.location.thread)}
	if s.calls > 0 {
		own.called = s.archive.time(s.location, s.entered)
	}
	switch r.kind {
	case send, sendStart:
		if !s.senders.has(int32(s.location.rank)) {
			return
		}
		if r.kind == sendStart {
			s.sending[r.request] = len(s.sends)
		}
		own.channel = channel{r.index, int32(s.location.rank), s.peer(r), r.tag}
		s.sends = append(s.sends, own)
	case sendComplete:
		if i, open := take(s.sending, r.request); open {
			s.sends[i].completed = now
		}
	case receivePost: // A receive has its place in the order from now, but tells its peer only as it completes.
		if earlier, open := s.receiving[r.request]; open { // Its request is used again, so it will never complete.
			s.receives = append(s.receives, earlier)
		}
		s.posted++
		own.pending, own.serial = true, s.posted
		s.receiving[r.request] = own
	case receive, receiveComplete:
		own.channel = channel{r.index, s.peer(r), int32(s.location.rank), r.tag}
		s.addReceive(own, r)
	case requestCancel:
		if _, open := take(s.receiving, r.request); open {
			return
		}
		if i, open := take(s.sending, r.request); open {
			s.sends[i].cancelled = true
		}
	case collectivePost:
		if s.senders.has(int32(s.location.rank)) {
			s.meeting[r.request], s.collectives = len(s.collectives), append(s.collectives, record{})
		}
	case collectiveComplete:
		if i, open := take(s.meeting, r.request); open {
			s.collectives[i] = *r
		}
	case measurementSwitch:
		s.switchedOff = min(s.switchedOff, now)
	}
}

func (s *sorter) addReceive(own half, r *record) {
	s.posted++
	own.serial = s.posted
	if r.kind == receiveComplete {
		if post, open := take(s.receiving, r.request); open {
			own.called, own.serial = post.called, post.serial
		}
	}
	if s.senders.has(own.from) {
		s.receives = append(s.receives, own)
	}
}

// finish adds the receives that never complete, and puts all in the order of their posting.
func (s *sorter) finish() {
	s.receives = slices.AppendSeq(s.receives, maps.Values(s.receiving))
	slices.SortFunc(s.receives, func(x, y half) int { return cmp.Compare(x.serial, y.serial) })
}

func (s *sorter) peer(r *record) int32 {
	return int32(s.archive.peer(s.location, r.index, r.rank, s.remote))
}

// take closes a request, and reports whether it was open.
func take[T any](requests map[uint64]T, request uint64) (T, bool) {
	v, open := requests[request]
	delete(requests, request)
	return v, open
}

// A queue is the halves of the messages of one channel.
type queue struct{ sends, receives []*half }

// match joins the nth send of each channel to its nth receive.
func (a *archive) match(mail []mailbox) {
	queues := make(map[channel]*queue)
	queueOf := func(h *half) *queue {
		q := queues[h.channel]
		if q == nil {
			q = new(queue)
			queues[h.channel] = q
		}
		return q
	}
	// From these times on, a process may have sent or received messages that were not recorded.
	sendsLost, receivesLost := slices.Repeat([]int64{math.MaxInt64}, a.ranks), slices.Repeat([]int64{math.MaxInt64}, a.ranks)
	for thread, box := range mail {
		rank := a.threads[thread].Rank
		sendsLost[rank], receivesLost[rank] = min(sendsLost[rank], box.switchedOff), min(receivesLost[rank], box.switchedOff)
		for i := range box.sends {
			if h := &box.sends[i]; !h.cancelled && h.to >= 0 {
				q := queueOf(h)
				q.sends = append(q.sends, h)
			}
		}
		for i := range box.receives {
			switch h := &box.receives[i]; {
			case h.pending:
				receivesLost[rank] = min(receivesLost[rank], h.called)
			case h.from >= 0:
				q := queueOf(h)
				q.receives = append(q.receives, h)
			}
		}
	}
	for c, q := range queues {
		q.join(sendsLost[c.from], receivesLost[c.to])
	}
	a.sends.add(mail)
}

// join pairs the halves in their order. If some are missing, it pairs only those that come before the first possible gap.
func (q *queue) join(sendsLost, receivesLost int64) {
	byCall := func(x, y *half) int { return cmp.Compare(x.called, y.called) }
	slices.SortStableFunc(q.sends, byCall) // Any thread of a process may take part.
	slices.SortStableFunc(q.receives, byCall)
	uneven := len(q.sends) != len(q.receives)
	for i := range min(len(q.sends), len(q.receives)) {
		s, r := q.sends[i], q.receives[i]
		if uneven && (s.called > sendsLost || r.called > receivesLost || s.bytes != r.bytes) {
			return
		}
		s.other, r.other = r, s
	}
}

// A sendCount counts all sends, those with no receive, and those with no known receiver.
type sendCount struct{ all, lone, strangers int }

func (c *sendCount) add(mail []mailbox) {
	for _, box := range mail {
		for i := range box.sends {
			if h := &box.sends[i]; !h.cancelled {
				c.all++
				if h.to < 0 {
					c.strangers++
				} else if h.other == nil {
					c.lone++
				}
			}
		}
	}
}

func (a *archive) warnOfLoneHalves() {
	sends, lone, strangers := a.sends.all, a.sends.lone, a.sends.strangers
	if strangers > 0 {
		a.warnf(a.path, "%d of %d sends name a communicator or a rank that is not defined, so their messages cannot be followed", strangers, sends)
	}
	if lone > 0 && !a.cut {
		a.warnf(a.path, "%d of %d sends have no record of their receive, so their messages cannot be followed", lone, sends)
	}
}

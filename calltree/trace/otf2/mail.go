package otf2

import (
	"cmp"
	"context"
	"math"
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

// readMail reads the communication of all threads, and joins the halves of each message.
func (a *archive) readMail(ctx context.Context) ([]mailbox, error) {
	mail, isMPI := make([]mailbox, len(a.byThread)), make([]bool, len(a.regions.list))
	for i, r := range a.regions.list {
		isMPI[i] = a.mpiCall(r) != ""
	}
	err := a.scanEach(ctx, func(l *location, scan scanFunc) error {
		mail[l.thread].switchedOff = math.MaxInt64
		s := sorter{
			archive: a, location: l, mailbox: &mail[l.thread], isMPI: isMPI,
			remote: map[int32]uint32{}, sending: map[uint64]int{}, receiving: map[uint64]int{}, meeting: map[uint64]int{},
		}
		if err := scan(s.sort); !a.keeps(err) {
			return err
		}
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

	calls                       int            // This counts the calls of MPI that are open.
	entered                     uint64         // The last call began at this tick.
	sending, receiving, meeting map[uint64]int // These give the index of each open request.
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
		own.pending, s.receiving[r.request] = true, len(s.receives)
		s.receives = append(s.receives, own)
	case receive, receiveComplete:
		own.channel = channel{r.index, s.peer(r), int32(s.location.rank), r.tag}
		s.addReceive(own, r)
	case requestCancel:
		if i, open := take(s.receiving, r.request); open {
			s.receives[i].cancelled = true
		} else if i, open := take(s.sending, r.request); open {
			s.sends[i].cancelled = true
		}
	case collectivePost:
		s.meeting[r.request], s.collectives = len(s.collectives), append(s.collectives, record{})
	case collectiveComplete:
		if i, open := take(s.meeting, r.request); open {
			s.collectives[i] = *r
		}
	case measurementSwitch:
		s.switchedOff = min(s.switchedOff, now)
	}
}

func (s *sorter) addReceive(own half, r *record) {
	if r.kind == receiveComplete {
		if i, open := take(s.receiving, r.request); open {
			own.called = s.receives[i].called
			s.receives[i] = own
			return
		}
	}
	s.receives = append(s.receives, own)
}

func (s *sorter) peer(r *record) int32 {
	return int32(s.archive.peer(s.location, r.index, r.rank, s.remote))
}

// take closes a request, and reports whether it was open.
func take(requests map[uint64]int, request uint64) (int, bool) {
	i, open := requests[request]
	delete(requests, request)
	return i, open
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
			case h.cancelled:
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
	a.warnOfLoneHalves(mail)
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

func (a *archive) warnOfLoneHalves(mail []mailbox) {
	var sends, lone, strangers int
	for _, box := range mail {
		for i := range box.sends {
			if h := &box.sends[i]; !h.cancelled {
				sends++
				if h.to < 0 {
					strangers++
				} else if h.other == nil {
					lone++
				}
			}
		}
	}
	if strangers > 0 {
		a.warnf(a.path, "%d of %d sends name a communicator or a rank that is not defined, so their messages cannot be followed", strangers, sends)
	}
	if lone > 0 && !a.cut {
		a.warnf(a.path, "%d of %d sends have no record of their receive, so their messages cannot be followed", lone, sends)
	}
}

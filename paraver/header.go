package paraver

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Header is what precedes the records of a trace.
type Header struct {
	Date               string        // as written, since its form varies
	End                int64         // the length of the run; records may lie beyond it
	Unit               time.Duration // of End and of every time in the records
	Nodes              int
	CPUs               []int // of each node, or nil if not stated
	Applications       []Application
	Threads            []Thread // of all tasks of all applications, in order
	Communicators      []Communicator
	Intercommunicators []Intercommunicator

	firstThread [][]int32 // This indexes Threads by application and task, with one more entry for the end.
	// threadsEach is the number of threads in every task, or 0 if they differ. It spares a cache
	// miss for each line.
	threadsEach int
}

// An Application is one of the programs in a trace.
type Application struct{ Tasks []Task }

// A Task is a process, such as an MPI rank.
type Task struct {
	Threads int
	Node    int // from 1, or 0 if unknown
}

// A Thread is named by three numbers that count from 1, as in the trace.
type Thread struct{ Application, Task, Thread int32 }

// String returns "application.task.thread", as Paraver shows it.
func (t Thread) String() string { return fmt.Sprintf("%d.%d.%d", t.Application, t.Task, t.Thread) }

// A Communicator is a group of tasks.
type Communicator struct {
	Application int
	ID          int64
	Tasks       []int32 // from 1; old traces have members of -1
}

// An Intercommunicator joins two groups of tasks. Extrae writes one for each of the two.
type Intercommunicator struct {
	Application int
	ID          int64
	Groups      [2]int64 // the communicators of its own group and of the other
	Leaders     [2]int64 // a task of each, from 1
}

// groups returns the number of communicators of both kinds.
func (h *Header) groups() int { return len(h.Communicators) + len(h.Intercommunicators) }

// joined gives the two halves of each intercommunicator one id. Its keys are an application and
// the id of either half.
func (h *Header) joined() map[[2]int64]int64 {
	ids, unpaired := map[[2]int64]int64{}, map[[3]int64][]int64{}
	for _, c := range h.Intercommunicators {
		application, id := int64(c.Application), c.ID
		own, mirror := [3]int64{application, c.Leaders[0], c.Leaders[1]}, [3]int64{application, c.Leaders[1], c.Leaders[0]}
		if others := unpaired[mirror]; len(others) > 0 {
			id, unpaired[mirror] = others[0], others[1:]
		} else {
			unpaired[own] = append(unpaired[own], id)
		}
		ids[[2]int64{application, c.ID}] = id
	}
	return ids
}

// Index returns the place of t in h.Threads, or -1.
func (h *Header) Index(t Thread) int {
	return int(h.index(uint64(t.Application), uint64(t.Task), uint64(t.Thread)))
}

func (h *Header) index(application, task, thread uint64) int32 {
	if application-1 < uint64(len(h.firstThread)) {
		first := h.firstThread[application-1]
		switch each := uint64(h.threadsEach); {
		case task-1 >= uint64(len(first)-1):
		case thread-1 < each:
			return first[0] + int32((task-1)*each+thread-1)
		case thread-1 < uint64(first[task]-first[task-1]):
			return first[task-1] + int32(thread-1)
		}
	}
	return -1
}

// ticks converts d to the trace's unit, rounding up.
func (h *Header) ticks(d time.Duration) int64 {
	return int64(d/h.Unit + min(d%h.Unit, 1))
}

// lastTime returns the largest time whose nanoseconds fit an int64.
func (h *Header) lastTime() uint64 { return uint64((math.MaxInt64 - 1) / h.Unit) }

func (h *Header) unitName() string { return strings.Replace(h.Unit.String()[1:], "µ", "u", 1) }

// parseHeader reads "#Paraver (DATE):END[_UNIT]:NODES[(CPUS,...)]:NAPPS:APP[,APP...][,NCOMM]".
// It also returns NCOMM.
func parseHeader(line string, limits Limits) (*Header, int, error) {
	before, after, ok := strings.Cut(line, ")")
	_, date, opened := strings.Cut(before, "(")
	if !ok || !opened {
		return nil, 0, errors.New("the header has no date in parentheses")
	}
	h := &Header{Date: strings.Clone(date), Unit: time.Microsecond}
	c := cursor{rest: after, limit: min(limits.OrDefault().Threads, math.MaxInt32)}
	c.expect(":")
	h.End = c.number("the end time")
	switch {
	case c.accept("_ns"):
		h.Unit = time.Nanosecond
	case c.accept("_ms"):
		h.Unit = time.Millisecond
	default:
		c.accept("_us")
	}
	if uint64(h.End) > h.lastTime() {
		return nil, 0, errors.New("the header's end time is beyond 2^63 ns")
	}
	c.expect(":")
	h.parseNodes(&c)
	c.expect(":")
	applications := c.count("applications")
	c.expect(":")
	for i := 0; i < applications && c.err == nil; i++ {
		if i > 0 && !c.accept(":") {
			c.expect(",")
		}
		h.parseApplication(&c)
	}
	communicators := 0
	if (c.accept(",") || c.accept(":")) && strings.TrimSpace(c.rest) != "" {
		communicators = int(c.number("the number of communicators"))
	}
	if strings.TrimSpace(c.rest) != "" {
		c.fail("the end of the line")
	}
	if c.err != nil {
		return nil, 0, c.err
	}
	return h, communicators, nil
}

func (h *Header) parseNodes(c *cursor) {
	h.Nodes = c.count("nodes")
	if !c.accept("(") || c.accept(")") {
		return
	}
	for more := true; more; more = c.accept(",") {
		h.CPUs = append(h.CPUs, int(c.number("a number of CPUs")))
		c.bound("nodes", int64(len(h.CPUs)))
	}
	c.expect(")")
}

func (h *Header) parseApplication(c *cursor) {
	var tasks []Task
	first := []int32{int32(len(h.Threads))}
	n := c.count("tasks")
	c.tasks += int64(n)
	c.bound("tasks", c.tasks)
	c.expect("(")
	for i := 0; i < n && c.err == nil; i++ {
		if i > 0 {
			c.expect(",")
		}
		threads := c.count("threads")
		c.bound("threads", int64(len(h.Threads))+int64(threads))
		c.expect(":")
		if i == 0 && len(h.Applications) == 0 {
			h.threadsEach = threads
		} else if threads != h.threadsEach {
			h.threadsEach = 0
		}
		tasks = append(tasks, Task{threads, int(c.number("a node"))})
		for t := 0; t < threads && c.err == nil; t++ {
			h.Threads = append(h.Threads, Thread{int32(len(h.Applications) + 1), int32(i + 1), int32(t + 1)})
		}
		first = append(first, int32(len(h.Threads)))
	}
	c.expect(")")
	h.Applications, h.firstThread = append(h.Applications, Application{tasks}), append(h.firstThread, first)
}

// parseCommunicator reads "c:APP:ID:N:TASK:...".
func parseCommunicator(line string, limits Limits) (Communicator, error) {
	c := cursor{rest: line[1:], limit: limits.OrDefault().Threads}
	var m Communicator
	c.expect(":")
	m.Application = int(c.number("an application"))
	c.expect(":")
	m.ID = c.signed("a communicator")
	c.expect(":")
	for n := c.count("tasks"); n > 0 && c.err == nil; n-- {
		c.expect(":")
		m.Tasks = append(m.Tasks, int32(min(max(c.signed("a task"), -1), math.MaxInt32)))
	}
	c.accept(":")
	if strings.TrimSpace(c.rest) != "" {
		c.fail("the end of the line")
	}
	return m, c.err
}

// parseIntercommunicator reads "i:APP:ID:GROUP:LEADER:GROUP:LEADER".
func parseIntercommunicator(line string) (Intercommunicator, error) {
	c := cursor{rest: line[1:]}
	var numbers [6]int64
	for i := range numbers {
		c.expect(":")
		numbers[i] = c.signed("a number of an intercommunicator")
	}
	return Intercommunicator{int(numbers[0]), numbers[1], [2]int64{numbers[2], numbers[4]}, [2]int64{numbers[3], numbers[5]}}, c.err
}

// A cursor takes a line of the header apart. After an error it does nothing.
type cursor struct {
	rest  string
	limit int   // No count in the header may exceed this.
	tasks int64 // declared so far
	err   error
}

func (c *cursor) accept(token string) bool {
	c.rest = strings.TrimLeft(c.rest, " \t")
	if c.err != nil || len(c.rest) < len(token) || !strings.EqualFold(c.rest[:len(token)], token) {
		return false
	}
	c.rest = c.rest[len(token):]
	return true
}

func (c *cursor) expect(token string) {
	if !c.accept(token) {
		c.fail(strconv.Quote(token))
	}
}

func (c *cursor) number(what string) int64 {
	c.rest = strings.TrimLeft(c.rest, " \t")
	after := strings.TrimLeft(c.rest, "0123456789")
	n, err := strconv.ParseInt(c.rest[:len(c.rest)-len(after)], 10, 64)
	if err != nil || c.err != nil {
		c.fail(what)
		return 0
	}
	c.rest = after
	return n
}

func (c *cursor) signed(what string) int64 {
	if c.accept("-") {
		return -c.number(what)
	}
	return c.number(what)
}

func (c *cursor) count(what string) int {
	n := c.number("a number of " + what)
	c.bound(what, n)
	if c.err != nil {
		return 0
	}
	return int(n)
}

func (c *cursor) bound(what string, n int64) {
	if c.err == nil && n > int64(c.limit) {
		c.err = diag.Limit(what, int64(c.limit), "Limits.Threads")
	}
}

func (c *cursor) fail(want string) {
	switch {
	case c.err != nil:
	case c.rest == "":
		c.err = fmt.Errorf("a line of the header ends where %s should be", want)
	default:
		c.err = fmt.Errorf("the header has %.20q where %s should be", c.rest, want)
	}
}

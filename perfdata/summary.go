package perfdata

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// WriteSummary writes a few lines for a terminal. They give the time that all threads spent on
// and off the CPU, the five places that cost most of an event, and the five places where
// threads were blocked longest. The event is named as in a [View].
//
// A place is the innermost function of the program. If the cost arose below it, in the C
// library or the kernel, the call that led there follows, as in "solve > memcpy". Threads
// that have the same name are added up.
func (r *Recording) WriteSummary(w io.Writer, event string) error {
	var text strings.Builder
	text.WriteString(r.timeSentence())
	var events []string
	if r.sampled() || event != "" {
		events = append(events, event)
	}
	if r.Knows(Blocked) && event != BlockedTime {
		events = append(events, BlockedTime)
	}
	for _, name := range events {
		if err := r.writePlaces(&text, name); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// timeSentence tells how long the run took and how its threads spent that time, as far as
// either was recorded.
func (r *Recording) timeSentence() string {
	var spent [Preempted + 1]float64
	for _, t := range r.Threads {
		spent[Running] += float64(t.OnCPU)
		spent[Blocked] += float64(t.Blocked)
		spent[Preempted] += float64(t.Preempted)
	}
	var parts []string
	for state, words := range []string{Running: " on the CPU", Blocked: " blocked", Preempted: " preempted"} {
		if r.Knows(State(state)) {
			parts = append(parts, plain.Quantity(spent[state], "ns")+words)
		}
	}
	sentence := fmt.Sprintf("%d threads", len(r.Threads))
	if len(r.Threads) == 1 {
		sentence = "1 thread"
	}
	if r.End > r.Begin {
		sentence += " in " + plain.Quantity(float64(r.End-r.Begin), "ns")
	}
	if len(parts) > 0 {
		sentence += ": " + strings.Join(parts, ", ")
	}
	return sentence + "\n"
}

// writePlaces writes a table of the places that cost most of an event, or nothing if it has no cost.
func (r *Recording) writePlaces(w io.Writer, event string) error {
	const rows = 5
	m, err := r.measure(event)
	if err != nil {
		return err
	}
	type row struct{ thread, place string }
	costs, places, sum := make(map[row]float64), make(map[*Stack]string), 0.0
	for _, t := range r.Threads {
		totals, err := r.stackTotals(View{Event: m.name, Threads: []*Thread{t}})
		if err != nil {
			return err
		}
		for _, total := range totals {
			if places[total.Stack] == "" {
				places[total.Stack] = placeOf(total.Stack)
			}
			costs[row{t.Name(), places[total.Stack]}] += float64(total.Weight)
			sum += float64(total.Weight)
		}
	}
	if sum == 0 {
		return nil
	}
	ranked := slices.SortedFunc(maps.Keys(costs), func(a, b row) int {
		return cmp.Or(cmp.Compare(costs[b], costs[a]), strings.Compare(a.thread, b.thread), strings.Compare(a.place, b.place))
	})
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tshare\tthread\twhere\n", plain.Line(m.name))
	for _, top := range ranked[:min(len(ranked), rows)] {
		fmt.Fprintf(table, "%s\t%4.0f%%\t%s\t%.160s\n",
			plain.Quantity(costs[top], m.unit), 100*costs[top]/sum, plain.Line(top.thread), plain.Line(top.place))
	}
	return table.Flush()
}

var (
	// systemLibrary matches the file names of the C library, the dynamic loader and the vDSO.
	systemLibrary = regexp.MustCompile(`^(libc[.-]|libpthread[.-]|ld-|\[vdso\])`)
	// systemCall matches the kernel's function for a system call, such as __x64_sys_futex.
	systemCall = regexp.MustCompile(`^__\w+?_sys_(\w+)$`)
)

// placeOf returns the innermost function of the program in a stack, and the call that left it.
func placeOf(s *Stack) string {
	var libraryCall, kernelCall, unnamed string // The outermost of each kind is kept.
	for ; s != nil; s = s.caller {
		switch f := s.frame; {
		case f.Kernel:
			unnamed = "[kernel]"
			if match := systemCall.FindStringSubmatch(f.Name); match != nil {
				kernelCall = match[1]
			}
		case f.Name == Truncated:
		case !systemLibrary.MatchString(path.Base(f.Binary)):
			if call := cmp.Or(libraryCall, kernelCall, unnamed); call != "" {
				return flame.Label(f.Name) + " > " + flame.Label(call)
			}
			return flame.Label(f.Name)
		case strings.HasPrefix(f.Name, "["):
			unnamed = f.Name
		default:
			libraryCall = f.Name
		}
	}
	// Without a frame of the program, the outermost library function only starts the thread.
	return cmp.Or(kernelCall, unnamed, libraryCall, noStackName)
}

package otf2

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const everything = ^trace.Kind(0)

// listed returns a line for each event of some kinds, and one for each warning.
func listed(s Source, kinds trace.Kind) ([]string, error) {
	var h trace.Header
	var lines []string
	err := s.Read(context.Background(), trace.Selection{Kinds: kinds}, &h, func(e *trace.Event) {
		if e.Kind&kinds == 0 {
			return
		}
		line := fmt.Sprintf("%d: %d-%d", e.Thread, e.Time, e.End)
		switch e.Kind {
		case trace.Enter, trace.Leave, trace.State:
			line += " " + e.Region.Name
		case trace.Burst:
			line += fmt.Sprint(" ", e.Burst.Counters)
		case trace.Message:
			line += fmt.Sprintf(" %+v", *e.Message)
		case trace.Operation:
			line += fmt.Sprintf(" %+v", *e.Operation)
		}
		lines = append(lines, line)
	})
	for _, w := range h.Warnings {
		lines = append(lines, w.Message)
	}
	return lines, err
}

func check(t *testing.T, s Source, kinds trace.Kind, want ...string) {
	t.Helper()
	got, err := listed(s, kinds)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func profileOf(tb testing.TB, s trace.Source) *calltree.Profile {
	tb.Helper()
	var h trace.Header
	p := trace.NewProfiler(&h)
	if err := s.Read(tb.Context(), trace.Selection{Kinds: trace.ProfileKinds}, &h, p.Visit); err != nil {
		tb.Fatal(err)
	}
	return p.Profile()
}

func checkProfile(t *testing.T, s trace.Source, metric string, scale float64, want ...string) {
	t.Helper()
	p := profileOf(t, s)
	var got []string
	for node := range p.Tree.Len() {
		got = append(got, fmt.Sprintf("%s %.0f", strings.Join(p.Tree.Path(node), "/"), scale*p.Metric(metric).Values[node]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// mapped returns an archive with both kinds of mapping table, three clock offsets, several chunks and a record of a later version.
func mapped(order binary.AppendByteOrder, visits int) *draft {
	d := newDraftIn(order, 2)
	a, b := d.region("a"), d.region(strings.Repeat("b", 300))
	d.locations[0].locals = [][]byte{d.record(defineMapping, byte(mapRegions), 2, byte(0), b, a)}
	d.locations[1].locals = [][]byte{
		d.record(defineMapping, byte(mapRegions), 1, byte(1), 1, a),
		d.record(defineClockOffset, full(1000), 500, full(0)), d.record(defineClockOffset, full(2000), 250, full(0)), d.record(defineClockOffset, full(4000), -40, full(0)),
	}
	for _, l := range d.locations {
		for i := range visits {
			l.event(10*i+2, enter, i%2).event(10*i+4, 200, 1, 2, 3).event(10*i+6, leave, i%2)
		}
	}
	return d
}

func TestDraftsAreWhatTheLibraryReads(t *testing.T) {
	printer, err := exec.LookPath("otf2-print")
	if err != nil {
		t.Skip("otf2-print is not installed")
	}
	leaves := regexp.MustCompile(`(?m)^LEAVE +(\d+) +(\d+) +Region: "(\w+)"`)
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		s := mapped(order, 8000).write(t)
		out, err := exec.CommandContext(t.Context(), printer, s.Path).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v: %.600s", order, err, out)
		}
		want, got := map[string][]string{}, map[string][]string{}
		for _, m := range leaves.FindAllStringSubmatch(string(out), -1) {
			want[m[1]] = append(want[m[1]], m[2]+m[3])
		}
		err = s.Read(t.Context(), trace.Selection{Kinds: trace.Leave}, new(trace.Header), func(e *trace.Event) {
			if thread := fmt.Sprint(e.Thread); e.Kind == trace.Leave {
				got[thread] = append(got[thread], fmt.Sprint(e.End, e.Region.Name))
			}
		})
		if err != nil || len(got["1"]) != 8000 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%v: %v; got %.200s, want %.200s", order, err, fmt.Sprint(got["1"]), fmt.Sprint(want["1"]))
		}
	}
}

func TestIdsAndTimesBecomeThoseOfTheArchive(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		d := mapped(order, 2)
		d.chunk = 400
		// The offsets of 749.5 and 748.5 are 500 and a half rounded to even.
		check(t, d.write(t), trace.Leave, "0: 2-6 "+strings.Repeat("b", 300), "0: 12-16 a", "1: 752-754 a", "1: 759-762 a")
	}
}

func TestReceivesAreMatchedInTheOrderOfTheirPosting(t *testing.T) {
	d := newDraft(3)
	reversed := d.communicator(2, 1, 0)
	d.locations[0].
		call(10, 11, "MPI_Isend", sendStart, 0, reversed, 5, 100, 1).
		call(12, 13, "MPI_Isend", sendStart, 0, reversed, 5, 999, 2).event(14, requestCancel, 2).
		call(20, 21, "MPI_Send", send, 0, reversed, 5, 200).
		call(22, 23, "MPI_Send", send, 2, 0, 5, 300).
		call(30, 31, "MPI_Wait", sendComplete, 1)
	d.locations[2].
		call(1, 2, "MPI_Irecv", receivePost, 7).call(3, 4, "MPI_Irecv", receivePost, 8).
		call(5, 24, "MPI_Recv", receive, 0, 0, 5, 300).
		call(25, 26, "MPI_Wait", receiveComplete, 2, reversed, 5, 200, 8).
		call(27, 28, "MPI_Wait", receiveComplete, 2, reversed, 5, 100, 7)
	check(t, d.write(t), trace.Message,
		"0: 10-28 {Receiver:2 Posted:1 Completed:31 Bytes:100 Tag:5}",
		"0: 20-26 {Receiver:2 Posted:3 Completed:0 Bytes:200 Tag:5}",
		"0: 22-24 {Receiver:2 Posted:5 Completed:0 Bytes:300 Tag:5}")
}

func TestMessagesAreNotGuessedAfterAReceiveThatHasNoRecord(t *testing.T) {
	d := newDraft(2)
	for i := range 3 {
		d.locations[0].call(10*i+1, 10*i+2, "MPI_Send", send, 1, 0, 0, 8)
	}
	d.locations[1].call(1, 3, "MPI_Recv", receive, 0, 0, 0, 8).call(4, 5, "MPI_Irecv", receivePost, 1).visit(6, 13, "MPI_Wait").call(14, 23, "MPI_Recv", receive, 0, 0, 0, 8)
	check(t, d.write(t), trace.Message, "0: 1-3 {Receiver:1 Posted:1 Completed:0 Bytes:8 Tag:0}",
		"2 of 3 sends have no record of their receive, so their messages cannot be followed")
}

func TestRanksGoThroughEveryKindOfCommunicator(t *testing.T) {
	d := newDraft(3)
	self, global := d.communicatorOf(d.group(selfGroup, 0)), d.communicatorOf(d.group(rankGroup, 1, 1, 2))
	between := d.next("communicator")
	d.define(defineIntercomm, between, d.text(""), d.group(rankGroup, 0, 0, 1), d.group(rankGroup, 0, 2), 0, 0)
	d.locations[1].call(1, 2, "MPI_Send", send, 0, self, 0, 1).call(3, 4, "MPI_Recv", receive, 0, self, 0, 1).
		call(5, 6, "MPI_Send", send, 2, global, 0, 2).call(7, 8, "MPI_Send", send, 0, between, 0, 3).
		call(10, 11, "MPI_Barrier", collectiveEnd, byte(0), self, -1, 0, 0).
		call(12, 13, "MPI_Ibcast", collectivePost, 4).call(14, 15, "MPI_Wait", collectiveComplete, byte(1), global, 1, 8, 0, 4)
	d.locations[2].call(5, 6, "MPI_Recv", receive, 1, global, 0, 2).call(7, 8, "MPI_Recv", receive, 1, between, 0, 3).
		call(10, 11, "MPI_Barrier", collectiveEnd, byte(0), self, -1, 0, 0).
		call(12, 13, "MPI_Bcast", collectiveEnd, byte(1), between, int(undefined-1), 8, 0)
	check(t, d.write(t), trace.Message|trace.Operation,
		"1: 1-4 {Receiver:1 Posted:3 Completed:0 Bytes:1 Tag:0}",
		"1: 5-6 {Receiver:2 Posted:5 Completed:0 Bytes:2 Tag:0}",
		"1: 7-8 {Receiver:2 Posted:7 Completed:0 Bytes:3 Tag:0}",
		"1: 11-11 {Object:6 Root:false Between:false}", "1: 13-13 {Object:3 Root:true Between:false}",
		"2: 11-11 {Object:7 Root:false Between:false}", "2: 13-13 {Object:4 Root:true Between:true}")
}

func TestClocksWithoutOffsetsAreAlignedOnlyIfTheyMustBe(t *testing.T) {
	for ahead, want := range map[int][]string{
		1:     {"0: 1000-9000", "1: 1001-9001"},
		50000: {"0: 1000-9000", "1: 1000-9000", "the clocks of the ranks disagree by up to 50µs and the archive has no offsets, so they were aligned at its collective calls and messages"},
	} {
		d := newDraft(2)
		for rank, l := range d.locations {
			at := rank * ahead
			l.call(at+1000, at+3000, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0).call(at+8980, at+9000, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0)
		}
		check(t, d.write(t), trace.Life, want...)
	}
}

func TestClocksAreAlignedAtMessagesAndCollectives(t *testing.T) {
	// Each rank starts at 1000 by the true clock, and its own is ahead of that by a random amount. A message takes 10 ns.
	for name, calls := range map[string]func(l *track, rank, ranks, at int){
		"a ring": func(l *track, rank, ranks, at int) {
			turn := func(rank int) int { return at + 2000 + 500*rank }
			if rank > 0 {
				l.call(at+1500, turn(rank-1)+10, "MPI_Recv", receive, rank-1, 0, 0, 8)
			}
			l.call(turn(rank), turn(rank)+1, "MPI_Send", send, (rank+1)%ranks, 0, 0, 8)
			if rank == 0 {
				l.call(turn(0)+2, turn(ranks-1)+10, "MPI_Recv", receive, ranks-1, 0, 0, 8)
			}
		},
		"barriers that a rank leaves late": func(l *track, rank, _, at int) {
			for i := range 5 {
				begin, end := at+2000*(i+1), at+2000*(i+1)+900
				if rank > 0 && i == rank%5 {
					end += 700
				}
				l.call(begin+800*min(rank, 1), end, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0)
			}
		},
		"collectives with a root": func(l *track, _, _, at int) {
			l.call(at+2000, at+2010, "MPI_Bcast", collectiveEnd, byte(1), 0, 1, 8, 8).call(at+3000, at+3010, "MPI_Reduce", collectiveEnd, byte(12), 0, 1, 8, 8)
		},
	} {
		for _, ranks := range []int{2, 3, 9} {
			d, random := newDraft(ranks), rand.New(rand.NewPCG(uint64(ranks), 0))
			for rank, l := range d.locations {
				at := random.IntN(100_000)
				calls(l.visit(at+1000, at+1001, "start"), rank, ranks, at)
			}
			var starts []int64
			err := d.write(t).Read(t.Context(), trace.Selection{Kinds: trace.Life}, new(trace.Header), func(e *trace.Event) {
				if e.Kind == trace.Life {
					starts = append(starts, e.Time)
				}
			})
			if err != nil || len(starts) != ranks || slices.Max(starts)-slices.Min(starts) > int64(10*ranks) {
				t.Errorf("%s of %d ranks: they start at %v, %v", name, ranks, starts, err)
			}
		}
	}
}

// forking has a main thread that opens a parallel region from two functions, and counts instructions.
func forking() *draft {
	d := newDraft(1)
	main, worker, counter := d.locations[0], d.location(0, 1), d.counter(trace.Instructions)
	d.region("parallel", roleParallel, paradigmOpenMP)
	main.event(0, programBegin, 0, 0).read(10, counter, 5).enter(10, "main")
	for i, name := range []string{"f", "g"} {
		at, n := 100*(i+1), 1000*(i+1)
		main.read(at, counter, n).enter(at, name).event(at+20, fork, byte(3), 2).event(at+21, teamBegin, 0).
			read(at+22, counter, n+200).enter(at+22, "parallel").read(at+50, counter, n+500).leave(at+50, "parallel").
			event(at+52, join, byte(3)).read(at+60, counter, n+600).leave(at+60, name)
		worker.event(at+23, teamBegin, 0).enter(at+24, "parallel").leave(at+44, "parallel")
	}
	main.read(290, counter, 3000).leave(290, "main").event(300, programEnd, 0)
	return d
}

func TestWorkersLieBelowTheFunctionThatForks(t *testing.T) {
	s := forking().write(t)
	checkProfile(t, s, "time", 1e9, "program 100", "program/main 160", "program/main/f 32", "program/main/f/parallel 48", "program/main/g 32", "program/main/g/parallel 48")
	checkProfile(t, s, trace.Instructions, 1, "program 0", "program/main 1795", "program/main/f 300", "program/main/f/parallel 300", "program/main/g 300", "program/main/g/parallel 300")
	checkProfile(t, trace.Window{Source: s, From: 230, To: 240}, "time", 1e9, "program 0", "program/main 0", "program/main/g 0", "program/main/g/parallel 20")
}

func TestABurstHasTheCountersThatAreReadAtItsEdges(t *testing.T) {
	check(t, forking().write(t), trace.Burst,
		"0: 0-120 [1195]", "0: 122-150 [300]", "0: 152-220 [700]", "0: 222-250 [300]", "0: 252-300 [500]", "1: 124-144 [-1]", "1: 224-244 [-1]")
}

func TestTimeThatIsNotRecordedIsNoComputation(t *testing.T) {
	d := newDraft(1)
	d.locations[0].enter(0, "main").event(10, measurementSwitch, byte(2)).event(50, measurementSwitch, byte(1)).
		event(60, bufferFlush, full(80)).visit(60, 90, "f").leave(100, "main")
	d.location(0, 1).event(5, threadBegin, 0, 0).event(15, threadEnd, 0, 0).event(30, threadBegin, 0, 0).visit(35, 40, "f").event(45, threadEnd, 0, 0)
	check(t, d.write(t), trace.State,
		"0: 0-10 Running", "0: 10-50 Tracing disabled", "0: 50-60 Running", "0: 60-80 Flushing the trace", "0: 80-100 Running",
		"1: 5-15 Running", "1: 15-30 Not created", "1: 30-45 Running")
}

func TestAWorkerOfEZTraceIdlesBetweenParallelRegions(t *testing.T) {
	d := newDraft(1)
	d.locations[0].event(0, threadBegin, -1, 0).enter(0, "Working").event(10, fork, byte(3), 2).event(10, teamBegin, 0).
		visit(10, 20, "OpenMP Parallel").event(20, join, byte(3)).enter(40, "EZTrace finalize").leave(41, "Working").leave(42, "EZTrace finalize")
	d.location(0, 1).event(11, threadBegin, -1, 0).enter(11, "Working").event(12, teamBegin, 0).visit(12, 20, "OpenMP Parallel").leave(40, "Working")
	s := d.write(t)
	check(t, s, trace.State, "0: 0-10 Running", "0: 10-20 Running", "0: 20-42 Running", "1: 11-12 Working", "1: 12-20 Running", "1: 20-40 Working")
	checkProfile(t, s, "time", 1e9, "program 0", "program/Working 51", "program/Working/OpenMP Parallel 18", "program/Working/EZTrace finalize 1", "program/EZTrace finalize 1")
}

func TestAStreamRunsKernelsAndCopies(t *testing.T) {
	d := newDraft(1)
	const cuda = 5
	d.region("cudaDeviceSynchronize", 2, cuda)
	d.region("kernel", 1, cuda)
	d.region("COMPUTE IDLE", roleArtificial, cuda)
	stream := d.location(0, streamLocation)
	d.location(0, 1).visit(3, 4, "f")
	d.locations[0].visit(0, 50, "cudaDeviceSynchronize")
	stream.event(5, put, 0, 0, 64, 1).event(8, accessComplete, 0, 1).visit(10, 30, "kernel").visit(30, 40, "COMPUTE IDLE")
	s := d.write(t)
	check(t, s, trace.State, "0: 0-50 cudaDeviceSynchronize", "1: 3-4 Running", "2: 5-8 memory copy", "2: 8-10 Idle", "2: 10-30 Running", "2: 30-40 COMPUTE IDLE")
	var h trace.Header
	if err := s.Read(t.Context(), trace.Selection{}, &h, func(*trace.Event) {}); err != nil || h.Threads[2].Device != "CUDA device 0 of rank 0" {
		t.Errorf("got %+v, %v", h.Threads, err)
	}
}

// unwound has samples in two functions, and a call of MPI from one of them.
func unwound() *draft {
	d := newDraft(1)
	for id, c := range []struct {
		name   string
		parent int
	}{{"main", -1}, {"f", 0}, {"g", 0}, {"MPI_Barrier", 2}} {
		d.define(defineCallingContext, id, d.region(c.name), -1, c.parent)
	}
	l := d.locations[0].event(0, programBegin, 0, 0)
	for i, context := range []int{1, 1, 1, 2} {
		l.event(10*i, sample, context, 1, 0)
	}
	l.event(40, contextEnter, 3, 1).event(47, contextLeave, 3)
	return d
}

func TestUnwoundStacksMakeTheTree(t *testing.T) {
	checkProfile(t, unwound().write(t), "time", 1e9, "program 0", "program/main 0", "program/main/f 30", "program/main/g 10", "program/main/g/MPI_Barrier 7")
}

func TestOnlyCallsOfMPIAreTakenForThem(t *testing.T) {
	for name, want := range map[string]trace.Role{"MPI_Send": trace.Send, "mpi_recv_": trace.Receive, "MPI_Bcast()": trace.FromRoot, "mpi_setup": trace.Function, "MPI_SETUP": trace.Function} {
		a := archive{definitions: &definitions{strings: map[uint32]string{1: name}}}
		if got := a.describe(region{name: 1, paradigm: 1}, onHost); got.Role != want || got.Name != name {
			t.Errorf("%s: got %+v", name, got)
		}
		if got := a.describe(region{name: 1, paradigm: paradigmCompiler}, onHost); got.Role != trace.Function {
			t.Errorf("the compiler's %s: got %+v", name, got)
		}
	}
}

func TestUnevenRegionsGetAWarning(t *testing.T) {
	d := newDraft(1)
	d.locations[0].enter(0, "main").leave(5, "f").visit(6, 9, "g")
	check(t, d.write(t), trace.Leave, "0: 6-9 g", "0: 0-9 main", `"f" is left though it is not open, which was ignored`, `"main" is never left, so it ends with its thread's last event`)
}

func TestEventsDoNotDependOnThePathOrTheCores(t *testing.T) {
	want := testenv.Must(listed(Source{Path: filepath.Join("testdata", "halo", "traces.otf2")}, everything))
	for cores, path := range map[int]string{1: "testdata/halo", 3: "testdata/halo/traces/", 16: "testdata/halo/"} {
		testenv.WithThreads(cores, func() { check(t, Source{Path: path}, everything, want...) })
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	testenv.CheckGoroutines(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := mapped(binary.LittleEndian, 30000).write(t).Read(ctx, trace.Selection{}, new(trace.Header), func(*trace.Event) { stop() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

package report

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

func TestSourceComesOnlyFromAllowedFolders(t *testing.T) {
	top := t.TempDir()
	allowed := filepath.Join(top, "allowed")
	for _, name := range []string{"outside.c", "allowed/src/a.c", "allowed/a.c", "allowed/.ssh/key"} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(top, name), []byte("text of "+name+"\n"), 0o666))
	}
	if err := os.Symlink(filepath.Join(top, "outside.c"), filepath.Join(allowed, "link.c")); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		path string
		line int
		want string
	}{
		{"/elsewhere/src/a.c", 1, "allowed/src/a.c"},
		{"a.c", 1, "allowed/a.c"},
		{"a.c", 9, ""},
		{filepath.Join(top, "outside.c"), 1, ""},
		{"../outside.c", 1, ""},
		{"link.c", 1, ""},
		{".ssh/key", 1, ""},
		{"src", 1, ""},
	} {
		r := simulated()
		r.Recording.Threads[0].Costs[0].Stack = (*perfdata.Stack)(nil).Push(&perfdata.Frame{Name: "f", File: c.path, Line: c.line})
		_, rest, _ := strings.Cut(string(html(t, r, Options{SourceDirs: []string{allowed}})), `"text":{"1":"text of `)
		if got, _, _ := strings.Cut(rest, `"`); got != c.want {
			t.Errorf("for %s:%d the page has the text of %q, want %q", c.path, c.line, got, c.want)
		}
	}
}

func TestFilesOfOneNameKeepTheirOwnText(t *testing.T) {
	top := t.TempDir()
	for _, program := range []string{"a", "b"} {
		check(t, os.Mkdir(filepath.Join(top, program), 0o777))
		check(t, os.WriteFile(filepath.Join(top, program, "main.c"), []byte("f of "+program), 0o666))
	}
	for _, built := range []string{top, "/elsewhere"} {
		for dirs, want := range map[string]string{".": "f of a, f of b", "a b": "f of a, f of b", "b a": "f of a, f of b", "b": ", f of b"} {
			var opts Options
			for dir := range strings.FieldsSeq(dirs) {
				opts.SourceDirs = append(opts.SourceDirs, filepath.Join(top, dir))
			}
			r := sampledAt("/a "+built+"/a/main.c !", "/b "+built+"/b/main.c !")
			data := pageData{graph: new(graph), Files: testenv.Must(r.sourceFiles(t.Context(), []metric{{Name: "cpu-clock"}}, opts))}
			data.shortenPaths(opts.SourceDirs)
			a, b := data.Files[0], data.Files[1]
			if got := a.Text[1] + ", " + b.Text[1]; got != want || a.Path == b.Path {
				t.Errorf("built in %s, with the folders %s: %s and %s have %q, want %q", built, dirs, a.Path, b.Path, got, want)
			}
		}
	}
}

func TestSourceThatMayHaveChanged(t *testing.T) {
	const text = "void main() {\n  work();\n}\nstatic char token[] = \"secret\";\n"
	for name, c := range map[string]struct {
		text     string
		age      time.Duration // before the build
		original bool
		want     string
	}{
		"untouched":        {text, time.Hour, true, `{"1":"void main() {","2":"  work();","3":"}"},`},
		"edited":           {text, -time.Hour, true, "has changed"},
		"copied":           {text, -time.Hour, false, `"3":"}"},"origin":"Text from a copy`},
		"copied and moved": {"\n\n" + text, -time.Hour, false, "has changed"},
	} {
		built, file := time.Now(), testenv.WriteFile(t, "a.c", []byte(c.text))
		check(t, os.Chtimes(file, time.Time{}, built.Add(-c.age)))
		frame := &perfdata.Frame{Name: "main", Binary: "/app", File: "/elsewhere/a.c", Line: 2, FirstLine: 1, LastLine: 3}
		if c.original {
			frame.File = file
		}
		r := simulated()
		r.Sources, r.Recording.Binaries = nil, []perfdata.Binary{{Path: "/app", Written: built}}
		r.Recording.Threads = []*perfdata.Thread{{Costs: []perfdata.Cost{{Weight: 1, Stack: (*perfdata.Stack)(nil).Push(frame)}}}}
		page := string(html(t, r, Options{SourceDirs: []string{filepath.Dir(file)}}))
		if !strings.Contains(page, c.want) || strings.Contains(page, "work();") == (c.want == "has changed") {
			t.Errorf("%s: the page lacks %s, or has text that it should not", name, c.want)
		}
	}
}

func TestSelectionKeepsThreadNames(t *testing.T) {
	s, err := simulated().Stacks(Options{Event: perfdata.WallTime, Select: calltree.Subtree(calltree.NameIs("solve"))})
	check(t, err)
	var got strings.Builder
	check(t, s.WriteFolded(&got))
	if want := "solver;solve 40000000\nsolver;solve;solve 20000000\n"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}

func TestProfileOpensOnItsFirstTime(t *testing.T) {
	var b calltree.Builder
	for _, m := range []calltree.Metric{{Name: "calls"}, {Name: "max", Unit: "sec", OverRanks: calltree.Max}, {Name: "mean", Unit: "sec"}} {
		b.Add(b.Path("main"), b.Metric(m), 1)
	}
	s, err := (&Run{Profile: b.Profile()}).Stacks(Options{})
	check(t, err)
	p := s.Profile
	if got := p.Metrics[0].Name; got != "mean" || len(p.Metrics) != 2 {
		t.Errorf("the first of %d metrics is %q", len(p.Metrics), got)
	}
}

// Each lane must show the thread's own times, however they were recorded.
func TestLanesAddUpToTheThreadsTimes(t *testing.T) {
	for _, file := range []string{"../testdata/switch.data", "../testdata/sched.data", "../testdata/callgraph.data", adaptystFolder} {
		r, err := ReadFiles(t.Context(), []string{file}, perfdata.Options{SymFS: "../testdata/symfs"})
		check(t, err)
		line := newTimeline(r.Recording, listThreads(r.Recording))
		for _, l := range line.Lanes {
			var drawn [3]float64
			for run := range slices.Chunk(l.Runs, 4) {
				for state, share := range run[1:] {
					drawn[state] += float64(run[0]) * float64(share) / 255 * line.Duration / maxBins
				}
			}
			for state, want := range l.Times {
				if math.Abs(drawn[state]-float64(want)) > 0.1*float64(want)+3e6 { // samples are 1 ms apart
					t.Errorf("%s: thread %d is drawn %v for %.0f ns, want %d", file, l.Thread, perfdata.State(state), drawn[state], want)
				}
			}
		}
	}
}

func TestThreadsCSVKeepsNamesText(t *testing.T) {
	r := simulated()
	r.Recording.Threads[1].Names, r.Recording.OffCPU = []string{"=1+\"2\"\n"}, false
	var got strings.Builder
	check(t, r.WriteThreadsCSV(&got))
	const want = `tid,pid,parent,name,on_cpu_ns,blocked_ns,preempted_ns
7,7,,solver,60000000,,
8,7,7,"'=1+""2""\n",100000000,,
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestThreadsCSVLeavesUnrecordedPreemptionEmpty(t *testing.T) {
	var got strings.Builder
	check(t, testenv.Must(ReadFiles(t.Context(), []string{adaptystFolder}, perfdata.Options{})).WriteThreadsCSV(&got))
	if want := "\n29177,29174,29174,demo,139000000,23309478,\n"; !strings.Contains(got.String(), want) {
		t.Errorf("got\n%swant the row%s", &got, want)
	}
}

func TestManyThreadsShareTheirLineCosts(t *testing.T) {
	r := simulated()
	solver := r.Recording.Threads[0]
	const copies = maxLineCosts/2 + 1 // Each has two lines on the CPU.
	r.Recording.Threads = slices.Repeat([]*perfdata.Thread{solver}, copies)
	files := testenv.Must(lineCosts(t.Context(), r.Recording, []metric{{Name: "cpu-clock"}}))
	if got, want := files[0].Costs[0], []lineCost{{-1, 1, 0, 60e6 * copies}, {-1, 2, 60e6 * copies, 60e6 * copies}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got[:2], want)
	}
}

func TestPageIsRepeatableAndEscaped(t *testing.T) {
	page := html(t, simulated(), Options{Title: script})
	if !bytes.Equal(page, html(t, simulated(), Options{Title: script})) {
		t.Error("two pages of one run differ")
	}
	if bytes.Contains(page, []byte("<script>window.ran")) || bytes.Contains(page, []byte("<!--")) {
		t.Error("a name became markup")
	}
}

func TestErrors(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := simulated().WriteHTML(cancelled, io.Discard, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	for name, opts := range map[string]Options{
		"no such event":  {Event: "cycles"},
		"no such folder": {SourceDirs: []string{filepath.Join(t.TempDir(), "absent")}},
		"empty base":     {Base: new(Run)},
	} {
		if simulated().WriteHTML(t.Context(), io.Discard, opts) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestAProfileSaysHowItCombinesItsRanks(t *testing.T) {
	r := &Run{Profile: testenv.Must(caliper.ReadFile(t.Context(), "../../caliper/testdata/own/per-rank/profile.cali", caliper.Options{}))}
	if !bytes.Contains(html(t, r, Options{}), []byte(`"label":"time (sum of 3 ranks)"`)) {
		t.Error("the page does not say that its times are sums")
	}
}

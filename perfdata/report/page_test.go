package report

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

const script = `</script><script>window.ran=1</script><img src=x onerror="window.ran=1"><!--`

// simulated returns a run of 100 ms. The thread "solver" works for 60 ms, of
// which 20 are in a recursive call, and waits for 40. Another works for 100.
func simulated() *Run {
	const ms = 1_000_000
	stack := func(lines ...int) (s *perfdata.Stack) {
		for _, line := range lines {
			s = s.Push(&perfdata.Frame{Name: []string{"", "main", "solve", "wait", script}[line], File: "/build/src/a.c", Line: line})
		}
		return s
	}
	solver := &perfdata.Thread{
		PID: 7, TID: 7, Names: []string{"solver"}, OnCPU: 60 * ms, Blocked: 40 * ms,
		Costs: []perfdata.Cost{
			{Time: 41 * ms, Weight: 40 * ms, Stack: stack(1, 2)},
			{Time: 61 * ms, Weight: 20 * ms, Stack: stack(1, 2, 2)},
			{Time: 61 * ms, Weight: 40 * ms, Stack: stack(1, 3), State: perfdata.Blocked},
		},
		Waits: []perfdata.Wait{{Begin: 61 * ms, End: 101 * ms, State: perfdata.Blocked}},
	}
	other := &perfdata.Thread{
		PID: 7, TID: 8, Names: []string{script}, Parent: solver, OnCPU: 100 * ms,
		Costs: []perfdata.Cost{{Time: 101 * ms, Weight: 100 * ms, Stack: stack(4)}},
	}
	return &Run{
		Recording: &perfdata.Recording{
			Metadata: map[string]string{"host": script},
			Events:   []perfdata.Event{{Name: "cpu-clock", Unit: "ns", Clock: true, Samples: 3, Weight: 160 * ms}},
			Threads:  []*perfdata.Thread{solver, other}, Begin: ms, End: 101 * ms, OffCPU: true,
			Warnings: []perfdata.Warning{{Message: script, Count: 1}},
		},
		Sources: map[string]string{"/build/src/a.c": "main() {\nsolve();\nwait();\n" + script + "\n"},
	}
}

func html(tb testing.TB, r *Run, opts Options) []byte {
	tb.Helper()
	var page bytes.Buffer
	check(tb, r.WriteHTML(tb.Context(), &page, opts))
	return page.Bytes()
}

// row returns the middle of a row of the flame graph, in pixels.
func row(depth int) float64 { return 19*float64(depth) + 9 }

func TestPageInBrowser(t *testing.T) {
	b := newBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"zoom": testZoom, "search": testSearch, "thread": testThread, "source": testSource, "text stays text": testText,
		"diff": testDiff, "ranks": testRanks, "reload": testReload, "roofline": testRoofline, "odd runs": testOddRuns,
	} {
		t.Run(name, func(t *testing.T) {
			b.tb = t
			b.open(html(t, simulated(), Options{Title: script, SourceDirs: []string{t.TempDir()}}))
			test(t, b)
			b.screenshot(name)
		})
	}
}

func testZoom(_ *testing.T, b *browser) {
	b.wantText("#focus", "all: 200 ms")
	b.click("#flame canvas", 0.95, row(2))
	b.wantText("#focus", "wait: 40 ms (20.0% of all)")
	b.wantText("#tip", "wait40 ms (20.0%), own 40 ms\n100.0% off the CPU")
	b.click("#flame canvas", 0.1, row(1))
	b.wantText("#focus", "main: 100 ms (50.0% of all)")
	b.wantText("#top tbody tr", "60.0%60.0%solve")
	b.click("#reset", 0.5, 9)
	b.wantText("#focus", "all: 200 ms")
}

func testSearch(_ *testing.T, b *browser) {
	for _, c := range [][2]string{{"/(/", "not a regular expression"}, {"/^(wait|main)$/", "100 ms (50.0%)"}, {"SOLVE", "60 ms (30.0%)"}} {
		b.search(c[0])
		b.wantText("#found", c[1])
	}
}

func testThread(t *testing.T, b *browser) {
	b.click("#timeline canvas", 0.5, 30)
	b.wantText("#thread :checked", "solver (7)")
	b.wantText("#focus", "all: 100 ms")
	b.eval(`($("#metric").value = "cpu-clock", $("#metric").onchange())`)
	b.wantText("#focus", "all: 60 ms")

	// The lane is on the CPU at first, and blocked at the end.
	for x, want := range map[int]string{300: "246,156,84,255", 1200: "116,172,232,255"} {
		if got := b.eval(`$("#timeline canvas").getContext("2d").getImageData(%d, 30, 1, 1).data`, x); got != want {
			t.Errorf("the pixel at %d is %s, want %s", x, got, want)
		}
	}
}

func testSource(_ *testing.T, b *browser) {
	b.click("#flame canvas", 0.6, row(2))
	b.click("#open", 0.5, 9)
	b.wantText("#lines .current", "60 ms60 ms2solve();")
}

func testText(t *testing.T, b *browser) {
	b.click("#flame canvas", 0.1, row(1))
	for _, selector := range []string{"h1", "title", "#notes li", "#tip b", "#top td:last-child", "#lines tr:nth-child(4) td:last-child"} {
		b.wantText(selector, script)
	}
	b.wantText("#thread option:last-child", script+" (8)")
	if got := b.eval(`[window.ran, document.images.length, document.scripts.length]`); got != ",0,2" {
		t.Errorf("a name became markup: ran, images and scripts are %s", got)
	}
}

func testDiff(t *testing.T, b *browser) {
	base := simulated()
	base.Recording.Threads[0].Costs[0].Weight /= 4
	base.Recording.Threads[0].Costs[2].Weight += 5e6
	b.open(html(t, simulated(), Options{Base: base}))
	b.wantText("#focus", "all: 200 ms, +25 ms against the base")
}

func testRanks(_ *testing.T, b *browser) {
	r := simulated()
	solver := r.Recording.Threads[0]
	service := &perfdata.Thread{PID: 7, TID: 9, Names: []string{"progress"}, Label: "rank 1", Parent: solver, Blocked: 100e6,
		Costs: []perfdata.Cost{{Time: 1e6, Weight: 100e6, State: perfdata.Blocked}}}
	solver.Label, r.Recording.Threads = "rank 1", slices.Insert(r.Recording.Threads, 1, service)
	b.open(html(b.tb, r, Options{}))
	b.wantText("#thread :checked", "all but 1 idle thread")
	b.wantText("#focus", "all: 200 ms")
	b.click("#timeline canvas", 0.5, 70) // the last lane
	b.wantText("#thread :checked", "rank 1: progress (9)")
	b.click("#timeline canvas", 0.5, 70)
	b.wantText("#focus", "all: 300 ms")
}

func testReload(t *testing.T, b *browser) {
	path := b.open(html(t, simulated(), Options{Refresh: time.Hour}))
	b.click("#flame canvas", 0.95, row(2))
	later := simulated()
	later.Recording.Threads[0].Costs[2].Weight *= 6
	check(t, os.WriteFile(path, html(t, later, Options{}), 0o666))
	b.loaded = false
	b.eval(`(data.refresh = 100, reloadLater())`)
	b.awaitLoad()
	b.wantText("#focus", "wait: 240 ms (60.0% of all)")
}

func testRoofline(t *testing.T, b *browser) {
	rec, err := perfdata.ReadFile(t.Context(), "../testdata/roofline-standin.data", perfdata.Options{SymFS: "../testdata/symfs"})
	check(t, err)
	machine, err := roofline.ParseMachine("L1=288,DRAM=12,FP=24")
	check(t, err)
	b.open(html(t, &Run{Recording: rec, Machine: machine}, Options{}))
	if b.eval(`$("#roofline img").naturalWidth > 0`) != "true" {
		t.Error("the roofline is not a picture")
	}
	if hint := b.eval(`$("#roofline .hint").textContent`); !strings.Contains(hint, "Bytes are an estimate") {
		t.Errorf("the roofline is explained by %q", hint)
	}
}

func testOddRuns(t *testing.T, b *browser) {
	b.open(html(t, &Run{Recording: &perfdata.Recording{Events: simulated().Recording.Events}}, Options{}))
	b.wantText("#focus", "all: 0 ns")

	deep, err := flame.ReadFolded(t.Context(), strings.NewReader(strings.Repeat("f;", 100_000)+"g 3\n"), flame.ReadOptions{})
	check(t, err)
	b.open(html(t, &Run{Profile: deep}, Options{}))
	b.click("#flame canvas", 0.5, row(5))
	b.wantText("#focus", "f: 3 (100.0% of all)")
}

// BenchmarkPage gives the CPU time of the browser's main thread for the page of
// the large recording.
func BenchmarkPage(b *testing.B) {
	chromium, file := newBrowser(b), perftest.Deep(b)
	rec, err := perfdata.ReadFile(b.Context(), file.Path, perfdata.Options{SymFS: file.SymFS, SourceLines: true})
	check(b, err)
	page := html(b, &Run{Recording: rec}, Options{})
	chromium.call("Performance.enable", params{"timeDomain": "threadTicks"}, nil)
	chromium.open(page)
	opened := chromium.busy()
	for b.Loop() {
		chromium.click("#flame canvas", 0.5, row(6))
		chromium.busy()
		chromium.click("#reset", 0.5, 9)
		chromium.busy()
	}
	b.ReportMetric(1000*opened, "open-ms")
	b.ReportMetric(1000*(chromium.busy()-opened)/float64(2*b.N), "zoom-ms")
	b.ReportMetric(float64(len(page))/1e6, "page-MB")
	chromium.screenshot("large")
}

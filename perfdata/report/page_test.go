package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/browsertest"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

type browser = browsertest.Browser

func TestPageInBrowser(t *testing.T) {
	browsertest.Run(t, map[string]func(*testing.T, *browser){
		"search": testSearch, "history": testHistory, "keyboard": testKeyboard, "compare": testCompare, "source": testSource,
		"threads": testThreads, "ranks": testRanks, "adaptyst": testAdaptyst, "live": testLive, "text": testText, "odd": testOddRuns,
		"states": testStates,
	})
}

// frame returns the point at a share of the flame graph's width, in the row of a depth.
func frame(b *browser, share float64, depth int) browsertest.Point {
	return b.At("#flame canvas", share, 19*float64(depth)+9)
}

// laneY returns how far below the top of the timeline the bar of a lane is.
func laneY(b *browser, index int) float64 {
	if b.Width == browsertest.Narrow {
		return float64(20 + 32*index + 28)
	}
	return float64(20 + 20*index + 16)
}

func clickLane(b *browser, index int) { b.ClickAt(b.At("#timeline canvas", 0.5, laneY(b, index))) }

func wantLaneColor(b *browser, index int, share float64, color string) {
	const pixel = `(c => c.getContext("2d").getImageData(c.width * %s, %s, 1, 1).data.slice(0, 3).join(" "))($("#timeline canvas"))`
	b.WantTrue(pixel+" === %s", share, laneY(b, index), color)
}

const orange, blue, green = "246 156 84", "116 172 232", "120 200 170"

func row(table string, n int) string { return fmt.Sprintf("%s tbody tr:nth-child(%d)", table, n) }

// wantReadable checks that the page does not scroll sideways, and that no figure is cut off.
func wantReadable(b *browser) {
	b.WantTrue(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	b.WantTrue(`[...document.querySelectorAll(".table, .table td + td, .table th + th button, dd, output")].every((e) => e.scrollWidth <= e.clientWidth)`)
}

func testSearch(t *testing.T, b *browser) {
	b.Open(html(t, simulated(), Options{}))
	b.Click("#search")
	b.Type("SOLVE")
	b.Want("#found", "Matches: 60 ms, 30.0% of all.")
	b.Want("#functions tbody", "solve 60 ms 30.0% 60 ms 30.0%")

	b.ClickAt(frame(b, 0.9, 1))
	b.Want("#found", "Matches in this zoom: 60 ms, 60.0% of main. In the whole graph: 60 ms, 30.0% of all.")
	b.Hover(frame(b, 0.3, 2))
	b.Want("#tip", "solve 60 ms: 60.0% of main, 30.0% of all own 40 ms 0% of it is blocked")
	wantReadable(b)

	b.Press("/")
	b.Type("/(/")
	b.Want("#found", "This is not a regular expression.")
	b.Press("Control+a")
	b.Type("t(")
	b.Want("#found", "Nothing matches.")
	b.Press("Escape", "Escape")
	b.Want("#search", "")
	b.Want("#focus", "main: 100 ms, 50.0% of all")
}

// testStates checks that a frame has the colour of its state in the timeline.
func testStates(t *testing.T, b *browser) {
	r := simulated()
	other := r.Recording.Threads[1]
	other.OnCPU, other.Preempted, other.Costs[0].State = 0, other.OnCPU, perfdata.Preempted
	b.Open(html(t, r, Options{}))
	const pixel = `(c => c.getContext("2d").getImageData(c.width * %s, 19 * %s + 1, 1, 1).data.slice(0, 3).join(" "))($("#flame canvas"))`
	b.WantTrue(pixel+" === %s", 0.1, 1, green)
	b.WantTrue(pixel+" === %s", 0.9, 2, blue)
	b.Hover(frame(b, 0.5, 0))
	b.Want("#tip", "all 200 ms: 100.0% of all own 0 20.0% of it is blocked, and 50.0% preempted")
}

func testHistory(t *testing.T, b *browser) {
	b.Open(html(t, simulated(), Options{}))
	clickLane(b, 0)
	b.ClickAt(frame(b, 0.5, 1))
	b.ClickAt(frame(b, 0.3, 2))
	b.Click("#search")
	b.Type("sol")
	b.WantTrue(`location.hash.endsWith("search=sol")`)
	want := func(thread, focus, search string) {
		t.Helper()
		b.Want("#thread :checked", thread)
		b.Want("#focus", focus)
		b.Want("#search", search)
	}
	link := b.Address()
	b.Back() // The letters are one step.
	want("solver (7)", "solve: 60 ms, 60.0% of all", "")
	b.Back()
	want("solver (7)", "main: 100 ms, 100.0% of all", "")
	b.Reload()
	want("solver (7)", "main: 100 ms, 100.0% of all", "")
	b.Back()
	b.Back()
	want("all threads", "all: 200 ms", "")
	b.Forward()
	want("solver (7)", "all: 100 ms", "")
	b.Visit(link)
	want("solver (7)", "solve: 60 ms, 60.0% of all", "sol")

	path, _, _ := strings.Cut(link, "#")
	b.Visit(path + "#thread=9&event=x&zoom=a.b.c&function=f&file=g&tab=t&time=5_x&time-top=z&threads=-y&widths=base")
	want("all threads", "all: 200 ms", "")
}

func testKeyboard(t *testing.T, b *browser) {
	b.Open(html(t, simulated(), Options{SourceDirs: []string{t.TempDir()}}))
	b.TabTo("#timeline .lanes")
	b.Press("ArrowDown", "ArrowUp", "Enter")
	b.Want("#thread :checked", "solver (7)")
	b.TabTo("#flame")
	b.Press("ArrowDown", "ArrowDown", "ArrowRight")
	b.Want("#tip", "wait 40 ms: 40.0% of all own 40 ms 100.0% of it is blocked")
	b.Press("Enter")
	b.Want("#focus", "wait: 40 ms, 40.0% of all")
	b.Press("ArrowUp", "Enter")
	b.Want("#focus", "main: 100 ms, 100.0% of all")
	b.Press("Escape")
	b.Want("#focus", "all: 100 ms")

	b.TabTo("#metric")
	b.Press("ArrowUp")
	b.Want("#focus", "all: 60 ms")
	b.TabTo("#functions [value=total]")
	b.Press("Enter")
	b.TabTo("#functions table")
	b.Press("End", "Enter")
	b.Want("#functions [aria-selected=true]", "main|0|0%|60 ms|100.0%")
	b.TabTo("#open")
	b.Press("Enter")
	b.Want("#lines .current", "|60 ms|1|main() {")
	b.WantSeen("#lines .current")
}

func testCompare(t *testing.T, b *browser) {
	r, base := simulated(), simulated()
	r.Files, base.Files = []string{"/home/ada/new/perf.data"}, []string{"/home/ada/old/perf.data"}
	solver := base.Recording.Threads[0]
	solver.TID, solver.Names, solver.Costs[0].Weight = 70, []string{"solver_v1"}, 10*ms
	solver.Costs = append(solver.Costs, perfdata.Cost{Weight: 50 * ms, Stack: solver.Costs[0].Stack.Caller().Push(&perfdata.Frame{Name: "checksum"})})
	base.Recording.Threads = base.Recording.Threads[:1]
	b.Open(html(t, r, Options{Base: base}))
	b.Want("#facts div", "compared with old/perf.data")
	b.Want("#focus", "all: 200 ms, +80 ms (+66.7%) from 120 ms in the base")
	b.Want(row("#functions", 2), "[gone] checksum|0|−50 ms|0|−50 ms")

	clickLane(b, 1)
	b.Want("#against", "The base has no such thread, so all of its cost is new.")
	clickLane(b, 0)
	b.Want("#thread :checked", "solver (7)")
	b.Want("#against", "Compared with the thread solver_v1 (70) of the base.")
	b.Want("#focus", "all: 100 ms, −20 ms (−16.7%) from 120 ms in the base")
	b.Click("#functions [value=own-change]")
	b.Want(row("#functions", 1), "solve|60 ms|+30 ms|60 ms|+30 ms")

	b.TabTo("#widths")
	b.Press("ArrowDown")
	b.ClickAt(frame(b, 0.1, 2))
	b.Want("#focus", "checksum: 0, 0% of all, −50 ms from 50 ms in the base")
	b.Click("[value=times]")
	b.Want(row("#times", 1), "solver (7)|60 ms|40 ms|0|−20 ms")
	wantReadable(b)
}

func testSource(t *testing.T, b *browser) {
	b.Open(html(t, twoPrograms(), Options{SourceDirs: []string{t.TempDir()}}))
	b.ClickAt(frame(b, 0.75, 1))
	b.Want("#focus", "work (b/main.c): 40 ms, 50.0% of all")
	b.Click("#open")
	b.Want("#lines .current", "30 ms|30 ms|120|step of b;")
	b.WantSeen("#lines .current")

	b.Click("#reset")
	b.Click(row("#functions", 1))
	b.Click("#open")
	b.Reload()
	b.Want("#lines .current", "30 ms|30 ms|300|step of a;")
	b.WantSeen("#lines .current")
}

func testThreads(t *testing.T, b *browser) {
	b.Open(html(t, fortyThreads(), Options{}))
	b.Click("[value=times]")
	b.Click("#times [value=blocked]")
	b.Want(row("#times", 1), "worker-27 (127)|10 ms|90 ms|0")
	wantReadable(b)
	b.Click(row("#times", 1))
	b.Want("#focus", "all: 100 ms")
	b.Reload()
	b.Want("#times [aria-selected=true]", "worker-27 (127)|10 ms|90 ms|0")

	b.Click("[value=timeline]")
	clickLane(b, 1) // The lanes are in the order of the table.
	b.Want("#thread :checked", "worker-28 (128)")
	wantLaneColor(b, 1, 0.9, blue)
	if b.Width == browsertest.Narrow {
		wantLaneColor(b, 1, 0.05, orange) // The lane has the whole width.
	}
	b.Click("[title='Zoom in']")
	b.Want("#timeline output", "25 ms to 75 ms")
	wantLaneColor(b, 1, 0.2, blue)
}

func testRanks(t *testing.T, b *browser) {
	r := simulated()
	solver := r.Recording.Threads[0]
	service := &perfdata.Thread{PID: 7, TID: 9, Names: []string{"progress"}, Label: "rank 1", Parent: solver, Blocked: 100 * ms,
		Costs: []perfdata.Cost{{Time: ms, Weight: 100 * ms, State: perfdata.Blocked}}}
	solver.Label, r.Recording.Threads = "rank 1", slices.Insert(r.Recording.Threads, 1, service)
	b.Open(html(t, r, Options{}))
	b.Want("#focus", "all: 200 ms")
	clickLane(b, 2)
	b.Want("#thread :checked", "rank 1: progress (9)")
	clickLane(b, 2)
	b.Want("#thread :checked", "all but 1 idle thread")
	b.TabTo("#thread")
	b.Press("ArrowDown")
	b.Want("#focus", "all: 300 ms")
}

func testAdaptyst(t *testing.T, b *browser) {
	b.Open(html(t, testenv.Must(ReadFiles(t.Context(), []string{adaptystFolder}, perfdata.Options{SourceLines: true})), Options{}))
	wantLaneColor(b, 2, 0.5, orange)
	b.Click("[value=times]")
	b.Want(row("#times", 3), "demo (29177)|139 ms|23.31 ms|not recorded")
	b.WantTrue(`![...$("#metric").options].some((o) => o.value === "preempted")`)
	wantReadable(b)

	b.At("#roofline img", 0, 0)
	b.WantTrue(`(i => i.naturalWidth > 0 && i.width > 0.8 * i.naturalWidth)($("#roofline img"))`)
	b.WantTrue(`$("#method").textContent.includes("Bytes are an estimate")`)
}

// replace puts a new version of a page in place, as flame does.
func replace(t *testing.T, path string, page []byte) {
	check(t, os.WriteFile(path+".new", page, 0o600))
	check(t, os.Rename(path+".new", path))
}

func testLive(t *testing.T, b *browser) {
	r, opts := simulated(), Options{Refresh: 30 * time.Millisecond}
	path := b.Open(html(t, r, opts))
	b.ClickAt(frame(b, 0.9, 1))
	b.Click("#search")
	for i, letters := range []string{"w", "i", "t"} {
		b.Type(letters)
		r.Recording.Threads[0].Costs[2].Weight += 100 * ms
		replace(t, path, html(t, r, opts))
		b.WantTrue(`$("#focus").value.startsWith(%s)`, fmt.Sprintf("main: %d00 ms", i+2))
	}
	b.Press("ArrowLeft", "ArrowLeft")
	replace(t, path, html(t, r, Options{}))
	b.Want("#notes", script) // The run has ended.
	b.Type("a")
	b.Want("#found", "Matches in this zoom: 340 ms, 85.0% of main. In the whole graph: 340 ms, 68.0% of all.")
	b.Back()
	b.Back()
	b.Want("#focus", "all: 500 ms")
}

func testText(t *testing.T, b *browser) {
	b.Open(html(t, simulated(), Options{Title: script, SourceDirs: []string{t.TempDir()}}))
	b.Click(row("#functions", 1))
	b.Reload()
	b.Hover(frame(b, 0.1, 1))
	for _, selector := range []string{"h1", "title", "#notes li", "#tip b", "#functions [aria-selected=true] td", "#lines .current td:last-child"} {
		b.Want(selector, script)
	}
	b.Want("#thread option:last-child", script+" (8)")
	b.WantTrue(`!window.ran && document.images.length === 1 && document.scripts.length === 2`)
	wantReadable(b)
}

func testOddRuns(t *testing.T, b *browser) {
	b.Open(html(t, &Run{Recording: &perfdata.Recording{Events: simulated().Recording.Events}}, Options{}))
	b.TabTo("#timeline .lanes")
	b.Press("ArrowDown", "Enter", "+")
	b.TabTo("#flame")
	b.Press("ArrowDown", "ArrowUp", "Enter")
	b.Want("#focus", "all: 0")

	b.Open(html(t, simulated(), Options{Select: calltree.NameIs("solve")}))
	b.Want("#functions tbody", "solve 60 ms 100.0% 60 ms 100.0%")

	deep := testenv.Must(flame.ReadFolded(t.Context(), strings.NewReader(strings.Repeat("f;", 100_000)+"g 3\n"), flame.ReadOptions{}))
	b.Open(html(t, &Run{Profile: deep}, Options{}))
	b.ClickAt(frame(b, 0.5, 5))
	b.Reload()
	b.Want("#focus", "f: 3, 100.0% of all")
}

// BenchmarkPage gives the CPU time of the browser's main thread for the page of
// the large recording.
func BenchmarkPage(b *testing.B) {
	chromium, file := browsertest.Start(b), perftest.Deep(b)
	rec, err := perfdata.ReadFile(b.Context(), file.Path, perfdata.Options{SymFS: file.SymFS, SourceLines: true})
	check(b, err)
	page := html(b, &Run{Recording: rec}, Options{})
	opening := chromium.Busy(func() { chromium.Open(page) })
	var zooming time.Duration
	for b.Loop() {
		zooming += chromium.Busy(func() { chromium.ClickAt(frame(chromium, 0.5, 6)) })
		zooming += chromium.Busy(func() { chromium.Press("Escape") })
	}
	b.ReportMetric(1000*opening.Seconds(), "open-ms")
	b.ReportMetric(1000*zooming.Seconds()/float64(2*b.N), "zoom-ms")
	b.ReportMetric(float64(len(page))/1e6, "page-MB")
	chromium.Screenshot("large")
}

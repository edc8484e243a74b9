package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace/otf2"
	"github.com/perfwarp/perfwarp/internal/browsertest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

type browser = browsertest.Browser

// The pages are made once for both widths. In each, one rank loses 300 ms.
type pages struct{ small, series, long, wide []byte }

func TestPageInBrowser(t *testing.T) {
	of := func(budget int, runs ...simulate.Options) []byte {
		var traces []*insight.Trace
		for _, opts := range runs {
			traces = append(traces, simulated(t, opts))
		}
		return html(t, analyze(t, traces...), budget)
	}
	onTime := delayed(2, 20, 0, 0)
	onTime.Delay = simulate.Delay{}
	p := pages{
		small:  of(pageBudget, delayed(4, 20, 2, 7)),
		series: of(pageBudget, delayed(4, 20, 2, 7), onTime),
		long:   of(300_000, delayed(4, 3000, 2, 700)),
		wide:   of(600_000, delayed(600, 12, 333, 7)),
	}
	browsertest.Run(t, map[string]func(*testing.T, *browser){
		"finding": p.testFinding, "zoom": p.testZoom, "phases": p.testPhases, "keyboard": p.testKeyboard, "series": p.testSeries,
		"long": p.testLong, "wide": p.testWide, "traffic": testTraffic, "hybrid": testHybrid,
	})
}

// lane returns the middle of one of so many lanes, at a share of the axis. The names are so many characters long.
func lane(b *browser, panel string, share float64, index, lanes, name int) browsertest.Point {
	var width, character float64
	_, _ = fmt.Sscan(b.Eval(`((c) => c.clientWidth + " " + c.getContext("2d").measureText("0").width)($(%s))`, panel+" canvas"), &width, &character)
	left, row := float64(name+4)*character, float64(min(400/lanes, 20))
	return b.At(panel+" canvas", (left+share*(width-left))/width, 20+row*(float64(index)+0.25))
}

func smallLane(b *browser, panel string, share float64, index int) browsertest.Point {
	return lane(b, panel, share, index, 4, len("rank 0"))
}

// wantMatch waits until the text of an element matches a regular expression.
func wantMatch(b *browser, selector, pattern string) {
	b.WantTrue(`new RegExp(%s).test($(%s)?.innerText.replace(/\s+/g, " ")) || $(%s)?.innerText`, pattern, selector, selector)
}

// wantColor waits until a canvas has a colour at a point of the window.
func wantColor(b *browser, panel string, p browsertest.Point, color string) {
	const pixel = `((c, r = c.getBoundingClientRect()) => c.getContext("2d").getImageData(%s - r.x, %s - r.y, 1, 1).data.slice(0, 3))($(%s))`
	b.WantTrue(pixel+".every((value, i) => Math.abs(value - %s.split(' ')[i]) < 3)", p.X, p.Y, panel+" canvas", color)
}

const (
	navy      = "44 62 110"
	paleNavy  = "217 220 229"
	green     = "72 212 72"
	paleGreen = "222 247 222"
)

// wantReadable checks that the page does not scroll sideways, and that no figure is cut off.
func wantReadable(b *browser) {
	b.WantTrue(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
	b.WantTrue(`[...document.querySelectorAll("section, .table, .table td + td, dd, .findings")].every((e) => e.scrollWidth <= e.clientWidth)`)
}

func (p pages) testFinding(_ *testing.T, b *browser) {
	b.Open(p.small)
	wantMatch(b, "#size", `^4 threads, .* 20 iterations\.$`)
	wantMatch(b, "#whole", `Parallel efficiency \d\d\.\d%`)
	b.Click("#findings button")
	wantMatch(b, "#marked", `^Rank 2 \(1\.3\.1\) falls behind`)
	b.WantSeen("#marked")
	wantDelay := func(panel string, waits float64) {
		b.Hover(smallLane(b, panel, 0.5, 2))
		wantMatch(b, "#tip", `^rank 2 \(1\.3\.1\) cluster 1: .*push.* 3(09|10)\.?\d* ms from .* IPC (1\.9|2\.0)\d iteration 8, step 15, lateness (299|300)`)
		b.Hover(smallLane(b, panel, waits, 3))
		wantMatch(b, "#tip", `^rank 3 \(1\.4\.1\) waits for rank 2 \(1\.3\.1\) in MPI_Sendrecv`)
		wantColor(b, panel, smallLane(b, panel, waits, 3), navy)
	}
	wantDelay("#physical", 0.5)
	b.Click("#axes [value=logical]")
	wantDelay("#logical", 0.52)
	wantReadable(b)

	link := b.Address()
	b.Back()
	b.Back()
	b.Want("#marked", "")
	b.Want("#physical output", "")
	b.Forward()
	b.Reload()
	wantDelay("#physical", 0.5)
	b.Visit(link)
	wantDelay("#logical", 0.52)

	// The late thread is the darkest in its step.
	b.TabTo("#color")
	b.Press("ArrowDown")
	wantMatch(b, "#inks", `(299|30\d)\.?\d* ms ?later than`)
	wantColor(b, "#logical", smallLane(b, "#logical", 0.5, 2), "122 10 40")
	wantColor(b, "#logical", smallLane(b, "#logical", 0.46, 0), "255 247 214")

	// With the other phase chosen, the late step turns pale.
	b.Click("#phases-1")
	wantColor(b, "#logical", smallLane(b, "#logical", 0.5, 2), "231 211 216")

	path, _, _ := strings.Cut(link, "#")
	b.Visit(path + "#run=9&finding=length&burst=-1&phase=x&thread=1e9&threads=a_b&time=5_x&steps=9_1&axis=z&color=y&pair=1&between=q&part=loop&phases=-u")
	b.Want("#marked", "")
	b.Want("#physical output", "")
}

func (p pages) testZoom(_ *testing.T, b *browser) {
	b.Open(p.small)
	b.Click("#one-iteration")
	b.Hover(smallLane(b, "#physical", 0.3, 0))
	wantMatch(b, "#tip", `cluster 1.* iteration 11, step 21`)
	one := b.Text("#physical output")

	// The other axis shows the same iteration.
	b.Click("#axes [value=logical]")
	b.Hover(smallLane(b, "#logical", 0.7, 0))
	wantMatch(b, "#tip", `cluster 2.* iteration 11, step 22`)
	b.Back()

	b.Drag(smallLane(b, "#physical", 0.95, 1), smallLane(b, "#physical", 0.5, 1), smallLane(b, "#physical", 0.04, 1))
	b.Hover(smallLane(b, "#physical", 0.3, 0))
	wantMatch(b, "#tip", `cluster 1.* iteration 12, step 23`)
	b.Back()
	b.Want("#physical output", one)
	b.Wheel(smallLane(b, "#physical", 0.3, 0), 0, -100, "Control")
	b.WantTrue(`$("#physical output").value !== %s`, one)
	b.Back()

	// Each layer draws something, and is gone when it is switched off.
	const picture = `$("#physical canvas").toDataURL()`
	for _, layer := range []string{"messages", "path", "iterations"} {
		b.Settle()
		before := b.Eval(picture)
		b.Click("#layers [value=" + layer + "]")
		b.WantTrue(picture+" !== %s", before)
	}
	b.Back()
	b.WantTrue(`[...document.querySelectorAll("#layers input")].map((e) => e.checked).join() === "false,false,true"`)
}

// findInk returns a point at which a plot has a colour.
func findInk(b *browser, plot, color string) (p browsertest.Point) {
	corner := b.At(plot+" canvas", 0, 0)
	const find = `((c, d = c.getContext("2d").getImageData(0, 0, c.width, c.height).data,
		i = d.findIndex((_, i) => i %% 4 === 0 && %s.split(" ").every((v, k) => Math.abs(d[i + k] - v) < 3)) / 4) => i >= 0 && i %% c.width + " " + Math.floor(i / c.width))($(%s))`
	b.WantTrue(find+" !== false", color, plot+" canvas")
	_, _ = fmt.Sscan(b.Eval(find, color, plot+" canvas"), &p.X, &p.Y)
	return browsertest.Point{X: corner.X + p.X + 1, Y: corner.Y + p.Y + 1}
}

func (p pages) testPhases(_ *testing.T, b *browser) {
	const yellow = "212 212 72"
	b.Open(p.small)
	b.Click("#findings button")
	b.ClickAt(smallLane(b, "#physical", 0.5, 2))
	b.Want("#phase-name", "cluster 1")
	wantMatch(b, "#inks", `1: push ?2: solve`)
	wantColor(b, "#physical", smallLane(b, "#physical", 0.5, 2), green)
	wantColor(b, "#physical", smallLane(b, "#physical", 0.5, 3), paleNavy)
	wantMatch(b, "#counters", `in 80 bursts.* (49|50),\d+,\d+ instructions, .* IPC 2\.00`)
	wantMatch(b, "#sites", `^100\.0% at .*push`)
	findInk(b, "#warped", green)
	wantReadable(b)

	for _, plot := range []string{"#own-units", "#warped"} {
		b.Press("Escape")
		b.Click("#findings button")
		b.ClickAt(findInk(b, plot, yellow))
		b.Want("#phase-name", "cluster 2")
		wantMatch(b, "#phase-table [aria-selected=true]", `^2: .*solve`)
		wantColor(b, "#physical", smallLane(b, "#physical", 0.5, 2), paleGreen)
	}
	b.Click("#this-burst")
	wantMatch(b, "#marked", `^A burst of cluster 2 on rank \d .* takes [45]\.?\d* ms`)

	b.Click("#phase-table tbody tr")
	b.Click("#longest")
	wantMatch(b, "#marked", `^A burst of cluster 1 on rank 2 .* takes 3(09|10)`)
	b.Back()
	b.Back()
	b.Want("#phase-name", "cluster 2")
}

func (p pages) testKeyboard(_ *testing.T, b *browser) {
	b.Open(p.small)
	b.TabTo("#findings button")
	b.Press("ArrowDown", "ArrowUp", "Enter")
	wantMatch(b, "#marked", `^Rank 2`)
	b.TabTo("#physical .lanes")
	b.Press("ArrowDown")
	wantMatch(b, "#tip", `^rank 3 \(1\.4\.1\) on node 1 computing: .* waiting: 30\d`)
	b.Press("Escape")
	b.Want("#physical output", "")
	b.Press("+", "ArrowLeft", "ArrowLeft", "ArrowLeft")
	wantMatch(b, "#physical output", `^0 to 30\d`)

	b.TabTo("#axes [aria-selected=true]")
	b.Press("ArrowLeft")
	b.TabTo("#totals [value=useful]")
	b.Press("Enter")
	b.TabTo("#totals table")
	b.Press("Home", "Enter")
	b.WantTrue(`location.hash.includes("thread=2") && document.activeElement.matches("#physical .lanes")`)

	b.TabTo("#own-units")
	b.Press("ArrowDown", "ArrowDown")
	b.Want("#phase-name", "cluster 2")
	b.TabTo("#longest")
	b.Press("Enter")
	wantMatch(b, "#marked", `^A burst of cluster 2`)
	b.Press("Escape")
	b.Want("#marked", "")
}

func (p pages) testSeries(_ *testing.T, b *browser) {
	b.Open(p.series)
	b.Want("#whole thead tr", "Whole run, by ranks × threads|2×1|4×1")
	wantMatch(b, "#size", `^4 threads`)
	b.Hover(findInk(b, "#factor-trends", "29 33 41"))
	wantMatch(b, "#tip", `^\w+ (efficiency|scalability) (9\d|100)\.\d% in 2×1`)
	b.ClickAt(findInk(b, "#phase-trends", "212 212 72"))
	b.Want("#phase-name", "cluster 2")
	wantReadable(b)

	b.Click("#whole button")
	wantMatch(b, "#size", `^2 threads`)
	wantMatch(b, "#counters", `in 40 bursts`) // The phase stays chosen.
	b.Click("#parts [value=loop]")
	wantMatch(b, "#loop", `Iterations 20 20`)
	b.Click("#losses button")
	wantMatch(b, "#size", `^4 threads`)
	b.Back()
	wantMatch(b, "#size", `^2 threads`)

	b.TabTo("#trend")
	b.Press("ArrowDown", "ArrowDown", "ArrowDown")
	b.Hover(findInk(b, "#phase-trends", "212 212 72"))
	wantMatch(b, "#tip", `^cluster 2 .*solve.* 0\.80 in`)
}

func (p pages) testLong(_ *testing.T, b *browser) {
	b.Open(p.long)
	wantMatch(b, "#detail", `is a summary in bins of \d`)
	// A step has 10 ms of one phase and 5 ms of the other.
	b.Hover(smallLane(b, "#physical", 0.8, 1))
	wantMatch(b, "#tip", `around here: 6\d% cluster 1, 3\d% cluster 2`)
	b.Click("#axes [value=logical]")
	b.Hover(smallLane(b, "#logical", 0.8, 1))
	wantMatch(b, "#tip", `around here: (4\d|5[01])% cluster \d, (4\d|5[01])% cluster \d`)

	b.Click("#findings button")
	b.Hover(smallLane(b, "#logical", 0.5, 2))
	wantMatch(b, "#tip", `cluster 1: .* 3(09|10)\.?\d* ms from .* iterations 701 to 7\d\d, step 1,401`)
	b.Want("#detail", "")
	b.Click("#one-iteration")
	b.Hover(smallLane(b, "#logical", 0.3, 0))
	wantMatch(b, "#tip", `cluster 1: .* iteration 1,501, step 3,001`)
	b.TabTo("#logical .lanes")
	b.Press("Escape", "+", "+", "ArrowRight", "ArrowRight")
	wantMatch(b, "#detail", `run insight with --from \d+ --to \d+\.`)
}

func (p pages) testWide(_ *testing.T, b *browser) {
	b.Open(p.wide)
	wantMatch(b, "#detail", `^A lane sums up 8 threads`)
	group := lane(b, "#physical", 0.5, 41, 75, len("rank 592"))
	b.Hover(group)
	wantMatch(b, "#tip", `^rank 328 \(1\.329\.1\) to rank 335 .* 8\d% waiting, 1[23]% cluster 1`)
	b.ClickAt(group)
	b.Want("#shown", "32 of 600")
	b.Click("#more")
	b.Want("#shown", "64 of 600")
	b.Back()
	b.Back()
	b.Want("#shown", "all 600")

	b.Click("#findings button")
	b.Want("#shown", "32 of 600")
	b.Hover(lane(b, "#physical", 0.5, 17, 32, len("rank 333")))
	wantMatch(b, "#tip", `^rank 334 .* waits for rank 333`)
	wantReadable(b)

	// The matrix has groups, until a pair is chosen.
	b.TabTo("#measure")
	b.Press("ArrowDown")
	b.ClickAt(findInk(b, "#matrix", "122 10 40"))
	wantMatch(b, "#pairs [aria-selected=true]", `^rank 332 to 335 → rank \d+ to \d+ .* 1\.2\d* s`)
}

// hostile is a name that would run as a script if it were taken for markup.
const hostile = `</script><img src=x onerror=alert(1)>`

// twoNodes is a constructed trace, in which ranks 0 and 1 on one node send to 2 and 3 on another.
func twoNodes(t *testing.T) *insight.Trace {
	var prv strings.Builder
	prv.WriteString("#Paraver (01/01/2026 at 00:00):70000:2(2,2):1:4(1:1,1:1,1:2,1:2)\n")
	for i, r := range []struct{ computes, call, returns int }{{60000, 1, 61000}, {40000, 1, 41000}, {20000, 2, 62000}, {30000, 2, 42000}} {
		fmt.Fprintf(&prv, "2:%[1]d:1:%[1]d:1:0:60000019:1\n1:%[1]d:1:%[1]d:1:0:%[2]d:1\n2:%[1]d:1:%[1]d:1:%[2]d:50000001:%[3]d\n"+
			"2:%[1]d:1:%[1]d:1:%[4]d:50000001:0\n1:%[1]d:1:%[1]d:1:%[4]d:70000:1\n", i+1, r.computes, r.call, r.returns)
	}
	prv.WriteString("3:2:1:2:1:40000:40000:4:1:4:1:30000:42000:500:0\n3:1:1:1:1:60000:60000:3:1:3:1:20000:62000:2000:0\n")
	pcf := "EVENT_TYPE\n0 50000001 MPI Point-to-point\nVALUES\n1 MPI_Send\n2 MPI_Recv\n\nEVENT_TYPE\n0 60000019 User function\nVALUES\n1 " + hostile + "\n"
	return read(t, "<b>.prv", prv.String(), pcf)
}

func testTraffic(t *testing.T, b *browser) {
	b.Open(html(t, analyze(t, twoNodes(t)), pageBudget))
	b.Want("h1", "<b>.prv")
	b.WantTrue(`$("#findings").innerText.includes(%s) && $("#phase-table").innerText.includes(%s) && !$("img")`, hostile, hostile)
	b.Hover(smallLane(b, "#physical", 61.0/70, 2))
	wantMatch(b, "#tip", `MPI_Recv 2 ms from 60 ms on .*receives 2 kB from rank 0`)

	b.Want("#traffic-sum", "Between all ranks: 2.5 kB in 2 messages, and 50 ms of waiting.")
	b.Want("#waiting", "All threads together wait 50 ms for late senders.")
	b.WantTrue(`$("#regions").hidden`)
	b.Want("#pairs tbody tr", "rank 0 → rank 2|2 kB|40 ms|1")
	cell := b.At("#matrix canvas", 0, 34+1.5*48)
	cell.X += 44 + 3.5*48
	b.Hover(cell)
	b.Want("#tip", "rank 1 → rank 3 500 B in 1 message the second waits 10 ms for the first")
	b.ClickAt(cell)
	b.Want("#pairs [aria-selected=true]", "rank 1 → rank 3|500 B|10 ms|1")
	b.TabTo("#between")
	b.Press("ArrowDown")
	b.Want("#pairs tbody", "node 1 → node 2 2.5 kB 50 ms 2")
	wantReadable(b)
	b.Back()
	b.Want("#pairs [aria-selected=true]", "rank 1 → rank 3|500 B|10 ms|1")
}

// testHybrid opens a recorded run in which each thread sleeps for 8 or 11 ms in each of 30 steps, and for 9 ms more on rank 2.
func testHybrid(t *testing.T, b *browser) {
	source := otf2.Source{Path: "../../../calltree/trace/otf2/testdata/halo/traces.otf2"}
	b.Open(html(t, analyze(t, testenv.Must(insight.ReadSource(t.Context(), source))), pageBudget))
	wantMatch(b, "#waiting", `^All threads together wait 3\.2\d+ s: 1\.8\d+ s as idle workers, 65\d\.?\d* ms for late senders`)
	// The mean thread has 11.75 ms of a step, and the mean rank's slower thread 13.25 ms.
	wantMatch(b, "#region-table tbody", `^!\$omp parallel .* 120 40\d\.?\d* ms 88\.\d% 88\.\d% 4\d\.?\d* ms\s*$`)
	b.Want("#phase-table thead tr", "cluster and site|time|balance|saving")
	b.Hover(b.At("#whole tbody tr:nth-child(3) th", 0.5, 8))
	wantMatch(b, "#tip", `^MPI load balance The average rank's time outside MPI`)
	b.Hover(b.At("#physical canvas", map[int]float64{browsertest.Wide: 0.16, browsertest.Narrow: 0.36}[b.Width], 30))
	wantMatch(b, "#tip", `^thread 1\.1\.1 nothing is recorded at`)
	wantReadable(b)
}

func TestOnlyEventsInBrowser(t *testing.T) {
	b := browsertest.Start(t)
	b.Open(html(t, analyze(t, read(t, "monitor.prv", "#Paraver (01/01/2026 at 00:00):900:1(1):1:1(1:1)\n2:1:1:1:1:900:94000001:7\n", "")), pageBudget))
	b.Want("#detail", "No thread computes, makes calls or has states.")
	b.WantTrue(`$("#phases").hidden`)
}

func TestStreamsInBrowser(t *testing.T) {
	trace := testenv.Must(insight.ReadFile(t.Context(), "../../testdata/cases/cuda-streams.prv", insight.Options{}))
	b := browsertest.Start(t)
	b.Open(html(t, analyze(t, trace), pageBudget))
	wantMatch(b, "#size", `^2 threads, 2 devices,`)
	b.Want("#traffic-sum", "The trace shows no messages and no waiting between ranks.")
	b.WantTrue(`$("#layers [value=messages]").parentElement.hidden`)
	b.Click("#axes [value=totals]")
	wantMatch(b, "#totals tbody", `stream 1\.1\.2 0 .* stream 1\.2\.2 1 `) // The second column is the rank.
}

// TestEveryKindOfTraceInBrowser visits the views of traces with threads, devices, no counters,
// no states or no records. The browser fails the test on any error of a script.
func TestEveryKindOfTraceInBrowser(t *testing.T) {
	traces := []*insight.Trace{read(t, "empty.prv", "#Paraver (01/01/2026 at 00:00):0:1(1):1:1(1:1)\n", "")}
	for _, name := range []string{"hybrid", "opencl", "off", "burst", "unmatched", "sampled"} {
		traces = append(traces, testenv.Must(insight.ReadFile(t.Context(), filepath.Join("../../testdata/recorded", name+".prv"), insight.Options{})))
	}
	b := browsertest.Start(t)
	for _, budget := range []int{pageBudget, 1} {
		b.Open(html(t, analyze(t, traces...), budget))
		visitRuns(b, len(traces))
		b.WantTrue(`[...document.querySelectorAll("#whole tbody th:not(.explained)")].map((e) => e.innerText).filter((name) => /efficiency|balance|scalability/.test(name)).join() || true`)
	}
}

func visitRuns(b *browser, runs int) {
	for i := range runs {
		b.Click(fmt.Sprintf("#whole th:nth-child(%d) button", i+2))
		b.Want("#run :checked", b.Text(fmt.Sprintf("#run :nth-child(%d)", i+1)))
		b.Click("#axes [value=physical]")
		for range 3 {
			b.Hover(b.At("#timeline [role=tabpanel]:not([hidden])", 0.6, 25))
			b.WantTrue(`!/NaN|undefined|null|Infinity|∞|\[object/.test(document.body.innerText) || document.body.innerText`)
			b.Press("ArrowRight")
		}
	}
}

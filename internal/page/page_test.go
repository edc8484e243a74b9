package page

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/browsertest"
)

type browser = browsertest.Browser

// ranks returns the page in testdata, for 10,000 simulated ranks of which rank 7777 ends last.
func ranks(t *testing.T, h Header) []byte {
	ends := make([]int, 10_000)
	for rank := range ends {
		ends[rank] = 500_000_000 + rank*7919%10_000*10_000
	}
	ends[7777] = 900_000_000
	var page bytes.Buffer
	if err := Write(&page, os.DirFS("testdata"), h, ends); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func TestTextCannotEndItsElement(t *testing.T) {
	const markup = "</script></title><!--<b>"
	page := ranks(t, Header{Title: markup, Facts: []Fact{{markup, markup}}, Notes: []string{markup}})
	if bytes.Count(page, []byte("</script>")) != 2 || bytes.Contains(page, []byte("<!--")) {
		t.Error("a text became markup")
	}
}

func TestPageInBrowser(t *testing.T) {
	browsertest.Run(t, map[string]func(*testing.T, *browser){
		"table": testTable, "zoom and pan": testZoomAndPan, "lanes": testLanes, "another run": testAnotherRun,
	})
}

func testTable(t *testing.T, b *browser) {
	b.Open(ranks(t, Header{}))
	b.TabTo("[value=lanes]")
	b.Press("ArrowRight")
	for _, first := range []string{"rank 7777|900 ms", "rank 0|500 ms", "rank 0|500 ms", "rank 7777|900 ms"} {
		b.Click("#table [value=end]")
		b.Want("#table tbody tr", first)
	}
	b.Click("#table [value=name]")
	b.TabTo("#table table")
	b.Press("End", "PageUp", "Enter")
	b.Visit(b.Address())
	b.Want("#table [aria-selected=true] td", "rank 9989")
	b.WantSeen("#table [aria-selected=true]")
	b.WantTrue(`$("#table tbody").rows.length < 200`)
}

func testZoomAndPan(t *testing.T, b *browser) {
	b.Open(ranks(t, Header{}))
	// wantSpan allows for the pixel by which a point may be off.
	wantSpan := func(fromMS, toMS float64) {
		t.Helper()
		const span = `new URLSearchParams(location.hash.slice(1)).get("time")?.split("_")`
		b.WantTrue(span+`.every((ns, i) => Math.abs(ns / 1e6 - %s[i]) < 8)`, []float64{fromMS, toMS})
	}
	at := func(share, y float64) browsertest.Point {
		if b.Width == browsertest.Wide {
			const names = 0.077 // of the width
			share = names + share*(1-names)
		}
		return b.At("#lanes canvas", share, y)
	}
	b.Drag(at(0.2, 10), at(0.4, 10), at(0.6, 10))
	wantSpan(200, 600)
	b.Drag(at(0.75, 50), at(0.5, 50), at(0.25, 50))
	wantSpan(400, 800)
	b.Want("#chosen", "")
	b.Wheel(at(0.25, 50), 0, -200, "Control")
	wantSpan(450, 650)
	b.Press("ArrowRight", "ArrowRight")
	wantSpan(530, 730)
	b.Back()
	b.Back()
	wantSpan(400, 800)
	b.Press("Escape", "+")
	b.Reload()
	b.Want("#lanes output", "250 ms to 750 ms")
}

func testLanes(t *testing.T, b *browser) {
	b.Open(ranks(t, Header{}))
	b.TabTo(".lanes")
	b.Press("End", "ArrowUp", "Enter")
	b.Want("#chosen", "9998")
	b.Press("Home")
	b.Want("#tip", "rank 0")
	b.Wheel(b.At("#lanes canvas", 0.5, 50), 0, 160)
	b.WantTrue(`$(".lanes").scrollTop === 160 && /time-top=[58]&?/.test(location.hash)`)

	b.Visit(b.Address())
	b.ClickAt(b.At("#lanes canvas", 0.5, 30))
	b.Want("#chosen", map[int]string{browsertest.Wide: "8", browsertest.Narrow: "5"}[b.Width])
}

// A browser drops or refuses the writes to the address beyond 200 in ten seconds.
func TestAddressFollowsAHeldKey(t *testing.T) {
	b := browsertest.Start(t)
	b.Open(ranks(t, Header{}))
	b.TabTo(".lanes")
	for range 110 {
		b.Press("+", "-")
	}
	b.Press("+", "+")
	b.WantTrue(`location.hash === "#time=375000000_625000000"`)
}

// An open page gets no data from the file of another run, and so must reload.
func testAnotherRun(t *testing.T, b *browser) {
	path := b.Open(ranks(t, Header{Title: "first", Refresh: 200 * time.Millisecond, Run: "a"}))
	b.AwaitLoad(func() {
		if err := os.WriteFile(path, ranks(t, Header{Title: "second", Run: "b"}), 0o600); err != nil {
			t.Fatal(err)
		}
	})
	b.Want("h1", "second")
}

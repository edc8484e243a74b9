package flame

import (
	"bytes"
	"encoding/xml"
	"math"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree"
)

type frame struct {
	Title string `xml:"title"`
	Rect  struct {
		X     float64 `xml:"x,attr"`
		Width float64 `xml:"width,attr"`
		Fill  string  `xml:"fill,attr"`
	} `xml:"rect"`
}

func frames(t *testing.T, svg []byte) []frame {
	t.Helper()
	var picture struct {
		Frames []frame `xml:"g"`
	}
	if err := xml.Unmarshal(svg, &picture); err != nil {
		t.Fatalf("%v in\n%s", err, svg)
	}
	return picture.Frames
}

func draw(t *testing.T, p *calltree.Profile, opts Options) []byte {
	t.Helper()
	var svg bytes.Buffer
	if err := WriteSVG(&svg, p, opts); err != nil {
		t.Fatal(err)
	}
	return svg.Bytes()
}

func TestFramesAreAsWideAsTheirCost(t *testing.T) {
	const text = "m;b 100\nm;a 300\nm;b 200\nz 400\n"
	type place struct {
		name     string
		x, width float64
	}
	for ordered, want := range map[bool][]place{
		false: {{"all", 0, 1000}, {"m", 0, 600}, {"a", 0, 300}, {"b", 300, 300}, {"z", 600, 400}},
		true:  {{"all", 0, 1000}, {"m", 0, 600}, {"b", 0, 100}, {"a", 100, 300}, {"b", 400, 200}, {"z", 600, 400}},
	} {
		got := frames(t, draw(t, mustRead(t, text, ReadOptions{Ordered: ordered}), Options{Width: 1000 + 2*margin}))
		if len(got) != len(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for i, f := range got {
			if w := want[i]; !strings.HasPrefix(f.Title, w.name+"\n") || f.Rect.X != margin+w.x || math.Abs(f.Rect.Width-w.width) > 1 {
				t.Errorf("ordered %v: got %v, want %v", ordered, f, w)
			}
		}
	}
}

func TestShading(t *testing.T) {
	var b calltree.Builder
	wall, off := b.Counter(calltree.Metric{Name: "wall", Unit: "ns"}), b.Counter(calltree.Metric{Name: "off"})
	b.Add(b.Path("m"), wall, 3e6)
	b.Add(b.Path("m", "sleep"), wall, 1e6)
	b.Add(b.Path("m", "sleep"), off, 1e6)
	got := frames(t, draw(t, b.Profile(), Options{OffCPU: []string{"off"}}))
	if got[1].Title != "m\n4 ms (100.00%), 25.0% of it off the CPU" || got[2].Rect.Fill != cool.String() {
		t.Errorf("got %+v", got)
	}
}

func TestDiff(t *testing.T) {
	var svg bytes.Buffer
	p, base := mustRead(t, "m;less 1\nm;more 9\nm;same 5\n", ReadOptions{}), mustRead(t, "gone 7\nm;less 5\nm;more 5\nm;same 5\n", ReadOptions{})
	if err := WriteDiffSVG(&svg, p, base, Options{}); err != nil {
		t.Fatal(err)
	}
	got := frames(t, svg.Bytes())
	for i, want := range []color{grey, grey, cool, rising, grey} {
		if got[i].Rect.Fill != want.String() {
			t.Errorf("%q is %s, want %s", got[i].Title, got[i].Rect.Fill, want)
		}
	}
	if !strings.HasSuffix(got[2].Title, "change: -4, own -4") || !strings.Contains(svg.String(), "7 only in the base") {
		t.Errorf("got %s", &svg)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</title><script>alert("&")</script>]]>`
	svg := draw(t, mustRead(t, name+" 1\n", ReadOptions{Unit: name}), Options{Title: name + "\x00\uffff"})
	if got := frames(t, svg)[1].Title; !strings.HasPrefix(got, name) || bytes.Contains(svg, []byte("<script")) {
		t.Errorf("got %s", svg)
	}
}

func TestOddProfiles(t *testing.T) {
	for text, want := range map[string]string{
		"a 0\n":                                 "total 0",
		"a 5\nb -1\n":                           "negative values",
		strings.Repeat("f;", 100_000) + "g 1\n": "first 1000 levels",
	} {
		if svg := draw(t, mustRead(t, text, ReadOptions{}), Options{}); !bytes.Contains(svg, []byte(want)) {
			t.Errorf("%.20q: the picture lacks %q", text, want)
		}
	}
}

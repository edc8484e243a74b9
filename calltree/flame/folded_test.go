package flame

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const sample = `[unknown] 2
lock holder;main;f(int, char) 0.5
lock holder;main;résoudre 40
lock holder;main;résoudre;dot -3
`

func read(text string, opts ReadOptions) (*calltree.Profile, error) {
	opts.Name = "stacks"
	return ReadFolded(context.Background(), strings.NewReader(text), opts)
}

func mustRead(tb testing.TB, text string, opts ReadOptions) *calltree.Profile {
	tb.Helper()
	p, err := read(text, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func fold(tb testing.TB, p *calltree.Profile) string {
	tb.Helper()
	var text strings.Builder
	if err := WriteFolded(&text, p, ""); err != nil {
		tb.Fatal(err)
	}
	return text.String()
}

func TestSavedForms(t *testing.T) {
	forms := testenv.SavedForms([]byte(sample))
	forms["comments and spaces"] = []byte("# a comment 1\n  " + strings.ReplaceAll(strings.ReplaceAll(sample, " 40", " \t 4e1"), "\n", " \n"))
	for name, text := range forms {
		if got := fold(t, mustRead(t, string(text), ReadOptions{})); got != sample {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// The names are prefixes of each other, to try the sharing between lines.
func TestReadEqualsSplitting(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "ab", "a b", "", strings.Repeat("long", 9)})
	rapid.Check(t, func(r *rapid.T) {
		b, text := calltree.Builder{SortByName: true}, ""
		count := b.Counter(calltree.Metric{Name: "samples"})
		for i, path := range rapid.SliceOfN(rapid.SliceOfN(name, 0, 4), 1, 20).Draw(r, "paths") {
			path = append([]string{"root"}, path...)
			b.Add(b.Path(path...), count, float64(i))
			text += fmt.Sprintln(strings.Join(path, ";"), i)
		}
		if got, want := mustRead(t, text, ReadOptions{}).String(), b.Profile().String(); got != want {
			r.Fatalf("got\n%swant\n%s", got, want)
		}
	})
}

func TestOrderedMergesOnlyNeighbours(t *testing.T) {
	got := fold(t, mustRead(t, "m;b 1\nm;b 1\nm;a 3\nm;b 4\nm 5\nm;b 6\n", ReadOptions{Ordered: true}))
	if want := "m 5\nm;b 2\nm;a 3\nm;b 4\nm;b 6\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriteDefusesNames(t *testing.T) {
	var b calltree.Builder
	total := b.Metric(calltree.Metric{Name: "total", Inclusive: true})
	b.Add(b.Path("a;b"), total, 3e20)
	b.Add(b.Path("a;b", "c\n\x1b"), total, 1e20)
	if got, want := fold(t, b.Profile()), "a:b 200000000000000000000\na:b;c\\n\\x1b 100000000000000000000\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadInput(t *testing.T) {
	zipped := string(testenv.Gzip([]byte(sample)))
	for _, c := range []struct {
		text   string
		limits perfwarp.Limits
		kind   error
		want   string
	}{
		{text: "", kind: perfwarp.ErrFormat, want: "empty file"},
		{text: "x,y\n1,2\n", kind: perfwarp.ErrFormat, want: "not folded stacks"},
		{text: "LEVEL CPU SIZE 4\nnode\n", kind: perfwarp.ErrFormat, want: ".row"},
		{text: "PERFILE2\x00\x00 1\n", kind: perfwarp.ErrFormat, want: "perf recording"},
		{text: "a 1\nb NaN\n", want: "stacks:2: want a space and a finite number"},
		{text: "a 1\nb 1e999\n", want: "stacks:2"},
		{text: "a 1\nb 1,5\n", want: "stacks:2"},
		{text: "a 1e308\nb 1e308\n", want: "overflows"},
		{text: "a 1\nb;c", kind: perfwarp.ErrTruncated, want: "stacks:2"},
		{text: zipped[:len(zipped)-5], kind: perfwarp.ErrTruncated, want: "gzip"},
		{text: "a;b;c 1\n", limits: perfwarp.Limits{Depth: 2}, kind: perfwarp.ErrLimit, want: "Depth"},
		{text: "a;b;c;d 1\n", limits: perfwarp.Limits{DocumentBytes: 64}, kind: perfwarp.ErrLimit, want: "DocumentBytes"},
		{text: strings.Repeat("a", 1<<20) + " 1\n", limits: perfwarp.Limits{LineBytes: 100}, kind: perfwarp.ErrLimit, want: "LineBytes"},
	} {
		_, err := read(c.text, ReadOptions{Limits: c.limits})
		testenv.CheckTyped(t, c.want, err)
		if err == nil || c.kind != nil && !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.30q: got %v, want %v with %q", c.text, err, c.kind, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{"a 1\nb;c": "partial", "a 1\nb 2": "no newline", "a 1 2\nb 3 4\n": "two numbers"} {
		if w := mustRead(t, text, ReadOptions{KeepPartial: true}).Warnings; len(w) != 1 || !strings.Contains(w[0].Message, want) {
			t.Errorf("%q: got %v, want %q", text, w, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadFolded(ctx, strings.NewReader(sample), ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// checkFolded checks that what is read draws as XML, and keeps its total when written.
func checkFolded(t *testing.T, text []byte) {
	p, err := read(string(text), ReadOptions{})
	if testenv.CheckTyped(t, string(text), err); err != nil {
		return
	}
	var svg bytes.Buffer
	if err := WriteSVG(&svg, p, Options{}); err != nil {
		t.Fatal(err)
	}
	frames(t, svg.Bytes())
	var want, got float64
	for _, v := range p.Metrics[0].Values {
		want += v
	}
	for line := range strings.Lines(fold(t, p)) {
		_, v, _ := cutNumber([]byte(strings.TrimSuffix(line, "\n")))
		got += v
	}
	if got != want {
		t.Fatalf("%q: wrote a total of %v, want %v", text, got, want)
	}
}

func TestDamaged(t *testing.T) {
	for _, whole := range [][]byte{[]byte(sample), testenv.Gzip([]byte(sample))} {
		for _, text := range testenv.Damaged(whole, 100) {
			checkFolded(t, text)
		}
	}
}

func FuzzReadFolded(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("a;;b 1\na;\t2\n# c\n<&> 3"))
	f.Fuzz(checkFolded)
}

func BenchmarkFolded(b *testing.B) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		for depth := range 24 + random.IntN(64) {
			if depth%5 == 0 {
				depth += 100 * random.IntN(2) // a branch
			}
			fmt.Fprintf(&text, "function_%d;", depth)
		}
		text.WriteString("leaf 1\n")
	}
	p := mustRead(b, text.String(), ReadOptions{})
	sorted := fold(b, p)
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(sorted)))
		for b.Loop() {
			mustRead(b, sorted, ReadOptions{})
		}
	})
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(sorted)))
		for b.Loop() {
			if err := WriteFolded(io.Discard, p, ""); err != nil {
				b.Fatal(err)
			}
		}
	})
}

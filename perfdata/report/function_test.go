package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

// sampledAt returns a run with one sample of f at each place. A place is a binary, a
// file, and a "!" if the file is known to define f, with blanks between.
func sampledAt(places ...string) *Run {
	r, thread := simulated(), new(perfdata.Thread)
	r.Recording.Threads = []*perfdata.Thread{thread}
	for _, place := range places {
		parts := append(strings.Fields(place), "", "")
		frame := &perfdata.Frame{Name: "f", Binary: parts[0], File: parts[1], Line: 1, FirstLine: len(parts[2]), LastLine: len(parts[2])}
		thread.Costs = append(thread.Costs, perfdata.Cost{Weight: 1, Stack: (*perfdata.Stack)(nil).Push(frame)})
	}
	return r
}

func TestWhichNamesakesAreOneFunction(t *testing.T) {
	for name, c := range map[string]struct {
		run, base []string
		want      string // the home of each function, with its cost in the run and in the base
	}{
		"two programs":            {run: []string{"/a a.c !", "/b b.c !"}, want: "a.c 1 0, b.c 1 0"},
		"two files of a program":  {run: []string{"/a a.c !", "/a b.c !"}, want: "a.c 1 0, b.c 1 0"},
		"one header":              {run: []string{"/a f.h !", "/b f.h !"}, want: " 2 0"},
		"code inlined into it":    {run: []string{"/a a.c !", "/a f.h", "/a f.h", "/a"}, want: " 4 0"},
		"no debug information":    {run: []string{"/x/a", "/y/a", "/x/b"}, want: "a 2 0, b 1 0"},
		"a renamed program":       {[]string{"/v2 v2.c !"}, []string{"/v1 v1.c !"}, " 1 1"},
		"a moved tree":            {[]string{"/a 2/a.c !", "/a 2/b.c !"}, []string{"/a 1/b.c !", "/a 1/b.c !", "/a 1/a.c !"}, "2/a.c 1 1, 2/b.c 1 2"},
		"a namesake has gone":     {[]string{"/a b.c !"}, []string{"/a a.c !", "/a b.c !"}, "a.c 0 1, b.c 1 1"},
		"a base without its info": {[]string{"/a a.c !", "/sh"}, []string{"/a", "/a", "/sh"}, "a.c 1 2, sh 1 1"},
	} {
		var opts Options
		if c.base != nil {
			opts.Base = sampledAt(c.base...)
		}
		g := testenv.Must(sampledAt(c.run...).graph(t.Context(), opts))
		cost := func(threads []costs, node int) float64 {
			for _, thread := range threads {
				if i := slices.Index(thread[0].Nodes, int32(node)); i >= 0 {
					return thread[0].Values[i]
				}
			}
			return 0
		}
		var got []string
		for node, f := range g.Function {
			got = append(got, fmt.Sprint(g.Functions[f].Home, " ", cost(g.Threads, node), cost(g.Base, node)))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

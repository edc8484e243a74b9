package insight_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func TestTheLastRanksSolveComesFirst(t *testing.T) {
	trace, err := insight.ReadFile(t.Context(), phases, insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := report(t, trace, nil)
	if f := r.Findings[0]; f.Kind != insight.Imbalance || f.Rank != 3 || f.Site.Region != "solve" || f.Own/f.Others < 1.4 || f.Own/f.Others > 1.6 {
		t.Errorf("the first finding is: %s", f)
	}
	checkCosts(t, r)
}

func TestClusters(t *testing.T) {
	// Cluster 1 is slow on each rank in turn, 2 always on rank 0, and 3 only runs there.
	s := spmd(2, 2, func(rank, step int) []act {
		return []act{
			{work: 100 + 60*(rank^step), call: barrier, members: []int{0, 1}},
			{work: 80 - 40*rank, call: barrier, members: []int{0, 1}},
		}
	})
	s[0] = append(s[0], act{work: 10, call: irecv})
	text, _ := s.play()
	for _, acts := range []struct{ rank, n int }{{0, 5}, {1, 4}} {
		for i, a := range s[acts.rank][:acts.n] {
			text += fmt.Sprintf("2:0:1:%d:1:%d:90000001:%d\n", acts.rank+1, a.begin-a.work, 6+i%2+2*(i/4))
		}
	}
	var got []string
	r := analyze(t, text)
	for _, c := range r.Clusters {
		got = append(got, fmt.Sprintf("%d: %d bursts, %v, saves %.0f or %.0f, SPMD %v, blamed %.0f, critical %.0f, %v",
			c.Number, c.Bursts, c.LoadBalance, 1e6*c.Saving, 1e6*c.StepSaving, c.SPMD, 1e6*c.Blamed, 1e6*c.Critical, c.Sites[0].Site))
	}
	want := `1: 4 bursts, 100.0%, saves 0 or 60, SPMD 100.0%, blamed 120, critical 320, before MPI_Barrier
2: 4 bursts, 75.0%, saves 40 or 40, SPMD 100.0%, blamed 80, critical 160, before MPI_Barrier
3: 1 bursts, 50.0%, saves 5 or 5, SPMD 50.0%, blamed 0, critical 10, before MPI_Irecv`
	if strings.Join(got, "\n") != want || !near(float64(r.SPMD), 765.0/770) || !near(float64(r.Serialisation), 430.0/490) {
		t.Errorf("got\n%s\nwith SPMD %v and serialisation %v", strings.Join(got, "\n"), r.SPMD, r.Serialisation)
	}
}

var nested = header(100, "2(1:1,1:1)") + `1:0:1:1:1:0:40:1
1:0:1:2:1:0:90:1
2:0:1:1:1:10:60000019:1
2:0:1:2:1:10:60000019:1:7:123
2:0:1:1:1:12:60000019:2
2:0:1:1:1:40:50000001:1:70000001:3:80000001:4
2:0:1:1:1:45:50000001:0
1:0:1:1:1:45:100:1
2:0:1:1:1:50:60000019:0
2:0:1:1:1:60:60000019:0:60000019:0
`

const nestedPCF = `EVENT_TYPE
0 60000019 User function
VALUES
1 outer
2 a_long..name [a_long_name]

EVENT_TYPE
0 70000001 Caller at level 1
VALUES
3 __halo_MOD_swap

EVENT_TYPE
0 80000001 Caller line at level 1
VALUES
4 71 (halo.f90, program)
`

func TestProfileAndSites(t *testing.T) {
	pcf, err := paraver.ReadPCF(t.Context(), strings.NewReader(nestedPCF), paraver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := insight.ReadProfile(t.Context(), strings.NewReader(nested), insight.Options{PCF: pcf})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for node := range p.Tree.Len() {
		got = append(got, fmt.Sprintf("%s %.0f %.0f %.0f", strings.Join(p.Tree.Path(node), "/"),
			1e6*p.Metric("time").Values[node], 1e6*p.Rank(1).Metric("time").Values[node], p.Metric("calls").Values[node]))
	}
	want := "program 60 10 0; program/outer 92 80 2; program/outer/a_long_name 33 0 1; program/outer/a_long_name/MPI_Send 5 0 1"
	if strings.Join(got, "; ") != want || p.Metadata["tasks"] != "2" {
		t.Errorf("got %s, %v", strings.Join(got, "; "), p.Metadata)
	}
	trace, err := insight.Read(t.Context(), strings.NewReader(nested), insight.Options{PCF: pcf})
	if err != nil {
		t.Fatal(err)
	}
	if got := report(t, trace, func(burst int) int32 { return int32(-burst) }).Clusters[0].Sites[0].String(); got != "a_long_name, before MPI_Send in swap (halo.f90:71)" {
		t.Errorf("the site is %s", got)
	}
}

func TestWeakScaling(t *testing.T) {
	one := insight.Efficiency{Threads: 1, Runtime: 10, Useful: 10, Parallel: 1, Instructions: 20e9, Cycles: 20e9}
	four := insight.Efficiency{Threads: 4, Runtime: 16, Useful: 50, Parallel: 0.5, Instructions: 100e9, Cycles: 80e9}
	got := insight.Scale(four, one)[0]
	if !got.Weak || fmt.Sprint(got.Speedup, got.Global, got.Computation, got.IPC, got.Instruction, got.Frequency, got.MeanIPC, got.MeanGHz) !=
		"250.0% 40.0% 80.0% 125.0% 80.0% 80.0% 125.0% 160.0%" {
		t.Errorf("got %+v", got)
	}
	if got := insight.Strong.Scale(one, four)[1]; got.Weak || got.Computation != 0.2 {
		t.Errorf("chosen as strong: %+v", got)
	}
	four.Instructions, four.Cycles = 0, 0
	if got := insight.Scale(one, four)[1]; got.Weak || got.IPC.Known() || got.Instruction.Known() || got.Frequency.Known() {
		t.Errorf("without counters: %+v", got)
	}
	if got := insight.Weak.Scale(one, four)[1]; !got.Weak || got.Computation != 0.8 {
		t.Errorf("chosen as weak: %+v", got)
	}
}

package lammps

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// recorded is the log of a minimisation and two runs on two ranks, the last under "timer full sync".
const recorded = "testdata/log.lammps"

func exclusive(p *calltree.Profile) map[string]float64 {
	times := map[string]float64{}
	for node, v := range p.Metric("Avg time/rank (exc)").Values {
		times[p.Tree.Name(node)] = v
	}
	return times
}

func TestRecordedLogInEverySavedForm(t *testing.T) {
	want := map[string]float64{
		"Loop":   0,
		"Pair":   0.060324 + 0.072362 + 0.036618,
		"Neigh":  0.011867 + 0.01496 + 0.013183,
		"Comm":   0.051083 + 0.061995 + 0.0072562,
		"Output": 5.2554e-05 + 6.4738e-05 + 5.67e-05,
		"Modify": 0.00047985 + 0.0003974,
		"Sync":   0.029724,
		"Other":  0.00967 + 0.0004139 + 0.03008 - 0.029724,
	}
	for name, data := range testenv.SavedForms(testenv.ReadFile(t, recorded)) {
		p, err := Read(t.Context(), bytes.NewReader(data), Options{Name: name})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, exclusive(p), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		parts, _ := p.Total("Avg time/rank (exc)", calltree.All())
		whole, _ := p.Total("Avg time/rank", calltree.All())
		if math.Abs(parts/whole-1) > 1e-4 || p.Metadata["mpi.world.size"] != "2" || (len(p.Warnings) > 0) != (name == "no last newline") {
			t.Errorf("%s: %v s of %v s, %v, %v", name, parts, whole, p.Metadata, p.Warnings)
		}
	}
}

const oldLayout = `LAMMPS (1 Feb 2014)
Loop time of 10 on 8 procs (4 MPI x 2 OpenMP) for 100 steps with 500 atoms

Pair  time (%) = 6 (60)
Comm  time (%) = 2.5 (25)
Outpt time (%) = 0.5 (5)
Other time (%) = 1 (10)

FFT time (% of Kspce) = 0.1 (10)
Loop time of 3 on 8 procs for 30 steps with 500 atoms
`

func TestOldLayoutAndARunWithoutATable(t *testing.T) {
	p, err := Read(t.Context(), strings.NewReader(oldLayout), Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{"Loop": 3, "Pair": 6, "Comm": 2.5, "Output": 0.5, "Other": 1}
	if diff := cmp.Diff(want, exclusive(p)); diff != "" || !strings.Contains(fmt.Sprint(p.Warnings), "run 2 has no timing table") {
		t.Error(diff, p.Warnings)
	}
}

func TestCutLog(t *testing.T) {
	whole := testenv.ReadFile(t, recorded)
	for _, before := range []string{"Loop time of 0.087596", "for 40 steps", "| 0.013183", "Sync    |"} {
		cut, _, _ := bytes.Cut(whole, []byte(before))
		if _, err := Read(t.Context(), bytes.NewReader(cut), Options{}); !errors.Is(err, perfwarp.ErrTruncated) {
			t.Errorf("cut before %q: got %v", before, err)
		}
		p, err := Read(t.Context(), bytes.NewReader(cut), Options{KeepPartial: true})
		if err != nil || math.Abs(exclusive(p)["Pair"]-0.132686) > 1e-12 || !strings.Contains(fmt.Sprint(p.Warnings), "2 whole runs") {
			t.Errorf("cut before %q: got %v, %v", before, p, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for want, text := range map[string]string{
		"f: this is JSON, not a LAMMPS log": `{"a": 1}`,
		"f: the log has no finished run":    "LAMMPS (2 Aug 2023)\nERROR: Unknown command\n",
		`f:4: "six" is not a time`:          strings.Replace(oldLayout, "= 6", "= six", 1),
	} {
		if _, err := Read(t.Context(), strings.NewReader(text), Options{Name: "f"}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzRead holds that a log that reads has finite times, the same under KeepPartial.
func FuzzRead(f *testing.F) {
	f.Add([]byte(oldLayout))
	for _, data := range testenv.Damaged(testenv.ReadFile(f, recorded), 50) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Read(t.Context(), bytes.NewReader(data), Options{})
		kept, keptErr := Read(t.Context(), bytes.NewReader(data), Options{KeepPartial: true})
		testenv.CheckTyped(t, "whole", err)
		testenv.CheckTyped(t, "partial", keptErr)
		if err != nil {
			return
		}
		total, _ := p.Total("Avg time/rank (exc)", calltree.All())
		if keptErr != nil || !cmp.Equal(exclusive(p), exclusive(kept)) || math.IsNaN(total) || math.IsInf(total, 0) {
			t.Errorf("got %v and %v, %v", exclusive(p), kept, keptErr)
		}
	})
}

package snprof

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// A Section is a part of the graph that occupies the device at one time. A
// measure that the report lacks is 0.
type Section struct {
	ID         string  `json:"id"`
	Chip       string  `json:"chip,omitempty"`
	Type       string  `json:"type,omitempty"` // It is Forward, Backward or Optimizer.
	Seconds    float64 `json:"seconds,omitempty"`
	Cycles     float64 `json:"cycles,omitempty"`
	Throughput float64 `json:"samples_per_second,omitempty"`
	DDR        float64 `json:"ddr_gb_per_second,omitempty"` // This is the bandwidth of reads and writes together.
	PMUPercent float64 `json:"pmu_percent,omitempty"`       // This is the share of the device's memory units in use.
	PCUPercent float64 `json:"pcu_percent,omitempty"`       // This is the share of its compute units in use.
}

// String gives the section's id and what is known of its latency.
func (s Section) String() string {
	parts := []string{s.ID}
	if s.Type != "" {
		parts[0] += " (" + s.Type + ")"
	}
	for _, m := range []struct {
		format string
		value  float64
	}{{"%g s", s.Seconds}, {"%.0f cycles", s.Cycles}, {"%g%% of the PCUs", s.PCUPercent}, {"%g%% of the PMUs", s.PMUPercent}, {"%g GB/s of DDR", s.DDR}} {
		if m.value > 0 {
			parts = append(parts, fmt.Sprintf(m.format, m.value))
		}
	}
	return strings.Join(parts, ", ")
}

// A Stage is one step in the pipeline of a section.
type Stage struct {
	Section string  `json:"section"` // This is the ID of the section.
	ID      string  `json:"id"`
	Nodes   string  `json:"nodes,omitempty"` // These are the nodes of the graph that it runs.
	Cycles  float64 `json:"cycles"`          // This is the latency of one iteration.
}

// String gives the stage's id, its latency and its nodes.
func (s Stage) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s of section %s, %.0f cycles, %s", s.ID, s.Section, s.Cycles, s.Nodes), ", ")
}

// readSections reads a section_report.csv.
func readSections(ctx context.Context, r io.Reader, opts Options) ([]Section, []Warning, error) {
	t, err := readDeviceTable(ctx, r, opts)
	if err != nil {
		return nil, nil, err
	}
	id := t.Column("section id")
	seconds, cycles := t.Column("measured latency (sec)", "latency (sec)"), t.Column("measured latency (cycles)", "latency (cycles)")
	if id < 0 || seconds < 0 && cycles < 0 || t.Column("stage id") >= 0 {
		return nil, nil, t.wrongKind("section", `"section_id" and "measured latency (sec)"`)
	}
	chip, kind := t.Column("chip id"), t.Column("section type")
	throughput, ddr := t.Column("measured throughput, samples/s"), t.Column("measured DDR total BW, GB/s")
	pmu, pcu := t.Column("measured PMU utilization"), t.Column("measured PCU utilization")
	var sections []Section
	for row := range t.Len() {
		sections = append(sections, Section{
			ID: t.text(row, id), Chip: t.text(row, chip), Type: t.text(row, kind),
			Seconds: t.number(row, seconds), Cycles: t.number(row, cycles),
			Throughput: t.number(row, throughput), DDR: t.number(row, ddr),
			PMUPercent: t.number(row, pmu), PCUPercent: t.number(row, pcu),
		})
	}
	if t.err != nil {
		return nil, nil, t.err
	}
	return sections, t.Warnings, nil
}

// readStages reads a stage_report.csv. It leaves out the rows whose stage is -1, for none.
func readStages(ctx context.Context, r io.Reader, opts Options) ([]Stage, []Warning, error) {
	t, err := readDeviceTable(ctx, r, opts)
	if err != nil {
		return nil, nil, err
	}
	section, id := t.Column("section id"), t.Column("stage id")
	cycles := t.Column("measured latency", "measured latency (cycles)", "latency")
	if section < 0 || id < 0 || cycles < 0 {
		return nil, nil, t.wrongKind("stage", `"section id", "stage id" and "measured latency"`)
	}
	nodes := t.Column("nodes (NodeName)", "nodes (kNames)")
	var stages []Stage
	for row := range t.Len() {
		if s := (Stage{t.text(row, section), t.text(row, id), t.text(row, nodes), t.number(row, cycles)}); s.ID != "-1" {
			stages = append(stages, s)
		}
	}
	if t.err != nil {
		return nil, nil, t.err
	}
	return stages, t.Warnings, nil
}

// A deviceTable reads optional columns, and keeps the first error.
type deviceTable struct {
	*sheet.Table
	file string
	err  error
}

func readDeviceTable(ctx context.Context, r io.Reader, opts Options) (*deviceTable, error) {
	t, err := sheet.Read(ctx, r, opts.sheet())
	if err == nil {
		err = t.CheckTotals()
	}
	return &deviceTable{Table: t, file: opts.Name}, err
}

func (t *deviceTable) wrongKind(report, columns string) error {
	return diag.At(perfwarp.Place{File: t.file}, diag.Formatf("this is not a %s report, which has the columns %s", report, columns))
}

// text returns a cell without the ".0" that a spreadsheet may give an id.
func (t *deviceTable) text(row, col int) string {
	if col < 0 {
		return ""
	}
	return plain.Line(strings.TrimSuffix(t.Cell(row, col), ".0"))
}

func (t *deviceTable) number(row, col int) float64 {
	if col < 0 || t.err != nil {
		return 0
	}
	v, err := t.Float(row, col)
	switch {
	case err != nil:
		t.err = err
	case v < 0 || math.IsInf(v, 0):
		t.err = diag.Errorf(t.Place(row, col), "%q cannot be %s", t.Header[col], t.Cell(row, col))
	case !math.IsNaN(v):
		return v
	}
	return 0
}

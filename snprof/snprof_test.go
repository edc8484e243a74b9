package snprof_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/snprof"
)

// manual has the figures of the example in SambaTune's manual.
var manual = [][]string{
	{"Breakdown", "Time in nsec", "Time in sec", "Percentage"},
	{"TOTAL", "32148064851.76", "32.15", "100"},
	{"SAMBA", "93064851.76", "0.09", "0.29"},
	{"PYTHON TO C", "11059759", "0.01", "0.03"},
	{"RUN SETUP", "123753560", "0.12", "0.38"},
	{"RUN HW", "31867292494", "31.87", "99.13"},
	{"XFER", "7459136", "0.01", "0.02"},
	{"ARGINS", "43156925", "0.04", "0.13"},
	{"CONV FUNC", "2278126", "0", "0.01"},
}

func join(rows [][]string, sep string) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(strings.Join(row, sep) + "\n")
	}
	return b.String()
}

func transpose(rows [][]string) [][]string {
	t := make([][]string, len(rows[0]))
	for _, row := range rows {
		for col, cell := range row {
			t[col] = append(t[col], cell)
		}
	}
	return t
}

// each formats every step of the manual with its number, name, ns, s and percent.
func each(format, sep string) string {
	var parts []string
	for i, row := range manual[1:] {
		parts = append(parts, fmt.Sprintf(format, i, row[0], row[1], row[2], row[3]))
	}
	return strings.Join(parts, sep)
}

func read(text string) (*snprof.Report, error) {
	return snprof.Read(context.Background(), strings.NewReader(text), snprof.Options{Name: "r"})
}

func TestTheManualsReportInEveryForm(t *testing.T) {
	clean := join(manual, ",")
	want, err := read(clean)
	if err != nil || want.Warnings != nil {
		t.Fatal(want, err)
	}
	d := want.Diagnose()
	got := fmt.Sprintf("%.3f %s %s %.1f %s", d.HostPercent, d.TopHostStep, d.Verdict, d.HostSteps[0].PercentOfHost, d.HostSteps[1].Step)
	if got != "0.873 RUN SETUP device-bound 44.1 SAMBA" {
		t.Errorf("got %s", got)
	}
	records := `{"Breakdown": %[2]q, "Time in nsec": %[3]s, "Time in sec": %[4]s, "Percentage": "%[5]s%%"}`
	forms := map[string]string{
		"tabs":              join(manual, "\t"),
		"transposed":        join(transpose(manual), ","),
		"transposed tabs":   join(transpose(manual), "\t"),
		"one row":           each("%[2]s", ",") + "\n" + each("%[3]s", ",") + "\n",
		"no header":         join(manual[1:], ","),
		"long names":        strings.NewReplacer("nsec", "nanoseconds", "in sec", "in seconds").Replace(clean),
		"snake case":        strings.ToLower(strings.ReplaceAll(clean, " ", "_")),
		"decimal commas":    strings.ReplaceAll(join(manual, ";"), ".", ","),
		"index":             ",Breakdown,s,ns\n" + each("%[1]d,%[2]s,%[4]s,%[3]s\n", ""),
		"units last":        each("%[2]s", ",") + ",\n" + each("%[4]s", ",") + ",sec\n" + each("%[3]s", ",") + ",nsec\n",
		"renamed total":     strings.Replace(clean, "TOTAL", "End to end", 1),
		"units below":       "Breakdown,Time\n,(ns)\n" + each("%[2]s,%[3]s\n", ""),
		"title":             "Host-device breakdown\n\n" + clean,
		"JSON records":      "[" + each(records, ",") + "]",
		"JSON lines":        each(records, "\n"),
		"JSON wrapped":      `{"version": 1, "report": {"rows": [` + each(records, ",") + "]}}",
		"JSON by step":      "{" + each(`%[2]q: {"seconds": %[4]s, "time_ns": %[3]s}`, ",") + "}",
		"JSON flat":         "{" + each(`%[2]q: %[3]s`, ",") + "}",
		"JSON lists":        "{" + each(`%[2]q: [%[3]s, %[4]s, %[5]s]`, ",") + "}",
		"JSON by unit":      `{"Time in sec": {` + each(`%[2]q: %[4]s`, ",") + `}, "Time in nsec": {` + each(`%[2]q: %[3]s`, ",") + "}}",
		"JSON columns":      `{"Breakdown": [` + each(`%[2]q`, ",") + `], "Time in nsec": [` + each(`%[3]s`, ",") + "]}",
		"JSON from pandas":  `{"Breakdown": {` + each(`"%[1]d": %[2]q`, ",") + `}, "Time in nsec": {` + each(`"%[1]d": %[3]s`, ",") + "}}",
		"JSON split":        `{"columns": ["Breakdown", "ns"], "data": [` + each(`[%[2]q, %[3]s]`, ",") + "]}",
		"JSON list of rows": `[["Breakdown", "ns"], ` + each(`[%[2]q, %[3]s]`, ",") + "]",
	}
	for _, base := range []string{"tabs", "transposed", "JSON lines"} {
		for name, text := range testenv.SavedForms([]byte(forms[base])) {
			forms[base+", "+name] = string(text)
		}
	}
	for name, text := range forms {
		got, err := read(text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if unitless := slices.Contains([]string{"one row", "no header", "JSON flat", "JSON lists"}, name); got.Unitless != unitless {
			t.Errorf("%s: Unitless is %v", name, got.Unitless)
		}
		got.Warnings, got.Unitless = nil, false
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for host, want := range map[float64]snprof.Verdict{
		0: snprof.DeviceBound, 4.99: snprof.DeviceBound, 5: snprof.MildlyHostBound,
		20: snprof.MildlyHostBound, 20.01: snprof.HostBound, 100: snprof.HostBound,
	} {
		r, err := read(fmt.Sprintf("step,ms\nTOTAL,100\nRUN HW,%g\nXFER,%g\n", 100-host, host))
		if err != nil {
			t.Fatal(err)
		}
		if d := r.Diagnose(); d.Verdict != want || strings.Contains(d.NextStep, "XFER") == (want == snprof.DeviceBound) {
			t.Errorf("%g%% on the host: %s. %s", host, d.Verdict, d.NextStep)
		}
	}
}

func TestWarningsAndErrors(t *testing.T) {
	clean := join(manual, ",")
	change := func(old, with string) string { return strings.Replace(clean, old, with, 1) }
	for text, want := range map[string]string{
		join(manual[:8], ","):                    "do not add up",
		clean + "DMA,5000000,0,0\n":              "do not add up",
		change("99.13", "90"):                    "stated as 90%",
		change("123753560", ""):                  "coarser unit",
		join(manual[2:], ","):                    "no TOTAL",
		change("7459136", "-1"):                  "error r:7:2: the time of \"XFER\" is -1",
		change("7459136", "inf"):                 "error r:7:2",
		change("7459136", "fast"):                "error r:7:2: \"fast\"",
		change("XFER", "samba"):                  "error r:7:1: the step \"SAMBA\" comes twice",
		"step,ns\nTOTAL,5\nRUN HW,9\n":           "error r: RUN HW (9 ns) is longer",
		"step,s\nTOTAL,50\nRUN HW,40\nXFER,30\n": "error r: the steps overlap",
		"step,s\nRUN HW,40\nXFER,\nSAMBA,1\n":    `error r:3:1: the step "XFER" lacks`,
		"step,ns\nTOTAL,0\nRUN HW,0\n":           "error r: the run took no time",
		"step,%\nTOTAL,100\nRUN HW,90\n":         "error r: the steps have no times",
		change("RUN HW", "RUN"):                  "error r: this is a table without the step RUN HW",
		`{"Overview": "RUN HW is long."}`:        "error r: this is JSON without",
		"{\n\"TOTAL\": 5,\n\"RUN HW\": 4":        "error r:3",
		"#Paraver (01/01/2020 at 10:00):1":       "error r: this is a Paraver trace",
	} {
		r, err := read(text)
		got := fmt.Sprint("error ", err)
		if err == nil {
			got = fmt.Sprint(r.Warnings)
		}
		if testenv.CheckTyped(t, want, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoRunIsChosenInSilence(t *testing.T) {
	const before = `[{"step":"TOTAL","seconds":10},{"step":"RUN HW","seconds":9.9},{"step":"XFER","seconds":0.1}]`
	after := strings.NewReplacer("9.9", "2", "0.1", "8").Replace(before)
	for text, want := range map[string]string{
		`{"before":` + before + `,"after":` + after + `}`:                 `several runs, such as "/after" and "/before"`,
		`{"run":` + before + `,"run":` + after + `}`:                      `the key "run" comes twice`,
		before + "\n" + after:                                             "several runs",
		`{"a":{"TOTAL":10,"RUN HW":9},"b":{"TOTAL":10,"RUN HW":2}}`:       "two times that differ",
		`{"TOTAL":10,"RUN HW":9,"baseline":{"TOTAL":10,"RUN HW":2}}`:      "comes twice",
		`{"TOTAL":10,"RUN HW":9,"old":{"run":` + after + `}}`:             "several runs",
		"step,before,after\nTOTAL,10,10\nRUN HW,9,8\nXFER,1,2\n":          `r:3:3: "RUN HW" has two times that differ`,
		"step,old (s),new (s)\nTOTAL,10,20\nRUN HW,9,18\nXFER,1,2\n":      "two times that differ",
		"step,old ms,new s\nTOTAL,10000,10\nRUN HW,9000,2\nXFER,1000,8\n": "two times that differ",
		"TOTAL,RUN HW,XFER\n10,9,1\n10,2,8\n":                             "two times that differ",
		"step,s,step,s\nTOTAL,10,TOTAL,10\nRUN HW,9,RUN HW,2\n":           "comes twice",
	} {
		if r, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", text, r, err, want)
		}
	}
}

func TestTheRestOfACutTableIsAStep(t *testing.T) {
	r := testenv.Must(read("step,s\nTOTAL,10\nSAMBA,1\nRUN HW,4\n"))
	if d := r.Diagnose(); d.HostPercent != 60 || d.TopHostStep != "(not listed)" || strings.Contains(d.NextStep, "SAMBA") {
		t.Errorf("got %+v", d)
	}
}

// manySteps returns a run in each layout, in which step i of n takes i ms and the device as long as all of them.
func manySteps(n int) map[string]string {
	host := n * (n + 1) / 2
	rows := [][]string{{"step", "ms"}, {"TOTAL", fmt.Sprint(2 * host)}}
	for i := 1; i <= n; i++ {
		rows = append(rows, []string{fmt.Sprint("op", i), fmt.Sprint(i)})
	}
	rows = append(rows, []string{"RUN HW", fmt.Sprint(host)})
	return map[string]string{"rows": join(rows, ","), "columns": join(transpose(rows), ","), "JSON": string(testenv.Must(json.Marshal(rows)))}
}

func TestManySteps(t *testing.T) {
	for _, n := range []int{200, 2000} {
		for layout, text := range manySteps(n) {
			r, err := read(text)
			if err != nil {
				t.Fatalf("%d steps as %s: %v", n, layout, err)
			}
			if d := r.Diagnose(); d.HostPercent != 50 || len(d.HostSteps) != n || d.TopHostStep != fmt.Sprint("op", n) || r.Warnings != nil {
				t.Errorf("%d steps as %s: %g%% in %d steps, %v", n, layout, d.HostPercent, len(d.HostSteps), r.Warnings)
			}
		}
	}
}

func BenchmarkSteps(b *testing.B) {
	for _, layout := range []string{"rows", "columns", "JSON"} {
		for _, n := range []int{200, 2000} {
			text := manySteps(n)[layout]
			b.Run(fmt.Sprint(layout, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					testenv.Must(read(text)).Diagnose()
				}
			})
		}
	}
}

func TestCutsAndLimits(t *testing.T) {
	cut := strings.TrimSuffix(join(manual, ","), "126,0,0.01\n")
	if _, err := read(cut); !errors.Is(err, snprof.ErrTruncated) {
		t.Errorf("a cut row: %v", err)
	}
	if r, err := snprof.Read(t.Context(), strings.NewReader(cut), snprof.Options{KeepPartial: true}); err != nil || len(r.Host) != 6 || len(r.Warnings) != 2 {
		t.Errorf("KeepPartial: %v, %v", r, err)
	}
	for _, text := range []string{cut, `{"TOTAL": 5, "RUN HW": 4}`} {
		if _, err := snprof.Read(t.Context(), strings.NewReader(text), snprof.Options{Limits: snprof.Limits{DocumentBytes: 64}}); !errors.Is(err, snprof.ErrLimit) {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func TestFolders(t *testing.T) {
	for _, path := range []string{"", "run", "run/reports", "run/reports/snprof", "run/reports/snprof/summary.csv"} {
		r, err := snprof.ReadFile(t.Context(), filepath.Join("testdata", path), snprof.Options{})
		if err != nil || r.Warnings != nil {
			t.Fatal(path, r, err)
		}
		d := r.Diagnose()
		section := snprof.Section{ID: "1", Chip: "0", Type: "Backward", Seconds: 0.012, Cycles: 15e6, Throughput: 21333.33, DDR: 63.5, PMUPercent: 75, PCUPercent: 80}
		if *d.SlowestSection != section || d.SlowestStage.ID != "7" {
			t.Errorf("%s: %+v, %+v", path, d.SlowestSection, d.SlowestStage)
		}
	}
	dir := t.TempDir()
	for _, step := range []struct{ file, text, want string }{
		{"other.csv", "a,b\n1,2\n", "no host-device breakdown"},
		{"Host é.JSON", `{"TOTAL": 5, "RUN HW": 4}`, "<nil>"},
		{"second.csv", join(manual, ","), "several breakdowns"},
		{"SUMMARY.CSV", join(manual, ","), "<nil>"},
		{"section_report.csv", "section_id,measured latency (sec)\n0,-1\n", "cannot be -1"},
	} {
		if err := os.WriteFile(filepath.Join(dir, step.file), []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := snprof.ReadFile(t.Context(), dir, snprof.Options{}); !strings.Contains(fmt.Sprint(err), step.want) {
			t.Errorf("with %s: got %v, want %s", step.file, err, step.want)
		}
	}
}

func TestRecordAndProfileKeepTheTotal(t *testing.T) {
	r, err := read(join(manual, ","))
	if err != nil {
		t.Fatal(err)
	}
	rec := r.Record()
	defer rec.Release()
	percents, _ := column.Float64s(column.Named(rec, "percent"))
	sum := 0.0
	for _, v := range percents {
		sum += v
	}
	if rec.NumRows() != 7 || math.Abs(sum-100) > 1e-9 {
		t.Errorf("%d rows with %g%%", rec.NumRows(), sum)
	}
	p := r.Profile()
	time := p.Metric("time").Values
	if host, setup := time[p.Tree.Find("TOTAL", "HOST")], time[p.Tree.Find("TOTAL", "HOST", "RUN SETUP")]; math.Abs(host-0.28077235776) > 1e-12 || setup != 0.12375356 {
		t.Errorf("the host has %g s and its setup %g s", host, setup)
	}
}

// check reads data in every way, and holds a result to its invariants.
func check(t *testing.T, name string, data []byte) {
	r, err := snprof.Read(t.Context(), bytes.NewReader(data), snprof.Options{})
	sections, _, sectionsErr := snprof.ReadSections(t.Context(), bytes.NewReader(data), snprof.Options{})
	stages, _, stagesErr := snprof.ReadStages(t.Context(), bytes.NewReader(data), snprof.Options{})
	for _, err := range []error{err, sectionsErr, stagesErr} {
		testenv.CheckTyped(t, name, err)
	}
	if err != nil {
		r = &snprof.Report{Total: 1, Device: 1}
	}
	r.Sections, r.Stages = sections, stages
	d := r.Diagnose()
	if _, err := json.Marshal(d); err != nil || d.HostPercent < 0 || d.HostPercent > 100 {
		t.Errorf("%s: %+v, %v", name, d, err)
	}
	r.Record().Release()
	r.Profile()
}

func samples(tb testing.TB) [][]byte {
	return [][]byte{
		[]byte(join(manual, ",")), []byte(join(transpose(manual), "\t")), []byte("{" + each(`%[2]q: {"ns": %[3]s}`, ",") + "}"),
		testenv.ReadFile(tb, "testdata/run/reports/section_report.csv"), testenv.ReadFile(tb, "testdata/run/reports/stage_report.csv"),
	}
}

func TestDamaged(t *testing.T) {
	for _, sample := range samples(t) {
		for name, data := range testenv.Damaged(sample, 100) {
			check(t, name, data)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, data []byte) { check(t, "input", data) })
}

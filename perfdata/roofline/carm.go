package roofline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// ReadOptions adjust reading. The zero value is the default.
type ReadOptions struct {
	// Name is the file's name in errors and warnings. It defaults to the path.
	Name string
	// KeepPartial keeps the whole rows of a cut file, with a warning.
	KeepPartial bool
	Limits      perfwarp.Limits
}

// Ceilings are the machines of one file.
type Ceilings struct {
	// Machines has at least one element. The tool appends, so the last is the newest.
	Machines []Machine
	Warnings []perfwarp.Warning

	file string
}

// Machine returns the machine in a row of the file, counted from 1. Row 0 means the only row. If
// the file has several, row 0 is an error that lists them, because ceilings that were measured
// with other threads or instructions would mislead.
func (c *Ceilings) Machine(row int) (Machine, error) {
	n := len(c.Machines)
	switch {
	case row == 0 && n == 1:
		return c.Machines[0], nil
	case 1 <= row && row <= n:
		return c.Machines[row-1], nil
	}
	const shown = 20
	var choices []string
	for i := max(n-shown, 0); i < n; i++ {
		choices = append(choices, fmt.Sprintf("%d (%s)", i+1, c.Machines[i].Name))
	}
	return Machine{}, diag.Errorf(perfwarp.Place{File: c.file}, "choose the row of ceilings that fits the run: %s", strings.Join(choices, ", "))
}

const carmKind input.Kind = "a roofline table of the CARM Tool"

// The table ends with a pair of columns for each of these levels, and then for each of the two
// peaks. A pair is a rate and the instructions per cycle.
var carmLevels = [...]string{"L1", "L2", "L3", "DRAM"}

const carmRates = len(carmLevels) + 2

// ReadCARMFile is [ReadCARM] for the file at path.
func ReadCARMFile(ctx context.Context, path string, opts ReadOptions) (*Ceilings, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, ReadCARM)
}

// ReadCARM reads the CSV file in which the CARM Tool stores its measurements, a
// machine to a row. A rate that is 0 or empty was not measured, and is left out.
func ReadCARM(ctx context.Context, r io.Reader, opts ReadOptions) (*Ceilings, error) {
	file := perfwarp.Place{File: opts.Name}
	text, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(file, err)
	}
	data, err := input.ReadAll(text, input.Small(opts.Limits))
	if err != nil {
		return nil, diag.At(file, err)
	}
	rest := dropTitle(data)
	if !bytes.Contains(bytes.ToLower(rest), []byte("gflop/s")) {
		if len(rest) < len(data) {
			return nil, diag.At(file, diag.Truncatedf("the table ends before its header does"))
		}
		return nil, input.WrongKind(opts.Name, data[:min(len(data), input.HeadBytes)], carmKind)
	}
	t, err := sheet.Read(ctx, bytes.NewReader(rest), sheet.Options{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: opts.Limits, HasHeader: true})
	if err != nil {
		return nil, err
	}
	var units string
	var rates []int // their columns
	for col, name := range t.Header {
		if key := sheet.Key(name); key == "gbs" || key == "gflops" {
			units, rates = units+key+" ", append(rates, col)
		}
	}
	switch {
	case t.Len() == 0:
		return nil, diag.At(file, diag.Truncatedf("the table has no row of ceilings"))
	case units != strings.Repeat("gbs ", len(carmLevels))+"gflops gflops ":
		return nil, diag.At(file, diag.Formatf("this table lacks the %d rates of %s: four columns of GB/s and then two of Gflop/s", carmRates, carmKind))
	}
	if err := t.CheckTotals(); err != nil {
		return nil, err
	}
	c := &Ceilings{Warnings: t.Warnings, file: opts.Name}
	for row := range t.Len() {
		m, err := carmMachine(t, row, rates)
		if err != nil {
			return nil, err
		}
		c.Machines = append(c.Machines, m)
	}
	return c, nil
}

var titleLine = regexp.MustCompile(`(?i)[^\r\n]*Size:[^\r\n]*`)

// dropTitle blanks the row of cache sizes, which is as wide as the header and would be mistaken
// for it. The other lines keep their numbers.
func dropTitle(data []byte) []byte {
	at := titleLine.FindIndex(data[:min(len(data), input.HeadBytes)])
	if at == nil {
		return data
	}
	return slices.Concat(data[:at[0]], data[at[1]:])
}

func carmMachine(t *sheet.Table, row int, columns []int) (Machine, error) {
	var rates [carmRates]float64
	for i, col := range columns {
		rate, err := t.Float(row, col)
		switch {
		case err != nil:
			return Machine{}, err
		case rate < 0 || math.IsInf(rate, 0):
			return Machine{}, diag.Errorf(t.Place(row, col), "a rate cannot be %v", rate)
		case rate > 0:
			rates[i] = rate
		}
	}
	m := Machine{Name: carmName(t, row), Peak: rates[len(carmLevels)], FMAPeak: rates[len(carmLevels)+1]}
	for i, name := range carmLevels {
		if rates[i] > 0 {
			m.Levels = append(m.Levels, Level{name, rates[i]})
		}
	}
	return m, nil
}

// carmName says how a row was measured, as in "avx2, dp, 1 thread".
func carmName(t *sheet.Table, row int) string {
	var parts []string
	for _, name := range []string{"ISA", "Precision", "Threads"} {
		col := t.Column(name)
		if col < 0 || t.Cell(row, col) == "" {
			continue
		}
		switch cell := t.Cell(row, col); {
		case name != "Threads":
			parts = append(parts, cell)
		case cell == "1":
			parts = append(parts, "1 thread")
		default:
			parts = append(parts, cell+" threads")
		}
	}
	return strings.Join(parts, ", ")
}

// LoadCeilings reads ceilings as a user gives them on a command line: either the path of a
// file for [ReadCARMFile], or the numbers themselves in the form that [ParseMachine] takes.
func LoadCeilings(ctx context.Context, pathOrNumbers string, opts ReadOptions) (*Ceilings, error) {
	if _, err := os.Stat(pathOrNumbers); err == nil || !strings.Contains(pathOrNumbers, "=") {
		return ReadCARMFile(ctx, pathOrNumbers, opts)
	}
	machine, err := ParseMachine(pathOrNumbers)
	if err != nil {
		return nil, err
	}
	return &Ceilings{Machines: []Machine{machine}}, nil
}

// Package lammps reads the timing tables of a LAMMPS log as a profile with the
// metrics of a Caliper spot profile, so that the two can stand side by side.
package lammps

import (
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options are those that every reader has.
type Options struct {
	Name        string
	KeepPartial bool
	Limits      perfwarp.Limits
}

var (
	versionLine = regexp.MustCompile(`^LAMMPS \((.*)\)$`)
	loopLine    = regexp.MustCompile(`^Loop time of +(\S+) on +(\d+) procs.* for +(\d+) steps with +(\d+) atoms`)
	oldRow      = regexp.MustCompile(`^(Pair|Bond|Kspce|Neigh|Comm|Outpt|Other) +time \(%\) = +(\S+) \(.*\)$`) // until 2015
	oldNames    = map[string]string{"Kspce": "Kspace", "Outpt": "Output"}
)

// A loop is one run or minimize command.
type loop struct {
	seconds  float64
	sections []section
}

type section struct {
	name          string
	min, avg, max float64
}

// A parser holds what has been read of a log so far.
type parser struct {
	lines    *input.Lines
	metadata map[string]string
	loops    []loop
	budget   input.Budget
	running  bool // a loop has begun and not yet told its time
	inTable  bool
}

// Read returns the root "Loop" with a child for each section, such as Pair and
// Comm, summed over the log's runs. The metadata has application_name,
// lammps.version, and from the last run mpi.world.size, steps and atoms.
func Read(ctx context.Context, r io.Reader, opts Options) (*calltree.Profile, error) {
	text, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	head := string(input.Head(text))
	p := parser{lines: input.NewLines(text, opts.Name, opts.Limits), metadata: map[string]string{"application_name": "lammps"}}
	p.budget = input.NewBudget(opts.Limits)
	for err == nil && p.lines.Scan() {
		if p.lines.Place().Line%1024 == 1 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		err = p.line(strings.TrimSpace(p.lines.Text()))
	}
	warnings, err := p.end(err, opts.KeepPartial)
	switch {
	case err != nil:
		return nil, err
	case len(p.loops) > 0:
		profile := p.profile()
		profile.Warnings = warnings
		return profile, nil
	case p.metadata["lammps.version"] == "":
		return nil, input.WrongKind(opts.Name, []byte(head), input.LAMMPS)
	}
	return nil, diag.Errorf(perfwarp.Place{File: opts.Name}, "the log has no finished run, so it has no times")
}

func (p *parser) line(line string) error {
	switch {
	case p.inTable && strings.Contains(line, "|"):
		return p.tableRow(strings.SplitN(line, "|", 7))
	case line == "" || strings.HasPrefix(line, "---"):
	case strings.HasPrefix(line, "LAMMPS ("):
		if m := versionLine.FindStringSubmatch(line); m != nil {
			p.metadata["lammps.version"] = m[1]
		}
	case strings.HasPrefix(line, "Per MPI rank memory"), strings.HasPrefix(line, "Memory usage per processor"):
		p.running = true
	case strings.HasPrefix(line, "Loop time of"):
		return p.loopLine(line)
	case len(p.loops) == 0:
	case strings.HasPrefix(line, "MPI task timing"):
		p.inTable = true
	case strings.Contains(line, "time (%) ="):
		if m := oldRow.FindStringSubmatch(line); m != nil {
			if name, ok := oldNames[m[1]]; ok {
				m[1] = name
			}
			return p.add(m[1], "", m[2], "")
		}
	}
	return nil
}

func (p *parser) loopLine(line string) error {
	m := loopLine.FindStringSubmatch(line)
	if m == nil || p.inTable {
		return diag.Errorf(p.lines.Place(), "a run's summary is damaged here")
	}
	seconds, err := p.seconds(m[1])
	if err != nil {
		return err
	}
	p.metadata["mpi.world.size"], p.metadata["steps"], p.metadata["atoms"] = m[2], m[3], m[4]
	p.loops, p.running = append(p.loops, loop{seconds: seconds}), false
	return p.spend(0)
}

func (p *parser) tableRow(cells []string) error {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	switch {
	case cells[0] == "Section":
		return nil
	case len(cells) < 6 || cells[2] == "":
		return diag.Errorf(p.lines.Place(), "a row of the timing table lacks cells")
	}
	return p.add(cells[0], cells[1], cells[2], cells[3])
}

// add takes a row of either layout. Both end with Other.
func (p *parser) add(name, least, mean, most string) (err error) {
	s := section{name: strings.Clone(name)}
	for i, to := range []*float64{&s.min, &s.avg, &s.max} {
		if text := []string{least, mean, most}[i]; text == "" {
			*to = math.NaN()
		} else if *to, err = p.seconds(text); err != nil {
			return err
		}
	}
	last := &p.loops[len(p.loops)-1]
	p.inTable = name != "Other"
	if !p.inTable {
		s.avg = last.remainder(s.avg)
	}
	last.sections = append(last.sections, s)
	return p.spend(len(name))
}

// spend accounts for a run or a section, each of which may become a node.
func (p *parser) spend(nameBytes int) error {
	return diag.At(p.lines.Place(), p.budget.Spend(256+2*nameBytes, "runs and their sections"))
}

// remainder returns the time of Other without that of Sync, which LAMMPS counts
// under both when its rows add up to more than the loop.
func (l *loop) remainder(other float64) float64 {
	excess, sync := other-l.seconds, 0.0
	for _, s := range l.sections {
		excess += s.avg
		if s.name == "Sync" {
			sync = s.avg
		}
	}
	if excess > sync/2 {
		return other - sync
	}
	return other
}

// seconds parses a time. It may be negative, since LAMMPS computes Other as a remainder.
func (p *parser) seconds(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(v) < 1e15) {
		return 0, diag.Errorf(p.lines.Place(), "%q is not a time in seconds", text)
	}
	return v, nil
}

// end tells a cut log from a whole one, given the error that stopped the parser.
func (p *parser) end(err error, keepPartial bool) ([]perfwarp.Warning, error) {
	var warnings diag.Warnings
	switch {
	case err != nil && !p.lines.Unended(), errors.Is(err, perfwarp.ErrLimit):
		return nil, err
	case p.lines.Err() != nil:
		err = p.lines.Err()
	case err != nil || p.inTable || p.running:
		err = diag.At(p.lines.Place(), diag.Truncatedf("its last run has no whole summary"))
	case p.lines.Unended():
		warnings.Addf(p.lines.Place(), "the last line has no newline, so the log may be cut short")
	}
	if keepPartial && errors.Is(err, perfwarp.ErrTruncated) {
		err = nil
		if p.inTable {
			p.loops = p.loops[:len(p.loops)-1]
		}
		warnings.Addf(p.lines.Place(), "the log is cut short: only its %d whole runs count", len(p.loops))
	}
	for i, l := range p.loops {
		if len(l.sections) == 0 {
			warnings.Addf(perfwarp.Place{File: p.lines.Place().File}, "run %d has no timing table, so its %g s are in no section", i+1, l.seconds)
		}
	}
	return warnings.List(), err
}

func (p *parser) profile() *calltree.Profile {
	const inclusive, exclusive = "Avg time/rank", "Avg time/rank (exc)"
	var b calltree.Builder
	ranks, _ := strconv.Atoi(p.metadata["mpi.world.size"])
	overRanks := func(name string, rule calltree.Rule) calltree.Metric {
		return calltree.Metric{Name: name, Unit: "sec", Inclusive: true, OverRanks: rule, NumRanks: ranks, Quantity: "time"}
	}
	least, most := b.Metric(overRanks("Min time/rank", calltree.Min)), b.Metric(overRanks("Max time/rank", calltree.Max))
	whole := overRanks(inclusive, calltree.Mean)
	whole.Twin = exclusive
	mean := b.Metric(whole)
	own := b.Counter(calltree.Metric{Name: exclusive, Unit: "sec", Twin: inclusive, OverRanks: calltree.Mean, NumRanks: ranks})
	root := b.Path("Loop")
	for _, l := range p.loops {
		b.Add(root, mean, l.seconds)
		if len(l.sections) == 0 {
			b.Add(root, own, l.seconds)
		}
		for _, s := range l.sections {
			node := b.Child(root, b.Name(s.name))
			b.Add(node, least, s.min)
			b.Add(node, most, s.max)
			b.Add(node, mean, s.avg)
			b.Add(node, own, s.avg)
		}
	}
	profile := b.Profile()
	profile.Metadata = p.metadata
	return profile
}

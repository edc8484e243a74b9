package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/paraver"
)

// Scale holds the flags for traces that are too large to take whole.
type Scale struct {
	From   duration       `arg:"--from" placeholder:"TIME" help:"take only bursts that end after this time, as in 1.5s"`
	To     duration       `arg:"--to" placeholder:"TIME" help:"take only bursts that begin before this time"`
	Tasks  []taskRange    `arg:"--tasks" placeholder:"TASK" help:"take only these tasks, counted from 1 as in Paraver: 1 5 9-16"`
	Memory *size          `arg:"--memory" placeholder:"SIZE" help:"stay within this much memory, as in 512MB: one pass samples and fits, a second labels and writes"`
	Shard  *paraver.Shard `arg:"--shard" placeholder:"I/N" help:"sample share I (from 0) of N of the trace into sample-I-of-N.arrow; with --model, label it into labels-I-of-N.arrow"`
	Merge  []string       `arg:"--merge" placeholder:"FILE" help:"fit the model and draw the pictures from the samples of all shards; with --model, write the other outputs from their labels"`
}

func (s *Scale) checkScale() error {
	switch {
	case s.To != 0 && s.To <= s.From:
		return cli.Usagef("--to must come after --from")
	case s.Shard != nil && len(s.Merge) > 0:
		return cli.Usagef("give --shard or --merge, not both")
	}
	return nil
}

func (s *Scale) inPasses() bool { return s.Memory != nil || s.Shard != nil || len(s.Merge) > 0 }

func (s *Scale) windowed() bool { return s.From != 0 || s.To != 0 || len(s.Tasks) > 0 }

func (s *Scale) window() paraver.Options {
	opts := paraver.Options{From: time.Duration(s.From), To: time.Duration(s.To)}
	for _, r := range s.Tasks {
		for task := r.first; task <= r.last; task++ {
			opts.Tasks = append(opts.Tasks, task)
		}
	}
	return opts
}

// checkTasks refuses a task that the trace does not have.
func (s *Scale) checkTasks(h *paraver.Header) error {
	most := 0
	for _, a := range h.Applications {
		most = max(most, len(a.Tasks))
	}
	if i := slices.IndexFunc(s.Tasks, func(r taskRange) bool { return r.last > most }); i >= 0 {
		return cli.Usagef("--tasks names %d, but the trace has tasks 1 to %d", s.Tasks[i].last, most)
	}
	return nil
}

// A taskRange is one task, or all from the first to the last.
type taskRange struct{ first, last int }

func (r *taskRange) UnmarshalText(text []byte) error {
	const mostTasks = 1 << 24
	first, last, isRange := strings.Cut(string(text), "-")
	if !isRange {
		last = first
	}
	r.first, _ = strconv.Atoi(first)
	r.last, _ = strconv.Atoi(last)
	if r.first < 1 || r.last < r.first || r.last > mostTasks {
		return fmt.Errorf("%q is no task or range of tasks counted from 1, such as 5 or 9-16", text)
	}
	return nil
}

// A size is a number of bytes, written with M, G or T, which are powers of 1000,
// or with Mi, Gi or Ti. A B may follow.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	written := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(string(text))), "B")
	for unit, bytes := range map[string]float64{"M": 1e6, "G": 1e9, "T": 1e12, "MI": 1 << 20, "GI": 1 << 30, "TI": 1 << 40} {
		number, hasUnit := strings.CutSuffix(written, unit)
		if v, err := strconv.ParseFloat(strings.TrimSpace(number), 64); hasUnit && err == nil && v > 0 && v*bytes < math.MaxInt64 {
			*s = size(v * bytes)
			return nil
		}
	}
	return fmt.Errorf("%q is no size, such as 512MB or 2GiB", text)
}

package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/paraver"
)

type flags struct {
	Trace             string   `arg:"positional,required" help:"a .prv file, gzipped or not; its .pcf and .row are optional"`
	Features          []string `arg:"--features" placeholder:"NAME" help:"columns, counters, IPC, CPI, branch_miss_rate, stall_ratio, l3_miss_rate or NAME=A/B; add :log or :linear to choose a scale [default: d_PAPI_TOT_INS d_IPC, or Duration without counters]"`
	FeatureSet        string   `arg:"--feature-set" placeholder:"SET" help:"computational, memory, temporal, phase, speculation, stall or cache"`
	MinDuration       duration `arg:"--min-duration" placeholder:"TIME" help:"filter out shorter bursts: nanoseconds, or with a unit as in 10us"`
	MinInstructions   count    `arg:"--min-tot-ins" placeholder:"N" help:"filter out bursts of fewer instructions"`
	IgnoreInstruction bool     `arg:"--ignore-instruction-filters" help:"switch --min-tot-ins off"`
	IgnoreUseColumn   bool     `arg:"--ignore-use-column" help:"accepted for GeeWarp's command lines: there is no hidden filter for it to lift, and it cancels none that you give"`
	BurstEvents       []uint32 `arg:"--burst-events" placeholder:"TYPE" help:"event types that delimit bursts, in place of Running states"`
	clustering.Flags
	Scale
	cli.Partial
}

func (flags) Description() string {
	return "Cluster the CPU bursts of a Paraver trace, and write the clusters back into it."
}

func (flags) Epilogue() string {
	return `Writes STEM.clustered.prv, .pcf and .row; original_units_with_clusters.csv, normalized_points.csv
and warped_points.csv (ClusterID 5 is noise, 6 the first cluster); clusters_info.csv; model.arrow;
and four pictures. With --eps, --min-points and --fscm-mode none it is textbook DBSCAN.

Examples:
  cluster trace.prv --outdir results
  cluster trace.prv --features Duration TaskId --min-duration 1ms
  cluster second.prv --model results/model.arrow --outdir second
  cluster huge.prv --memory 512MB --outdir results

On many machines, with each I from 0 to N-1:
  cluster huge.prv --shard I/N
  cluster huge.prv --merge sample-*.arrow
  cluster huge.prv --model model.arrow --shard I/N
  cluster huge.prv --model model.arrow --merge labels-*.arrow`
}

// features returns those that the user named, if any.
func (f *flags) features() ([]string, error) {
	if f.FeatureSet == "" {
		return f.Features, nil
	}
	if len(f.Features) > 0 {
		return nil, cli.Usagef("give --features or --feature-set, not both")
	}
	names, err := feature.Set(f.FeatureSet)
	if err != nil {
		return nil, cli.Usagef("%v", err)
	}
	return names, nil
}

func (f *flags) burstOptions(env *cli.Env) paraver.BurstOptions {
	opts := paraver.BurstOptions{Options: f.window(), MinDuration: time.Duration(f.MinDuration), Events: f.BurstEvents}
	opts.KeepPartial, opts.Progress = f.KeepPartial, env.Progress("trace")
	if !f.IgnoreInstruction {
		opts.MinInstructions = int64(f.MinInstructions)
	}
	return opts
}

// A count is a whole number that is not negative, and may be written as 1e6.
type count int64

func (c *count) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(v >= 0 && v < math.MaxInt64) {
		return fmt.Errorf("%q is no number from 0 up", text)
	}
	*c = count(math.Ceil(v))
	return nil
}

// A duration is a count of nanoseconds, or a number with a unit.
type duration count

func (d *duration) UnmarshalText(text []byte) error {
	if (*count)(d).UnmarshalText(text) == nil {
		return nil
	}
	v, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || v < 0 {
		return fmt.Errorf("%q is no time, such as 10000 (nanoseconds), 10us or 1.5ms", text)
	}
	*d = duration(v)
	return nil
}

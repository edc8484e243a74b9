package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver"
)

type flags struct {
	Traces            []string     `arg:"positional,required" placeholder:"TRACE" help:"a .prv file, gzipped or not, whose .pcf and .row are optional, or an .otf2; several are a series, in which a phase keeps its id"`
	MinShare          *percent     `arg:"--min-share" placeholder:"P%" help:"clusters with less of the time get the id 4, Threshold Filtered; 0 keeps all [default: 0.1%; 0 with --eps]"`
	Features          []string     `arg:"--features" placeholder:"NAME" help:"columns, counters, IPC, CPI, branch_miss_rate, stall_ratio, l3_miss_rate or NAME=A/B; add :log or :linear to choose a scale [default: d_PAPI_TOT_INS d_IPC, or Duration without counters]"`
	FeatureSet        string       `arg:"--feature-set" placeholder:"SET" help:"computational, memory, temporal, phase, speculation, stall or cache"`
	MinDuration       cli.Duration `arg:"--min-duration" placeholder:"TIME" help:"filter out shorter bursts: nanoseconds, or with a unit as in 10us"`
	MinInstructions   cli.Count    `arg:"--min-tot-ins" placeholder:"N" help:"filter out bursts of fewer instructions"`
	IgnoreInstruction bool         `arg:"--ignore-instruction-filters" help:"switch --min-tot-ins off"`
	IgnoreUseColumn   bool         `arg:"--ignore-use-column" help:"accepted for GeeWarp's command lines: there is no hidden filter for it to lift, and it cancels none that you give"`
	BurstEvents       []uint32     `arg:"--burst-events" placeholder:"TYPE" help:"event types that delimit bursts, in place of Running states"`
	clustering.Flags
	Scale
}

// Scale holds the flags for traces that are too large to take whole.
type Scale struct {
	From   cli.Duration `arg:"--from" placeholder:"TIME" help:"take only bursts that end after this time, as in 1.5s"`
	To     cli.Duration `arg:"--to" placeholder:"TIME" help:"take only bursts that begin before this time"`
	Tasks  []cli.Range  `arg:"--tasks" placeholder:"TASK" help:"take only these tasks, counted from 1 as in Paraver: 1 5 9-16"`
	Memory cli.Size     `arg:"--memory" placeholder:"SIZE" help:"stay within this much memory, as in 512MB, for a Paraver trace: one pass samples and fits, a second labels and writes"`
	Shard  *phase.Shard `arg:"--shard" placeholder:"I/N" help:"do share I (from 0) of N of a step: sample the trace into sample-I-of-N.arrow; with --model and --survey, write part-I-of-N.json and its data; with --merge of parts, copy them into place; with --model alone, label it into labels-I-of-N.arrow"`
	Survey string       `arg:"--survey" placeholder:"FILE" help:"the survey.json that the merge of the samples wrote, with which each shard can write its own part"`
	Merge  []string     `arg:"--merge" placeholder:"FILE" help:"write the model, the survey and the pictures from the samples of all shards; with --model, write the other outputs from their parts or labels"`
}

func (flags) Description() string {
	return "Cluster the CPU bursts of a trace, and write it with its clusters for Paraver."
}

func (flags) CommonFlags() []string {
	return []string{"--outdir", "--features", "--min-duration", "--from", "--to", "--model", "--no-plots", "--memory"}
}

func (flags) Epilogue() string {
	return `Writes STEM.clustered.prv, .pcf and .row; original_units_with_clusters.csv, normalized_points.csv
and warped_points.csv (ClusterID 4 is too small a cluster, 5 noise, 6 the first cluster);
clusters_info.csv; model.arrow; and four pictures. For a series, each of those starts with its
trace's STEM, and tracking.csv and trends.png compare the traces. With --eps, --min-points and
--fscm-mode none it is textbook DBSCAN.

Examples:
  cluster trace.prv --outdir results
  cluster run_4.prv run_8.prv run_16.prv --outdir series
  cluster trace.prv --features Duration TaskId --min-duration 1ms
  cluster second.prv --model results/model.arrow --outdir second
  cluster huge.prv --memory 512MB --outdir results

On many machines, with each I from 0 to N-1 (sample, fit, write, place, finish):
  cluster huge.prv --shard I/N
  cluster huge.prv --merge sample-*.arrow
  cluster huge.prv --model model.arrow --survey survey.json --shard I/N
  cluster huge.prv --model model.arrow --merge part-*.json --shard I/N
  cluster huge.prv --model model.arrow --merge part-*.json`
}

// check also turns a feature set into its features.
func (f *flags) check() (err error) {
	switch {
	case len(f.Traces) > 1 && (f.inPasses() || f.Model != "" || f.NoDBSCAN):
		return cli.Usagef("--memory, --shard, --merge, --model and --no-dbscan take one trace")
	case f.MinShare != nil && (f.Model != "" || f.NoDBSCAN):
		return cli.Usagef("--min-share shapes a new model's clusters, so it cannot go with --model or --no-dbscan")
	case f.To != 0 && f.To <= f.From:
		return cli.Usagef("--to must come after --from")
	case f.Survey != "" && (f.Model == "" || f.Shard == nil || len(f.Merge) > 0):
		return cli.Usagef("--survey goes with --model and --shard, and not with --merge")
	case slices.ContainsFunc(f.Merge, isPart) && slices.ContainsFunc(f.Merge, func(path string) bool { return !isPart(path) }):
		return cli.Usagef("a --merge of parts takes only the part-*.json files, which name their pieces")
	case f.mergesParts() && f.Model == "":
		return cli.Usagef("a --merge of parts needs their --model")
	case f.Shard != nil && len(f.Merge) > 0 && !f.mergesParts():
		return cli.Usagef("give --shard or --merge, not both, unless the merge is of parts")
	case f.FeatureSet != "" && len(f.Features) > 0:
		return cli.Usagef("give --features or --feature-set, not both")
	case f.FeatureSet != "":
		if f.Features, err = feature.Set(f.FeatureSet); err != nil {
			return cli.Usagef("%v", err)
		}
	}
	if f.IgnoreInstruction {
		f.MinInstructions = 0
	}
	return nil
}

func (f *flags) inPasses() bool { return f.Memory != 0 || f.Shard != nil || len(f.Merge) > 0 }

func (f *flags) mergesParts() bool { return len(f.Merge) > 0 && isPart(f.Merge[0]) }

func isPart(path string) bool { return strings.HasSuffix(path, ".json") }

func (f *flags) burstOptions(env *cli.Env) paraver.BurstOptions {
	return paraver.BurstOptions{
		MinDuration: time.Duration(f.MinDuration), MinInstructions: int64(f.MinInstructions), Events: f.BurstEvents,
		Options: paraver.Options{
			From: time.Duration(f.From), To: time.Duration(f.To), Tasks: slices.Concat(f.Tasks...),
			KeepPartial: f.KeepPartial, Limits: f.Limits(), Progress: env.Progress("trace"),
		},
	}
}

// A percent is a share that is written with its sign, so that nobody takes 0.5% for a half.
type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	number, signed := strings.CutSuffix(string(text), "%")
	v, err := strconv.ParseFloat(number, 64)
	if err != nil || !signed && v != 0 || !(v >= 0 && v < 100) {
		return fmt.Errorf("%q is not a share below 100%%, such as 0.5%%", text)
	}
	*p = percent(v / 100)
	return nil
}

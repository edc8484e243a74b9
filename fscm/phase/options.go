package phase

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
)

// DefaultMinShare is the share of the time below which a cluster is too small to be a phase.
const DefaultMinShare = 0.001

// Options adjust the clustering. The zero value needs no tuning.
type Options struct {
	// Options shape a new model. The default Weight is Duration. The default MinShare
	// is [DefaultMinShare], or 0 with an Eps, and a negative one keeps every cluster.
	pipeline.Options
	// Model, unless it is nil, labels the bursts in place of a new one, so that
	// they get the cluster ids of an earlier run. It brings its own features, and
	// of the other options only Weight and Mask then apply.
	Model *pipeline.Model
}

// The columns that tell the order of some bursts, as [paraver.Bursts] has them.
var (
	callColumns   = []string{"Call_Before", "Call_After", "Caller"}
	threadColumns = []string{"ApplId", "TaskId", "ThreadId"}
)

const timeColumn = "Begin_Time"

// forBursts returns the pipeline's options, with the defaults that suit some bursts of
// so many threads. If that number is 0, all the threads have some of the bursts.
func (o Options) forBursts(bursts arrow.Record, threads int) pipeline.Options {
	opts, schema := o.Options, bursts.Schema()
	opts.Weight = cmp.Or(opts.Weight, "Duration")
	if len(opts.Features) == 0 {
		opts.Features = feature.ForBursts(bursts)
	}
	if opts.MinShare == 0 && opts.Eps == 0 {
		opts.MinShare = DefaultMinShare
	}
	opts.MinShare = max(opts.MinShare, 0)

	features, _ := feature.Resolve(schema, opts.Features...) // The pipeline reports what is wrong with them.
	m, ok := measuresOf(features)
	if !ok || opts.Eps > 0 || opts.NoDBSCAN || opts.Join != nil || opts.Groups != nil {
		return opts
	}
	absent := func(name string) bool { return !schema.HasField(name) }
	if !slices.ContainsFunc(callColumns, absent) {
		opts.Groups = callColumns
	}
	if !absent(timeColumn) {
		opts.Keep = slices.DeleteFunc(slices.Concat([]string{timeColumn}, threadColumns), absent)
	}
	opts.Join = func(ctx context.Context, d *pipeline.Draft) ([]int32, error) { return join(ctx, d, m, threads) }
	if opts.Tolerance == nil {
		opts.Tolerance = slices.Repeat([]float64{math.Inf(1)}, len(features))
		opts.Tolerance[m.work] = m.tolerance()
	}
	return opts
}

// The measures of some bursts say which of their features tell what.
type measures struct {
	work    int  // the feature that says how much a burst does
	ipc     int  // the one that says how fast, or -1
	counted bool // whether work is a count of instructions, and not a duration
}

// measuresOf reports whether the features are instructions and IPC, or the duration alone.
// Only with those is it known what it means for two bursts to do the same work.
func measuresOf(features []feature.Feature) (measures, bool) {
	m := measures{
		work: slices.IndexFunc(features, feature.Feature.IsInstructions), ipc: slices.IndexFunc(features, feature.Feature.IsIPC), counted: true,
	}
	if len(features) == 1 && features[0].Column == "Duration" && features[0].Divisor == "" {
		return measures{ipc: -1}, features[0].Log
	}
	return m, len(features) == 2 && m.work >= 0 && m.ipc >= 0 && features[m.work].Log
}

// same returns the ratio up to which two bursts do about the same work. Counts of
// instructions are nearly exact, whereas durations vary with all else that a machine does.
func (m measures) same() float64 {
	if m.counted {
		return 1.15
	}
	return 1.5
}

// tolerance returns the share by which the work of a later burst may differ from that of its phase.
func (m measures) tolerance() float64 { return m.same() - 1 }

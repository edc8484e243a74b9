package caliper

import (
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Options adjust reading. The zero value is the default.
type Options struct {
	// Name is the file's name in errors. The functions that take a path default to it.
	Name string
	// KeepPartial keeps the whole records of a .cali file that is cut short,
	// with a warning. Such a file has lost its globals.
	KeepPartial bool
	// Metrics, unless nil, names the metrics to put in a profile. Their twins, and
	// what it takes to combine them, come with them. Other values may be skipped unparsed.
	Metrics []string
	// Snapshots keeps the snapshots of a time series apart, each below a root of its own,
	// in time order. [calltree.Profile.Split] then gives a profile for each, with its number
	// or its first iteration as the metadata [SnapshotKey].
	Snapshots bool
	// Hatchet gives the values that Hatchet and benchpark have, right or not: every metric
	// adds up, and there are no nodes for sampled functions or for time outside all regions.
	Hatchet bool
	// Limits bound the input. DocumentBytes bounds a JSON file, and for
	// .cali each of the table of nodes and the values of the profiles.
	Limits Limits
	// Allocator holds the batches of [Reader.Batches]. The default is Go's.
	Allocator memory.Allocator
	// Progress is told the bytes read, and their total if that is known.
	Progress func(done, total int64)
}

// These are the types that all readers share. Package [perfwarp] describes their fields.
type (
	// An Error says where an input is bad, and why.
	Error = perfwarp.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = perfwarp.Warning
	// Limits bound what an input may make the reader do.
	Limits = perfwarp.Limits
)

// The kinds of bad input, for [errors.Is].
var (
	ErrTruncated = perfwarp.ErrTruncated // the file ends early; see [Options.KeepPartial]
	ErrLimit     = perfwarp.ErrLimit     // the file exceeds one of the [Limits]
	ErrFormat    = perfwarp.ErrFormat    // the file is not Caliper's
)

func tooLarge(what string, limits Limits) error {
	return diag.Limit("bytes of "+what, limits.DocumentBytes, "Limits.DocumentBytes")
}

func tooDeep(limits Limits) error {
	return diag.Limit("levels of nesting", int64(limits.Depth), "Limits.Depth")
}

package cli

import (
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// Runs holds the flags that choose and prepare runs. Embed it in the flags of a program
// that sets profiles side by side.
type Runs struct {
	Where  []query.Condition  `arg:"--where,separate" placeholder:"CONDITION" help:"use only runs whose metadata passes a test such as cluster=tioga or 'jobsize>=64'; may be repeated"`
	Derive []query.Derivation `arg:"--derive,separate" placeholder:"NAME=FORMULA" help:"add a metric, as in 'GB/s = Bytes / time / 1e9'; may be repeated"`
	Ranks  *calltree.Rule     `arg:"--ranks" placeholder:"RULE" help:"how the ranks of a run are combined: sum, mean, max or min"`
	Ignore []string           `arg:"--ignore-metadata,separate" placeholder:"KEY" help:"metadata in which trials may differ; may be repeated"`
}

package caliper

import (
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// SnapshotKey is the metadata key of a snapshot's place in its time series.
const SnapshotKey = "snapshot"

// snapshotAttributes tell the snapshots of a time series apart, best first.
var snapshotAttributes = []string{"timeseries.snapshot", "block", "loop.start_iteration"}

// snapshotAttribute returns the best of them that the file has used so far, or "".
func (p *profiler) snapshotAttribute() string {
	for _, name := range snapshotAttributes {
		if slices.ContainsFunc(p.attributes, func(a Attribute) bool { return a.Name == name }) {
			return name
		}
	}
	return ""
}

// snapshotRoot returns the root of a snapshot. Its name is padded, so that names sort as numbers.
func (p *profiler) snapshotRoot(snapshot string) calltree.Ref {
	root := p.tree.Path(fmt.Sprintf("snapshot %12s", snapshot))
	p.tree.SetAttribute(root, SnapshotKey, snapshot)
	return root
}

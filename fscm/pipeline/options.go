package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/gsom"
)

// Options adjust [Run]. The zero value clusters all numeric columns, untuned.
type Options struct {
	// Features are named as package feature describes. The default is every
	// numeric column but Weight.
	Features []string
	// Weight names a column that says how much each row matters, such as a
	// burst's duration. Clusters are ordered by it, and unless Eps is set, a few
	// heavy rows can make a cluster. By default each row weighs 1.
	Weight string
	// Mask, unless nil, tells for each row whether it takes part.
	Mask []bool
	// MinShare, from 0 to 1, gives the label [Minor] to the rows of each cluster
	// that has a smaller share of the weight.
	MinShare float64

	// Groups names columns of any type. Rows that differ in one of these columns are
	// clustered separately, and a model labels a row only by the clusters of the row's
	// own group. If there are several columns and the model has not seen a row's group,
	// it uses the groups that differ only in the last column.
	Groups []string
	// Join, unless it is nil, merges clusters by evidence that density does not show. It
	// receives a draft, which has too many clusters rather than too few, and in which no
	// row of the sample is noise. It returns an id for each cluster of the draft.
	// Clusters with the same id become one cluster, and those with the id Noise become
	// noise.
	Join func(context.Context, *Draft) ([]int32, error)
	// Keep names numeric columns that Join needs. A null counts as 0.
	Keep []string
	// Tolerance, unless it is nil, has a value for each feature. It is the fraction by
	// which a later row may differ from the rows that the model was fitted to, and still
	// take their label. It may be infinite. The default is a twentieth of the feature's
	// range.
	Tolerance []float64

	// Mode says how the points are projected through the mesh.
	Mode Mode
	// Mesh adjusts the training of the mesh. If its Seed is zero, [Options.Seed] is
	// used.
	Mesh gsom.Options

	// Eps, unless it is 0, asks for textbook DBSCAN on all rows at this distance.
	// Weights then play no part in finding the clusters, a cluster has no minimum size,
	// and a border point joins the cluster whose first core point comes earliest. In
	// mode [None], Eps means the same as ClusteringSuite's eps.
	Eps float64
	// MinPoints is the number of points that a core point has within eps, itself
	// included. By default it grows slowly with the number of rows.
	MinPoints int
	// NoDBSCAN stops after the projection, which leaves every row Unlabeled.
	NoDBSCAN bool

	// SampleSize limits the number of distinct rows that a model is fitted to. The
	// default is 20,000. The sample also takes up to a fifth as many rows for their high
	// weight.
	SampleSize int
	// Seed chooses the samples, where there are more rows than they hold.
	Seed uint64
	// Progress, unless it is nil, is called after each stage.
	Progress func(done, total int64)
}

const maxSampleSize = 1 << 24

// Check returns an error that names the first field that is out of range.
func (o Options) Check() error {
	switch {
	case !o.Mode.valid():
		return fmt.Errorf("unknown mode %d", int(o.Mode))
	case !(o.Eps >= 0) || math.IsInf(o.Eps, 0):
		return fmt.Errorf("eps is %g, but must be a positive number", o.Eps)
	case o.MinPoints < 0:
		return fmt.Errorf("min-points is %d, but must be positive", o.MinPoints)
	case o.SampleSize < 0 || o.SampleSize > maxSampleSize:
		return fmt.Errorf("the sample size is %d, but must lie between 1 and %d", o.SampleSize, maxSampleSize)
	case !(o.MinShare >= 0 && o.MinShare < 1):
		return fmt.Errorf("the least share of a cluster is %g, but must lie from 0 up to 1", o.MinShare)
	case slices.ContainsFunc(o.Tolerance, func(t float64) bool { return !(t >= 0) }):
		return errors.New("a tolerance must not be negative")
	case o.Eps > 0 && (o.Groups != nil || o.Join != nil || o.Tolerance != nil):
		return errors.New("textbook DBSCAN, which an eps asks for, takes no groups, joins or tolerances")
	case o.NoDBSCAN && (o.Eps > 0 || o.MinPoints > 0):
		return errors.New("eps and min-points have no effect without clustering")
	}
	return o.Mesh.Check()
}

func (o Options) withDefaults() Options {
	o.SampleSize = cmp.Or(o.SampleSize, min(max(20_000, o.Mesh.SampleSize), maxSampleSize))
	o.Mesh.Seed = cmp.Or(o.Mesh.Seed, o.Seed)
	if o.Progress == nil {
		o.Progress = func(int64, int64) {}
	}
	return o
}

// A Mode says how points are projected through the mesh.
type Mode int

const (
	// Hybrid locates a point in its cell by a closed formula, and by Newton's iteration
	// where there is no formula or it fails.
	Hybrid Mode = iota
	// Robust always iterates.
	Robust
	// None trains the mesh, but clusters the points as they are.
	None
)

var modeNames = []string{"hybrid", "robust", "none"}

func (m Mode) valid() bool { return m >= 0 && int(m) < len(modeNames) }

func (m Mode) String() string {
	if !m.valid() {
		return fmt.Sprintf("Mode(%d)", int(m))
	}
	return modeNames[m]
}

// MarshalText returns "hybrid", "robust" or "none".
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads the text of [Mode.MarshalText], in any letter case.
func (m *Mode) UnmarshalText(text []byte) error {
	i := slices.Index(modeNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("unknown mode %q: the modes are %s", text, strings.Join(modeNames, ", "))
	}
	*m = Mode(i)
	return nil
}

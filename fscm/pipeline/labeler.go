package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A labeler assigns points to clusters. It marks where the clusters lie by a set of
// labelled points, called landmarks. Its exported fields are stored in a model's header.
//
// With an Eps, the landmarks are DBSCAN's core points, and any other point is labelled
// as a border point would be. Otherwise a point goes to the nearest island of its group.
// It takes the label of the nearest landmark there, provided that it lies within the
// distance that reach gives for that landmark.
type labeler struct {
	Clusters int
	Warped   bool // whether the landmarks lie in X' and not in X
	Eps      float64
	// Axes are the coordinates that count in a distance, ascending.
	Axes []int
	// IDs turns the label of a landmark into a cluster's id. Labels keep the order
	// in which DBSCAN found the clusters, on which its rule for border points depends.
	IDs ranking
	// Islands divide the landmarks into consecutive runs. If it is nil, all landmarks
	// form one island.
	Islands []island `json:",omitempty"`
	// Slack holds, for each of the Axes, the offset from a landmark that does not count
	// towards the distance.
	Slack []float64 `json:",omitempty"`

	landmarks points.Set
	labels    []int32
	reach     []float64 // in units of the island's sides; nil with an Eps

	searches []*search
	byGroup  map[uint64][]*search // the islands of a group, under each of its two hashes
	border   *dbscan.Labeler
}

// An island is a run of landmarks that wide gaps set apart from the others. Distances on
// an island are measured in units of its own sides.
type island struct {
	Group group
	Size  int
	Sides []float64 // along each of the axes
}

// A search finds the nearest landmark of an island.
type search struct {
	first        int // the island's first landmark
	lo, hi       []float64
	sides, slack []float64
	scaled       points.Set
	tree         *spatial.Tree
}

// index prepares the searches. It must precede label.
func (l *labeler) index(ctx context.Context) (err error) {
	set := l.landmarks.Along(l.Axes)
	if l.Eps > 0 {
		rec := set.Record()
		defer rec.Release()
		l.border, err = dbscan.NewLabeler(ctx, rec, l.labels, l.Eps, dbscan.FirstCluster)
		return err
	}
	islands, slack := l.Islands, l.Slack
	if islands == nil {
		islands, slack = []island{{Size: set.Len(), Sides: slices.Repeat([]float64{1}, set.Dim())}}, make([]float64, set.Dim())
	}
	l.searches, l.byGroup = nil, make(map[uint64][]*search)
	first := 0
	for _, land := range islands {
		s := &search{first: first, sides: land.Sides, slack: slack, scaled: points.New(land.Size, set.Dim())}
		own := make(points.Set, set.Dim())
		for a := range own {
			own[a] = set[a][first:][:land.Size]
		}
		s.lo, s.hi = own.Bounds()
		for a := range own {
			for i, v := range own[a] {
				s.scaled[a][i] = s.scale(a, v)
			}
		}
		if s.tree, err = spatial.New(ctx, s.scaled); err != nil {
			return err
		}
		l.searches, l.byGroup[land.Group.All] = append(l.searches, s), append(l.byGroup[land.Group.All], s)
		if leading := land.Group.Leading; leading != 0 {
			l.byGroup[leading] = append(l.byGroup[leading], s)
		}
		first += land.Size
	}
	return nil
}

func (s *search) scale(axis int, v float64) float64 {
	return max(-farthest, min((v-s.lo[axis])/s.sides[axis], farthest))
}

// label returns the id of each point. With nil groups, a point may go to any island.
func (l *labeler) label(ctx context.Context, set points.Set, groups []group) (labels []int32, err error) {
	set = set.Along(l.Axes)
	if l.Eps == 0 {
		labels, err = l.nearest(ctx, set, groups)
	} else {
		rec := set.Record()
		defer rec.Release()
		labels, err = l.border.Label(ctx, rec)
	}
	if err != nil {
		return nil, err
	}
	l.IDs.relabel(labels)
	return labels, nil
}

func (l *labeler) nearest(ctx context.Context, set points.Set, groups []group) ([]int32, error) {
	labels := make([]int32, set.Len())
	return labels, parallel.Ranges(ctx, set.Len(), 1<<13, func(lo, hi int) error {
		p, found := make([]float64, set.Dim()), make([]spatial.Neighbour, 0, 2)
		for i := lo; i < hi; i++ {
			searches := l.searches
			if groups != nil {
				searches = l.byGroup[groups[i].All]
			}
			if searches == nil && groups != nil && groups[i].Leading != 0 {
				searches = l.byGroup[groups[i].Leading]
			}
			labels[i] = Noise
			s := nearestIsland(searches, set.At(i, p))
			if s == nil {
				continue
			}
			for a := range p {
				p[a] = s.scale(a, s.giveWay(a, p[a]))
			}
			found = s.tree.Nearest(p, 1, found)
			if len(found) > 0 && s.within(set.At(i, p), int(found[0].Index), l.reach) {
				labels[i] = l.labels[s.first+int(found[0].Index)]
			}
		}
		return nil
	})
}

// nearestIsland returns the island whose box holds p. Failing that, it returns the
// nearest island, measured in units of each island's own sides, and prefers one that is
// within the slack. It returns nil if there are no islands.
func nearestIsland(searches []*search, p []float64) (nearest *search) {
	var least [2]float64
	for _, s := range searches {
		var distance [2]float64 // beyond the slack, and in all
		for a, v := range p {
			if off := max(s.lo[a]-v, v-s.hi[a]); off > 0 {
				distance[0] += max(0, off-s.slack[a]) / s.sides[a]
				distance[1] += off / s.sides[a]
			}
		}
		if distance[1] == 0 {
			return s
		}
		if nearest == nil || slices.Compare(distance[:], least[:]) < 0 {
			nearest, least = s, distance
		}
	}
	return nearest
}

// giveWay moves a coordinate towards the island's box, as far as the slack allows.
func (s *search) giveWay(axis int, v float64) float64 {
	return max(v-s.slack[axis], min(max(s.lo[axis], min(v, s.hi[axis])), v+s.slack[axis]))
}

// within reports whether p lies within the reach of one of the island's landmarks.
func (s *search) within(p []float64, landmark int, reach []float64) bool {
	square := 0.0
	for a, v := range p {
		off := max(0, math.Abs(s.scale(a, v)-s.scaled[a][landmark])-s.slack[a]/s.sides[a])
		square += off * off
	}
	return math.Sqrt(square) <= reach[s.first+landmark]
}

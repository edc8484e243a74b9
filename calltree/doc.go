// Package calltree holds call trees with their metrics, and the algebra that
// selects their nodes. One [Profile] type serves Caliper regions, perf stacks
// and every other reader.
//
//  1. Get a profile from a reader, or make one with a [Builder].
//  2. Describe some nodes as a [Selection]: in Go, from tests such as
//     [NameContains], axes such as [Subtree], set operators and [Path] patterns;
//     or as text, with [Parse], which also reads Hatchet's queries.
//  3. Ask for their [Profile.Total], list them with [Profile.Select], or keep
//     them alone with [Profile.Filter] or [Profile.Keep].
//  4. Set profiles side by side with [Union], [Intersection], [Merge], [Difference]
//     and [Ratio], or look into one with [Profile.Callers], [Profile.HotPath],
//     [Profile.Derive] and [Profile.Reduce].
//  5. Print the result with [Profile.WriteText], store it with [Profile.Record],
//     or hand it to package flame or pprof.
//
// # Metrics
//
// A [Metric] is exclusive, with the cost of each node alone, or inclusive, with
// that of its subtree. [Profile.Inclusive] and [Profile.Exclusive] give either
// form. An absent value is NaN in Go and null in Arrow. It adds nothing to a
// sum, and a sum of none but absent values is absent. Values are float64, so
// whole numbers are exact up to 2^53.
//
// A metric has one [Rule] by which the regions and snapshots of a rank combine, and
// one for the ranks. Every operation follows them, and where they give no right answer
// it fails with [ErrCannotCombine] or leaves the value absent. Two metrics are twins if one is
// the exclusive form of the other.
//
// A reader declares the rules to its [Builder], and adds each value with its rank and weight:
//
//	a time or a count      Metric{}
//	a largest message      Metric{OverRegions: Max, OverRanks: Max}
//	a ratio or a fraction  Metric{OverRegions: Mean, OverRanks: Mean}, by [Builder.AddWeighted]
//	a stored statistic     Metric{OverRanks: Max, Quantity: "time", NumRanks: n}
//	a problem size         Metric{OverRegions: Same, OverRanks: Same}
//
// Nothing recurses on the depth of a tree, and a selection takes time linear in
// its nodes. The text form is described in docs/selection.md.
package calltree

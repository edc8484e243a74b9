// Package gate tells whether a change has made a program slower, and where.
//
//  1. Load several runs from before the change and several from after it, each side as a
//     [query.Ensemble].
//  2. Call [Judge].
//  3. Act on the [Report]'s Verdict, and show it with [Report.WriteText].
//
// # Method
//
// The whole run, each region's own cost and each region with its callees get a t-test.
// Since a few runs tell little of a region's noise, its estimate is raised towards that of
// regions of like size, and gains degrees of freedom as far as those agree with each other.
// That is the moderated test of Smyth (2004), except that it never lowers an estimate.
// The intervals are widened by Bonferroni's rule, so that they hold all at once.
//
// Cost that has only moved is no regression. Below each region that both sides have, the new
// and the vanished regions are set off against each other and against that region's own cost.
package gate

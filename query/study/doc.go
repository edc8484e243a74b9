// Package study does the everyday work on some profiles from start to end, as the programs
// query, analyze and compare do.
//
//  1. [Load] the profiles of any format under some paths as runs.
//  2. Show them in a [View] with [Write]: as a tree, by rank, by their imbalance and so on.
//     Or pass them to package gate, model or breakdown.
//
// Each step is a few calls of packages query and calltree, for a study that goes another way.
package study

// Package tune suggests which parameters to try next, given the runs so far.
//
//  1. Describe the parameters as a [Space], with [Int], [Real] and [Choice], or
//     with [ParseParameter].
//  2. Gather the runs so far, if any: from profiles with [FromProfiles], from a
//     table with [ReadRuns], or by hand.
//  3. Call [Suggest], run the program with that [Setting], append the [Run], and
//     repeat. Record a failed run too, so that the search avoids its kind.
//     [Command.Run] starts a program and measures it.
//  4. [Best] picks the winner, and [WriteRuns] keeps the runs for later.
//
// Measurements of a real machine are noisy. There, let a [Search] choose each run:
// it ends by measuring the leading settings again, and its [Verdict] says whether the
// best can be told from the rest. A [Table] with its [Origin] keeps such runs.
//
// The first few suggestions form a Latin hypercube. After that, a Gaussian process
// models the ranks of the objective, so its scale and outliers do not matter, and
// the suggestion is the setting of the greatest expected improvement. The model
// learns the noise of the measurements and the weight of each parameter.
// Past 96 runs it holds the best and a spread of the rest, so a step takes no longer.
package tune

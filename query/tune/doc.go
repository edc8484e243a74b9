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
// The first few suggestions form a Latin hypercube. After that, a Gaussian process
// models the ranks of the objective, so its scale and outliers do not matter, and
// the suggestion is the setting of the greatest expected improvement. The model
// learns the noise of the measurements and the weight of each parameter.
package tune

// Package model finds how the cost of each region grows with the parameters of a run, and
// predicts it at a size that was not run.
//
//  1. Load the runs as a [query.Ensemble], at three or more sizes.
//  2. Call [Forecast] with the size to predict.
//  3. Print the regions that will dominate with [Outlook.WriteText], take the table from
//     [Outlook.Record], and the pictures from [Outlook.Charts].
//
// For one series of numbers, call [Fit] and then [Model.Predict].
//
// # Method
//
// A law is a constant and up to two terms, each a product of powers and logarithms of the
// parameters. That is the normal form of Extra-P (Calotoiu et al., SC 2013), with falling
// terms added. Errors are relative, and no law may turn negative as the parameters grow.
//
// A few sizes cannot tell neighbouring laws apart, so each law gets a probability: its
// marginal likelihood, which charges for each coefficient, times a prior that favours the
// exponents of common algorithms. An interval covers the predictions of all laws by those
// probabilities (Hoeting et al., Bayesian Model Averaging, 1999). The law that is shown and
// that predicts is the one nearest to them all.
//
// The whole run, and a region with its callees, can have more terms than one law holds. Where
// the predictions of its parts contradict the law of such a total, or are more certain than it,
// their sum takes its place.
package model

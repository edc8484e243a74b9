// Package breakdown splits runs into computation and communication, averages
// their trials, and draws them as stacked bars and scaling lines.
//
//  1. Load the profiles. [Inherit] gives those that do not know their system, as
//     LAMMPS logs do not, the metadata of their neighbours.
//  2. Take the [Rule] of each one's application from [RuleFor], or from a user's
//     [Changes], and call [Runs.AddProfile]. [Runs.AddAll] does these two steps for a
//     whole ensemble. [Runs.AddTable] takes the rows of a query instead.
//  3. Show [Runs.Warnings], and average with [Runs.Means].
//  4. Print the result with [Means.WriteText]. Take the table from [Means.Record] or
//     [Means.WriteCSV], and the pictures from [Means.Bars] and [Means.Scaling].
package breakdown

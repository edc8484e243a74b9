// Package breakdown splits runs into computation and communication, or into
// their regions, and averages the trials: the tables behind stacked bars and
// scaling charts.
//
//  1. Load the profiles. [Inherit] gives those that do not know their system, as
//     LAMMPS logs do not, the metadata of their neighbours.
//  2. Take the [Rule] of each one's application from [RuleFor], adjust it, and
//     call [Rule.Split] or [Rule.ByRegion]. [FromTable] takes the rows of a query.
//  3. Turn the rows into a record with [Mean], and draw it with package query/chart.
package breakdown

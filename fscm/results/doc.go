// Package results writes a clustering to files. They are the files that the programs
// cluster and curvature write, and they have the names that GeeWarp gives them.
//
//  1. Make a [Folder] whose [Files] create the files, on a disk or anywhere else.
//  2. For a table, call [Folder.WriteTable], [Folder.WriteModel] and [Folder.WritePictures].
//     For a trace, call [Folder.WritePhases], and for several, [Folder.WriteSeries].
//  3. Print the result with [Clusters], and how it was found with [Stages].
package results

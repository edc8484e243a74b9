// Package load finds profiles on disk and reads each with the reader that its
// content calls for. It is the one package that imports them all.
//
//  1. [Find] turns files and folders into a list of paths.
//  2. [Loader] gives the function that package query needs to read them.
//
// [Ensemble] does both in one call, and [ReadFile] reads a single profile.
// [OpenTable] streams the rows of any such file, for export.
//
// # Formats
//
// One table says how to recognise each format, as a file or as a folder, and what it
// yields. [Formats] lists it, and [Identify] looks a path up in it. A file goes to one
// reader only, and a file of an unknown kind is named for what it is.
package load

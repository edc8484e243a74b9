// Package pprof converts between call-tree profiles and the format of pprof.
//
// [Write] exports any [calltree.Profile] for "go tool pprof" and the many
// viewers that read its format. [Read] and [ReadFile] import a profile, such as
// one that a Go program wrote, so that every selection and query applies to it.
package pprof

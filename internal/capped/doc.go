// Package capped tries each default limit on inputs at it and past it, in a
// process that Linux holds to 1 GB of memory and 10 seconds of CPU time. The
// trials write large temporary files and take minutes, so they are benchmarks:
//
//	go test ./internal/capped -bench . -benchtime 1x -timeout 30m
package capped

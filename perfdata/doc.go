// Package perfdata reads the recordings of Linux perf.
package perfdata

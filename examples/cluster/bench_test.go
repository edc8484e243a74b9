package main

import (
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/prvtest"
)

func BenchmarkJobCluster(b *testing.B) {
	trace := prvtest.Large(b)
	wholeJob(b, trace, prvtest.ClusteringSuite(b, "BurstClustering", trace))
}

// BenchmarkHardCluster has 100,000 threads.
func BenchmarkHardCluster(b *testing.B) { wholeJob(b, prvtest.Wide(b)) }

func wholeJob(b *testing.B, trace string, peers ...bench.Peer) {
	b.SetBytes(bench.Size(b, trace))
	clitest.Bench(b, run, jobArgs(trace), append(peers, prvtest.Awk(b, trace))...)
}

func jobArgs(trace string) []string {
	return []string{trace, "--min-duration", "10000", "--min-tot-ins", "10000", "--no-plots", "--outdir", clitest.OutDir}
}

func BenchmarkTwoCores(b *testing.B) { clitest.TwoCores(b, jobArgs(prvtest.Large(b))...) }

package bench

import (
	"os"
	"testing"
	"time"
)

// A Peer is another tool that does the same work.
type Peer struct {
	Name string
	Run  func() Usage // nil if the tool is absent
}

// Tool returns a peer that runs a program with the given arguments; see [Find].
func Tool(tb testing.TB, name string, args ...string) Peer {
	path := Find(name)
	if path == "" {
		return Peer{Name: name}
	}
	return Peer{name, func() Usage { return Command(tb, path, args...) }}
}

// SlowTool is like [Tool], for a program that takes minutes. The program runs only if
// its environment variable is set (see [Find]), and only in the first round.
func SlowTool(tb testing.TB, name string, args ...string) Peer {
	if os.Getenv(variable(name)) == "" {
		return Peer{Name: name}
	}
	var first Usage
	return Peer{name, func() Usage {
		if first.Wall == 0 {
			first = Command(tb, Find(name), args...)
		}
		return first
	}}
}

// Alone reports whether PERFWARP_BENCH_ALONE is set, which keeps all peers from running.
func Alone() bool { return os.Getenv("PERFWARP_BENCH_ALONE") != "" }

// Compare is the loop of a benchmark. In each round it runs ours and then each peer. It
// reports our CPU seconds, our peak memory, and as "x-NAME" the ratio of our CPU time to
// that of each peer. Each time is the least of all rounds, since noise only adds to it,
// and the peak is the greatest. Compare returns the usage that it reports for ours.
func Compare(b *testing.B, ours func() Usage, peers ...Peer) Usage {
	if Alone() {
		peers = nil
	}
	b.ReportAllocs()
	var best Usage
	peerCPU := make([]time.Duration, len(peers))
	for b.Loop() {
		u := ours()
		b.StopTimer()
		best = Usage{least(best.CPU, u.CPU), least(best.Wall, u.Wall), max(best.Peak, u.Peak)}
		for i, p := range peers {
			if p.Run != nil {
				peerCPU[i] = least(peerCPU[i], p.Run().CPU)
			}
		}
		b.StartTimer()
	}
	b.ReportMetric(best.CPU.Seconds(), "cpu-s")
	b.ReportMetric(best.Wall.Seconds(), "wall-s")
	b.ReportMetric(float64(best.Peak)/1e6, "peak-MB")
	for i, p := range peers {
		if p.Run == nil {
			b.Logf("%s did not run: it was not found, or is slow and its variable is not set", p.Name)
			continue
		}
		b.ReportMetric(best.CPU.Seconds()/peerCPU[i].Seconds(), "x-"+p.Name)
	}
	return best
}

func least(sofar, d time.Duration) time.Duration {
	if sofar == 0 {
		return d
	}
	return min(sofar, d)
}

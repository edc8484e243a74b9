// Package pointbench gives the benchmarks of clustering their large point sets,
// and their peers, which are Python modules.
package pointbench

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A Shape makes n points. With [points.New] they are all equal.
type Shape func(n, dim int) points.Set

// Bursts returns simulated bursts, cluster by cluster.
func Bursts(n, dim int) points.Set {
	set, _ := burstset.Generate(1, dim, n)
	return set
}

// Shuffled returns bursts in no order, as a trace has them.
func Shuffled(n, dim int) points.Set {
	return Bursts(n, dim).Take(rand.New(rand.NewPCG(1, 0)).Perm(n))
}

// Dense returns bursts, nine tenths of which are moved into one tiny cluster.
func Dense(n, dim int) points.Set {
	set, r := Bursts(n, dim), rand.New(rand.NewPCG(1, 0))
	for _, values := range set {
		for i := range values {
			if i%10 != 0 {
				values[i] = 0.5 + r.NormFloat64()*0.0005
			}
		}
	}
	return set
}

// Compare calls [bench.Compare] for work on n points in this process. It also reports
// the points per second, and the peak memory per point, which includes the input.
func Compare(b *testing.B, n int, work func(), peers ...bench.Peer) {
	u := bench.Compare(b, func() bench.Usage { return bench.Measure(work) }, peers...)
	b.ReportMetric(float64(n)/u.Wall.Seconds(), "points/s")
	b.ReportMetric(float64(u.Peak)/float64(n), "peak-B/point")
}

//go:embed testdata/peer.py
var script string

// Python returns a peer that times one call of a Python module on set, provided that the
// program named python (see [bench.Find]) has the module. For "dbscan" and "sklearn",
// the arguments are eps and minPoints, and the answer is the label of each core point
// and -1 for each other point. For "minisom", the arguments are the side of the map and
// the number of iterations. Unless check is nil, it is called with the answer.
func Python(b *testing.B, module string, set points.Set, check func(answer []int64), args ...float64) bench.Peer {
	python := bench.Find("python")
	if bench.Alone() || python == "" || exec.CommandContext(b.Context(), python, "-c", "import "+module).Run() != nil {
		return bench.Peer{Name: module}
	}
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	in, out := filepath.Join(b.TempDir(), "points"), filepath.Join(b.TempDir(), "answer")
	var columns bytes.Buffer
	for _, values := range set {
		must(binary.Write(&columns, binary.LittleEndian, values))
	}
	must(os.WriteFile(in, columns.Bytes(), 0o600))
	command := []string{"-c", script, module, in, fmt.Sprint(set.Dim()), out}
	for _, v := range args {
		command = append(command, fmt.Sprint(v))
	}
	return bench.Peer{Name: module, Run: func() bench.Usage {
		bench.Command(b, python, command...)
		data, err := os.ReadFile(out)
		must(err)
		answer := make([]int64, len(data)/8)
		_, err = binary.Decode(data, binary.LittleEndian, answer)
		must(err)
		if check != nil {
			check(answer[1:])
		}
		return bench.Usage{CPU: time.Duration(answer[0])}
	}}
}

package results_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"sync"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/results"
	"github.com/perfwarp/perfwarp/paraver"
)

// memory keeps files by their paths.
type memory struct {
	sync.Mutex
	files map[string]*bytes.Buffer
}

func (m *memory) WriteAll(paths []string, write func([]io.Writer) error) error {
	writers := make([]io.Writer, len(paths))
	m.Lock()
	for i, path := range paths {
		m.files[path] = new(bytes.Buffer)
		writers[i] = m.files[path]
	}
	m.Unlock()
	return write(writers)
}

func (*memory) Supersede(...string) error { return nil }

// This keeps in memory the files that the program cluster would write.
func Example() {
	ctx := context.Background()
	bursts, err := paraver.ReadBurstsFile(ctx, "../../paraver/testdata/phases.prv", paraver.BurstOptions{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := phase.Find(ctx, bursts, phase.Options{})
	if err != nil {
		log.Fatal(err)
	}
	kept := &memory{files: map[string]*bytes.Buffer{}}
	if _, err := (results.Folder{Files: kept, NoPictures: true}).WritePhases(ctx, "phases", bursts, found); err != nil {
		log.Fatal(err)
	}
	bursts.Release()
	for _, path := range slices.Sorted(maps.Keys(kept.files)) {
		fmt.Println(path)
	}
	// Output:
	// clusters_info.csv
	// model.arrow
	// normalized_points.csv
	// original_units_with_clusters.csv
	// phases.clustered.pcf
	// phases.clustered.prv
	// phases.clustered.row
	// warped_points.csv
}

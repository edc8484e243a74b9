package load_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/load"
)

var haloArchive = filepath.Join("..", "..", "calltree", "trace", "otf2", "testdata", "halo")

func TestAnArchiveHasItsTablesByAnyOfItsNames(t *testing.T) {
	// otf2-print shows 1,968 visits and 240 messages. The tree has 17 call paths and its root.
	for _, name := range []string{"", "traces.otf2", "traces"} {
		for table, want := range map[string]int64{"profile": 18, "messages": 240, "counters": 0} {
			batches, rows := testenv.Must(load.OpenTable(t.Context(), filepath.Join(haloArchive, name), load.TableOptions{Table: table})), int64(0)
			for batches.Next() {
				rows += batches.Record().NumRows()
			}
			if rows != want || batches.Err() != nil {
				t.Errorf("%q has %d rows of %s, want %d; %v", name, rows, table, want, batches.Err())
			}
			batches.Release()
		}
	}
	if parts := load.Parts(t.Context(), haloArchive); len(parts) != 18 {
		t.Errorf("got %q", parts)
	}
}

func TestArchivesAreFoundUnlessTheirRunHasAProfile(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []string{"both", "traced"} {
		if err := os.CopyFS(filepath.Join(dir, run), os.DirFS(haloArchive)); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{filepath.Join(dir, "both", "profile.cubex"), filepath.Join(dir, "traced", "traces.otf2")}
	if err := os.WriteFile(want[0], []byte("anchor.xml\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Must(load.Find(t.Context(), []string{dir}, load.FindOptions{})).Paths; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

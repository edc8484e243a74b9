package otf2

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestMessagesInGroupsOfRanksEqualThoseOfOnePass(t *testing.T) {
	usual := groupBytes
	t.Cleanup(func() { groupBytes = usual })
	check := func(t *testing.T, s Source) {
		var lists [2][]string
		for i, size := range []int64{usual, 1} {
			groupBytes = size
			var h trace.Header
			err := s.Read(t.Context(), trace.Selection{Kinds: trace.Message}, &h, func(e *trace.Event) {
				if e.Kind == trace.Message {
					lists[i] = append(lists[i], fmt.Sprint(e.Thread, e.Time, e.End, *e.Message))
				}
			})
			lists[i] = append(lists[i], fmt.Sprint(h.Warnings, err))
		}
		if !slices.Equal(lists[0], lists[1]) {
			t.Errorf("%s: the %d messages differ from the %d of one pass", s.Path, len(lists[1])-1, len(lists[0])-1)
		}
	}
	check(t, Source{Path: "testdata/halo/traces.otf2"})
	t.Run("reference", func(t *testing.T) {
		for _, path := range testenv.Must(filepath.Glob(filepath.Join(testenv.Data(t, "otf2"), "*", "*.otf2"))) {
			check(t, Source{Path: path})
		}
	})
}

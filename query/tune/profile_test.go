package tune

import (
	"testing"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

func TestFromProfiles(t *testing.T) {
	profile := func(block, region string) *calltree.Profile {
		var b calltree.Builder
		seconds := b.Metric(calltree.Metric{Name: "time"})
		b.Add(b.Path("main"), seconds, 1)
		b.Add(b.Path("main", region), seconds, 4)
		p := b.Profile()
		p.Metadata = map[string]string{"block": block, "user": "x"}
		return p
	}
	profiles := []*calltree.Profile{profile("16", "solve"), profile("32", "abort")}
	objective := query.Query{Metric: "time", Select: calltree.NameIs("solve")}

	runs, err := FromProfiles(Space{Int("block", 1, 64)}, profiles, objective)
	if err != nil || runs[0].Objective != 4 || len(runs[0].Setting) != 1 || runs[1].Setting["block"] != "32" || !runs[1].Failed() {
		t.Errorf("got %v, %v", runs, err)
	}
	if _, err := FromProfiles(Space{Int("tile", 1, 64)}, profiles, objective); err == nil {
		t.Error("a parameter that no profile records gave no error")
	}
}

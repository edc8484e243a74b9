package tune

import (
	"cmp"
	"fmt"
	"math"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// FromProfiles returns a run for each profile. Its setting is the metadata under
// the parameters' names, all of which it must have. Its objective is the answer to
// the query; where there is none, the run counts as failed.
func FromProfiles(space Space, profiles []*calltree.Profile, objective query.Query) ([]Run, error) {
	runs := make([]Run, len(profiles))
	for i, profile := range profiles {
		runs[i] = measured(profile, objective)
		runs[i].Setting = make(Setting, len(space))
		for _, p := range space {
			value, ok := profile.Metadata[p.name]
			if !ok {
				return nil, fmt.Errorf("profile %d %s has no metadata %q", i, profile.Metadata[query.PathKey], p.name)
			}
			runs[i].Setting[p.name] = value
		}
	}
	return runs, nil
}

// checkNames is [calltree.Names.Check] for the metric and the regions of an objective.
func checkNames(objective query.Query, p *calltree.Profile) ([]perfwarp.Warning, error) {
	if _, ok := p.Metadata[objective.Metric]; ok && p.Metric(objective.Metric) == nil {
		return nil, nil
	}
	var names calltree.Names
	names.Add(p)
	return names.Check(append([]calltree.Selection{calltree.Has(objective.Metric), objective.Select}, objective.Exclude...)...)
}

// measured returns a run with no setting.
func measured(p *calltree.Profile, objective query.Query) Run {
	row, _ := objective.Answer(p)
	run := Run{Objective: row.Value}
	if math.IsNaN(run.Objective) {
		run.Failure = cmp.Or(row.Refusal, fmt.Sprintf("the profile has no %q in the selected regions", objective.Metric))
	}
	return run
}

package breakdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/suggest"
)

// Changes replace parts of the usual rules. Each list is that of [Rule], but a word
// of the form APP=NAME applies to that application alone.
type Changes struct {
	Metric                          string
	Ranks                           *calltree.Rule
	Regions, Exclude, Communication []string
	// Application is that of the profiles that name none.
	Application string
}

// scoped splits a word into its application, which may be empty, and its name.
func scoped(word string) (application, name string) {
	if application, name, ok := strings.Cut(word, "="); ok {
		return application, name
	}
	return "", word
}

func (c Changes) applicationOf(p *calltree.Profile) string {
	return cmp.Or(p.Metadata[ApplicationKey], c.Application)
}

func (c Changes) covers(application string, p *calltree.Profile) bool {
	return application == "" || strings.EqualFold(application, c.applicationOf(p))
}

// Rule returns the usual rule of a profile's application, with the changes.
func (c Changes) Rule(p *calltree.Profile) Rule {
	r := RuleFor(c.applicationOf(p))
	r.Metric, r.Ranks = c.Metric, c.Ranks
	for list, words := range map[*[]string][]string{&r.Regions: c.Regions, &r.Exclude: c.Exclude, &r.Communication: c.Communication} {
		var own []string
		for _, word := range words {
			if application, name := scoped(word); c.covers(application, p) {
				own = append(own, name)
			}
		}
		if own != nil {
			*list = own
		}
	}
	return r
}

// Check looks for applications and regions that c names but that match nothing, as
// [calltree.Names.Check] does. A region is looked for in the profiles to which it applies.
func (c Changes) Check(profiles []*calltree.Profile) (warnings []perfwarp.Warning, _ error) {
	var applications []string
	tests := map[string][]calltree.Selection{}
	for i, word := range slices.Concat(c.Communication, c.Regions, c.Exclude) {
		application, name := scoped(word)
		test := calltree.NameContains(name)
		if i < len(c.Communication) {
			test = calltree.NameHasPrefix(name)
		}
		if tests[application] == nil {
			applications = append(applications, application)
		}
		tests[application] = append(tests[application], test)
	}
	for _, application := range applications {
		found, err := c.checkWithin(application, profiles, tests[application])
		warnings = append(warnings, found...)
		if err != nil {
			return warnings, err
		}
	}
	return warnings, nil
}

func (c Changes) checkWithin(application string, profiles []*calltree.Profile, tests []calltree.Selection) ([]perfwarp.Warning, error) {
	var names calltree.Names
	var others []string
	for _, p := range profiles {
		if c.covers(application, p) {
			names.Add(p)
		} else {
			others = append(others, c.applicationOf(p))
		}
	}
	if len(others) == len(profiles) {
		return unmatched("no run is of the application", application, others)
	}
	return names.Check(tests...)
}

// unmatched reports a word that is none of the known ones. That is an error if one of
// them is spelt nearly the same, and otherwise a warning.
func unmatched(complaint, word string, known []string) ([]perfwarp.Warning, error) {
	if hint := suggest.Hint(word, known); hint != "" {
		return nil, fmt.Errorf("%s %q%s", complaint, word, hint)
	}
	return []perfwarp.Warning{{Message: fmt.Sprintf("%s %q", complaint, word), Count: 1}}, nil
}

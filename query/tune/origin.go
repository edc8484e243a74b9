package tune

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// An Origin tells how the runs of a table were made, so that no other search takes
// them for its own. The zero value is an unknown one, as in a table of version 1.
type Origin struct {
	facts []originFact
	build *build // It is nil for an origin that was read from a table.
}

// An originFact is one comment of a table. Only its digest is compared, since a
// spreadsheet may change the text.
type originFact struct{ kind, digest, text string }

// Origin describes how the runs of c are made: by its arguments, the objective, and the content of the
// programs and scripts that it mentions, also behind a launcher, in a line for a shell, or
// in such a script. A table is written with their content as it is then, since a command
// may build its own program.
func (c Command) Origin(opts Options) Origin {
	objective := "wall time"
	if c.Match != nil {
		objective = "match of " + c.Match.String()
	} else if c.Profile != "" {
		objective = fmt.Sprintf("%v in %s", c.Query, c.Profile)
	}
	objective = map[bool]string{false: "least ", true: "greatest "}[opts.Maximize] + objective
	b := &build{args: c.Args}
	return Origin{build: b, facts: []originFact{
		{"command", shortDigest(c.Args), strings.Join(c.Args, " ")},
		b.fact(),
		{"objective", shortDigest(objective), objective},
	}}
}

func shortDigest[T string | []string | []byte](v T) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", v)))
}

// Known reports whether o says anything.
func (o Origin) Known() bool { return len(o.facts) > 0 }

// Check returns an error if a table of the stored origin holds runs of another
// command, build or objective than those of o.
func (o Origin) Check(stored Origin) error {
	for _, was := range stored.facts {
		for _, is := range o.facts {
			if is.kind == was.kind && is.digest != was.digest {
				return fmt.Errorf("its runs are of another %s (%.200s)", was.kind, plain.Line(was.text))
			}
		}
	}
	return nil
}

func (o Origin) comments() (text string) {
	for _, f := range o.facts {
		if f.kind == buildFact && o.build != nil {
			f = o.build.fact()
		}
		text += plain.Comment(fmt.Sprintf("%s %s: %s", f.kind, f.digest, f.text))
	}
	return text
}

var originComment = regexp.MustCompile(`^\W*(command|build|objective) ([0-9a-f]{12}): ?(.*)`)

func originIn(comments []string) (o Origin) {
	for _, comment := range comments {
		if m := originComment.FindStringSubmatch(strings.TrimRight(comment, " \t,;")); m != nil {
			o.facts = append(o.facts, originFact{m[1], m[2], m[3]})
		}
	}
	return o
}

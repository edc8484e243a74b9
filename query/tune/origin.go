package tune

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// An Origin tells how the runs of a table were made, so that no other search takes
// them for its own. The zero value is an unknown one, as in a table of version 1.
type Origin struct{ facts []originFact }

// An originFact is one comment of a table. Only its digest is compared, since a
// spreadsheet may change the text.
type originFact struct{ kind, digest, text string }

// Origin returns that of the runs of c: its arguments, the content of the programs
// that it starts or names by a path, and the objective.
func (c Command) Origin(opts Options) Origin {
	programs, digest := []string{}, sha256.New()
	for i, arg := range c.Args {
		if i > 0 && filepath.Base(arg) == arg {
			continue
		}
		if path, err := exec.LookPath(arg); err == nil && copyFile(digest, path) == nil {
			programs = append(programs, arg)
		}
	}
	objective := "wall time"
	if c.Match != nil {
		objective = "match of " + c.Match.String()
	} else if c.Profile != "" {
		objective = fmt.Sprintf("%v in %s", c.Query, c.Profile)
	}
	objective = map[bool]string{false: "least ", true: "greatest "}[opts.Maximize] + objective
	short := func(v any) string { return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", v))) }
	return Origin{[]originFact{
		{"command", short(c.Args), strings.Join(c.Args, " ")},
		{"build", short(digest.Sum(nil)), strings.Join(programs, " ")},
		{"objective", short(objective), objective},
	}}
}

func copyFile(w io.Writer, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return os.ErrInvalid
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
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

package load

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/cube"
	"github.com/perfwarp/perfwarp/calltree/hpctoolkit"
	"github.com/perfwarp/perfwarp/internal/input"
)

// This file has the profiles of Score-P, Scalasca and HPCToolkit, which write a folder for each run.

// cubeStart matches the name of the first file in the archive of a Cube profile.
var cubeStart = regexp.MustCompile(`^(\./)?((ghost_)?\d+\.(data|index)|anchor\.xml|remapping\.spec)\x00`)

// isCube also takes what is only named so, for the reader to explain: a damaged profile, or one of Cube 3.
func isCube(s *source) bool {
	head := input.Head(s.content)
	return cubeStart.Match(head) ||
		hasSuffix(s.path, ".cubex") && bytes.IndexByte(head, 0) >= 0 ||
		hasSuffix(s.path, ".cube") && bytes.Contains(head, []byte("<cube "))
}

// reports are the files in which Score-P and Scalasca describe one run, the most direct first.
var reports = []string{"profile.cubex", "summary.cubex", "scout.cubex", "trace.cubex"}

// reportIn returns the path of the first of the reports that a folder has, or "".
func reportIn(dir string) string {
	for _, name := range reports {
		if found := slices.Concat(glob(dir, name), glob(dir, name+".gz")); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// isCubeFolder leaves the folder of a traced run to the reader of its trace, which has more.
func isCubeFolder(s *source) bool { return reportIn(s.path) != "" && !s.holds("*.otf2") }

// cubeProfile goes by the path where it can, as a reader that can seek need not hold the file.
func cubeProfile(s *source) (*calltree.Profile, error) {
	if s.isFolder() {
		return s.withParameters(cube.ReadFile(s.ctx, reportIn(s.path), cube.Options{Metrics: s.metrics, Limits: s.Limits}))
	}
	opts := cube.Options{Name: s.path, Metrics: s.metrics, Limits: s.Limits}
	if s.regular {
		return s.withParameters(cube.ReadFile(s.ctx, s.path, opts))
	}
	return s.withParameters(cube.Read(s.ctx, s.content, opts))
}

var databaseStart = regexp.MustCompile(`^HPCTOOLKIT(meta|prof|ctxt|trce)`)

func isDatabaseFile(s *source) bool { return databaseStart.Match(input.Head(s.content)) }

// isToolkitFile also takes a file of the older format or of the raw measurements, which the reader explains.
func isToolkitFile(s *source) bool {
	return isDatabaseFile(s) || hasSuffix(s.path, ".xml") && isOlderDatabase(s) || hasSuffix(s.path, ".hpcrun")
}

// isDatabase also takes the older format and the raw measurements, which the reader explains.
func isDatabase(s *source) bool {
	return s.holdsFile(isDatabaseFile, "*.db", "*.db.gz") || s.holdsFile(isOlderDatabase, "experiment.xml*") || s.holds("*.hpcrun")
}

func isOlderDatabase(s *source) bool {
	return bytes.Contains(input.Head(s.content), []byte("HPCToolkitExperiment"))
}

func databaseProfile(s *source) (*calltree.Profile, error) {
	return s.withParameters(hpctoolkit.ReadFile(s.ctx, s.path, hpctoolkit.Options{Limits: s.Limits}))
}

func databaseLines(s *source) (*Table, error) {
	p, err := s.withParameters(hpctoolkit.ReadFile(s.ctx, s.path, hpctoolkit.Options{Lines: true, Limits: s.Limits}))
	if err != nil {
		return nil, err
	}
	return s.whole(p.Record(), p.Warnings)
}

// withParameters gives a profile the parameters in its name, or else in that of its folder.
// These formats store none, so runs of different sizes would pass for trials of each other.
func (s *source) withParameters(p *calltree.Profile, err error) (*calltree.Profile, error) {
	if err != nil {
		return nil, err
	}
	path, _ := filepath.Abs(s.path) // Without a working directory, there are no parameters.
	if !s.isFolder() && hasSuffix(path, ".db") {
		path = filepath.Dir(path)
	}
	parameters := parametersIn(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".cubex"))
	if parameters == nil {
		parameters = parametersIn(filepath.Base(filepath.Dir(path)))
	}
	if parameters != nil {
		maps.Copy(parameters, p.Metadata)
		p.Metadata = parameters
	}
	return p, nil
}

var (
	parameter  = regexp.MustCompile(`([A-Za-z]+)(\d+(?:[.,]\d+)?)`)
	runName    = regexp.MustCompile(`^(?:.*?\.)??((?:` + parameter.String() + `[.,]?)+)$`)
	repetition = regexp.MustCompile(`\.r\d+$`)
	// plainWord matches the names that pass for parameters by chance: a numbered word, or a commit's hash.
	plainWord = regexp.MustCompile(`^([A-Za-z]+[\d.]+|[\da-f]{7,})$`)
)

// parametersIn reads a name of Extra-P's form, such as "lulesh.p27.size30.r1" or "mm.x10y2,5",
// whose first word and repetition are optional.
func parametersIn(name string) map[string]string {
	parts := runName.FindStringSubmatch(repetition.ReplaceAllString(name, ""))
	if parts == nil || plainWord.MatchString(name) {
		return nil
	}
	parameters := map[string]string{}
	for _, pair := range parameter.FindAllStringSubmatch(parts[1], -1) {
		parameters[pair[1]] = strings.Replace(pair[2], ",", ".", 1)
	}
	return parameters
}

// searchExperiments takes the Cube profiles, HPCToolkit databases and OTF2 archives under a folder, and
// reports whether it has any. Of the reports of one run it takes only the first.
func (f *finder) searchExperiments(dir string) bool {
	inner := finder{ctx: f.ctx, seen: map[string]bool{}, skipped: f.skipped}
	inner.opts.Suffixes = []string{".cubex", "meta.db", "profile.db", "experiment.xml", ".otf2"}
	inner.searchAll(dir)
	f.problems = append(f.problems, inner.problems...)

	found := false
	for _, path := range inner.paths {
		folder, name := filepath.Split(path)
		switch {
		case slices.Contains(reports, strings.TrimSuffix(name, ".gz")) && name != filepath.Base(reportIn(folder)):
		case hasSuffix(name, ".otf2") && reportIn(folder) != "": // The profile stands for the trace of the same run.
		case hasSuffix(name, ".cubex"), hasSuffix(name, ".otf2"):
			f.take(path, realPath(path))
			found = true
		case isDatabase(&source{ctx: f.ctx, path: folder}):
			folder = folder[:max(len(folder)-1, len(dir))] // The argument stays as it was typed.
			f.take(folder, join(realPath(folder), "meta.db"))
			found = true
		}
	}
	return found
}

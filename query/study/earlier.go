package study

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// outputs gives the files that an analysis writes: how each is named, and a mark that it holds.
var outputs = []struct{ name, mark *regexp.Regexp }{
	{regexp.MustCompile(`-bars_*\.svg$`), regexp.MustCompile(`: computation and communication[^<]*</text>`)},
	{regexp.MustCompile(`-(strong|weak)_*\.svg$`), regexp.MustCompile(`: (strong|weak) scaling by region[^<]*</text>`)},
	{regexp.MustCompile(`-models_*\.svg$`), regexp.MustCompile(`>Growth by region, predicted at [^<]*</text>`)},
	{regexp.MustCompile(`^models\.csv$`), regexp.MustCompile(`^region,model,predicted,low,high,own_model,`)},
	{regexp.MustCompile(`^breakdown\.csv$`), regexp.MustCompile(`^application_name,.*,part,time,trials\n`)},
}

// Earlier returns the tables and charts that packages breakdown and model have left in a
// folder. It knows them by their names and their content, and a PNG by the SVG beside it,
// so that no other file is taken for one.
func Earlier(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none to tell of.
	for _, entry := range entries {
		for _, output := range outputs {
			if !output.name.MatchString(entry.Name()) || !entry.Type().IsRegular() {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if text, _ := os.ReadFile(path); !output.mark.Match(text) {
				continue
			}
			paths = append(paths, path)
			if stem, isChart := strings.CutSuffix(path, ".svg"); isChart {
				paths = append(paths, stem+".png")
			}
		}
	}
	return paths
}

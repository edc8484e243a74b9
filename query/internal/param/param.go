// Package param tells the parameters of a run from the rest of its metadata, and
// compares their values.
package param

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number returns the value of a metadata text, or NaN.
func Number(text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// printedFloat matches what C and Python print for a float. It matches neither a version
// such as 7.20, nor 007, nor a hash such as 1234e56.
var printedFloat = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.0+|\.\d{6}|(\.\d+)?[eE][-+]\d+)$`)

// Plain returns a number that was printed as a float in its shortest form, so that
// 1048576.000000 is 1048576. Any other text is returned as it is.
func Plain(text string) string {
	if !printedFloat.MatchString(text) {
		return text
	}
	if v := Number(text); v == 0 || 1e-6 <= math.Abs(v) && math.Abs(v) < 1e21 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return text
}

// Compare orders numbers by size, and before other text.
func Compare(a, b string) int {
	size := func(text string) float64 {
		if v := Number(text); !math.IsNaN(v) {
			return v
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(size(a), size(b)), strings.Compare(a, b))
}

// Value returns the value of a key as it is compared between runs.
func Value(metadata map[string]string, key string) string {
	if commandKey.MatchString(key) {
		return arguments(metadata[key])
	}
	return Plain(strings.TrimSpace(metadata[key]))
}

// Values returns the value of each key.
func Values(metadata map[string]string, keys []string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = Value(metadata, key)
	}
	return values
}

// Label returns some keys with their values, as "key=value, key=value".
func Label(keys, values []string) string {
	var words []string
	for i, key := range keys {
		if values[i] != "" {
			words = append(words, key+"="+values[i])
		}
	}
	return strings.Join(words, ", ")
}

var (
	commandKey = regexp.MustCompile(`(?i)^(cmdline|command|command_line)$`)
	trialFlag  = regexp.MustCompile(`(?i)^(-o|--?(out|log|seed|trial)[-\w]*)(=.*)?$`)
)

// arguments returns a command line without its folders, and without the flags that name
// its outputs, its seed or its trial.
func arguments(command string) string {
	var kept []string
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune("[], ", r) })
	for i := 0; i < len(words); i++ {
		switch flag := trialFlag.FindStringSubmatch(words[i]); {
		case flag == nil:
			kept = append(kept, path.Base(words[i]))
		case flag[3] == "":
			i++
		}
	}
	return strings.Join(kept, " ")
}

var (
	// incidentalKey matches the keys that say when, where and by whom a run was made.
	incidentalKey = regexp.MustCompile(`^(cali\.|opts:|spot\.(metrics|format|channels|timeseries)|profile\.path$|mpi\.rank$|verdict$|machine_build$)` +
		`|(^|[^a-z])(trial|repetition|replicate|repeat|rep|run|seed)([._ -]?(id|no|num|number|index))?$` +
		`|(^|launch|[^a-z])(date|day)($|[^a-z]|time)|timestamp|starttime|(^|[^a-z])(host|host_?name|host_?list|node_?list|node_?name)s?$` +
		`|(^|[^a-z])(pid|uid|uuid|user|username|pwd|cwd|workdir|outdir|dir|directory|output|log_?file|(job|experiment)[._]?(id|name|index)|pipeline[._]?i?id)$`)
	// outcomeKey matches the keys whose numbers a run measures.
	outcomeKey = regexp.MustCompile(`(^|[^a-z])fom($|[^a-z])|merit|elapsed|wall|runtime|time$|seconds$|duration|throughput|flops|bandwidth`)
	// limitKey matches the times that are set, such as that at which a simulation ends.
	limitKey = regexp.MustCompile(`(stop|final|end|max|min|sim|delta|limit)[._ -]?time`)
	// countKey matches the keys that say how many there are of something, such as hosts or repeats.
	countKey = regexp.MustCompile(`(^|[^a-z])(n|num|number_of|max|min)[._ -][a-z]+$`)
	moment   = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
)

// incidental reports whether trials of one run may differ in a key, given its value in each run.
func incidental(key string, values []string) bool {
	key = strings.ToLower(key)
	values = slices.DeleteFunc(values, func(text string) bool { return text == "" })
	numbers := !slices.ContainsFunc(values, func(text string) bool { return math.IsNaN(Number(text)) })
	outcome := outcomeKey.MatchString(key) && !limitKey.MatchString(key) || slices.ContainsFunc(values, looksMeasured) && !allRecur(values)
	return incidentalKey.MatchString(key) && !countKey.MatchString(key) || numbers && outcome || slices.ContainsFunc(values, moment.MatchString)
}

// looksMeasured reports whether a number has more digits than people choose, and is not one
// over a whole number, as a time step or a mesh width often is.
func looksMeasured(text string) bool {
	const chosenDigits = 5
	v := Number(text)
	digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e")
	steps := math.Round(1 / v)
	isStep := math.Abs(steps*v-1) < 1e-5 && steps < 1e4
	return v != math.Trunc(v) && len(digits) > len("1.")+chosenDigits && !isStep
}

// allRecur reports whether each value occurs more than once, which precise measurements do not.
func allRecur(values []string) bool {
	counts := map[string]int{}
	for _, text := range values {
		counts[text]++
	}
	return !slices.ContainsFunc(values, func(text string) bool { return counts[text] == 1 })
}

// Varying returns the parameters in which some runs differ, sorted, less the ignored ones.
func Varying(runs []map[string]string, ignore []string) []string {
	all := map[string]bool{}
	for _, run := range runs {
		for key := range run {
			all[key] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool {
		if slices.Contains(ignore, key) || !slices.ContainsFunc(runs, func(run map[string]string) bool { return run[key] != runs[0][key] }) {
			return true
		}
		values := make([]string, len(runs))
		for i, run := range runs {
			values[i] = Value(run, key)
		}
		return slices.Min(values) == slices.Max(values) || incidental(key, values)
	})
}

// Further returns a small set of parameters that, with the given keys, tell apart all runs that
// differ in any. It prefers those with short values, which make good labels.
func Further(runs []map[string]string, given, ignore []string) (further []string) {
	const short = 24
	candidates := Varying(runs, ignore)
	for {
		keys := slices.Concat(given, further)
		best, most, groups := "", 0, len(Group(runs, keys))
		for _, key := range candidates {
			gain := len(Group(runs, append(slices.Clip(keys), key))) - groups
			if gain > 0 && !commandKey.MatchString(key) && !slices.ContainsFunc(runs, func(run map[string]string) bool { return len(run[key]) > short }) {
				gain += len(runs)
			}
			if gain > most {
				best, most = key, gain
			}
		}
		if most == 0 {
			return further
		}
		further = append(further, best)
	}
}

// Group returns the indices of the runs that agree on some keys, in the order of their values.
func Group(runs []map[string]string, keys []string) [][]int {
	type group struct {
		values  []string
		members []int
	}
	byValues := map[string]*group{}
	for i, run := range runs {
		values := Values(run, keys)
		id := strings.Join(values, "\x00")
		if byValues[id] == nil {
			byValues[id] = &group{values: values}
		}
		byValues[id].members = append(byValues[id].members, i)
	}
	var groups [][]int
	for _, g := range slices.SortedFunc(maps.Values(byValues), func(a, b *group) int { return slices.CompareFunc(a.values, b.values, Compare) }) {
		groups = append(groups, g.members)
	}
	return groups
}

// ResourceKeys are the usual keys that count the ranks or nodes of a run, best first.
var ResourceKeys = []string{"n_resources", "jobsize", "mpi.world.size", "n_nodes"}

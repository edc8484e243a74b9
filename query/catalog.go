package query

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/suggest"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Catalog tells what some profiles hold.
type Catalog struct {
	Profiles   int
	Metrics    []string       // sorted
	Keys       []string       // of the metadata, sorted
	Attributes []string       // of regions, sorted
	Regions    *calltree.Tree // the union of the trees, with siblings by name
	Skipped    []Skip
	Warnings   []perfwarp.Warning

	metrics []catalogMetric // as Metrics
	keys    []catalogKey    // as Keys
}

// A catalogMetric is a metric as the first profile that has it describes it.
type catalogMetric struct {
	Name, Unit string
	Inclusive  bool
	Rules      string // over regions and over ranks, as two cells
	Profiles   int    // that have it
}

// A catalogKey is a key of the metadata.
type catalogKey struct {
	Name     string
	Values   []string // the first four distinct ones, with numbers by size and before other text
	More     bool     // There are more than four.
	Profiles int      // that have it
}

const catalogValues = 4

// List returns the catalog of the profiles at the given paths, without holding
// them. It fails if none can be read.
func List(ctx context.Context, paths []string, load Loader, opts Options) (*Catalog, error) {
	paths, err := shareOf(paths, opts.Shard)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	c := newCataloger()
	warnings := make([][]perfwarp.Warning, len(paths))
	skipped, err := each(ctx, paths, load, nil, opts, func(_, i int, p *calltree.Profile) {
		mu.Lock()
		defer mu.Unlock()
		c.add(i, p)
		warnings[i] = p.Warnings
	})
	if err != nil {
		return nil, err
	}
	if c.profiles == 0 {
		return nil, noneRead(skipped)
	}
	return c.catalog(skipped, foldWarnings(slices.Concat(warnings...))), nil
}

// Catalog returns what the profiles hold.
func (e *Ensemble) Catalog() *Catalog {
	c := newCataloger()
	for i, p := range e.Profiles {
		c.add(i, p)
	}
	return c.catalog(e.Skipped, e.Warnings())
}

// WriteText prints the catalog for a person to read.
func (c *Catalog) WriteText(w io.Writer) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, skip := range c.Skipped {
		fmt.Fprintln(table, skip)
	}
	fmt.Fprint(table, "METRIC\tPROFILES\tFORM\tUNIT\tOVER REGIONS\tOVER RANKS\n")
	for _, m := range c.metrics {
		form := "exclusive"
		if m.Inclusive {
			form = "inclusive"
		}
		fmt.Fprintf(table, "%s\t%d of %d\t%s\t%s\t%s\n", plain.Line(m.Name), m.Profiles, c.Profiles, form, plain.Line(cmp.Or(m.Unit, "-")), m.Rules)
	}
	fmt.Fprint(table, "\nMETADATA KEY\tPROFILES\tVALUES\n")
	for _, k := range c.keys {
		fmt.Fprintf(table, "%s\t%d of %d\t%s\n", plain.Line(k.Name), k.Profiles, c.Profiles, k.sample())
	}
	if len(c.Attributes) > 0 {
		fmt.Fprintf(table, "\nATTRIBUTES OF REGIONS\n%s\n", plain.Line(strings.Join(c.Attributes, ", ")))
	}
	fmt.Fprint(table, "\nREGIONS\n")
	_ = table.Flush() // a bytes.Buffer does not fail
	if _, err := text.WriteTo(w); err != nil {
		return err
	}
	return (&calltree.Profile{Tree: c.Regions}).WriteText(w)
}

// sample returns as much of the values as fits on a line.
func (k *catalogKey) sample() string {
	const width = 60
	text := []rune(plain.Line(strings.Join(k.Values, ", ")))
	if len(text) > width {
		return string(text[:width]) + "..."
	}
	if k.More {
		return string(text) + ", ..."
	}
	return string(text)
}

// noMetric returns the error for a metric that no profile has, which matches
// [calltree.ErrNoMetric]. It suggests the nearest names of metrics and metadata.
func (c *Catalog) noMetric(name string) error {
	hint := suggest.Hint(name, slices.Concat(c.Metrics, c.Keys))
	return fmt.Errorf("%w %q in any profile%s", calltree.ErrNoMetric, name, cmp.Or(hint, suggest.Nearest(name, c.Metrics)))
}

// noKey returns the error for a metadata key that no profile has. It suggests the nearest.
func (c *Catalog) noKey(name string) error {
	return fmt.Errorf("no metadata key %q in any profile%s", name, cmp.Or(suggest.Hint(name, c.Keys), suggest.Nearest(name, c.Keys)))
}

// noneMeets returns the error for conditions that no profile meets.
func (c *Catalog) noneMeets(conditions []Condition) error {
	var have []string
	for _, condition := range conditions {
		i, known := slices.BinarySearch(c.Keys, condition.Key)
		switch {
		case !known && c.Profiles > 0:
			return c.noKey(condition.Key)
		case known:
			have = append(have, fmt.Sprintf("; under %q they have %s", condition.Key, c.keys[i].sample()))
		}
	}
	return fmt.Errorf("no profile has %q%s", conditions, strings.Join(slices.Compact(have), ""))
}

// A cataloger gives the same catalog for profiles in any order.
type cataloger struct {
	profiles   int
	metrics    map[string]catalogMetric
	first      map[string]int // by metric, the profile that describes it
	keys       map[string]catalogKey
	attributes []string
	regions    regionUnion
}

func newCataloger() *cataloger {
	return &cataloger{metrics: map[string]catalogMetric{}, first: map[string]int{}, keys: map[string]catalogKey{}}
}

func (c *cataloger) add(index int, p *calltree.Profile) {
	c.profiles++
	c.regions.add(p.Tree, everyNode)
	for _, m := range p.Metrics {
		entry, ok := c.metrics[m.Name]
		if !ok || index < c.first[m.Name] {
			entry, c.first[m.Name] = catalogMetric{m.Name, m.Unit, m.Inclusive, fmt.Sprintf("%v\t%v", m.OverRegions, m.OverRanks), entry.Profiles}, index
		}
		entry.Profiles++
		c.metrics[m.Name] = entry
	}
	for _, a := range p.Attributes {
		if at, known := slices.BinarySearch(c.attributes, a.Name); !known {
			c.attributes = slices.Insert(c.attributes, at, a.Name)
		}
	}
	for key, text := range p.Metadata {
		entry := c.keys[key]
		entry.Name = key
		entry.Profiles++
		if at, known := slices.BinarySearchFunc(entry.Values, text, param.Compare); !known {
			entry.Values = slices.Insert(entry.Values, at, text)
		}
		if len(entry.Values) > catalogValues {
			entry.Values, entry.More = entry.Values[:catalogValues], true
		}
		c.keys[key] = entry
	}
}

func (c *cataloger) catalog(skipped []Skip, warnings []perfwarp.Warning) *Catalog {
	return &Catalog{
		Profiles:   c.profiles,
		Metrics:    slices.Sorted(maps.Keys(c.metrics)),
		Keys:       slices.Sorted(maps.Keys(c.keys)),
		metrics:    slices.SortedFunc(maps.Values(c.metrics), func(a, b catalogMetric) int { return strings.Compare(a.Name, b.Name) }),
		keys:       slices.SortedFunc(maps.Values(c.keys), func(a, b catalogKey) int { return strings.Compare(a.Name, b.Name) }),
		Attributes: c.attributes,
		Regions:    c.regions.tree(),
		Skipped:    skipped,
		Warnings:   warnings,
	}
}

package shard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Source describes the job that a shard belongs to, in words that can be shown in an
// error.
type Source struct {
	Input   string // identifies what is read, such as by its size and a digest
	Options string // says how it is read
	// Part identifies the share of the input that one shard read. It differs from shard to shard.
	Part string `json:",omitempty"`
}

// A Stamp is stored with a partial result, and says which shard of which job it is.
type Stamp struct {
	Source
	Model        string `json:",omitempty"` // a digest of the model that labelled it
	Index, Count int
}

// Shard returns the shard that the result belongs to.
func (s Stamp) Shard() Shard { return Shard{s.Index, s.Count} }

// A Coverage tells which shards of a job some partial results hold. Its Count is 0 for a
// result that is not a shard.
type Coverage struct {
	Input, Options, Model string // as in a [Stamp]
	Count                 int
	Indices               []int // ascending
}

// shown is the most shards that a message names.
const shown = 16

// String names the shards.
func (c Coverage) String() string {
	if c.Count == 0 {
		return "a result that is no shard"
	}
	return names(c.Indices, len(c.Indices), c.Count)
}

// Check returns an error if other belongs to a different job than c.
func (c Coverage) Check(other Coverage) error {
	switch {
	case other.Count != c.Count:
		return fmt.Errorf("%v is of another split than %v", other, c)
	case other.Input != c.Input:
		return fmt.Errorf("%v is of another input: %s, not %s", other, other.Input, c.Input)
	case other.Options != c.Options:
		return fmt.Errorf("%v was made with other options: {%s}, not {%s}", other, other.Options, c.Options)
	case other.Model != c.Model:
		return fmt.Errorf("%v was labelled by another model: %s, not %s", other, other.Model, c.Model)
	}
	return nil
}

// Add adds a shard to c, and reports whether c lacked it before.
func (c *Coverage) Add(index int) bool {
	at, held := slices.BinarySearch(c.Indices, index)
	if !held {
		c.Indices = slices.Insert(c.Indices, at, index)
	}
	return !held
}

// Complete returns an error that names the shards that c lacks, if there are any.
func (c Coverage) Complete() error {
	var missing []int
	for index := 0; index < c.Count && len(missing) < shown; index++ {
		if _, held := slices.BinarySearch(c.Indices, index); !held {
			missing = append(missing, index)
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("the result is missing %s", names(missing, c.Count-len(c.Indices), c.Count))
}

// names lists shards for a message. There are total of them, first holds the lowest
// indices, and the job has count shards.
func names(first []int, total, count int) string {
	var list []string
	for _, index := range first[:min(shown, len(first))] {
		list = append(list, Shard{index, count}.String())
	}
	text := strings.Join(list, ", ")
	switch {
	case total == 1:
		return "shard " + text
	case total > len(list):
		return fmt.Sprintf("shards %s and %d more", text, total-len(list))
	}
	return "shards " + text
}

// Files collects the files of one job, each of which holds one shard. The first file
// that is added sets the number of shards.
type Files struct {
	held  Coverage
	paths map[int]string // by index
}

// NewFiles returns an empty collection for the job with the given source. Model is the
// digest of the job's model, or "" if it has none.
func NewFiles(of Source, model string) *Files {
	return &Files{Coverage{Input: of.Input, Options: of.Options, Model: model}, map[int]string{}}
}

// Add adds a file, and reports whether it is the first for its shard. It returns an
// error if the file belongs to a different job.
func (f *Files) Add(path string, s Stamp) (first bool, err error) {
	if err := Check(s.Shard()); err != nil {
		return false, err
	}
	f.held.Count = cmp.Or(f.held.Count, s.Count)
	if err := f.held.Check(Coverage{s.Input, s.Options, s.Model, s.Count, []int{s.Index}}); err != nil {
		return false, err
	}
	first = f.held.Add(s.Index)
	if first {
		f.paths[s.Index] = path
	}
	return first, nil
}

// Paths returns the file of each shard, in order, or an error that names the missing shards.
func (f *Files) Paths() ([]string, error) {
	if len(f.paths) == 0 {
		return nil, errors.New("there are no shards to merge")
	}
	if err := f.held.Complete(); err != nil {
		return nil, err
	}
	paths := make([]string, f.held.Count)
	for index, path := range f.paths {
		paths[index] = path
	}
	return paths, nil
}

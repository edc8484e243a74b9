package shard

import (
	"errors"
	"fmt"
)

// A Source says what the shards of a job have in common, in words for an error.
type Source struct {
	Input   string // identifies what is read, such as by its size and a digest
	Options string // say how it is read
	// Part identifies the share of the input that one shard read. It differs from shard to shard.
	Part string `json:",omitempty"`
}

// A Stamp is what a partial result says of itself.
type Stamp struct {
	Source
	Model        string `json:",omitempty"` // a digest of the model that labelled it
	Index, Count int
}

// Shard returns the shard that the result is of.
func (s Stamp) Shard() Shard { return Shard{s.Index, s.Count} }

// A Roll calls the partial results of one job.
type Roll struct {
	Source Source
	Model  string

	first string // the name of the first result, which decides the count
	count int
	names map[int]string // by index
}

// Add reports whether the named result is the first of its shard. It returns an
// error if the result is of another job.
func (r *Roll) Add(name string, s Stamp) (first bool, err error) {
	if err := Check(s.Shard()); err != nil {
		return false, err
	}
	if r.names == nil {
		r.first, r.count, r.names = name, s.Count, map[int]string{}
	}
	switch {
	case s.Input != r.Source.Input:
		return false, fmt.Errorf("shard %v is of another input: %s, not %s", s.Shard(), s.Input, r.Source.Input)
	case s.Options != r.Source.Options:
		return false, fmt.Errorf("shard %v was made with other options: {%s}, not {%s}", s.Shard(), s.Options, r.Source.Options)
	case s.Model != r.Model:
		return false, fmt.Errorf("shard %v was labelled by another model: %s, not %s", s.Shard(), s.Model, r.Model)
	case s.Count != r.count:
		return false, fmt.Errorf("shard %v is of another split than %s, which is one of %d", s.Shard(), r.first, r.count)
	}
	if _, seen := r.names[s.Index]; seen {
		return false, nil
	}
	r.names[s.Index] = name
	return true, nil
}

// Complete returns the name of each shard's result, in order, or an error that
// names the missing shards.
func (r *Roll) Complete() ([]string, error) {
	if r.names == nil {
		return nil, errors.New("there are no shards to merge")
	}
	if missing := Missing(r.count, len(r.names), func(index int) bool { _, ok := r.names[index]; return ok }); missing != "" {
		return nil, fmt.Errorf("the result is missing %s", missing)
	}
	names := make([]string, r.count)
	for index, name := range r.names {
		names[index] = name
	}
	return names, nil
}

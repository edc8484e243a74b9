// Package shard names the parts into which a job is split, and checks that their partial
// results belong together. Public packages export its types as aliases.
package shard

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of the Count parts of a job. Index counts from 0.
type Shard struct{ Index, Count int }

// String returns "Index/Count".
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// UnmarshalText reads "Index/Count", so that a shard can be a flag.
func (s *Shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	var err1, err2 error
	s.Index, err1 = strconv.Atoi(index)
	s.Count, err2 = strconv.Atoi(count)
	if err1 != nil || err2 != nil {
		return fmt.Errorf("a shard is written I/N, such as 0/4, not %q", text)
	}
	return Check(*s)
}

// Check returns an error if there is no such shard.
func Check(s Shard) error {
	if s.Index < 0 || s.Index >= s.Count {
		return fmt.Errorf("there is no shard %v: I/N needs an I from 0 to N-1", s)
	}
	return nil
}

// Package shard names the shares into which a job is cut, and checks that their
// partial results belong together. Packages export its types as aliases.
package shard

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of Count shares of a job. Index counts from 0.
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

// shown is the most shards that a message names.
const shown = 16

// Names names some of count shards, by their indices.
func Names(indices []int, count int) string { return names(indices, len(indices), count) }

// Missing names those of count shards that are not among the given number of
// present ones, for which has is true. It returns "" if there are none.
func Missing(count, present int, has func(index int) bool) string {
	var first []int
	for index := 0; index < count && len(first) < shown; index++ {
		if !has(index) {
			first = append(first, index)
		}
	}
	if first == nil {
		return ""
	}
	return names(first, count-present, count)
}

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

package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/shard"
)

type (
	// A Shard is one of Count parts into which the rows are split. Index counts from 0.
	Shard = shard.Shard
	// A Source says where the rows of all shards come from, in strings of the caller's
	// choice: Input identifies the data, Options how it was read, and Part what one shard read.
	Source = shard.Source
)

var shardFormat = format{"sample-shard", 2}

type shardHeader struct {
	sampleHeader
	Stamp shard.Stamp
}

// WriteShard is [Sample.Write] for the sample of one shard of a source.
func (s *Sample) WriteShard(w io.Writer, of Source, part Shard) error {
	if err := shard.Check(part); err != nil {
		return err
	}
	header, columns := s.stored()
	version := s.version()
	if of.Part != "" {
		version = 2
	}
	return shardFormat.write(w, version, shardHeader{header, shard.Stamp{Source: of, Index: part.Index, Count: part.Count}}, columns)
}

// MergeShards adds the samples that [Sample.WriteShard] stored for all shards of a
// source, in any order. A shard that is given twice counts once. It returns an error
// that names the shard if one is missing, or differs in its source, number of shards,
// features or seed. After an error, s must not be used.
func (s *Sample) MergeShards(ctx context.Context, paths []string, of Source, opts ReadOptions) error {
	files := shard.NewFiles(of, "")
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.mergeShard(path, files, opts); err != nil {
			return diag.At(perfwarp.Place{File: path}, err)
		}
	}
	_, err := files.Paths()
	return err
}

func (s *Sample) mergeShard(path string, files *shard.Files, opts ReadOptions) error {
	file, err := input.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var h shardHeader
	columns, err := shardFormat.read(file, ReadOptions{Name: path, Limits: opts.Limits}, &h)
	if err != nil {
		return err
	}
	part, err := h.sample(columns)
	if err != nil {
		return err
	}
	first, err := files.Add(path, h.Stamp)
	if err != nil {
		return err
	}
	if opts.CheckPart != nil && h.Stamp.Part != "" {
		if err := opts.CheckPart(h.Stamp.Part); err != nil {
			return fmt.Errorf("shard %v is stale: %w", h.Stamp.Shard(), err)
		}
	}
	if !first {
		s = newSample(s.source, s.opts) // a repeat is checked, but not counted
	}
	if err := s.Merge(part); err != nil {
		return fmt.Errorf("shard %v was made with other options: %w", h.Stamp.Shard(), err)
	}
	return nil
}

// Digest returns a short text that distinguishes the model from any other. It stays the
// same when the model is stored and read again.
func (m *Model) Digest() string {
	h := sha256.New()
	_ = m.Write(h) // Writing to a hash cannot fail, and the header has no NaN that JSON would refuse.
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

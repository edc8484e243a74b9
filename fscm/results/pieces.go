package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/perfwarp/perfwarp/fscm/phase"
)

// A pieceWriter counts and hashes the bytes of a piece.
type pieceWriter struct {
	name  string
	bytes int64
	hash  *xxh3.Hasher
}

func newPieceWriter(path string) *pieceWriter {
	return &pieceWriter{name: filepath.Base(path), hash: xxh3.New()}
}

func (w *pieceWriter) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	return w.hash.Write(p)
}

func (w *pieceWriter) piece() phase.Piece {
	return phase.Piece{Name: w.name, Bytes: w.bytes, Checksum: fmt.Sprintf("%016x", w.hash.Sum64())}
}

// A pieceSet holds the pieces that the parts of all shards name.
type pieceSet struct {
	ofOutput map[string][]string // These are their paths, in order.
	byPath   map[string]storedPiece
}

// A storedPiece is a piece with its path, and that of the part which names it.
type storedPiece struct {
	phase.Piece
	path, part string
}

// findPieces fails unless each part has a piece of the right size for each output.
func findPieces(parts []phase.PartFile, outputs []string) (*pieceSet, error) {
	s := &pieceSet{map[string][]string{}, map[string]storedPiece{}}
	for _, part := range parts {
		if len(part.Pieces) != len(outputs) {
			return nil, fmt.Errorf("%s: it names %d pieces, not %d", part.Path, len(part.Pieces), len(outputs))
		}
		for i, piece := range part.Pieces {
			p := storedPiece{piece, filepath.Join(filepath.Dir(part.Path), filepath.Base(piece.Name)), part.Path}
			if err := p.checkSize(); err != nil {
				return nil, err
			}
			s.ofOutput[outputs[i]], s.byPath[p.path] = append(s.ofOutput[outputs[i]], p.path), p
		}
	}
	return s, nil
}

// checker returns a function that fails unless a piece still has the bytes that its shard wrote.
func (s *pieceSet) checker(ctx context.Context) func(path string) error {
	return func(path string) error { return s.byPath[path].checkBytes(ctx) }
}

func (p storedPiece) checkSize() error {
	info, err := os.Stat(p.path)
	switch {
	case err != nil:
		return p.damaged(err)
	case info.Size() != p.Bytes:
		return p.damaged(fmt.Errorf("its piece %s has %d bytes, not %d", p.path, info.Size(), p.Bytes))
	}
	return nil
}

func (p storedPiece) checkBytes(ctx context.Context) error {
	const step = 64 << 20 // Ctrl-C is noticed between steps.
	if p.Checksum == "" {
		return nil
	}
	file, err := os.Open(p.path)
	if err != nil {
		return p.damaged(err)
	}
	defer file.Close()
	now, buffer := newPieceWriter(p.path), make([]byte, 256<<10)
	for from := int64(0); from < p.Bytes; from += step {
		_, err := io.CopyBuffer(now, io.NewSectionReader(file, from, step), buffer)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if now.piece().Checksum != p.Checksum {
		return p.damaged(fmt.Errorf("its piece %s has changed since it was written", p.path))
	}
	return nil
}

func (p storedPiece) damaged(cause error) error {
	return fmt.Errorf("%s: %w; delete this .json, and write that part again", p.part, cause)
}

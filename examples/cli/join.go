package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A joining makes outputs of pieces. They grow in a hidden folder, into which many
// machines may copy at once. Each leaves an empty file there to say that its share is done.
type joining struct {
	env     *Env
	outputs []string
	pieces  map[string][]string
	check   func(piece string) error
	sizes   map[string]int64 // It has those of the pieces and of the outputs.
	dir     string
}

const doneName = "done-%d-of-%d"

// newJoining names the hidden folder after the names and sizes of the pieces, so pieces
// of the same name and size must have the same bytes.
func (e *Env) newJoining(pieces map[string][]string, check func(string) error) (*joining, error) {
	j := &joining{env: e, outputs: slices.Sorted(maps.Keys(pieces)), pieces: pieces, check: check, sizes: map[string]int64{}}
	id := sha256.New()
	for _, output := range j.outputs {
		fmt.Fprintln(id, filepath.Base(output))
		for _, piece := range pieces[output] {
			info, err := os.Stat(piece)
			if err != nil {
				return nil, err
			}
			j.sizes[piece] = info.Size()
			j.sizes[output] += info.Size()
			fmt.Fprintln(id, info.Name(), info.Size())
		}
		e.Protect(pieces[output]...)
		j.dir = filepath.Dir(output)
	}
	if err := os.MkdirAll(j.dir, 0o777); err != nil {
		return nil, err
	}
	j.dir = filepath.Join(j.dir, fmt.Sprintf(".perfwarp-joining-%x", id.Sum(nil)[:8]))
	return j, nil
}

// Place copies one of count shares of what [Env.Join] would with the same pieces, so that
// Join has less to do. Other machines may copy the other shares at the same time.
func (e *Env) Place(pieces map[string][]string, check func(piece string) error, index, count int) error {
	j, err := e.newJoining(pieces, check)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	return j.place(index, count)
}

// Join is [Env.Write] for files in one folder that consist of others. The map has, for the
// path of each, the paths of its pieces in their order. Pieces of the same name and
// size must have the same bytes. Nothing is copied from a piece unless check accepts it.
func (e *Env) Join(pieces map[string][]string, check func(piece string) error) error {
	j, err := e.newJoining(pieces, check)
	if err != nil {
		return err
	}
	for _, output := range j.outputs {
		if _, err := e.existing(output, true); err != nil {
			return err
		}
	}
	if err := j.claim(); err != nil {
		return err
	}
	defer os.RemoveAll(j.dir)
	count := j.shares()
	for index := range count {
		if err := j.place(index, count); err != nil {
			return err
		}
	}
	for _, output := range j.outputs {
		if err := e.adopt(output, j.growing(output)); err != nil {
			return err
		}
	}
	return nil
}

// claim gives the hidden folder a name that no other process knows.
func (j *joining) claim() error {
	shared := j.dir
	j.dir = tempName(filepath.Dir(shared))
	if err := os.Rename(shared, j.dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Mkdir(j.dir, 0o700)
}

// shares returns into how many shares the copying was cut, or 1 if none is done.
func (j *joining) shares() int {
	entries, _ := os.ReadDir(j.dir) // If they cannot be listed, all is copied.
	for _, entry := range entries {
		var index, count int
		if _, err := fmt.Sscanf(entry.Name(), doneName, &index, &count); err == nil && count > 0 {
			return count
		}
	}
	return 1
}

func (j *joining) growing(output string) string {
	return filepath.Join(j.dir, filepath.Base(output)+".partial")
}

// place copies a share of each output, unless that is done.
func (j *joining) place(index, count int) error {
	// On NFS, two machines that write into one page can undo each other's work.
	const alignment = 1 << 20
	done := filepath.Join(j.dir, fmt.Sprintf(doneName, index, count))
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	for _, output := range j.outputs {
		step := (j.sizes[output]/int64(count)/alignment + 1) * alignment
		if err := j.fill(output, int64(index)*step, int64(index+1)*step); err != nil {
			return fmt.Errorf("cannot write %s: %w", output, err)
		}
	}
	return os.WriteFile(done, nil, 0o600)
}

// fill writes the bytes of an output between two offsets.
func (j *joining) fill(output string, from, to int64) (err error) {
	file, err := os.OpenFile(j.growing(output), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return err
	}
	start := int64(0)
	for _, piece := range j.pieces[output] {
		size := j.sizes[piece]
		if first, end := max(from-start, 0), min(to-start, size); first < end {
			if err := j.copy(file, piece, first, end); err != nil {
				return err
			}
		}
		start += size
	}
	return nil
}

// copy writes the bytes of a piece between two offsets. Where it can, the kernel copies them itself.
func (j *joining) copy(w *os.File, piece string, from, to int64) error {
	const step = 64 << 20 // Ctrl-C is noticed between steps.
	if err := j.check(piece); err != nil {
		return err
	}
	file, err := os.Open(piece)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, err = file.Seek(from, io.SeekStart); err == nil && from < to; from += step {
		_, err = io.CopyN(w, file, min(step, to-from))
		err = cmp.Or(err, j.env.ctx.Err())
	}
	return err
}

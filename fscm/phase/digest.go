package phase

import (
	"context"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver"
)

// A reading is the bytes of a trace's file that a shard read, and their hash. With it a
// merge notices a shard that was made before the trace was edited.
type reading struct {
	paraver.Range
	Hash uint64
}

const readingFormat = "bytes %d to %d, %x"

func (r reading) String() string { return fmt.Sprintf(readingFormat, r.From, r.To, r.Hash) }

// hash returns the reading of some bytes of the trace, as it is at present.
func (p *Plan) hash(ctx context.Context, bytes paraver.Range) (reading, error) {
	const step = 64 << 20
	file, err := input.Open(p.path)
	if err != nil {
		return reading{}, err
	}
	defer file.Close()
	bytes.To = min(bytes.To, p.size)
	h, buffer := xxh3.New(), make([]byte, 256<<10)
	for from := bytes.From; from < bytes.To && ctx.Err() == nil; from += step {
		if _, err := io.CopyBuffer(h, io.NewSectionReader(file, from, min(step, bytes.To-from)), buffer); err != nil {
			return reading{}, err
		}
	}
	return reading{bytes, h.Sum64()}, ctx.Err()
}

// checker returns a function that fails unless the trace still has the bytes that a shard read.
func (p *Plan) checker(ctx context.Context) func(reading) error {
	checked := make(map[reading]bool) // The shards of a compressed trace have all read the same.
	return func(then reading) error {
		if checked[then] {
			return nil
		}
		now, err := p.hash(ctx, then.Range)
		if err == nil && now != then {
			err = fmt.Errorf("the trace has changed between bytes %d and %d since this shard read it", then.From, then.To)
		}
		checked[then] = err == nil
		return err
	}
}

package caliper

import (
	"io"
	"io/fs"
	"os"

	"github.com/perfwarp/perfwarp/internal/input"
)

// open opens a file and names it in opts, unless they name it otherwise.
func open(path string, opts *Options) (*os.File, error) {
	if opts.Name == "" {
		opts.Name = path
	}
	return input.Open(path)
}

// metered returns r with its reads reported to progress, unless that is nil.
func metered(r io.Reader, progress func(done, total int64)) io.Reader {
	if progress == nil {
		return r
	}
	return &meter{r: r, total: regularSize(r), progress: progress}
}

// regularSize returns the size of r if it is a regular file, or 0.
func regularSize(r io.Reader) int64 {
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

type meter struct {
	r           io.Reader
	done, total int64
	progress    func(done, total int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.done += int64(n)
	m.progress(m.done, m.total)
	return n, err
}

package input

import (
	"bytes"
	"io"
	"io/fs"

	"github.com/perfwarp/perfwarp"
)

// Section returns the content of r for reading at any offset. A regular file that is
// not gzipped is read in place, from its start. Anything else is unpacked and held whole.
func Section(r io.Reader, limits perfwarp.Limits) (*io.SectionReader, error) {
	if section := inPlace(r); section != nil {
		return section, nil
	}
	unpacked, err := Decompress(r, limits)
	if err != nil {
		return nil, err
	}
	data, err := ReadAll(unpacked, limits)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// inPlace returns a view of r if that is a regular file that is not gzipped, and
// otherwise nil.
func inPlace(r io.Reader) *io.SectionReader {
	f, ok := r.(interface {
		fs.File
		io.ReaderAt
	})
	if !ok {
		return nil
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	magic := make([]byte, len(gzipMagic))
	_, _ = f.ReadAt(magic, 0) // The next read returns any error again.
	if string(magic) == gzipMagic {
		return nil
	}
	return io.NewSectionReader(f, 0, info.Size())
}

package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Untar unpacks the files of a .tar.gz into a new temporary folder, and returns that.
func Untar(tb testing.TB, path string) string {
	tb.Helper()
	dir, files := tb.TempDir(), tar.NewReader(Must(gzip.NewReader(bytes.NewReader(ReadFile(tb, path)))))
	for {
		h, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		if err == nil && h.Typeflag == tar.TypeReg && filepath.IsLocal(h.Name) {
			target := filepath.Join(dir, h.Name)
			err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, Must(io.ReadAll(files)), 0o600))
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
}

// Package input is how every reader opens a file: it undoes gzip and a byte order
// mark, tells the kind of file, splits lines, and keeps to the [perfwarp.Limits].
package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Open opens a file that the user named, which may be a pipe. If the path is a folder,
// the error says so.
func Open(path string) (*os.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	if info, err := f.Stat(); err == nil && info.IsDir() {
		_ = f.Close()
		return nil, diag.At(perfwarp.Place{File: path}, diag.Formatf("this is a folder, not a file"))
	}
	return f, nil
}

// PathError restates an error of the file system as a [*perfwarp.Error] that names
// the path once.
func PathError(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return diag.At(perfwarp.Place{File: path}, err)
}

func limitError(what string, bound int64, field string) error {
	return diag.Limit(what, bound, "Limits."+field)
}

// ReadFile opens the file at path and calls read on it. Readers use it to derive their
// ReadFile from their Read.
func ReadFile[Options, T any](ctx context.Context, path string, opts Options,
	read func(context.Context, io.Reader, Options) (T, error),
) (T, error) {
	f, err := Open(path)
	if err != nil {
		var none T
		return none, err
	}
	defer f.Close()
	return read(ctx, f, opts)
}

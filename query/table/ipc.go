package table

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/arrowipc"
)

// WriteIPC writes rec as an Arrow IPC file, with its types and metadata. Its columns
// need different names.
func WriteIPC(w io.Writer, rec arrow.Record) error {
	if err := arrowipc.CheckNames(rec.Schema()); err != nil {
		return err
	}
	return arrowipc.Write(w, rec)
}

// CopyIPC is [WriteIPC] for a table of any size, batch by batch. Dictionary
// columns become plain ones, as the dictionary of a file cannot change.
func CopyIPC(w io.Writer, batches array.RecordReader) error {
	if err := arrowipc.CheckNames(batches.Schema()); err != nil {
		return err
	}
	return arrowipc.WriteBatches(w, batches)
}

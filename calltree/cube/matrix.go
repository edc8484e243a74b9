package cube

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"

	"github.com/perfwarp/perfwarp/calltree"
)

const (
	indexMagic  = "CUBEX.INDEX"
	plainMagic  = "CUBEX.DATA"
	packedMagic = "ZCUBEX.DATA"

	sparseIndex = 1
	denseIndex  = 3
)

// A matrix has the values of one metric, in a row for each call path and a column for each location.
type matrix struct {
	valueType
	inclusive bool
	order     binary.ByteOrder
	data      *member
	rowBytes  int64
	rows      map[int]span // A cnode that has no row has only zeros.
	packed    bool         // Each row is a zlib stream.

	buffer   []byte
	source   *bufio.Reader
	inflater io.ReadCloser
}

// A span is a range of bytes in the data.
type span struct{ offset, size int64 }

// readIndex sets the byte order, and returns the cnode of each row that is stored. It is
// given the cnode of each row number.
func (x *matrix) readIndex(index *member, cnodes []int) ([]int, error) {
	const orderAt, kindAt, countAt, rowsAt = 11, 17, 18, 22
	head := make([]byte, countAt)
	if err := index.fill(head, 0); err != nil {
		return nil, err
	}
	switch string(head[:orderAt+4]) {
	case indexMagic + "\x01\x00\x00\x00":
		x.order = binary.LittleEndian
	case indexMagic + "\x00\x00\x00\x01":
		x.order = binary.BigEndian
	default:
		return nil, index.at(0, fmt.Errorf("it does not start with %s and a byte order", indexMagic))
	}
	if head[kindAt] == denseIndex {
		return cnodes, nil
	} else if head[kindAt] != sparseIndex {
		return nil, index.at(kindAt, fmt.Errorf("an index of kind %d is not supported", head[kindAt]))
	}
	if err := index.fill(head[:4], countAt); err != nil {
		return nil, err
	}
	count := int64(x.order.Uint32(head))
	if count > int64(len(cnodes)) {
		return nil, index.at(countAt, fmt.Errorf("it lists %d rows for %d call paths", count, len(cnodes)))
	}
	numbers := make([]byte, 4*count)
	if err := index.fill(numbers, rowsAt); err != nil {
		return nil, err
	}
	stored, seen := make([]int, count), make([]bool, len(cnodes))
	for i := range count {
		row := int64(x.order.Uint32(numbers[4*i:]))
		if row >= int64(len(cnodes)) || seen[row] {
			return nil, index.at(rowsAt+4*i, fmt.Errorf("row %d is listed twice, or is beyond the %d call paths", row, len(cnodes)))
		}
		stored[i], seen[row] = cnodes[row], true
	}
	return stored, nil
}

// locate finds the rows of the stored cnodes, which the data has in that order. Cube 4.0
// leaves room after them for all the cnodes.
func (x *matrix) locate(stored []int, all int) error {
	magic := make([]byte, min(int64(len(packedMagic)), x.data.Size()))
	if err := x.data.fill(magic, 0); err != nil {
		return err
	}
	x.rows, x.packed = make(map[int]span, len(stored)), string(magic) == packedMagic
	end := func(rows int) int64 { return int64(len(plainMagic)) + int64(rows)*x.rowBytes }
	switch {
	case x.packed:
		return x.locatePacked(stored)
	case !bytes.HasPrefix(magic, []byte(plainMagic)):
		return x.data.at(0, fmt.Errorf("it does not start with %s", plainMagic))
	case x.data.Size() != end(len(stored)) && x.data.Size() != end(all):
		return x.data.at(0, fmt.Errorf("it has %d bytes, but %d rows of %d bytes need %d", x.data.Size(), len(stored), x.rowBytes, end(len(stored))))
	}
	for i, cnode := range stored {
		x.rows[cnode] = span{end(i), x.rowBytes}
	}
	return nil
}

// locatePacked reads the table that has, for each row, the offset that it would have
// unpacked, its offset after the table, and its size.
func (x *matrix) locatePacked(stored []int) error {
	const countAt, tableAt, entryBytes = 11, 19, 24
	entry := make([]byte, entryBytes)
	if err := x.data.fill(entry[:8], countAt); err != nil {
		return err
	}
	count := x.order.Uint64(entry)
	if count > uint64(x.data.Size()-tableAt)/entryBytes {
		return x.data.at(countAt, fmt.Errorf("it has no room for its %d rows", count))
	}
	start := tableAt + int64(count)*entryBytes
	table, room := bufio.NewReader(io.NewSectionReader(x.data, tableAt, start-tableAt)), uint64(x.data.Size()-start)
	unused := room
	for at := int64(tableAt); at < start; at += entryBytes {
		if _, err := io.ReadFull(table, entry); err != nil {
			return x.data.at(at, err)
		}
		plain, offset, size := x.order.Uint64(entry), x.order.Uint64(entry[8:]), x.order.Uint64(entry[16:])
		switch row := plain / uint64(x.rowBytes); {
		case size == 0: // The writer reserved the entry, and had no row for it.
		case plain%uint64(x.rowBytes) != 0 || row >= uint64(len(stored)) || x.rows[stored[row]].size > 0:
			return x.data.at(at, errors.New("a compressed row is repeated, or is none of those in the index"))
		case offset > room || size > min(room-offset, unused):
			return x.data.at(at, errors.New("a compressed row overlaps others, or lies beyond the end of the data"))
		default:
			unused -= size
			x.rows[stored[row]] = span{start + int64(offset), int64(size)}
		}
	}
	return nil
}

// A row has the values of one call path by location. It is valid until the next is read.
type row []byte

// row reads the row of a cnode. It returns nil if the cnode has only zeros.
func (x *matrix) row(cnode int) (row, error) {
	s, ok := x.rows[cnode]
	if !ok {
		return nil, nil
	}
	if x.buffer == nil {
		x.buffer = make([]byte, x.rowBytes+1)
	}
	values := x.buffer[:x.rowBytes]
	if !x.packed {
		return values, x.data.fill(values, s.offset)
	}
	if err := x.inflate(s); err != nil {
		return nil, x.data.at(s.offset, fmt.Errorf("a compressed row is damaged: %s", err.Error())) // The file itself is not cut.
	}
	return values, nil
}

// inflate unpacks a row. It asks for one byte more than a row has, so that zlib verifies the checksum.
func (x *matrix) inflate(s span) (err error) {
	stream := io.NewSectionReader(x.data, s.offset, s.size)
	if x.inflater == nil {
		x.source = bufio.NewReader(stream)
		x.inflater, err = zlib.NewReader(x.source)
	} else {
		x.source.Reset(stream)
		err = x.inflater.(zlib.Resetter).Reset(x.source, nil)
	}
	n := 0
	for err == nil && n < len(x.buffer) {
		var more int
		more, err = x.inflater.Read(x.buffer[n:])
		n += more
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case int64(n) != x.rowBytes:
		return fmt.Errorf("it does not unpack to %d bytes", x.rowBytes)
	}
	return nil
}

func (x *matrix) value(r row, location int) float64 { return x.decode(x.order, r[location*x.bytes:]) }

// weight returns the weight of a value in a mean, or NaN if the metric is not a mean.
func (x *matrix) weight(r row, location int) float64 {
	if x.rule != calltree.Mean {
		return math.NaN()
	}
	return denominator(x.order, r[location*x.bytes:])
}

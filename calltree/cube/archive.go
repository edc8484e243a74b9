package cube

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A .cubex file is a tar archive. Package archive/tar refuses many of them, because some
// releases of Cube write wrong checksums, so this file walks the headers itself.

const blockBytes = 512

// A member is one file of the archive.
type member struct {
	*io.SectionReader
	name  string
	place perfwarp.Place // This is where its content starts.
}

// at gives an error the place of an offset in the member.
func (m *member) at(offset int64, err error) error {
	place := m.place
	place.Offset += offset
	return diag.Errorf(place, "%s: %w", m.name, err)
}

// fill reads exactly len(p) bytes from an offset.
func (m *member) fill(p []byte, offset int64) error {
	n, err := m.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return m.at(min(offset, m.Size()), fmt.Errorf("it ends after %d bytes, and needs %d", m.Size(), offset+int64(len(p))))
	}
	return m.at(offset, err)
}

var memberName = regexp.MustCompile(`^(anchor\.xml|\d+\.(index|data))$`)

// members returns the anchor, the indices and the data of an archive by name.
func members(file *io.SectionReader, name string, budget *input.Budget) (map[string]*member, error) {
	found := map[string]*member{}
	block := make([]byte, blockBytes)
	paxSize := int64(-1)
	for offset := int64(0); ; {
		place := perfwarp.Place{File: name, Offset: offset}
		n, err := file.ReadAt(block, offset)
		switch {
		case n < blockBytes && errors.Is(err, io.EOF):
			place.Offset = file.Size()
			return nil, diag.At(place, diag.Truncatedf("its archive has no end"))
		case n < blockBytes:
			return nil, diag.At(place, err)
		case bytes.Count(block, []byte{0}) == blockBytes:
			return found, nil
		}
		h, err := parseHeader(block)
		if err != nil {
			return nil, diag.At(place, err)
		}
		if paxSize >= 0 {
			h.size, paxSize = paxSize, -1
		}
		place.Offset += blockBytes
		if rest := file.Size() - place.Offset; h.size > rest {
			return nil, diag.At(perfwarp.Place{File: name, Offset: file.Size()}, diag.Truncatedf("%s has only %d of its %d bytes", h.name, rest, h.size))
		}
		m := &member{io.NewSectionReader(file, place.Offset, h.size), h.name, place}
		switch {
		case h.isPAX:
			paxSize = sizeInPAX(m)
		case found[h.name] != nil:
			return nil, m.at(0, errors.New("the archive has two files of this name"))
		case memberName.MatchString(h.name):
			found[h.name] = m
		}
		if err := budget.Spend(blockBytes, "files in the archive"); err != nil {
			return nil, diag.At(place, err)
		}
		offset = place.Offset + (h.size+blockBytes-1)/blockBytes*blockBytes
	}
}

type header struct {
	name  string
	size  int64
	isPAX bool // The member is an extended header, which describes the next file.
}

func isTar(head []byte) bool { return len(head) >= 262 && string(head[257:262]) == "ustar" }

func parseHeader(block []byte) (header, error) {
	if !isTar(block) {
		return header{}, errors.New("the archive is damaged: no file starts here")
	}
	name, _, _ := bytes.Cut(block[:100], []byte{0})
	h, field := header{name: path.Base(input.String(name)), isPAX: block[156] == 'x'}, block[124:136]
	size, err := strconv.ParseUint(strings.Trim(string(field), " \x00"), 8, 63)
	if field[0] == 0x80 { // GNU tar writes sizes from 8 GiB on in binary.
		size, err = binary.BigEndian.Uint64(field[4:]), nil
	}
	h.size = int64(size)
	if err != nil || h.size < 0 {
		return h, fmt.Errorf("the archive is damaged: %s has the size %q", h.name, field)
	}
	return h, nil
}

var sizeRecord = regexp.MustCompile(`(?m)^\d+ size=(\d{1,18})$`)

// sizeInPAX returns the size that an extended header gives the next file, or -1. Cube
// writes one for data from 8 GiB on.
func sizeInPAX(m *member) int64 {
	records, _ := io.ReadAll(io.LimitReader(m, input.HeadBytes)) // Without it, the next header is not found.
	match := sizeRecord.FindSubmatch(records)
	if match == nil {
		return -1
	}
	size, _ := strconv.ParseInt(string(match[1]), 10, 64) // It has few enough digits.
	return size
}

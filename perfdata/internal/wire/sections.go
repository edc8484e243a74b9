package wire

import (
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A section is a range of bytes in the file form.
type section struct{ offset, size uint64 }

func (c *cursor) section() section { return section{c.u64(), c.u64()} }

func (s section) within(size int64) bool {
	return s.offset <= uint64(size) && s.size <= uint64(size)-s.offset
}

// load reads a section. Its name is used in errors, after the words "the recording ends inside".
func (f *File) load(whole *io.SectionReader, s section, name string) (cursor, error) {
	if !s.within(whole.Size()) {
		return cursor{}, f.cutAt(whole.Size(), name)
	}
	if limit := f.config.Limits.DocumentBytes; s.size > uint64(limit) {
		return cursor{}, diag.Limit("bytes in "+name, limit, "Limits.DocumentBytes")
	}
	b := make([]byte, s.size)
	_, err := io.ReadFull(io.NewSectionReader(whole, int64(s.offset), int64(s.size)), b)
	return cursor{b: b, big: f.big}, err
}

func (f *File) readHeader(whole *io.SectionReader) error {
	c, err := f.load(whole, section{pipeHeaderSize, fileHeaderSize - pipeHeaderSize}, "its header")
	if err != nil {
		return err
	}
	attrSize, attrs, data, _ := c.u64(), c.section(), c.section(), c.section()
	features := [4]uint64{c.u64(), c.u64(), c.u64(), c.u64()}
	if f.big && features[0]>>3&1 == 0 && features[0]>>35&1 != 0 {
		// The bit for the host name shows that the bitmap was written in 32-bit words.
		for i, word := range features {
			features[i] = bits.RotateLeft64(word, 32)
		}
	}
	if err := f.readAttrs(whole, attrs, attrSize); err != nil {
		return err
	}
	f.Directory = features[0]>>featureDirectory&1 != 0
	switch place := (perfwarp.Place{File: f.config.Name}); {
	case data.offset < fileHeaderSize:
		return errors.New("the recording is damaged: its records overlap its header")
	case !data.within(whole.Size()):
		err = f.KeepCut(place, f.cutAt(whole.Size(), "its records"))
		data.size = uint64(whole.Size())
	case data.size == 0:
		f.unfinished, data.size = true, uint64(whole.Size())
		f.warnAt(place, "perf was killed or is still running, so the end of the run, event names and build ids are missing")
	default:
		err = f.KeepCut(place, f.readFeatures(whole, features, data.offset+data.size))
	}
	start := int64(min(data.offset, uint64(whole.Size())))
	f.Size = min(int64(data.size), whole.Size()-start)
	f.addPart(f.config.Name, io.NewSectionReader(whole, start, f.Size), start)
	f.Size += start
	return err
}

func (f *File) readAttrs(whole *io.SectionReader, s section, entrySize uint64) error {
	const name, sectionSize = "its list of events", 16
	if entrySize < minAttrSize+sectionSize || s.size == 0 || s.size%entrySize != 0 {
		return fmt.Errorf("the recording is damaged: %d bytes of events do not fit entries of %d", s.size, entrySize)
	}
	c, err := f.load(whole, s, name)
	for budget := uint64(whole.Size()); err == nil && len(c.b) > 0; {
		attr, where := c.sub(entrySize-sectionSize), c.section()
		if where.within(whole.Size()) && where.size > budget {
			return errors.New("the recording is damaged: the ids of its events overlap")
		}
		budget -= where.size
		var ids cursor
		ids, err = f.load(whole, where, name)
		if err == nil {
			err = f.addAttr(attr, ids)
		}
	}
	return err
}

func (f *File) readFeatures(whole *io.SectionReader, features [4]uint64, offset uint64) error {
	const name = "the descriptions that follow its records"
	for feature := range uint64(64 * len(features)) {
		if features[feature/64]>>(feature%64)&1 == 0 {
			continue
		}
		entry, err := f.load(whole, section{offset, 16}, name)
		if err != nil {
			return err
		}
		offset += 16
		s := entry.section()
		if s.size == 0 || !wanted(feature) && s.within(whole.Size()) {
			continue
		}
		c, err := f.load(whole, s, name)
		if err != nil {
			return err
		}
		if !f.addFeature(feature, c) {
			f.warnAt(perfwarp.Place{File: f.config.Name, Offset: int64(s.offset)}, damagedFeature, feature)
		}
	}
	return nil
}

const damagedFeature = "skipped the rest of header feature %d, which is damaged"

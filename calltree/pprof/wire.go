package pprof

import (
	"encoding/binary"
	"errors"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// These are the wire types of protocol buffers, and the numbers of some fields.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5

	fieldSample   = 2
	fieldLocation = 4 // Fields up to this one are messages that may hold lists.
	fieldLast     = 15

	sampleLocations = 1
	sampleValue     = 2
)

// startsLikeProfile guesses whether some bytes begin a pprof profile. The format has no magic
// number.
func startsLikeProfile(head []byte) bool {
	// Tags and short lengths are control characters. NULs alone are found in text too.
	controls := 0
	for _, c := range head {
		if 0 < c && c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			controls++
		}
	}
	// A long list of locations has no NUL, which is what marks other binary files.
	kind := input.Detect(head)
	if (kind != input.OtherBinary || controls == 0) && (kind != input.OtherText || controls <= len(head)/4) {
		return false
	}
	field, wire := head[0]>>3, head[0]&7
	return field >= 1 && field <= fieldLast && (wire == wireVarint || wire == wireBytes)
}

// checkFields checks the fields of a profile before it is decoded. The decoder would not say where
// a file is cut, and it allocates a hundred times the size of an empty message, so its memory must
// be bounded beforehand.
func checkFields(data []byte, opts Options) error {
	const messageBytes, numberBytes = 160, 16 // about what the decoder allocates
	var memory int64
	for rest := data; len(rest) > 0; {
		place := perfwarp.Place{File: opts.Name, Offset: int64(len(data) - len(rest))}
		field, body, after, err := cutField(rest)
		if err != nil {
			return diag.At(place, err)
		}
		memory += messageBytes
		for field <= fieldLocation && len(body) > 0 {
			var inner []byte
			if _, inner, body, err = cutField(body); err != nil {
				return diag.Errorf(place, "a message is damaged")
			}
			memory += numberBytes * int64(2+len(inner))
		}
		if memory/2 > opts.Limits.DocumentBytes {
			return diag.At(place, diag.Limit("bytes once decoded", 2*opts.Limits.DocumentBytes, "Limits.DocumentBytes"))
		}
		rest = after
	}
	return nil
}

// cutField splits off the first field. Only one of type wireBytes has a body.
func cutField(data []byte) (field uint64, body, rest []byte, err error) {
	key, n := binary.Uvarint(data)
	var size uint64
	switch wire := key & 7; {
	case n <= 0:
	case wire == wireFixed64:
		size = 8
	case wire == wireFixed32:
		size = 4
	case wire == wireVarint:
		data = data[n:]
		_, n = binary.Uvarint(data)
	case wire == wireBytes:
		data = data[n:]
		size, n = binary.Uvarint(data)
	default:
		n = -1
	}
	if n < 0 {
		return 0, nil, nil, errors.New("a field is damaged")
	}
	if n == 0 || size > uint64(len(data)-n) {
		return 0, nil, nil, diag.Truncatedf("the file ends inside a field")
	}
	data = data[n:]
	if key&7 == wireBytes {
		body = data[:size]
	}
	return key >> 3, body, data[size:], nil
}

package caliper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// parseAny parses a line with escapes, stray blanks and keys in any order.
func (l *line) parseAny(text []byte) error {
	*l = line{refs: l.refs[:0], ends: l.ends[:0], unescaped: l.unescaped[:0], padded: l.padded}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	f, err := splitFields(text)
	if err != nil {
		return err
	}
	if f.data != nil {
		l.unescapeValues(f.data)
	}
	l.padded = l.padded || f.padded
	switch kind := string(bytes.TrimSpace(f.rec)); kind {
	case "node":
		l.kind = nodeLine
		return l.takeNode(f)
	case "ctx":
		l.kind = recordLine
	case "globals":
		l.kind = globalsLine
	default:
		return fmt.Errorf("unknown kind of record %.40q", kind)
	}
	l.attributes = f.attr
	l.refs, err = appendIDs(l.refs, f.ref)
	return err
}

func (l *line) takeNode(f fields) error {
	if f.id == nil || f.attr == nil || len(l.ends) != 1 {
		return errors.New("a node needs an id, an attr and one value as data")
	}
	var err1, err2, err3 error
	l.id, err1 = parseID(f.id)
	l.attribute, err2 = parseID(f.attr)
	l.hasParent = f.parent != nil
	if l.hasParent {
		l.parent, err3 = parseID(f.parent)
	}
	return cmp.Or(err1, err2, err3)
}

// fields holds what follows each key of a line, or nil.
type fields struct {
	rec, id, attr, data, parent, ref []byte
	padded                           bool // blanks follow the last field, which is not data
}

func splitFields(text []byte) (fields, error) {
	var f fields
	for len(text) > 0 {
		n := fieldLength(text)
		key, values, ok := bytes.Cut(text[:n], []byte("="))
		slot := f.slot(string(bytes.TrimSpace(key)))
		switch {
		case !ok || slot == nil:
			return f, fmt.Errorf("not a field of a Caliper record: %.40q", text[:n])
		case *slot != nil:
			return f, fmt.Errorf("the key %s occurs twice in one record", bytes.TrimSpace(key))
		}
		*slot = values
		f.padded = slot != &f.data && (text[n-1] == ' ' || text[n-1] == '\t')
		text = text[min(n+1, len(text)):]
	}
	if f.rec == nil {
		return f, errors.New("a record needs the key __rec")
	}
	return f, nil
}

func (f *fields) slot(key string) *[]byte {
	switch key {
	case "__rec":
		return &f.rec
	case "id":
		return &f.id
	case "attr":
		return &f.attr
	case "data":
		return &f.data
	case "parent":
		return &f.parent
	case "ref":
		return &f.ref
	}
	return nil
}

// fieldLength returns the place of the first comma that is not escaped, which
// is one after an even run of backslashes.
func fieldLength(text []byte) int {
	for from := 0; ; {
		n := bytes.IndexByte(text[from:], ',')
		if n < 0 {
			return len(text)
		}
		comma, run := from+n, 0
		for run < n && text[comma-1-run] == '\\' {
			run++
		}
		if run%2 == 0 {
			return comma
		}
		from = comma + 1
	}
}

func (l *line) unescapeValues(values []byte) {
	data := l.unescaped
	for escaped := true; escaped; {
		var plain []byte
		plain, values, escaped = bytes.Cut(values, []byte(`\`))
		for at := 0; ; at++ {
			n := bytes.IndexByte(plain[at:], '=')
			if n < 0 {
				break
			}
			at += n
			l.ends = append(l.ends, len(data)+at)
		}
		data = append(data, plain...)
		switch {
		case len(values) > 0 && values[0] == 'n':
			data, values = append(data, '\n'), values[1:]
		case len(values) > 0:
			data, values = append(data, values[0]), values[1:]
		}
	}
	l.data, l.unescaped, l.ends = data, data, append(l.ends, len(data))
}

// appendIDs parses a list such as "87=94=96".
func appendIDs(ids []uint64, list []byte) ([]uint64, error) {
	if list == nil {
		return ids, nil
	}
	for text := range bytes.SplitSeq(list, []byte("=")) {
		id, err := parseID(text)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func parseID(text []byte) (uint64, error) {
	if id, rest, ok := leadingID(text); ok && len(rest) == 0 {
		return id, nil
	}
	id, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("not the id of a node: %.40q", text)
	}
	return id, nil
}

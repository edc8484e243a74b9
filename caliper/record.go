package caliper

import (
	"math"
	"strconv"
	"strings"
)

// A Record is one measurement, or the globals of a run: the values of each chain
// that it refers to, outermost first, and then its own. An attribute may occur
// more than once. Caliper's hidden attributes are left out.
type Record []Entry

// An Entry is one value of an attribute.
type Entry struct {
	Attribute *Attribute
	Text      string // as stored, less the escapes; "7.20" stays "7.20"
}

// Get returns the innermost value of the attribute with the given name or
// [Attribute.Column], and reports whether the record has one.
func (r Record) Get(name string) (Entry, bool) {
	for i := len(r) - 1; i >= 0; i-- {
		if a := r[i].Attribute; a.Name == name || a.Column() == name {
			return r[i], true
		}
	}
	return Entry{}, false
}

// Path returns the names of the regions around the record, outermost first.
// They are the values of all its [Nested] attributes.
func (r Record) Path() []string {
	var path []string
	for _, e := range r {
		if e.Attribute.Properties&Nested != 0 {
			path = append(path, e.Text)
		}
	}
	return path
}

// Float returns the value as a number, or NaN if its text is not one.
func (e Entry) Float() float64 {
	if v, ok := parseNumber([]byte(e.Text)); ok {
		return v
	}
	return math.NaN()
}

// Int returns the value as a signed integer, and reports whether it is one.
func (e Entry) Int() (int64, bool) {
	v, err := strconv.ParseInt(strings.TrimSpace(e.Text), 10, 64)
	return v, err == nil
}

// Uint returns the value or [Address] as an unsigned integer, and reports whether it is one.
func (e Entry) Uint() (uint64, bool) {
	base := 10
	if e.Attribute != nil && e.Attribute.Type == Address {
		base = 16
	}
	v, err := strconv.ParseUint(strings.TrimSpace(e.Text), base, 64)
	return v, err == nil
}

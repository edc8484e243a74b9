package chrome

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"github.com/perfwarp/perfwarp/internal/input"
)

// A parser walks over a piece of JSON in memory. It is several times as fast as
// encoding/json, and it lets pass what PyTorch writes against the standard: control
// characters and quotes in strings, bare words such as inf, and members without a value.
type parser struct {
	data []byte
	at   int
	// expected says what should have stood at failedAt. If that is the end of the data,
	// the piece may only be too short. After a failure the parser stands at the end.
	expected string
	failedAt int
}

func (p *parser) fail(expected string) {
	if p.expected == "" {
		p.expected, p.failedAt, p.at = expected, p.at, len(p.data)
	}
}

// These are the classes of byte outside strings.
const (
	foreign = iota
	blank
	bare // It is part of a number or a word.
	separator
	quote
	opening
	closing
)

var byteClass = func() (classes [256]uint8) {
	for class, members := range [...]string{
		blank: " \t\r\n", separator: ",:", quote: `"`, opening: "[{", closing: "]}",
		bare: "+-.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
	} {
		for _, c := range []byte(members) {
			classes[c] = uint8(class)
		}
	}
	return classes
}()

// peek moves to the next byte that is not blank and returns it, or 0 at the end.
func (p *parser) peek() byte {
	data := p.data
	for i := p.at; i < len(data); i++ {
		if c := data[i]; byteClass[c] != blank {
			p.at = i
			return c
		}
	}
	p.at = len(data)
	return 0
}

// take moves past the next byte if that is c.
func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

// key returns the name of an object's next member, and moves to its value.
func (p *parser) key() []byte {
	if p.peek() != '"' {
		p.fail("a name in quotes")
		return nil
	}
	key := p.quoted()
	if !p.take(':') {
		p.fail("a colon")
	}
	return key
}

// object enters an object, and reports whether it has a member.
func (p *parser) object() bool {
	if !p.take('{') {
		p.fail("an object")
		return false
	}
	return !p.take('}')
}

// more moves past the end of a member, and reports whether another follows.
func (p *parser) more() bool {
	c := p.peek()
	if c != ',' && c != '}' {
		p.fail("a comma or a closing brace")
		return false
	}
	p.at++
	return c == ','
}

// quoted returns the string that the parser stands at, without its quotes and with its escapes.
func (p *parser) quoted() []byte {
	data, begin := p.data, p.at+1
	for end := begin; ; end++ {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 {
			p.at = len(data)
			p.fail("the end of a string")
			return nil
		}
		end += n
		plain := end
		for data[plain-1] == '\\' {
			plain--
		}
		if (end-plain)%2 == 0 {
			p.at = end + 1
			return data[begin:end]
		}
	}
}

// value returns the text of the next value. That of a string is as quoted gives it.
func (p *parser) value() []byte {
	class := byteClass[p.peek()]
	if class == quote {
		return p.quoted()
	}
	data, begin := p.data, p.at
	if class == opening {
		p.skipNested()
		return data[begin:p.at]
	}
	end := begin
	for end < len(data) && byteClass[data[end]] == bare {
		end++
	}
	p.at = end
	return data[begin:end]
}

// name reads the name of an event, in which PyTorch does not escape quotes. A quote ends the name
// if the object goes on after it, or if the text up to the next would leave the line or hold a key.
func (p *parser) name() []byte {
	if p.peek() != '"' {
		return p.value()
	}
	begin := p.at + 1
	text := p.quoted()
	for {
		ahead := *p
		if ahead.take(',') && ahead.peek() == '"' || ahead.peek() == '}' || ahead.at == len(p.data) {
			return text
		}
		ahead.at = p.at - 1
		if bytes.IndexByte(ahead.quoted(), '\n') >= 0 || ahead.peek() == ':' {
			return text
		}
		*p = ahead
		if p.expected != "" {
			return nil
		}
		text = p.data[begin : p.at-1]
	}
}

// skipNested moves past an array or an object, of which it only counts the brackets.
func (p *parser) skipNested() {
	data, depth := p.data, 0
	for i := p.at; i < len(data); i++ {
		switch byteClass[data[i]] {
		case quote:
			p.at = i
			p.quoted()
			i = p.at - 1
		case opening:
			depth++
		case closing:
			depth--
			if depth == 0 {
				p.at = i + 1
				return
			}
		case foreign:
			p.at = i
			p.fail("a value")
			return
		}
	}
	p.at = len(data)
	p.fail("a closing bracket")
}

// unescape returns the text of a string. One with a wrong escape, such as a Windows path, stays as it is.
func unescape(raw []byte) string {
	text := input.String(raw)
	if bytes.IndexByte(raw, '\\') >= 0 {
		_ = json.Unmarshal([]byte(`"`+string(raw)+`"`), &text) // An error leaves the text alone.
	}
	return text
}

// whole returns the value of a whole number that is not negative, or -1 for any other text.
func whole(text []byte) int64 {
	const safeDigits = 18
	if len(text) == 0 || len(text) > safeDigits {
		return -1
	}
	var n int64
	for _, c := range text {
		if c-'0' > 9 {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// count is like whole, but also takes a number that a program has rewritten as a float.
func count(text []byte) int64 { return whole(bytes.TrimSuffix(text, []byte(".0"))) }

// maxTime bounds times and durations, so that no sum or difference of two overflows.
// Counted from 1970 it lies in the year 2116.
const maxTime = 1<<62 - 1

// nanoseconds converts microseconds. It works on the digits, of which a float64 holds too few.
func nanoseconds(text []byte) (ns int64, ok bool) {
	integer, fraction, _ := bytes.Cut(text, []byte("."))
	micros, rest := whole(integer), int64(0)
	if len(fraction) > 0 {
		rest = whole(fraction)
	}
	if micros < 0 || rest < 0 {
		f, err := strconv.ParseFloat(string(text), 64)
		return int64(math.Round(f * 1000)), err == nil && math.Abs(f) < maxTime/1000
	}
	for range 4 - len(fraction) {
		rest *= 10
	}
	for range len(fraction) - 4 {
		rest /= 10
	}
	return micros*1000 + (rest+5)/10, micros < maxTime/1000
}

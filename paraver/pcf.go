package paraver

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A PCF holds the names of a trace's states, event types and values, from its
// .pcf file. The zero value is that of a trace without one. A name that the file
// does not give is "".
type PCF struct {
	Warnings []Warning

	states map[uint32]string
	colors map[uint32]color.RGBA
	types  map[uint32]eventType
	text   string
}

type eventType struct {
	name   string
	blocks []*eventBlock // These sections declare the type.
}

// An eventBlock is what the types of one EVENT_TYPE section share.
type eventBlock struct {
	values    map[uint64]string
	precision int
}

// States returns the states that have a name, in order.
func (p *PCF) States() []uint32 { return slices.Sorted(maps.Keys(p.states)) }

// StateName returns the name of a state.
func (p *PCF) StateName(state uint32) string { return p.states[state] }

// Types returns the event types that the file declares, in order.
func (p *PCF) Types() []uint32 { return slices.Sorted(maps.Keys(p.types)) }

// TypeName returns the name of an event type.
func (p *PCF) TypeName(t uint32) string { return p.types[t].name }

// ValueName returns the name of an [Event.Value] of a type.
func (p *PCF) ValueName(t uint32, value uint64) string {
	for _, b := range slices.Backward(p.types[t].blocks) {
		if name, ok := b.values[value]; ok {
			return name
		}
	}
	return ""
}

// Precision returns how many of the last digits of a type's values are decimals.
func (p *PCF) Precision(t uint32) int {
	if blocks := p.types[t].blocks; len(blocks) > 0 {
		return blocks[len(blocks)-1].precision
	}
	return 0
}

// ReadPCFFile reads the .pcf file at path.
func ReadPCFFile(ctx context.Context, path string, opts Options) (*PCF, error) {
	return readFile(ctx, path, opts, ReadPCF)
}

// ReadPCF reads a .pcf file. A line that makes no sense is skipped, with a warning.
func ReadPCF(ctx context.Context, r io.Reader, opts Options) (*PCF, error) {
	p := &PCF{states: map[uint32]string{}, colors: map[uint32]color.RGBA{}, types: map[uint32]eventType{}}
	var warnings diag.Warnings
	var at section
	var block *eventBlock
	var known bool
	var err error
	p.text, err = readLines(ctx, r, input.ParaverPCF, opts, &warnings, func(line string, place perfwarp.Place) {
		word, rest := firstWord(line)
		if word == "" || word[0] == '#' {
			return
		}
		if at.enter(word, rest) {
			known = known || at != otherSection
			if at == typeSection {
				block = new(eventBlock)
			}
		} else if !p.parseLine(at, block, word, rest) {
			warnings.Addf(place, "a line that does not fit its section was skipped: %.40q", line)
		}
	})
	if err != nil {
		return nil, err
	}
	p.Warnings = warnings.List()
	if !known && (len(p.Warnings) > 0 || at == otherSection) {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, diag.Formatf("this is not %s: it has none of the sections", input.ParaverPCF))
	}
	return p, nil
}

// A section is a part of a .pcf, opened by a keyword alone on its line.
type section int

const (
	noSection section = iota
	otherSection
	unusedSection
	stateSection
	colorSection
	typeSection
	valueSection
)

var sections = map[string]section{
	"DEFAULT_OPTIONS": unusedSection, "DEFAULT_SEMANTIC": unusedSection, "GRADIENT_COLOR": unusedSection, "GRADIENT_NAMES": unusedSection,
	"STATES": stateSection, "STATES_COLOR": colorSection, "EVENT_TYPE": typeSection, "VALUES": valueSection,
}

// enter moves to the section that a line opens, and reports whether it opens one.
func (s *section) enter(word, rest string) bool {
	if rest != "" || word == "" || word[0] < 'A' {
		return false
	}
	if next, ok := sections[strings.ToUpper(word)]; ok {
		*s = next
		return true
	}
	// An option may lack its value, so a lone word among options opens nothing.
	if *s != unusedSection && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		*s = otherSection
		return true
	}
	return false
}

// parseLine takes in a line of a section, and reports whether it made sense.
func (p *PCF) parseLine(at section, block *eventBlock, word, rest string) bool {
	if at >= typeSection && block != nil && strings.EqualFold(word, "PRECISION") {
		n, err := strconv.Atoi(rest)
		block.precision = n
		return err == nil
	}
	switch at {
	case stateSection:
		state, ok := parseID(word)
		if ok {
			p.states[state] = rest
		}
		return ok
	case colorSection:
		state, ok := parseID(word)
		c := color.RGBA{A: 255}
		if _, err := fmt.Sscanf(strings.Join(strings.Fields(rest), ""), "{%d,%d,%d}", &c.R, &c.G, &c.B); err != nil || !ok {
			return false
		}
		p.colors[state] = c
	case typeSection:
		id, name, ok := parseType(word, rest)
		if ok {
			p.types[id] = eventType{name, append(p.types[id].blocks, block)}
		}
		return ok
	case valueSection:
		value, _, ok := parseNumber(word)
		if !ok || block == nil {
			return false
		}
		if block.values == nil {
			block.values = make(map[uint64]string)
		}
		block.values[value] = rest
	}
	return at != noSection
}

// parseType reads "gradient type label".
func parseType(gradient, rest string) (id uint32, name string, ok bool) {
	word, name := firstWord(rest)
	_, _, isNumber := parseNumber(gradient)
	id, ok = parseID(word)
	return id, name, ok && isNumber
}

// parseID reads a number of 32 bits, which Extrae writes with a sign.
func parseID(s string) (uint32, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	return uint32(n), err == nil && n >= math.MinInt32 && n <= math.MaxUint32
}

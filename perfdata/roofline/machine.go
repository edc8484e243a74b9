package roofline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/sheet"
)

// A Machine is the ceilings of a roofline: the bandwidth of each level of memory, and the peak
// rates of arithmetic.
type Machine struct {
	Name   string
	Levels []Level // of memory
	// Peak and FMAPeak are the most Gflop/s without and with fused multiply-add,
	// or 0 if unknown.
	Peak, FMAPeak float64
}

// A Level is a cache or the main memory.
type Level struct {
	Name      string
	Bandwidth float64 // GB/s
}

// A Roof is the height of one ceiling at some intensity.
type Roof struct {
	Name   string  // of a level, or "FP" or "FP FMA" for a peak
	Rate   float64 // Gflop/s
	Memory bool    // It is true for a level of memory, and false for a peak.
}

// Roofs returns the ceilings at an intensity in flop/byte, lowest first. A level
// is left out beyond its ridge, where it would pass the higher peak.
func (m Machine) Roofs(intensity float64) []Roof {
	var roofs []Roof
	top := max(m.Peak, m.FMAPeak)
	for _, l := range m.Levels {
		if rate := l.Bandwidth * intensity; l.Bandwidth > 0 && (top == 0 || rate < top) {
			roofs = append(roofs, Roof{l.Name, rate, true})
		}
	}
	// A peak is left out if even the fastest level of memory cannot sustain it at this intensity.
	reach := math.Inf(1)
	if len(roofs) > 0 && len(roofs) == len(m.Levels) {
		reach = slices.MaxFunc(roofs, byRate).Rate
	}
	for _, peak := range []Roof{{Name: "FP", Rate: m.Peak}, {Name: "FP FMA", Rate: m.FMAPeak}} {
		if peak.Rate > 0 && peak.Rate <= reach {
			roofs = append(roofs, peak)
		}
	}
	slices.SortStableFunc(roofs, byRate)
	return roofs
}

func byRate(a, b Roof) int { return cmp.Compare(a.Rate, b.Rate) }

// Limit returns the lowest roof that is not below p, which is the first that it
// would meet. It reports false if there is none, as when the ceilings were
// measured with fewer threads or narrower instructions than the program uses.
func (m Machine) Limit(p Point) (Roof, bool) {
	for _, roof := range m.Roofs(p.Intensity()) {
		if roof.Rate >= p.Rate() {
			return roof, true
		}
	}
	return Roof{}, false
}

// ParseMachine reads ceilings such as "L1=288,DRAM=12,FP=24,FMA=48". FP and FMA
// are the peaks in Gflop/s, and any other name is a level with its GB/s.
func ParseMachine(text string) (Machine, error) {
	var m Machine
	seen := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		key := sheet.Key(name)
		if key == "fpfma" {
			key = "fma"
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		switch {
		case key == "" || err != nil || !(value > 0) || math.IsInf(value, 0):
			return Machine{}, fmt.Errorf("the ceiling %q is not a name and a positive number, as in L1=288,DRAM=12.5,FP=24,FMA=48", item)
		case seen[key]:
			return Machine{}, fmt.Errorf("the ceiling %q is given twice", name)
		case key == "fp":
			m.Peak = value
		case key == "fma":
			m.FMAPeak = value
		default:
			m.Levels = append(m.Levels, Level{Name: name, Bandwidth: value})
		}
		seen[key] = true
	}
	return m, nil
}

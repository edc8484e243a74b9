package paraver

import (
	"bufio"
	"fmt"
	"image/color"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ClusterEvent is the event type whose values are cluster ids.
const ClusterEvent = 90000001

// A ClusterID is what became of a burst, as ClusteringSuite numbers it.
type ClusterID int32

// The ids. The cluster with label n has the id FirstCluster+n.
const (
	End               ClusterID = iota // written where a burst ends
	MissingData                        // the burst lacks a counter that a feature needs
	DurationFiltered                   // it is shorter than MinDuration
	RangeFiltered                      // it has fewer than MinInstructions
	ThresholdFiltered                  // its cluster holds too little of the time to be a phase
	Noise
	FirstCluster
)

// IDOf returns the id for a label of package fscm/pipeline: a cluster from 0, or -1 for
// [Noise], -2 for [MissingData] and -3 for [ThresholdFiltered].
func IDOf(label int32) ClusterID {
	switch label {
	case -2:
		return MissingData
	case -3:
		return ThresholdFiltered
	}
	return FirstCluster + ClusterID(label)
}

// String returns the name that Paraver shows, such as "Noise" or "Cluster 1".
func (id ClusterID) String() string {
	if id < End || id >= FirstCluster {
		return "Cluster " + strconv.Itoa(int(id-Noise))
	}
	return [...]string{"End", "Missing Data", "Duration Filtered", "Range Filtered", "Threshold Filtered", "Noise"}[id]
}

// usualColors are those that Extrae gives its states, as 0xRRGGBB.
var usualColors = [...]uint32{
	0x75c3ff, 0x0000ff, 0xffffff, 0xff0000, 0xff00ae, 0xb30000, 0x00ff00, 0xffff00, 0xeb0000, 0x00a200, 0xff00ff,
	0x6464b1, 0xacae29, 0xff901a, 0x02ffb1, 0xc0e000, 0x424242, 0xff0060, 0xa9a9a9, 0xa90000, 0x006dff, 0xc83d44,
	0xc84200, 0x002900, 0x8b79b1, 0x747474, 0xc83259, 0xffab62, 0x0044bd, 0x342b00, 0xff2e00, 0x64d820, 0x76b900,
}

// Color returns the colour in which Paraver shows an id once [Summary.WritePCF]
// has written the .pcf. Paraver paints any value as the state of that number, so
// the trace's own colours are kept and more are added.
func (p *PCF) Color(id ClusterID) color.RGBA {
	if c, ok := p.colors[uint32(id)]; ok {
		return c
	}
	if id >= 0 && int(id) < len(usualColors) {
		c := usualColors[id]
		return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255}
	}
	// Steps of the golden angle keep the hues of close ids far apart.
	hue := int(uint32(id) % 1e6 * 137 % 360)
	low, high := 30+45*int(id&1), 170+40*int(uint32(id)%3)
	channel := func(peak int) uint8 {
		away := min((hue-peak+360)%360, (peak-hue+360)%360)
		return uint8(high - (high-low)*min(max(away-60, 0), 60)/60)
	}
	return color.RGBA{channel(0), channel(120), channel(240), 255}
}

// writeClustered writes the .pcf with the ids up to last in place of any that it had.
func (p *PCF) writeClustered(w io.Writer, last ClusterID) error {
	out := bufio.NewWriter(w)
	colored := false
	writeColors := func() {
		ids := maps.Clone(p.colors)
		if ids == nil {
			ids = make(map[uint32]color.RGBA)
		}
		for id := range last + 1 {
			ids[uint32(id)] = p.Color(id)
		}
		fmt.Fprintln(out, "STATES_COLOR")
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			fmt.Fprintf(out, "%d\t{%d,%d,%d}\n", id, ids[id].R, ids[id].G, ids[id].B)
		}
		fmt.Fprintln(out)
		colored = true
	}
	for _, part := range p.parts() {
		if part.section != colorSection {
			_, _ = out.WriteString(part.text) // Flush repeats the error
		} else if !colored {
			writeColors()
		}
	}
	if !colored {
		writeColors()
	}
	fmt.Fprintf(out, "EVENT_TYPE\n9\t%d\tCluster ID\nVALUES\n", ClusterEvent)
	for id := range last + 1 {
		fmt.Fprintf(out, "%d\t%v\n", id, id)
	}
	return out.Flush()
}

// A part is a section of a .pcf with its VALUES, if it has any.
type part struct {
	section section
	text    string // ends in one blank line
}

// parts returns the file's sections without the declaration of ClusterEvent.
func (p *PCF) parts() []part {
	var parts []part
	var at, opened section
	var text strings.Builder
	var ours, others bool // the types that the part declares
	endPart := func() {
		if body := strings.TrimRight(text.String(), " \t\n"); body != "" && (others || !ours) {
			parts = append(parts, part{opened, body + "\n\n"})
		}
		text.Reset()
		opened, ours, others = at, false, false
	}
	for line := range strings.Lines(p.text) {
		word, rest := firstWord(line)
		if at.enter(word, rest) {
			if at != valueSection {
				endPart()
			}
		} else if id, _, ok := parseType(word, rest); ok && at == typeSection {
			ours, others = ours || id == ClusterEvent, others || id != ClusterEvent
			if id == ClusterEvent {
				continue
			}
		}
		text.WriteString(line)
	}
	endPart()
	return parts
}

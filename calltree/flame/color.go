package flame

import (
	"fmt"
	"hash/crc32"
	"math"
)

// A color has red, green and blue from 0 to 255. All are light enough for dark text.
type color [3]float64

var (
	grey   = color{226, 226, 226}
	coral  = color{244, 134, 92}
	amber  = color{251, 200, 96}
	pale   = color{240, 226, 208}
	cool   = color{116, 172, 232}
	rising = color{240, 98, 82}
)

func (c color) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }

// toward returns c moved the given share of the way to another colour.
func (c color) toward(other color, share float64) color {
	for i := range c {
		c[i] += (other[i] - c[i]) * min(share, 1)
	}
	return c
}

// cooled moves c toward blue by way of a pale colour, because mixing the two directly looks muddy.
func (c color) cooled(share float64) color {
	if share < 0.5 {
		return c.toward(pale, 2*share)
	}
	return pale.toward(cool, 2*share-1)
}

// warm returns a shade of orange for a name, which is the same in every graph.
func warm(name string) color {
	return coral.toward(amber, float64(crc32.ChecksumIEEE([]byte(name))%256)/255)
}

// diverging returns the colour for a change from -1 to 1. The square root keeps small changes
// visible.
func diverging(change float64) color {
	if change < 0 {
		return grey.toward(cool, math.Sqrt(-change))
	}
	return grey.toward(rising, math.Sqrt(change))
}

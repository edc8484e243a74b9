package flame

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// WriteFolded writes a line for each node whose [calltree.Profile.Cost] is present
// and not 0, in the order of the tree. The empty name stands for the first metric
// that adds up. In a name, a semicolon becomes a colon and a control character
// its Go escape.
func WriteFolded(w io.Writer, p *calltree.Profile, metric string) error {
	m, err := p.Cost(metric)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var path []byte
	ends := []int{0} // by depth, where the path above a node ends
	for node, cost := range m.Values {
		depth := p.Tree.Depth(node)
		path = append(appendName(path[:ends[depth]], p.Tree.Name(node)), ';')
		ends = append(ends[:depth+1], len(path))
		if math.IsInf(cost, 0) {
			return fmt.Errorf("metric %q is infinite at %q", m.Name, p.Tree.Name(node))
		}
		if cost == 0 || math.IsNaN(cost) {
			continue
		}
		line := append(out.AvailableBuffer(), path[:len(path)-1]...)
		if _, err := out.Write(appendCost(line, cost)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendName(path []byte, name string) []byte {
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == ';' {
			return append(path, strings.ReplaceAll(plain.Line(name), ";", ":")...)
		}
	}
	return append(path, name...)
}

// appendCost uses no exponent, which other readers of the format refuse.
func appendCost(line []byte, cost float64) []byte {
	line = append(line, ' ')
	if cost == math.Trunc(cost) && math.Abs(cost) < 1<<63 {
		return append(strconv.AppendInt(line, int64(cost), 10), '\n')
	}
	return append(strconv.AppendFloat(line, cost, 'f', -1, 64), '\n')
}

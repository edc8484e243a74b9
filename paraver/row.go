package paraver

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// A Row holds the names of a trace's threads, tasks and machines, from its .row
// file. The zero value is that of a trace without one.
type Row struct {
	// Names holds the names at each level that the file has: CPU, NODE, THREAD, TASK or APPL.
	// Their number need not agree with the trace's header.
	Names    map[string][]string
	Warnings []Warning

	text string
}

// ReadRowFile reads the .row file at path.
func ReadRowFile(ctx context.Context, path string, opts Options) (*Row, error) {
	return readFile(ctx, path, opts, ReadRow)
}

// ReadRow reads a .row file.
func ReadRow(ctx context.Context, r io.Reader, opts Options) (*Row, error) {
	row := &Row{Names: make(map[string][]string)}
	var warnings diag.Warnings
	var level string
	var size int
	var start perfwarp.Place
	endLevel := func() {
		if level == "" {
			return
		}
		names := fitNames(row.Names[level], size)
		row.Names[level] = names
		if len(names) != size {
			warnings.Addf(start, "level %s has %d names, not %d", level, len(names), size)
		}
	}
	var err error
	row.text, err = readLines(ctx, r, input.ParaverRow, opts, &warnings, func(line string, p perfwarp.Place) {
		line = strings.TrimSpace(line)
		if name, n, ok := parseLevel(line); ok {
			endLevel()
			level, size, start = name, n, p
			row.Names[level] = nil
		} else if level != "" {
			row.Names[level] = append(row.Names[level], line)
		} else if line != "" {
			warnings.Addf(p, "a line before the first LEVEL was skipped")
		}
	})
	if err != nil {
		return nil, err
	}
	endLevel()
	if level == "" && strings.TrimSpace(row.text) != "" {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, diag.Formatf("this is not %s: it has no LEVEL line", input.ParaverRow))
	}
	row.Warnings = warnings.List()
	return row, nil
}

// parseLevel reads "LEVEL name SIZE n".
func parseLevel(line string) (name string, size int, ok bool) {
	keyword, rest := firstWord(line)
	name, rest = firstWord(rest)
	sizeword, rest := firstWord(rest)
	if !strings.EqualFold(keyword, "LEVEL") || !strings.EqualFold(sizeword, "SIZE") {
		return "", 0, false
	}
	size, err := strconv.Atoi(rest)
	return strings.ToUpper(name), size, err == nil && size >= 0
}

// fitNames drops blank lines, starting from the last, while there are more names than the level's
// size. Any blank lines that remain are empty names.
func fitNames(names []string, size int) []string {
	blanks := size
	for _, name := range names {
		if name != "" {
			blanks--
		}
	}
	kept := names[:0]
	for _, name := range names {
		if name != "" || blanks > 0 {
			kept = append(kept, name)
		}
		if name == "" {
			blanks--
		}
	}
	return kept
}

// streamOf returns what streamName finds in the name of a thread, or nil if the .row does not call it a stream.
func (s *source) streamOf(thread int) []string {
	names := s.row.Names["THREAD"]
	if len(names) != len(s.header.Threads) || strings.HasPrefix(names[thread], "THREAD") {
		return nil
	}
	return streamName.FindStringSubmatch(names[thread])
}

// nameDevices gives a device to each thread that the .row calls a stream. If the .row names neither
// the node nor the hardware, each process is taken to have GPUs of its own.
func (s *source) nameDevices(threads []trace.Thread) {
	nodes := make([]string, len(threads))
	users := make(map[string][][2]int) // These processes have streams on each node, and on each device.
	for i := range threads {
		t := &threads[i]
		switch m := s.streamOf(i); {
		case m == nil:
		case m[2] == "":
			t.Device = ownDevice(m[1]+m[3], s.header.Threads[i])
		case uuid.MatchString(m[2]):
			t.Device = "GPU-" + uuid.FindString(m[2])
		case m[2][0] == '-': // Extrae ends the name in that of the node.
			t.Device, nodes[i] = plain.Line(m[1]+m[2]), m[2]
			for _, key := range []string{t.Device, nodes[i]} {
				if process := [2]int{t.Program, t.Rank}; !slices.Contains(users[key], process) {
					users[key] = append(users[key], process)
				}
			}
		default:
			t.Device = plain.Line(m[1] + m[2])
		}
	}
	// Processes that use different numbers on one node see all its GPUs.
	for i, node := range nodes {
		threads[i].DeviceByNumber = node != "" && len(users[threads[i].Device]) == len(users[node])
	}
}

func ownDevice(name string, t Thread) string {
	return fmt.Sprintf("%s of task %d.%d", name, t.Application, t.Task)
}

// write writes the file as it was read, or Paraver's own names for the threads
// if it has no level.
func (r *Row) write(w io.Writer, h *Header) error {
	if len(r.Names) > 0 {
		_, err := io.WriteString(w, r.text)
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "LEVEL THREAD SIZE", len(h.Threads))
	for _, t := range h.Threads {
		fmt.Fprintln(out, "THREAD", t)
	}
	return out.Flush()
}

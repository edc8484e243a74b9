package adaptyst

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A tag describes a thread. In JSON it is the list of these four.
type tag struct {
	name, ids       string // ids is "pid/tid", and the pid may be "?"
	start, duration json.Number
}

func (t *tag) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &[]any{&t.name, &t.ids, &t.start, &t.duration}) != nil {
		return errors.New("a thread's tag is not its name, ids, start and duration")
	}
	return nil
}

func (m *module) readThreads() error {
	var file struct {
		Tree []struct {
			Identifier, Parent json.Number
			Tag                tag
		}
		Spawns map[string][][2]string `json:"spawning_callchains"`
	}
	if err := m.dir.readJSON(threadsFile, &file); err != nil {
		return err
	}
	names, err := readSymbols(m.dir)
	if err != nil {
		if file.Spawns, err = nil, m.unlessCut(err); err != nil {
			return err
		}
	}
	at, orphans := m.dir.place(threadsFile), map[string]bool{}
	for _, entry := range file.Tree {
		id := entry.Identifier.String()
		t, err := m.describe(id, entry.Tag)
		if err != nil {
			return diag.At(at, err)
		}
		t.Parent = m.threads[atoi(entry.Parent.String())]
		if t.Parent == t || orphans[id] {
			return diag.Errorf(at, "thread %s is its own ancestor, or is listed after its child", id)
		}
		if t.Parent == nil && entry.Parent != "" {
			orphans[entry.Parent.String()] = true
			m.warnings.Addf(at, "the parent of thread %s is not listed", id)
		}
		if t.Spawn, err = m.spawnStack(file.Spawns[id], names); err != nil {
			return diag.At(at, err)
		}
	}
	return nil
}

// atoi parses a process or thread id, and returns -1 if text is not one.
func atoi(text string) int {
	id, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return -1
	}
	return int(id)
}

// describe adds the thread of an entry in the tree.
func (m *module) describe(id string, tag tag) (*perfdata.Thread, error) {
	tid := atoi(id)
	start, startOK := nanoseconds(tag.start.String())
	duration, durationOK := nanoseconds(tag.duration.String())
	if tid < 0 || !startOK || !durationOK || m.threads[tid] != nil {
		return nil, fmt.Errorf("thread %q is listed twice, or lacks a whole id, start or duration", id)
	}
	pid, _, _ := strings.Cut(tag.ids, "/")
	t, err := m.addThread(max(atoi(pid), 0), tid)
	if err != nil {
		return nil, err
	}
	t.Names, t.Begin = []string{tag.name}, uint64(max(start, 0))
	if duration >= 0 { // A negative duration means that no exit was seen.
		_, t.End = m.interval(start, duration)
	}
	m.Recording.End = max(m.Recording.End, t.Begin)
	return t, nil
}

// nanoseconds reads a time. Adaptyst subtracts unsigned numbers, so one near
// 2^64 is a small negative one.
func nanoseconds(text string) (int64, bool) {
	if wrapped, err := strconv.ParseUint(text, 10, 64); err == nil {
		return int64(wrapped), true
	}
	ns, err := strconv.ParseInt(text, 10, 64)
	return ns, err == nil
}

// interval returns the part of an interval that lies after the start of the run. It extends the
// end of the recording to cover it.
func (m *module) interval(start, length int64) (from, to uint64) {
	if start < 0 {
		start, length = 0, max(start+length, 0)
	}
	from, to = uint64(start), uint64(start)+uint64(length)
	m.Recording.End = max(m.Recording.End, to)
	return from, to
}

func (m *module) addThread(pid, tid int) (*perfdata.Thread, error) {
	if most := m.opts.Limits.Threads; len(m.Recording.Threads) >= most {
		return nil, diag.Limit("threads", int64(most), "Limits.Threads")
	}
	t := &perfdata.Thread{PID: pid, TID: tid, Source: m.dir.name}
	m.threads[tid], m.Recording.Threads = t, append(m.Recording.Threads, t)
	return t, nil
}

// threadOf returns the thread that has a folder, or nil if it is not a thread's.
func (m *module) threadOf(process, thread *folder) (*perfdata.Thread, error) {
	pid, tid, at := max(atoi(process.base()), 0), atoi(thread.base()), perfwarp.Place{File: thread.name}
	if tid < 0 {
		m.warnings.Addf(at, "skipped a folder that is not a thread's")
		return nil, nil
	}
	if t := m.threads[tid]; t != nil {
		t.PID = cmp.Or(t.PID, pid)
		return t, nil
	}
	m.warnings.Addf(at, "thread %d is not in %s, so it has no name or parent", tid, threadsFile)
	t, err := m.addThread(pid, tid)
	return t, diag.At(at, err)
}

// spawnStack reads pairs of a code and an offset, the innermost first.
func (m *module) spawnStack(chain [][2]string, names symbols) (stack *perfdata.Stack, err error) {
	for _, call := range slices.Backward(chain) {
		frame, err := names.frame(call[0])
		if err != nil {
			return nil, err
		}
		if stack, err = m.stacks.push(stack, m.locate(frame, call[1])); err != nil {
			return nil, err
		}
	}
	return stack, nil
}

func (m *module) readWaits(dir *folder, t *perfdata.Thread) error {
	err := m.eachInterval(dir, "offcpu.dat", func(_ string, from, to uint64) {
		t.Waits = append(t.Waits, perfdata.Wait{Begin: from, End: to, State: perfdata.Blocked})
	})
	slices.SortStableFunc(t.Waits, func(a, b perfdata.Wait) int { return cmp.Compare(a.Begin, b.Begin) })
	return err
}

func (m *module) readRegions(dir *folder, t *perfdata.Thread) error {
	return m.eachInterval(dir, "regions.dat", func(name string, from, to uint64) {
		m.Regions = append(m.Regions, Region{name, t, from, to})
	})
}

// eachInterval reads an optional file whose lines end in a start and a length.
// A negative length is that of an interval that never ended.
func (m *module) eachInterval(dir *folder, file string, f func(name string, from, to uint64)) error {
	if !dir.has(file) {
		return nil
	}
	data, err := dir.readText(file)
	if err != nil {
		return err
	}
	if most := m.opts.Limits.DocumentBytes / 64; int64(bytes.Count(data, []byte{'\n'})+bytes.Count(data, []byte{'\r'})) > most {
		return diag.At(dir.place(file), diag.Limit("lines of intervals", most, "Limits.DocumentBytes"))
	}
	lines := input.NewLines(bytes.NewReader(data), dir.place(file).File, m.opts.Limits)
	for lines.Scan() {
		words := strings.Fields(lines.Text())
		if len(words) == 0 {
			continue
		}
		name, start, length, ok := parseInterval(words)
		switch {
		case !ok && lines.Unended():
			return diag.At(lines.Place(), diag.Truncatedf("it ends inside a line"))
		case !ok || (name == "") != (file == "offcpu.dat"):
			return diag.Errorf(lines.Place(), "the line is not an interval: its start and length, after the name of a region")
		case length < 0:
			m.warnings.Addf(lines.Place(), "skipped an interval of negative length")
			continue
		case lines.Unended():
			m.warnings.Addf(lines.Place(), "the last line has no newline, so its length may be cut")
		}
		from, to := m.interval(start, length)
		f(name, from, to)
	}
	return lines.Err()
}

func parseInterval(words []string) (name string, start, length int64, ok bool) {
	n := len(words) - 2
	if n < 0 {
		return "", 0, 0, false
	}
	start, startOK := nanoseconds(words[n])
	length, lengthOK := nanoseconds(words[n+1])
	return strings.Join(words[:n], " "), start, length, startOK && lengthOK
}

package record

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// perf records a thread only once something happens to it. This file reads from /proc which
// threads exist at the start of a recording, and their states, without stopping the program.

// A member is a process in a tree of processes. Parent is the thread that started it, or 0.
type member struct{ pid, parent int }

// processTree returns a process, followed by all its descendants that this user may record. It
// leaves out the calling process, which would otherwise record its own perf.
func processTree(root member) []member {
	all := []member{root}
	for child := range children(root.pid) {
		if _, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", child.pid)); err == nil && child.pid != os.Getpid() {
			all = append(all, processTree(child)...)
		}
	}
	return all
}

func children(pid int) iter.Seq[member] {
	return func(yield func(member) bool) {
		for tid, dir := range threads(pid) {
			for word := range strings.FieldsSeq(readValue(filepath.Join(dir, "children"), "")) {
				child, err := strconv.Atoi(word)
				if err == nil && !yield(member{child, tid}) {
					return
				}
			}
		}
	}
}

// threads yields the id of each thread of a process, and its folder.
func threads(pid int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		dirs, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // The pattern is sound.
		for _, dir := range dirs {
			tid, err := strconv.Atoi(filepath.Base(dir))
			if err == nil && !yield(tid, dir) {
				return
			}
		}
	}
}

// threadNotes returns a note on the state of each thread of some processes. For a blocked thread,
// the note has up to stackBytes of its stack.
func threadNotes(members []member, stackBytes int) (notes []byte) {
	now := monotonic()
	for _, m := range members {
		for tid, dir := range threads(m.pid) {
			t := wire.Found{TID: tid}
			if tid == m.pid {
				t.Parent = m.parent
			}
			state := readValue(filepath.Join(dir, "status"), "State:")
			if state == "" || state[0] == 'Z' || state[0] == 'X' {
				continue
			}
			t.Blocked = state[0] != 'R'
			if t.Blocked {
				readStack(&t, dir, stackBytes)
			}
			notes = append(notes, t.Record(now)...)
		}
	}
	return notes
}

// pointerMasks has perf's bits for the stack pointer and the program counter.
var pointerMasks = map[string]uint64{"amd64": 1<<7 | 1<<8, "arm64": 1<<31 | 1<<32}

// readStack adds where a blocked thread is, if the kernel lets this user see that.
func readStack(t *wire.Found, dir string, size int) {
	words := strings.Fields(readValue(filepath.Join(dir, "syscall"), "")) // The two pointers come last.
	if _, err := fmt.Sscan(strings.Join(words[max(len(words)-2, 0):], " "), &t.SP, &t.PC); err != nil {
		return
	}
	t.Mask = pointerMasks[runtime.GOARCH]
	memory, err := os.Open(filepath.Join(dir, "mem"))
	if err != nil {
		return
	}
	defer memory.Close()
	stack := make([]byte, size)
	n, _ := memory.ReadAt(stack, int64(t.SP)) // A stack may end sooner.
	t.Stack = stack[:n]
}

package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// console keeps notes and the progress bar from garbling each other.
type console struct {
	mu       sync.Mutex
	bar      io.Writer // where a bar is showing, or nil
	lastDraw time.Time
	printErr error // of the first Printf that failed
}

// Printf prints a result on standard output, with terminal escapes defused. A
// failure to print fails the run.
func (e *Env) Printf(format string, args ...any) {
	if err := e.say(e.Stdout, fmt.Sprintf(format, args...)); err != nil && e.printErr == nil {
		e.printErr = err
	}
}

// Notef prints one line on standard error, after the program's name.
func (e *Env) Notef(format string, args ...any) {
	_ = e.say(e.Stderr, e.Name+": "+fmt.Sprintf(format, args...)+"\n") // there is nowhere to report it
}

// Warn prints each of a reader's warnings as a note.
func Warn[W fmt.Stringer](e *Env, warnings []W) {
	for _, w := range warnings {
		e.Notef("warning: %s", w)
	}
}

func (c *console) say(w io.Writer, text string) error {
	c.clearBar()
	_, err := io.WriteString(w, plain.Text(text))
	return err
}

const eraseLine = "\r\x1b[K"

func (c *console) clearBar() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_, _ = io.WriteString(c.bar, eraseLine)
		c.bar = nil
	}
}

// Progress returns a callback for the library's Progress options that draws a
// bar on standard error. It is nil unless that is a terminal.
func (e *Env) Progress(label string) func(done, total int64) {
	if f, ok := e.Stderr.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return func(done, total int64) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.bar == nil || time.Since(e.lastDraw) >= 50*time.Millisecond {
			e.bar, e.lastDraw = e.Stderr, time.Now()
			_, _ = io.WriteString(e.bar, eraseLine+label+" "+bar(done, total))
		}
	}
}

func bar(done, total int64) string {
	if total <= 0 {
		return strconv.FormatInt(done, 10)
	}
	const width = 30
	share := min(1, max(0, float64(done)/float64(total)))
	return fmt.Sprintf("[%-*s] %3.0f%%", width, strings.Repeat("=", int(share*width)), 100*share)
}

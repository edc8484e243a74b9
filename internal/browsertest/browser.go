// Package browsertest drives a page in a real browser, as its reader would.
//
//  1. Give [Run] the jobs that a reader does. It runs each in a wide and in a
//     narrow window, and skips the test if there is no browser.
//  2. In a job, [Browser.Open] a page, and use the mouse, the keys and the history.
//  3. Say what the page should show with [Browser.Want]. It waits for that, so no
//     test needs to sleep.
//
// Input goes in where a device's would, so the browser hit-tests it and the page
// may cancel it. An error in the page, a refusal by its content security policy and
// a dialog each fail the test.
//
// The browser is Chromium, or Firefox under the flag -firefox. The variables
// PERFWARP_CHROMIUM and PERFWARP_FIREFOX_ESR name one that is not on the PATH. The
// flag -screenshots DIR saves a picture at the end of each job.
package browsertest

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

var (
	useFirefox  = flag.Bool("firefox", false, "drive Firefox in place of Chromium")
	screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")
)

// These are the sizes of the window, in CSS pixels.
const (
	Wide   = 1300
	Narrow = 400
	height = 900
)

// patience bounds every wait. Only a test that fails waits so long, though Firefox may need
// most of a minute to start on a busy machine.
const patience = 2 * time.Minute

// An engine is one kind of browser, with one tab.
type engine interface {
	visit(address string)
	reload()
	traverse(steps int)
	resize(width, height int)
	// eval returns the value of an expression that gives text, or a promise of it.
	eval(expression string) string
	mouse(action mouseAction, at Point)
	wheel(at Point, dx, dy int)
	key(name string, down bool)
	screenshot() (png []byte)
}

// A Browser is a headless browser with one tab. Its methods end the test if they
// cannot do their work.
type Browser struct {
	// Width is that of the window.
	Width int

	*connection
	engine engine
}

// Start returns a browser with a wide window, which lasts as long as the test.
func Start(tb testing.TB) *Browser {
	tb.Helper()
	if runtime.GOOS == "windows" || testing.Short() {
		tb.Skip("needs a browser on Unix, and is not short")
	}
	b := &Browser{connection: &connection{tb: tb}}
	if *useFirefox {
		b.engine = startFirefox(b.connection)
	} else {
		b.engine = startChromium(b.connection)
	}
	b.Resize(Wide)
	return b
}

// Run runs each job as a subtest at both widths, in one browser.
func Run(t *testing.T, jobs map[string]func(*testing.T, *Browser)) {
	b := Start(t)
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		for _, width := range []int{Wide, Narrow} {
			t.Run(fmt.Sprint(name, "/", width), func(t *testing.T) {
				b.tb = t
				b.Resize(width)
				defer b.Screenshot(fmt.Sprint(name, "-", width))
				jobs[name](t, b)
			})
		}
	}
}

// Resize sets the width of the window.
func (b *Browser) Resize(width int) {
	b.Width = width
	b.engine.resize(width, height)
}

// Open shows a page from a new file, and returns the path of that file.
func (b *Browser) Open(page []byte) (path string) {
	b.tb.Helper()
	path = testenv.WriteFile(b.tb, "page.html", page)
	b.engine.visit((&url.URL{Scheme: "file", Path: path}).String())
	return path
}

// Visit loads an address anew, as someone who was sent a link would.
func (b *Browser) Visit(address string) {
	b.tb.Helper()
	b.engine.visit("about:blank")
	b.engine.visit(address)
}

// Address returns what the address bar shows.
func (b *Browser) Address() string { return b.Eval("location.href") }

// Reload presses the browser's Reload button.
func (b *Browser) Reload() { b.engine.reload() }

// AwaitLoad calls act, and waits for the page to load anew by its own doing.
func (b *Browser) AwaitLoad(act func()) {
	b.tb.Helper()
	b.Settle() // The events of earlier loads come before its reply.
	b.awaitLoad(act)
}

// Back presses the browser's Back button, and waits for the address to change.
func (b *Browser) Back() { b.traverse(-1) }

// Forward is [Browser.Back] in the other direction.
func (b *Browser) Forward() { b.traverse(1) }

func (b *Browser) traverse(steps int) {
	b.tb.Helper()
	before := b.Address()
	b.engine.traverse(steps)
	if !eventually(func() bool { return b.Address() != before }) {
		b.tb.Fatalf("the address stays %s", before)
	}
}

// Eval returns the value of a JavaScript expression as text. Use it to look at the
// page, and never to act on it. Each %s in the format stands for an argument as a
// literal, and $ finds an element by its selector.
func (b *Browser) Eval(format string, args ...any) string {
	b.tb.Helper()
	return b.engine.eval("(async ($) => String(" + expression(format, args) + "))((s) => document.querySelector(s))")
}

func expression(format string, args []any) string {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i] = testenv.Must(json.Marshal(arg))
	}
	return fmt.Sprintf(format, literals...)
}

// Text returns the text of the first element that a selector finds, or the value of
// a text box. The cells of a row are joined by "|", and other white space is one blank.
func (b *Browser) Text(selector string) string {
	b.tb.Helper()
	const text = `((e) => !e ? "(no element)" : e.cells ? [...e.cells].map((c) => c.textContent).join("|") :
		e.localName === "input" ? e.value : e.innerText)($(%s))`
	return strings.Join(strings.Fields(b.Eval(text, selector)), " ")
}

// Want waits until an element has a [Browser.Text].
func (b *Browser) Want(selector, text string) {
	b.tb.Helper()
	if !eventually(func() bool { return b.Text(selector) == text }) {
		b.tb.Fatalf("%s shows %q, want %q", selector, b.Text(selector), text)
	}
}

// WantTrue waits until an expression, as for [Browser.Eval], is true. A failure shows the value
// that it has, so "test || text" tells what was there instead.
func (b *Browser) WantTrue(format string, args ...any) {
	b.tb.Helper()
	if !eventually(func() bool { return b.Eval(format, args...) == "true" }) {
		b.tb.Fatalf("this is not true but %q: %s", b.Eval(format, args...), expression(format, args))
	}
}

// WantSeen waits until the middle of an element's left end is in the window, with
// nothing over it.
func (b *Browser) WantSeen(selector string) {
	b.tb.Helper()
	b.WantTrue(`((e, r = e?.getBoundingClientRect()) => e?.contains(document.elementFromPoint(r.x + 4, r.y + r.height / 2)))($(%s))`, selector)
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Settle waits until the page has drawn what it was asked to.
func (b *Browser) Settle() {
	b.Eval("await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
}

// Screenshot saves the window as NAME.png, under the flag -screenshots.
func (b *Browser) Screenshot(name string) {
	b.tb.Helper()
	if *screenshots != "" {
		b.Settle()
		b.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), b.engine.screenshot(), 0o666))
	}
}

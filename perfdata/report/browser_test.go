package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this folder")

// A browser is headless Chromium, driven by its DevTools protocol over a pipe.
type browser struct {
	tb      testing.TB
	in      *os.File
	out     *os.File
	replies *bufio.Reader
	calls   int
	session string
	loaded  bool
}

// newBrowser starts the Chromium on the PATH or in PERFWARP_CHROMIUM, or skips.
func newBrowser(tb testing.TB) *browser {
	tb.Helper()
	program := bench.Find("chromium")
	if program == "" || runtime.GOOS == "windows" || testing.Short() {
		tb.Skip("needs chromium, and is not short")
	}
	folder, err := os.MkdirTemp("", "chromium") //nolint:usetesting // its helpers may still write there after it ends
	check(tb, err)
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1500", "--user-data-dir="+folder)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it refuses to start as root otherwise
	}
	theirIn, in, err := os.Pipe()
	check(tb, err)
	out, theirOut, err := os.Pipe()
	check(tb, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	check(tb, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	tb.Cleanup(func() {
		in.Close() // which tells it to quit
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		out.Close()
		os.RemoveAll(folder)
	})

	b := &browser{tb: tb, in: in, out: out, replies: bufio.NewReader(out)}
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", params{}, nil)
	}
	return b
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

type params map[string]any

type message struct {
	ID                    int
	Method                string
	Result, Params, Error json.RawMessage
}

func (b *browser) call(method string, p params, result any) {
	b.tb.Helper()
	b.calls++
	request := params{"id": b.calls, "method": method, "params": p}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	check(b.tb, err)
	_, err = b.in.Write(append(text, 0))
	check(b.tb, err)
	m := b.receive()
	for m.ID != b.calls {
		m = b.receive()
	}
	if m.Error != nil {
		b.tb.Fatalf("%s: %s", method, m.Error)
	}
	if result != nil {
		check(b.tb, json.Unmarshal(m.Result, result))
	}
}

// receive fails the test on an error in the page, a refusal by its policy or a dialog.
func (b *browser) receive() (m message) {
	b.tb.Helper()
	check(b.tb, b.out.SetReadDeadline(time.Now().Add(2*time.Minute)))
	text, err := b.replies.ReadBytes(0)
	check(b.tb, err)
	check(b.tb, json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Log.entryAdded":
		if bytes.Contains(m.Params, []byte(`"level":"error"`)) {
			b.tb.Fatalf("%s", m.Params)
		}
	case "Runtime.exceptionThrown", "Page.javascriptDialogOpening":
		b.tb.Fatalf("%s: %s", m.Method, m.Params)
	}
	return m
}

func (b *browser) open(page []byte) (path string) {
	b.tb.Helper()
	path = testenv.WriteFile(b.tb, "report.html", page)
	b.loaded = false
	b.call("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: path}).String()}, nil)
	b.awaitLoad()
	return path
}

func (b *browser) awaitLoad() {
	for !b.loaded {
		b.receive()
	}
}

// eval returns the value of an expression as text.
func (b *browser) eval(format string, args ...any) string {
	b.tb.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	expression := fmt.Sprintf(format, args...)
	b.call("Runtime.evaluate", params{"expression": "String(" + expression + ")"}, &reply)
	if reply.ExceptionDetails != nil {
		b.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *browser) wantText(selector, want string) {
	b.tb.Helper()
	if got := b.eval("$(%q).textContent", selector); got != want {
		b.tb.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

// click presses the mouse at a share of an element's width, and y pixels down it.
func (b *browser) click(selector string, share, y float64) {
	b.tb.Helper()
	var box struct{ X, Y, Width float64 }
	b.eval(`$(%q).scrollIntoView({block: "nearest"})`, selector)
	check(b.tb, json.Unmarshal([]byte(b.eval("JSON.stringify($(%q).getBoundingClientRect())", selector)), &box))
	for _, kind := range []string{"mousePressed", "mouseReleased", "mouseMoved"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": box.X + share*box.Width, "y": box.Y + y, "button": "left", "clickCount": 1}, nil)
	}
}

func (b *browser) search(text string) {
	b.tb.Helper()
	b.eval(`($("#search").focus(), $("#search").select())`)
	b.call("Input.insertText", params{"text": text}, nil)
}

func (b *browser) screenshot(name string) {
	b.tb.Helper()
	if *screenshots != "" {
		var picture struct{ Data []byte }
		b.call("Page.captureScreenshot", params{}, &picture)
		check(b.tb, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o666))
	}
}

// busy waits for the page to be drawn, and returns the seconds that it has worked.
func (b *browser) busy() float64 {
	b.tb.Helper()
	const drawn = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
	b.call("Runtime.evaluate", params{"expression": drawn, "awaitPromise": true}, nil)
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	b.call("Performance.getMetrics", params{}, &reply)
	for _, m := range reply.Metrics {
		if m.Name == "TaskDuration" {
			return m.Value
		}
	}
	b.tb.Fatal("the browser does not tell its time")
	return 0
}

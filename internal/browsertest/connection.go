package browsertest

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/bench"
)

// A connection carries commands to a browser, and replies and events back. The
// DevTools protocol and WebDriver BiDi frame them alike.
type connection struct {
	tb      testing.TB
	send    func([]byte) error
	receive func() ([]byte, error)
	onEvent func(message)
	session string // of the tab, in the DevTools protocol
	calls   int
	loaded  bool // onEvent sets it when the tab has loaded a page
}

type object map[string]any

type message struct {
	ID                    int
	Method, Message       string
	Params, Result, Error json.RawMessage
}

func (c *connection) check(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

// call sends a command and returns its result.
func (c *connection) call(method string, params object) json.RawMessage {
	c.tb.Helper()
	c.calls++
	request := object{"id": c.calls, "method": method, "params": params}
	if c.session != "" {
		request["sessionId"] = c.session
	}
	text, err := json.Marshal(request)
	c.check(err)
	c.check(c.send(text))
	reply := c.next()
	for reply.ID != c.calls {
		reply = c.next()
	}
	if reply.Error != nil {
		c.tb.Fatalf("%s: %s %s", method, reply.Error, reply.Message)
	}
	return reply.Result
}

func (c *connection) next() (m message) {
	c.tb.Helper()
	text, err := c.receive()
	c.check(err)
	c.check(json.Unmarshal(text, &m))
	if m.Method != "" {
		c.onEvent(m)
	}
	return m
}

func (c *connection) awaitLoad(act func()) {
	c.tb.Helper()
	c.loaded = false
	act()
	for !c.loaded {
		c.next()
	}
}

// command returns the command of a browser and a new folder for its profile, or skips the test.
func (c *connection) command(name string) (cmd *exec.Cmd, profile string) {
	c.tb.Helper()
	program := bench.Find(name)
	if program == "" {
		c.tb.Skipf("needs %s", name)
	}
	profile, err := os.MkdirTemp("", name) // Its child processes may write there after it ends, which would fail a TempDir.
	c.check(err)
	c.tb.Cleanup(func() { os.RemoveAll(profile) })
	return exec.Command(program), profile
}

// launch starts a browser. When the test ends, quit asks it to end too.
func (c *connection) launch(cmd *exec.Cmd, quit func()) {
	c.tb.Helper()
	c.check(cmd.Start())
	c.tb.Cleanup(func() {
		quit()
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
}

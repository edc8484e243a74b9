package browsertest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"time"
	"unicode"
)

// chromium speaks the DevTools protocol over a pair of pipes.
type chromium struct {
	*connection
	modifiers int // The protocol has a bit for each such key that is down.
	buttons   int
}

func startChromium(conn *connection) *chromium {
	conn.tb.Helper()
	cmd, profile := conn.command("chromium")
	cmd.Args = append(cmd.Args, "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--disable-smooth-scrolling", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // It refuses to start as root otherwise.
	}
	theirIn, in, err := os.Pipe()
	conn.check(err)
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	conn.check(err)
	defer theirOut.Close()
	conn.tb.Cleanup(func() { out.Close() })
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	conn.launch(cmd, func() { in.Close() })

	c, replies := &chromium{connection: conn}, bufio.NewReader(out)
	conn.onEvent = c.event
	conn.send = func(text []byte) error {
		_, err := in.Write(append(text, 0))
		return err
	}
	conn.receive = func() ([]byte, error) {
		_ = out.SetReadDeadline(time.Now().Add(4 * patience))
		text, err := replies.ReadBytes(0)
		return bytes.TrimSuffix(text, []byte{0}), err
	}
	var tab struct{ TargetID, SessionID string }
	c.check(json.Unmarshal(c.call("Target.createTarget", object{"url": "about:blank"}), &tab))
	c.check(json.Unmarshal(c.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}), &tab))
	c.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		c.call(domain+".enable", object{})
	}
	return c
}

func (c *chromium) event(m message) {
	switch m.Method {
	case "Page.loadEventFired":
		c.loaded = true
	case "Log.entryAdded":
		if bytes.Contains(m.Params, []byte(`"level":"error"`)) {
			c.tb.Errorf("%s", m.Params)
		}
	case "Runtime.exceptionThrown", "Page.javascriptDialogOpening":
		c.tb.Fatalf("%s: %s", m.Method, m.Params)
	}
}

func (c *chromium) load(method string, params object) {
	c.awaitLoad(func() { c.call(method, params) })
}

func (c *chromium) visit(address string) { c.load("Page.navigate", object{"url": address}) }
func (c *chromium) reload()              { c.load("Page.reload", object{}) }

func (c *chromium) traverse(steps int) {
	var history struct {
		CurrentIndex int
		Entries      []struct{ ID int }
	}
	c.check(json.Unmarshal(c.call("Page.getNavigationHistory", object{}), &history))
	to := history.CurrentIndex + steps
	if to < 0 || to >= len(history.Entries) {
		c.tb.Fatal("the history ends here")
	}
	c.call("Page.navigateToHistoryEntry", object{"entryId": history.Entries[to].ID})
}

func (c *chromium) resize(width, height int) {
	c.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (c *chromium) eval(expression string) string {
	c.tb.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	c.check(json.Unmarshal(c.call("Runtime.evaluate", object{"expression": expression, "awaitPromise": true}), &reply))
	if reply.ExceptionDetails != nil {
		c.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (c *chromium) mouse(action mouseAction, at Point) {
	event := object{"type": "mouseMoved", "x": at.X, "y": at.Y, "modifiers": c.modifiers}
	if action != move || c.buttons != 0 {
		event["button"] = "left"
	}
	switch action {
	case press:
		event["type"], event["clickCount"], c.buttons = "mousePressed", 1, 1
	case release:
		event["type"], event["clickCount"], c.buttons = "mouseReleased", 1, 0
	}
	event["buttons"] = c.buttons
	c.call("Input.dispatchMouseEvent", event)
}

func (c *chromium) wheel(at Point, dx, dy int) {
	c.call("Input.dispatchMouseEvent", object{"type": "mouseWheel", "x": at.X, "y": at.Y, "deltaX": dx, "deltaY": dy, "modifiers": c.modifiers})
}

func (c *chromium) key(name string, down bool) {
	const control, shift = 2, 8
	c.modifiers ^= map[string]int{"Control": control, "Shift": shift}[name]
	code, text := namedKeys[name].code, map[string]string{"Enter": "\r"}[name]
	if code == 0 {
		text = name
		if first := unicode.ToUpper(rune(name[0])); first == ' ' || 'A' <= first && first <= 'Z' {
			code = int(first)
		}
	}
	event := object{"type": "keyUp", "key": name, "windowsVirtualKeyCode": code, "modifiers": c.modifiers}
	if down {
		event["type"] = "keyDown"
	}
	if down && c.modifiers&control == 0 {
		event["text"] = text
	}
	c.call("Input.dispatchKeyEvent", event)
}

func (c *chromium) screenshot() []byte {
	var picture struct{ Data []byte }
	c.check(json.Unmarshal(c.call("Page.captureScreenshot", object{}), &picture))
	return picture.Data
}

// Busy returns the CPU time that the browser's main thread spends while act runs and
// the page is drawn. It skips the test in Firefox, which does not tell.
func (b *Browser) Busy(act func()) time.Duration {
	b.tb.Helper()
	if *useFirefox {
		b.tb.Skip("needs Chromium")
	}
	b.call("Performance.enable", object{"timeDomain": "threadTicks"})
	defer b.call("Performance.disable", object{})
	before := b.taskTime()
	b.loaded = false
	act()
	b.Settle()
	if b.loaded { // A new page counts from 0.
		before = 0
	}
	return b.taskTime() - before
}

func (b *Browser) taskTime() time.Duration {
	b.tb.Helper()
	var reply struct {
		Metrics []struct {
			Name  string
			Value float64
		}
	}
	b.check(json.Unmarshal(b.call("Performance.getMetrics", object{}), &reply))
	for _, m := range reply.Metrics {
		if m.Name == "TaskDuration" {
			return time.Duration(m.Value * float64(time.Second))
		}
	}
	b.tb.Fatal("the browser does not tell its time")
	return 0
}

package browsertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/net/websocket"
)

// firefox speaks WebDriver BiDi over a WebSocket on the loopback interface.
type firefox struct {
	*connection
	tab string
}

// preferences keep Firefox off the network, and make it scroll at once.
const preferences = `user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("general.smoothScroll", false);
`

func startFirefox(conn *connection) *firefox {
	conn.tb.Helper()
	const origin = "http://127.0.0.1"
	cmd, profile := conn.command("firefox-esr")
	conn.check(os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	cmd.Args = append(cmd.Args, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0", "--remote-allow-origins="+origin)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	conn.launch(cmd, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })

	var server struct {
		Port int `json:"ws_port"`
	}
	if !eventually(func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(text, &server) == nil
	}) {
		conn.tb.Fatal("Firefox does not tell its port")
	}
	socket, err := websocket.Dial(fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), "", origin)
	conn.check(err)
	conn.tb.Cleanup(func() { socket.Close() })

	f := &firefox{connection: conn}
	conn.onEvent = f.event
	conn.send = func(text []byte) error { return websocket.Message.Send(socket, string(text)) }
	conn.receive = func() (text []byte, err error) {
		_ = socket.SetReadDeadline(time.Now().Add(4 * patience))
		err = websocket.Message.Receive(socket, &text)
		return text, err
	}
	f.call("session.new", object{"capabilities": object{}})
	f.call("session.subscribe", object{"events": []string{"log.entryAdded", "browsingContext.load", "browsingContext.userPromptOpened"}})
	var tab struct{ Context string }
	f.check(json.Unmarshal(f.call("browsingContext.create", object{"type": "tab"}), &tab))
	f.tab = tab.Context
	return f
}

func (f *firefox) event(m message) {
	switch {
	case m.Method == "browsingContext.load":
		f.loaded = f.loaded || bytes.Contains(m.Params, []byte(f.tab))
	case m.Method != "log.entryAdded", bytes.Contains(m.Params, []byte(`"level":"error"`)):
		f.tb.Fatalf("%s: %s", m.Method, m.Params)
	}
}

// inTab sends a command that acts on the tab.
func (f *firefox) inTab(method string, params object) json.RawMessage {
	params["context"] = f.tab
	return f.call(method, params)
}

func (f *firefox) visit(address string) {
	f.inTab("browsingContext.navigate", object{"url": address, "wait": "complete"})
}

func (f *firefox) reload() { f.inTab("browsingContext.reload", object{"wait": "complete"}) }
func (f *firefox) traverse(steps int) {
	f.inTab("browsingContext.traverseHistory", object{"delta": steps})
}

func (f *firefox) resize(width, height int) {
	f.inTab("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

func (f *firefox) eval(expression string) string {
	f.tb.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	f.check(json.Unmarshal(f.call("script.evaluate", object{"expression": expression, "awaitPromise": true, "target": object{"context": f.tab}}), &reply))
	if reply.ExceptionDetails != nil {
		f.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (f *firefox) perform(device string, action object) {
	f.inTab("input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": []object{action}}}})
}

func (f *firefox) mouse(action mouseAction, at Point) {
	kind := [...]string{move: "pointerMove", press: "pointerDown", release: "pointerUp"}[action]
	f.perform("pointer", object{"type": kind, "x": int(at.X), "y": int(at.Y), "button": 0})
}

func (f *firefox) wheel(at Point, dx, dy int) {
	f.perform("wheel", object{"type": "scroll", "x": int(at.X), "y": int(at.Y), "deltaX": dx, "deltaY": dy})
}

func (f *firefox) key(name string, down bool) {
	action := object{"type": "keyUp", "value": name}
	if down {
		action["type"] = "keyDown"
	}
	if named, ok := namedKeys[name]; ok {
		action["value"] = string(named.character)
	}
	f.perform("key", action)
}

func (f *firefox) screenshot() []byte {
	var picture struct{ Data []byte }
	f.check(json.Unmarshal(f.inTab("browsingContext.captureScreenshot", object{}), &picture))
	return picture.Data
}

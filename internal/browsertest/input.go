package browsertest

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Point is a place in the window, in CSS pixels.
type Point struct{ X, Y float64 }

type mouseAction int

const (
	move mouseAction = iota
	press
	release
)

// namedKeys has, for each key that is no character, its code in the DevTools protocol
// and its character in WebDriver.
var namedKeys = map[string]struct {
	code      int
	character rune
}{
	"Backspace": {8, '\ue003'}, "Tab": {9, '\ue004'}, "Enter": {13, '\ue006'}, "Shift": {16, '\ue008'}, "Control": {17, '\ue009'},
	"Escape": {27, '\ue00c'}, "PageUp": {33, '\ue00e'}, "PageDown": {34, '\ue00f'}, "End": {35, '\ue010'}, "Home": {36, '\ue011'},
	"ArrowLeft": {37, '\ue012'}, "ArrowUp": {38, '\ue013'}, "ArrowRight": {39, '\ue014'}, "ArrowDown": {40, '\ue015'},
}

// At scrolls an element into view, and returns the point at a share of its width and
// y pixels below its top.
func (b *Browser) At(selector string, share, y float64) Point {
	b.tb.Helper()
	box := b.reveal(selector)
	return Point{box.X + share*box.Width, box.Y + y}
}

type rectangle struct{ X, Y, Width, Height float64 }

// reveal scrolls an element into view, and returns where it comes to rest. Firefox
// may move the page by another pixel some frames after a scroll.
func (b *Browser) reveal(selector string) (box rectangle) {
	b.tb.Helper()
	b.Eval(`$(%s).scrollIntoView({block: "nearest"})`, selector)
	var place string
	rests := func() bool {
		before := place
		b.Settle()
		place = b.Eval("JSON.stringify($(%s).getBoundingClientRect())", selector)
		return place == before
	}
	if !eventually(rests) {
		b.tb.Fatalf("%s keeps moving", selector)
	}
	b.check(json.Unmarshal([]byte(place), &box))
	return box
}

// Click clicks the middle of an element.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	box := b.reveal(selector)
	b.ClickAt(Point{box.X + box.Width/2, box.Y + box.Height/2})
}

// ClickAt clicks a point.
func (b *Browser) ClickAt(p Point) { b.Drag(p) }

// Hover moves the mouse to a point.
func (b *Browser) Hover(p Point) { b.engine.mouse(move, p) }

// Drag presses the button at one point, moves through the others, and lets go.
func (b *Browser) Drag(from Point, through ...Point) {
	b.tb.Helper()
	b.engine.mouse(move, from)
	b.engine.mouse(press, from)
	for _, p := range through {
		b.engine.mouse(move, p)
		from = p
	}
	b.engine.mouse(release, from)
}

// Wheel turns the wheel over a point, by pixels to the right and down, while some keys are held.
func (b *Browser) Wheel(p Point, dx, dy int, held ...string) {
	b.tb.Helper()
	b.Hover(p)
	b.holding(held, func() { b.engine.wheel(p, dx, dy) })
}

// Press presses keys in turn. Each is a character, a name such as "Enter" or
// "ArrowDown", or a chord such as "Control+a".
func (b *Browser) Press(keys ...string) {
	b.tb.Helper()
	for _, key := range keys {
		chord := strings.Split(key, "+")
		if key == "+" {
			chord = []string{key}
		}
		b.holding(chord, func() {})
	}
}

// Type presses the key of each character.
func (b *Browser) Type(text string) { b.Press(strings.Split(text, "")...) }

// TabTo presses Tab until an element has the focus.
func (b *Browser) TabTo(selector string) {
	b.tb.Helper()
	for range 60 {
		if b.Eval("document.activeElement.matches(%s)", selector) == "true" {
			return
		}
		if b.Eval("$(%s).compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING", selector) == "0" {
			b.Press("Tab")
		} else {
			b.Press("Shift+Tab")
		}
	}
	b.tb.Fatalf("Tab does not reach %s", selector)
}

func (b *Browser) holding(keys []string, act func()) {
	b.tb.Helper()
	for _, key := range keys {
		b.engine.key(key, true)
	}
	act()
	for _, key := range slices.Backward(keys) {
		b.engine.key(key, false)
	}
}

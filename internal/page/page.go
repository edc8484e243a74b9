// Package page writes one HTML file that needs no server and no network, and holds
// the look and the scripts that all of perfwarp's pages share.
//
//  1. Put a page's own files in a folder: body.html, style.css and its scripts.
//  2. In main.js, pass a class to start. Its load method gets the data, and its
//     show method draws the view that the address describes.
//  3. Call [Write] with that folder and the data.
//
// There is no build step. The scripts are joined into one module, so each sees the
// top-level names of all the others. The shared ones come first, and main.js last.
//
//	start.js    the header, and the call of a page's class
//	address.js  the view, which is kept in the address
//	live.js     new data for a page whose file is still being rewritten
//	dom.js      elements, legends and lists of options
//	format.js   amounts, shares and changes as text
//	keys.js     key bindings
//	tip.js      the tooltip
//	tabs.js     tabs
//	table.js    a table that sorts, for any number of rows
//	canvas.js   colours, and a picture of any height that scrolls
//	span.js     the visible stretch of an axis
//	lanes.js    lanes along an axis, with zoom and pan
//
// Text from an input reaches the page only as data, and leaves the scripts only
// through textContent and fillText. The page's content security policy lets no other
// script run and nothing be fetched.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

//go:embed assets
var shared embed.FS

// A Header is what stands above a page's own body.
type Header struct {
	Title string
	Facts []Fact
	// Notes are what a reader should know before trusting the page.
	Notes []string

	// Refresh is the interval at which an open page reads its file again, or 0.
	Refresh time.Duration
	// Run is the same for all the versions of one file, and hard to guess. A version
	// hands its data to an open page that has the same Run, which then changes in
	// place. Otherwise, and if Run is empty, the open page reloads.
	Run string
}

// A Fact is a labelled value under the title.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// content is what start.js reads.
type content[Data any] struct {
	Facts   []Fact   `json:"facts,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Refresh int64    `json:"refresh,omitempty"` // in milliseconds
	Run     string   `json:"run,omitempty"`
	Data    Data     `json:"data"`
}

// Write writes the page whose own files are in the only folder of own, and which
// shows data. The data is encoded as JSON.
func Write[Data any](w io.Writer, own fs.FS, h Header, data Data) error {
	// The encoder escapes every "<", so no text can end the element that holds the data.
	encoded, err := json.Marshal(content[Data]{h.Facts, h.Notes, h.Refresh.Milliseconds(), h.Run, data})
	if err != nil {
		return err
	}
	style, script := join(shared, "*.css")+join(own, "*.css"), join(shared, "*.js")+join(own, "*.js")
	policy := "default-src 'none'; img-src data:; style-src " + digest(style) + "; script-src " + digest(script)
	if h.Refresh > 0 {
		policy += "; frame-src 'self' file:" // The page reads its own file through a frame.
	}
	return template.Must(template.New("").Parse(join(shared, "frame.html"))).Execute(w, struct {
		Title, Policy string
		Style         template.CSS
		Body          template.HTML
		Script, Data  template.JS
	}{h.Title, policy, template.CSS(style), template.HTML(join(own, "body.html")), template.JS(script), template.JS(encoded)})
}

// join returns the text of the files that match a pattern, in the order of their names
// but with main.js last. It has the line endings that a browser hashes. The files are
// embedded, so a failure to read one is a fault of the program.
func join(files fs.FS, pattern string) string {
	names, _ := fs.Glob(files, "*/"+pattern)
	if i := slices.IndexFunc(names, func(name string) bool { return path.Base(name) == "main.js" }); i >= 0 {
		names = slices.Concat(names[:i], names[i+1:], names[i:i+1])
	}
	var text strings.Builder
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			panic(err)
		}
		text.Write(bytes.ReplaceAll(data, []byte("\r"), nil))
		text.WriteByte('\n')
	}
	return text.String()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

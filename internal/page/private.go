package page

import (
	"path/filepath"
	"regexp"

	"github.com/perfwarp/perfwarp"
)

// folders matches the folders of an absolute path: in quotes, bare, in brackets or after an at sign.
var folders = regexp.MustCompile(`(")/[^"]*/|(^|[\s(\[@])/\S*/`)

// WithoutFolders returns a text with only the base names of its absolute paths. A page
// is made to be passed on, and a folder may name a user or a project.
func WithoutFolders(text string) string { return folders.ReplaceAllString(text, "$1$2") }

// Note returns the text of a warning, with only the base names of its paths.
func Note(w perfwarp.Warning) string {
	if w.File != "" {
		w.File = filepath.Base(w.File)
	}
	w.Message = WithoutFolders(w.Message)
	return w.String()
}

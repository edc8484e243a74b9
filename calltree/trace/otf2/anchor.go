package otf2

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// An anchor is the small file that names an archive and says how its other files are stored.
type anchor struct {
	path                         string
	stem                         string // The definitions are in stem.def, and the locations in the folder stem.
	eventChunk, definitionChunk  int
	numLocations, numDefinitions uint64
	creator                      string
}

// Anchors returns the anchor files that a path may stand for. That is the path itself if it is
// a file. For a folder it is the one whose events the folder holds, or else the .otf2 files in it.
func Anchors(path string) []string {
	entries, err := os.ReadDir(path)
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() || err != nil {
		return []string{path}
	}
	var found []string
	hasEvents := false
	for _, e := range entries {
		name := strings.TrimSuffix(strings.ToLower(e.Name()), ".gz")
		hasEvents = hasEvents || filepath.Ext(name) == ".evt"
		if filepath.Ext(name) == ".otf2" && name[0] != '.' && !e.IsDir() {
			found = append(found, filepath.Join(path, e.Name()))
		}
	}
	if beside := stored(filepath.Clean(path) + ".otf2"); hasEvents && exists(beside) {
		return []string{beside}
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func stemOf(anchor string) string {
	anchor = strings.TrimSuffix(anchor, ".gz")
	return strings.TrimSuffix(anchor, filepath.Ext(anchor))
}

func readAnchor(path string, limits perfwarp.Limits) (*anchor, error) {
	switch found := Anchors(path); len(found) {
	case 0:
		return nil, diag.At(perfwarp.Place{File: path}, diag.Formatf("this folder has no .otf2 file"))
	case 1:
		path = found[0]
	default:
		return nil, diag.Errorf(perfwarp.Place{File: path}, "this folder has %d OTF2 archives: name one, such as %s", len(found), found[0])
	}
	head, err := readHead(path, limits)
	if err != nil {
		return nil, input.PathError(path, err)
	}
	if input.Detect(head) != input.OTF2 {
		return nil, input.WrongKind(path, head, input.OTF2)
	}
	a := &anchor{path: path, stem: stemOf(path)}
	if target, err := filepath.EvalSymlinks(path); err == nil && !exists(stored(a.stem+".def")) {
		a.stem = stemOf(target)
	}
	return a, diag.Indivisible(perfwarp.Place{File: path}, a.parse(head))
}

func readHead(path string, limits perfwarp.Limits) ([]byte, error) {
	f, err := openFile(path, 0, nil, limits)
	if err != nil {
		return nil, err
	}
	defer f.close()
	return io.ReadAll(io.LimitReader(f.content, input.HeadBytes))
}

func (a *anchor) parse(head []byte) error {
	const (
		newestFormat = 2
		plainFiles   = 1
		sion         = 2
		uncompressed = 1
		largestChunk = 16 << 20
		leastChunk   = 32
	)
	f := fields{data: head, bigEndian: head[1] == bigEndian}
	f.take(uint64(len("..OTF2\x00") + 1)) // The last byte is the anchor's version. Later versions only add fields.
	format, version := f.byte(), f.take(3)
	eventChunk, definitionChunk := f.full(), f.full()
	substrate, compression := f.byte(), f.byte()
	a.numLocations, a.numDefinitions = f.full(), f.full()
	switch {
	case f.short:
		return diag.Truncatedf("it has only %d bytes", len(head))
	case format > newestFormat:
		return fmt.Errorf("OTF2 %d.%d wrote this archive in trace format %d, and only those up to %d can be read", version[0], version[1], format, newestFormat)
	case substrate == sion:
		return errors.New("the archive is stored in SION containers, which cannot be read: record it with SCOREP_TRACING_USE_SION=false")
	case substrate != plainFiles:
		return fmt.Errorf("the archive is not stored in plain files, but on substrate %d, which cannot be read", substrate)
	case compression > uncompressed:
		return fmt.Errorf("the archive has compression %d, which cannot be read", compression)
	case max(eventChunk, definitionChunk) > largestChunk || min(eventChunk, definitionChunk) < leastChunk:
		return fmt.Errorf("the file is damaged: chunks cannot have %d and %d bytes", eventChunk, definitionChunk)
	}
	a.eventChunk, a.definitionChunk = int(eventChunk), int(definitionChunk)
	f.text() // This names the machine.
	a.creator = input.String(f.text())
	return nil
}

// pathOf returns the path of a location's file with a suffix.
func (a *anchor) pathOf(l *location, suffix string) string {
	return filepath.Join(a.stem, fmt.Sprint(l.id, suffix))
}

// lacks returns the error for a file of the archive that is not there.
func (a *anchor) lacks(path string) error {
	name := filepath.Base(a.stem)
	return diag.At(perfwarp.Place{File: path}, fmt.Errorf(
		"%w: an archive is %s, %s.def and all of the folder %s, so copy or rename them together", fs.ErrNotExist, filepath.Base(a.path), name, name))
}

// Files returns the paths of all files that the archive at a path has, so that a program can keep from replacing them.
func Files(path string) []string {
	a, err := readAnchor(path, perfwarp.Limits{})
	if err != nil {
		return []string{path}
	}
	files := []string{a.path, stored(a.stem + ".def")}
	entries, _ := os.ReadDir(a.stem) // The reader reports what is wrong with the folder.
	for _, e := range entries {
		files = append(files, filepath.Join(a.stem, e.Name()))
	}
	return files
}

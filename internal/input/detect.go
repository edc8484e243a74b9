package input

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Kind is a kind of file. Its text completes the sentence "this is ...".
type Kind string

// The kinds that [Detect] tells apart.
const (
	Empty        Kind = "an empty file"
	ParaverTrace Kind = "a Paraver trace (.prv)"
	ParaverPCF   Kind = "a Paraver configuration (.pcf)"
	ParaverRow   Kind = "a Paraver row file (.row)"
	Caliper      Kind = "a Caliper file (.cali)"
	PerfData     Kind = "a Linux perf recording"
	OTF2         Kind = "an OTF2 archive (.otf2)"
	OTF2Part     Kind = "a part of an OTF2 archive (name its .otf2 file)"
	JSON         Kind = "JSON"
	LAMMPS       Kind = "a LAMMPS log"
	ArrowFile    Kind = "an Arrow IPC file"
	ArrowStream  Kind = "an Arrow IPC stream"
	Parquet      Kind = "a Parquet file"
	LFSPointer   Kind = "a Git LFS pointer (run git lfs pull for its content)"
	OtherText    Kind = "text of another kind"
	OtherBinary  Kind = "binary data of another kind"
)

const gzipMagic = "\x1f\x8b"

var magics = []struct {
	prefix string
	kind   Kind
}{
	{"#Paraver", ParaverTrace},
	{"DEFAULT_OPTIONS", ParaverPCF}, {"DEFAULT_SEMANTIC", ParaverPCF}, {"STATES", ParaverPCF}, {"EVENT_TYPE", ParaverPCF},
	{"LEVEL ", ParaverRow},
	{"__rec=", Caliper},
	{"PERFILE2", PerfData}, {"2ELIFREP", PerfData}, {"PERFFILE", PerfData},
	{"\x03BOTF2\x00", OTF2}, {"\x03#OTF2\x00", OTF2}, {"\x03B\x01\x00\x00\x00", OTF2Part}, {"\x03#\x00\x00\x00\x00", OTF2Part},
	{"LAMMPS (", LAMMPS},
	{"ARROW1", ArrowFile}, {"\xff\xff\xff\xff", ArrowStream}, {"PAR1", Parquet},
	{"version https://git-lfs", LFSPointer},
	{"\x7fELF", "an ELF program or library"},
	{gzipMagic, "gzip data inside gzip data"},
	{"PK\x03\x04", "a zip archive or a workbook (unpack it, or save it as CSV)"},
	{"\xd0\xcf\x11\xe0", "an old Office document (save it as CSV)"},
	{"\x28\xb5\x2f\xfd", "zstd data (unpack it first)"},
	{"\xfd7zXZ", "xz data (unpack it first)"},
	{"BZh9", "bzip2 data (unpack it first)"},
	{"```", "text in a Markdown fence (remove the fence)"},
	{"// ", "text under a comment (remove the comment)"}, {"/* ", "text under a comment (remove the comment)"},
	{"\x89PNG", "a PNG picture"},
	{"%PDF-", "a PDF document"},
	{"<!DOCTYPE html", "an HTML page"}, {"<html", "an HTML page"}, {"<?xml", "XML"},
}

// Detect names the kind of a file from its first bytes, as [Head] gives them.
func Detect(head []byte) Kind {
	text := bytes.TrimLeft(head, blanks)
	if len(text) == 0 {
		return Empty
	}
	for _, m := range magics {
		if isPrefix(text, m.prefix) && !isHeading(text) {
			return m.kind
		}
	}
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return "a tar archive (unpack it first)"
	case bytes.IndexByte(head, 0) >= 0:
		return OtherBinary
	case isJSON(text):
		return JSON
	case bytes.Contains(first, []byte(",__rec=")):
		return Caliper
	}
	return OtherText
}

const blanks = " \t\r\n"

// isPrefix reports whether text starts with prefix. Letter case is ignored unless the
// prefix is binary.
func isPrefix(text []byte, prefix string) bool {
	start := string(text[:min(len(text), len(prefix))])
	return start == prefix || utf8.ValidString(prefix) && strings.EqualFold(start, prefix)
}

// isJSON looks past the bracket, as a folded stack may start with "[unknown]".
var isJSON = regexp.MustCompile(`^(\{\s*(["}]|$)|\[\s*([][{"]|$))`).Match

// isHeading recognises the header of a table, such as "event_type,count", that happens
// to start with a keyword or a magic number.
var isHeading = regexp.MustCompile(`^(?i:states|event_type|level|par1)[\w ]*[,;\t] *[\w"]`).Match

// WrongKind returns the error for a file that starts with head and is not the
// wanted kind.
func WrongKind(file string, head []byte, want Kind) error {
	return diag.At(perfwarp.Place{File: file}, diag.Formatf("this is %s, not %s", Detect(head), want))
}

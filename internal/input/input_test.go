package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/perfwarp/perfwarp"
)

func pack(t *testing.T, r io.Reader) string {
	t.Helper()
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	if _, err := io.Copy(z, r); err != nil || z.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	return b.String()
}

func readLines(r io.Reader, limits perfwarp.Limits) ([]string, error) {
	text, err := Text(r, limits)
	if err != nil {
		return nil, err
	}
	var got []string
	lines := NewLines(text, "f", limits)
	for lines.Scan() {
		got = append(got, lines.Text())
	}
	return got, lines.Err()
}

func TestSavedFormsReadTheSame(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	want := []string{"one", "", "café", long}
	clean := strings.Join(want, "\n") + "\n"
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return s
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR CR LF":        strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"BOM":             "\ufeff" + clean,
		"no last newline": strings.TrimSuffix(clean, "\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"gzip with a BOM": pack(t, strings.NewReader("\ufeff"+clean)),
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.HalfReader(strings.NewReader(text))} {
			if got, err := readLines(r, perfwarp.Limits{}); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %d lines, %v", name, len(got), err)
			}
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	if got, err := readLines(strings.NewReader("\xe9t\xe9\n"), perfwarp.Limits{}); err != nil || !slices.Equal(got, []string{`\xe9t\xe9`}) {
		t.Errorf("stray bytes give %q, %v", got, err)
	}
	if got, err := readLines(strings.NewReader("a 1\rb 2\r"), perfwarp.Limits{}); !errors.Is(err, ErrLineEnds) {
		t.Errorf("lines that end in CR give %q, %v", got, err)
	}
}

func TestCutGzipIsTruncated(t *testing.T) {
	whole := pack(t, strings.NewReader(strings.Repeat("a line\n", 100)))
	for n := 2; n < len(whole); n++ {
		if _, err := readLines(strings.NewReader(whole[:n]), perfwarp.Limits{}); !errors.Is(err, perfwarp.ErrTruncated) {
			t.Errorf("cut at %d: got %v", n, err)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestLimits(t *testing.T) {
	_, line := readLines(io.MultiReader(strings.NewReader("ok\n"), zeros{}), perfwarp.Limits{LineBytes: 1000})
	_, document := ReadAll(zeros{}, perfwarp.Limits{DocumentBytes: 1000})
	bomb, _ := Decompress(strings.NewReader(pack(t, io.LimitReader(zeros{}, freeExpansion+1<<20))), perfwarp.Limits{})
	_, expansion := io.Copy(io.Discard, bomb)
	for want, err := range map[string]error{"f:2: more than 1000 bytes": line, "DocumentBytes": document, "Expansion": expansion} {
		if !errors.Is(err, perfwarp.ErrLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a limit error with %q", err, want)
		}
	}
}

func TestDetect(t *testing.T) {
	for head, want := range map[string]Kind{
		" \n":                        Empty,
		"#Paraver (01/01/2026":       ParaverTrace,
		"\nDEFAULT_OPTIONS\n":        ParaverPCF,
		"id=1,__rec=node":            Caliper,
		"{\n \"data\": []":           JSON,
		"[ {\"a\": 1}":               JSON,
		"EVENT_TYPE\t\n0 1 a":        ParaverPCF,
		"event_type,count\n":         OtherText,
		"States;time\n":              OtherText,
		"# only a comment":           OtherText,
		"[unknown];main 3":           OtherText,
		"version https://git-lfs.gi": LFSPointer,
		"\x01\x00\x02":               OtherBinary,
	} {
		if got := Detect([]byte(head)); got != want {
			t.Errorf("Detect(%q) = %q, want %q", head, got, want)
		}
	}
}

func TestOpenNamesAFolder(t *testing.T) {
	if _, err := Open(t.TempDir()); !errors.Is(err, perfwarp.ErrFormat) {
		t.Errorf("got %v", err)
	}
}

func TestBlocksAndScansGiveEachLineOnce(t *testing.T) {
	text := strings.Repeat("ab\r\n\nc\n"+strings.Repeat("long", 9)+"\n", 5000) + "last"
	lines := NewLines(strings.NewReader(text), "f", perfwarp.Limits{})
	var got strings.Builder
	for size := 1; lines.Scan(); size = size*7%100003 + 1 {
		got.WriteString(lines.Text() + "\n")
		block := string(lines.Block(nil, size/3+1, size))
		got.WriteString(strings.ReplaceAll(block, "\r", ""))
		lines.Advance(strings.Count(block, "\n"))
	}
	if got.String() != strings.ReplaceAll(text, "\r", "")+"\n" || lines.Place().Line != 20001 || !lines.Unended() {
		t.Errorf("got %d bytes in %d lines", got.Len(), lines.Place().Line)
	}
}

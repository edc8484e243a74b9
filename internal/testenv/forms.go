package testenv

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/perfwarp/perfwarp"
)

// Gzip returns data compressed.
func Gzip(data []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write(data) // a bytes.Buffer does not fail
	_ = z.Close()
	return b.Bytes()
}

// SavedForms returns a UTF-8 text with LF endings as other programs save it, by
// name. A reader must give the same result for each.
func SavedForms(text []byte) map[string][]byte {
	lines := func(end string) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte(end)) }
	forms := map[string][]byte{
		"CRLF":            lines("\r\n"),
		"BOM":             append([]byte("\ufeff"), text...),
		"blank lines":     append([]byte("\n"), lines("\n\n")...),
		"no last newline": bytes.TrimSuffix(text, []byte("\n")),
		"gzip":            Gzip(text),
	}
	forms["UTF-16LE"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(lines("\r\n"))
	forms["UTF-16BE"], _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	return forms
}

// Damaged yields n truncated copies of data and n copies with one changed byte, each
// with a name. They are the same in every run, and half of them are damaged within the
// first 512 bytes.
func Damaged(data []byte, n int) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		random := rand.New(rand.NewPCG(1, uint64(len(data))))
		for i := 0; i < n && len(data) > 0; i++ {
			at := random.IntN(len(data))
			if i%2 == 0 {
				at %= 512
			}
			flipped := bytes.Clone(data)
			flipped[at] ^= byte(1 + random.IntN(255))
			if !yield(fmt.Sprintf("cut at %d", at), data[:at:at]) || !yield(fmt.Sprintf("flip at %d", at), flipped) {
				return
			}
		}
	}
}

// CheckTyped fails the test unless err is nil or a [*perfwarp.Error].
func CheckTyped(tb testing.TB, name string, err error) {
	tb.Helper()
	if _, ok := errors.AsType[*perfwarp.Error](err); err != nil && !ok {
		tb.Errorf("%s: the error has no place: %v", name, err)
	}
}

package diag

import (
	"errors"
	"io"
	"testing"

	"github.com/perfwarp/perfwarp"
)

func TestErrorText(t *testing.T) {
	for want, p := range map[string]perfwarp.Place{
		"bad":                   {},
		"a.prv: bad":            {File: "a.prv"},
		"a.prv:7: bad":          {File: "a.prv", Line: 7},
		"a.csv:7:2: bad":        {File: "a.csv", Line: 7, Column: 2},
		"line 7: bad":           {Line: 7},
		"line 7, column 2: bad": {Line: 7, Column: 2},
		"column 3: bad":         {Column: 3},
		"a.data: byte 104: bad": {File: "a.data", Offset: 104},
		`a\x1b[2J: bad`:         {File: "a\x1b[2J"},
	} {
		if got := Errorf(p, "bad").Error(); got != want {
			t.Errorf("%+v: got %q, want %q", p, got, want)
		}
	}
}

func TestAtKeepsFirstPlaceAndKind(t *testing.T) {
	err := At(perfwarp.Place{File: "outer"}, At(perfwarp.Place{File: "inner", Line: 3}, Truncatedf("no last field")))
	e, ok := errors.AsType[*perfwarp.Error](err)
	if !ok || e.File != "inner" || !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("got %#v", err)
	}
}

func TestRecover(t *testing.T) {
	parse := func() (err error) {
		defer Recover(perfwarp.Place{File: "lib.so"}, &err)
		panic("index out of range")
	}
	if err := parse(); err == nil || err.Error() != "lib.so: malformed input: index out of range" {
		t.Errorf("got %v", err)
	}
}

func TestWarningsCountEachKindOnce(t *testing.T) {
	var w Warnings
	for line := range int64(3) {
		w.Addf(perfwarp.Place{File: "a", Line: line + 1}, "unknown record %d", line)
	}
	w.Addf(perfwarp.Place{File: "a"}, "no last newline")
	got := w.List()
	if len(got) != 2 || got[0].String() != "a:1: unknown record 0 (and 2 more like it)" {
		t.Errorf("got %v", got)
	}
}

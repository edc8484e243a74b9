package plain_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/plain"
	_ "github.com/perfwarp/perfwarp/internal/testenv" // seeds rapid
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"größe<int>":  "größe<int>",
		"a\nb":        `a\nb`,
		"\x1b[31mred": `\x1b[31mred`,
		"a\u202eb":    `a\u202eb`,
		"caf\xe9":     `caf\xe9`,
	} {
		if got := plain.Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCell(t *testing.T) {
	for in, want := range map[string]string{
		"main": "main", "-1.5e3": "-1.5e3", "": "", "'quoted'": "'quoted'",
		"=1+1": "'=1+1", "@cmd": "'@cmd", "-O2": "'-O2", "'=1": "''=1",
	} {
		if got := plain.Cell(in); got != want {
			t.Errorf("Cell(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestUncellUndoesCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("'=-+@ \t1a"))).Draw(t, "s")
		if got := plain.Uncell(plain.Cell(s)); got != s {
			t.Fatalf("got %q", got)
		}
	})
}

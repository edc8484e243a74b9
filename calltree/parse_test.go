package calltree

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestTextRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anySelection(3).Draw(t, "s")
		back, err := Parser{MaxTerms: 1e5}.Parse(s.String())
		sameText := cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() })
		if diff := cmp.Diff(s, back, cmp.AllowUnexported(s, Step{}), sameText, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v: %v\n%s", s, err, diff)
		}
	})
}

// spellings maps a text to its standard form.
var spellings = map[string]string{
	`subtree(name ~ "Solve") - subtree(name ^= "MPI_")`:                 Subtree(NameContains("Solve")).Minus(Subtree(NameHasPrefix("MPI_"))).String(),
	"\ufeff  SubTree ( 'a\\b' )\r\n":                                    `subtree(name == "a\\b")`,
	`"\xff\u00e9\n\d" & ^leaf`:                                          `name == "\xffé\n\\d" & !leaf`,
	`all - (leaf - none) & ((all))`:                                     `all - (leaf - none) & all`,
	`metric("t")>-1E3-leaf`:                                             `metric("t") > -1000 - leaf`,
	`path(*, +, leaf?, {2}, all{2,}, .{0,3})`:                           `path(.*, .+, leaf?, .{2}, .{2,}, .{0,3})`,
	`match (p)->("*")`:                                                  `path(., .*)`,
	`MATCH (p) WHERE p."t" > 1 OR p."t" IS NAN AND NOT p IS LEAF`:       `path(metric("t") > 1 | !has("t") & !leaf)`,
	`MATCH (p) WHERE p."name" ENDS WITH "x" AND p."name" =~ "a|b"`:      `path(name $= "x" & name =~ "^(?:a|b)")`,
	`MATCH (p) WHERE p."depth" = -1 AND p."t" IS NOT INF`:               `path(leaf & !(metric("t") == inf | metric("t") == -inf))`,
	`MATCH (p)->(q) WHERE {p IS LEAF} XOR {q IS NOT LEAF}`:              `path(leaf, .) ^ path(., !leaf)`,
	`{MATCH (2)} OR NOT {MATCH (3, p)}`:                                 `path(.{2}) | !path(.{3})`,
	`[{'t': ['> 1', '<= 2'], 'depth': 1}, '*', ["+", {"name": "a"}], ]`: `path(metric("t") > 1 & metric("t") <= 2 & depth == 1, all - name =~ "^(?:a)$"*, name =~ "^(?:a)$"+)`,
}

func TestSpellings(t *testing.T) {
	for text, want := range spellings {
		var s Selection
		if err := s.UnmarshalText([]byte(text)); err != nil || s.String() != want {
			t.Errorf("%s gives %v, %v; want %s", text, s, err, want)
		}
	}
}

var mistakes = map[string]string{
	``:                            `column 1: want a selection`,
	`subtre("a")`:                 `column 1: want a selection, such as name ~ "Solve" or subtree("main"), not "subtre"`,
	`name ~ Solve`:                `column 8: want a quoted string, not "Solve"`,
	`name < "a"`:                  `column 6: want one of == != ~`,
	`"é" "b"`:                     `column 5: want an operator or the end`,
	`subtree("a"`:                 `column 12: want ")", but the text ends`,
	`name == "a`:                  `column 9: the string has no closing quote`,
	`name =~ "("`:                 `column 9: error parsing regexp`,
	`depth > x`:                   `column 9: want a number`,
	`depth > 1e999`:               `column 9: the number is out of range`,
	`path(.{3,2})`:                `column 10: the count 2 is below 3`,
	"leaf |\n  lef":               `line 2, column 3: want a selection`,
	`MATCH (p)->(p)`:              `column 12: two steps are named "p"`,
	`MATCH ("x")`:                 `column 8: a count is`,
	`MATCH (p) WHERE q IS LEAF`:   `column 17: no step is named "q"`,
	`MATCH (p) WHERE p."a" > "b"`: `column 25: want a number`,
	`[{"node_id": 3}]`:            `column 3: "node_id"`,
	`[{"time": "5"}]`:             `column 11: want a comparison`,
}

func TestErrorsPointAtTheColumn(t *testing.T) {
	for text, want := range mistakes {
		_, err := Parse(text)
		if testenv.CheckTyped(t, text, err); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	const many = 1 << 20
	for _, text := range []string{
		strings.Repeat("(", many), strings.Repeat("!", many), strings.Repeat("{", many), strings.Repeat("path(", many),
		strings.Repeat("leaf|", many), "MATCH " + strings.Repeat(`(".")->`, many), "[" + strings.Repeat(`"*",`, many),
		"path(.{2000})", "path(.{1,99999999999999999999})", "MATCH (2000)",
	} {
		if _, err := Parse(text); !errors.Is(err, perfwarp.ErrLimit) || !strings.Contains(err.Error(), "MaxTerms") {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
	if _, err := (Parser{MaxTerms: 3000}).Parse("path(.{2000})"); err != nil {
		t.Error(err)
	}
}

func TestDamagedText(t *testing.T) {
	for text := range spellings {
		for _, damaged := range testenv.Damaged([]byte(text), 30) {
			checkText(t, string(damaged))
		}
	}
}

// checkText checks that an error lies in the text, and that a selection's own
// text is stable and selects the same.
func checkText(t *testing.T, text string) {
	s, err := Parse(text)
	if err != nil {
		if e, ok := errors.AsType[*perfwarp.Error](err); !ok || e.Column < 1 || e.Column > utf8.RuneCountInString(text)+1 {
			t.Fatalf("%q: misplaced error %v", text, err)
		}
		return
	}
	back, err := Parser{MaxTerms: math.MaxInt}.Parse(s.String())
	if err != nil || back.String() != s.String() {
		t.Fatalf("%q is written as %v, which reads as %v, %v", text, s, back, err)
	}
	if p := sample(t); len(s.Metrics()) == 0 {
		equal(t, text, nodesOf(p, back), nodesOf(p, s))
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{spellings, mistakes} {
		for text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(checkText)
}

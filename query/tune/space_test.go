package tune

import (
	"reflect"
	"testing"
)

func TestParseParameter(t *testing.T) {
	for text, want := range map[string]Parameter{
		"n=-2..8":         Int("n", -2, 8),
		"n=8..256:log":    Int("n", 8, 256).Log(),
		"w=0.5..2":        Real("w", 0.5, 2),
		"w=1e-4..1:log":   Real("w", 1e-4, 1).Log(),
		"opt=-O2,-O3":     Choice("opt", "-O2", "-O3"),
		"dir=../a,../b=c": Choice("dir", "../a", "../b=c"),
	} {
		if got, err := ParseParameter(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"n", "=1..2", "n=2..1", "n=0..8:log", "n=a..b", "n=nan..1", "n=0..inf", "c=a,,b", "c=a,a", "objective=1..2"} {
		if got, err := ParseParameter(text); err == nil {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

// FuzzParseParameter holds that an accepted parameter suggests values that it accepts.
func FuzzParseParameter(f *testing.F) {
	for _, text := range []string{"n=8..256:log", "w=-1.5..1e3", "c=a,b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParseParameter(text)
		if err != nil {
			return
		}
		value := suggest(t, Space{p}, nil, Options{})[p.name]
		if u, ok := p.parse(value); !ok || u < 0 || u > 1 {
			t.Errorf("%q is at %v", value, u)
		}
	})
}

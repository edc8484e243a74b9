package timeunit

import "testing"

func TestFormat(t *testing.T) {
	for ns, want := range map[float64]string{0: "0 ns", 999: "999 ns", 999_999: "1 ms", -1_234_567: "-1.235 ms", 86400e9: "86400 s"} {
		if got := Format(ns); got != want {
			t.Errorf("Format(%g) = %q, want %q", ns, got, want)
		}
	}
}

package fields

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	loops = map[string]func([]uint64, []byte, int) (int, int){"Line": Line, "portable": portable}
	plain = regexp.MustCompile(`^([0-9]{1,15}(?::[0-9]{1,15})*)\r?\n`)
)

// compare checks both loops against strconv, on the first line of s.
func compare(t *testing.T, s string) {
	var want []uint64
	var wantNext int
	if match := plain.FindStringSubmatch(s + "\n"); match != nil {
		for field := range strings.SplitSeq(match[1], ":") {
			v, _ := strconv.ParseUint(field, 10, 64)
			want = append(want, v)
		}
		wantNext = 1 + len(match[0])
	}
	text := []byte("\n" + s + "\n" + strings.Repeat("7", Padding))
	for name, loop := range loops {
		dst := make([]uint64, len(s)/2+1)
		if n, next := loop(dst, text, 1); !slices.Equal(dst[:n], want) || next != wantNext {
			t.Fatalf("%s(%q) gives %v and %d, want %v and %d", name, s, dst[:n], next, want, wantNext)
		}
	}
}

func randomLine(random *rand.Rand, numbers, longest int) []byte {
	var line []byte
	for range numbers {
		for range 1 + random.IntN(longest) {
			line = append(line, byte('0'+random.IntN(10)))
		}
		line = append(line, ':')
	}
	return line[:len(line)-1]
}

func TestLineEqualsStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 8000 {
		line := randomLine(random, 1+random.IntN(30), []int{1, 9, 15, 16, 70}[i%5])
		if i%2 == 0 {
			line[random.IntN(len(line))] = byte(random.IntN(256))
		}
		compare(t, string(line)+[]string{"", "\r", ":"}[i%3])
	}
}

func FuzzLine(f *testing.F) {
	f.Add("2:1:1:1:1:1344573971:42000050:121384\r")
	f.Fuzz(compare)
}

func BenchmarkLine(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for range 2000 {
		text = append(append(text, randomLine(random, 8+random.IntN(24), 9)...), '\n')
	}
	size, dst := len(text), make([]uint64, 32)
	text = append(text, make([]byte, Padding)...)
	for name, loop := range loops {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				for at := 0; at < size; {
					_, at = loop(dst, text, at)
				}
			}
		})
	}
}

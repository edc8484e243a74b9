package main

import (
	"os"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestWithinABound(t *testing.T) {
	dir := testenv.DiskDir(t)
	want := clitest.OK(t, run, "--json", "--no-plots", phases).Stdout
	if got := clitest.OK(t, run, "--json", "--no-plots", "--memory", "4GB", "--scratch", dir, phases).Stdout; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if r := clitest.Run(t, run, "--no-plots", "--memory", "1MB", "--scratch", dir, phases); r.Status != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, "1MB of memory are too few") {
		t.Errorf("got %+v", r)
	}
	for want, args := range map[string][]string{"only with --memory": {"--scratch", dir}, "another folder with --scratch": {"--memory", "4GB", "--scratch", dir + "/none"}} {
		if r := clitest.Run(t, run, append(args, "--no-plots", phases)...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("got %+v", r)
		}
	}
	if left := testenv.Must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func BenchmarkHardBounded(b *testing.B) {
	for name, path := range map[string]func(testing.TB) string{"long": prvtest.Large, "wide": prvtest.Wide} {
		b.Run(name, func(b *testing.B) {
			program, path, dir := bench.Build(b, "."), path(b), testenv.DiskDir(b)
			bench.Compare(b, func() bench.Usage {
				u := bench.Command(b, program, "--memory", "1GB", "--scratch", dir, "--outdir", b.TempDir(), path)
				if u.Peak > 1e9 {
					b.Errorf("the peak is %d MB", u.Peak/1e6)
				}
				return u
			}, prvtest.Awk(b, path))
		})
	}
}

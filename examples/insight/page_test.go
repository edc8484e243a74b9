package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestThePageIsTheOnlyFile(t *testing.T) {
	trace := testenv.Must(filepath.Abs(phases))
	t.Chdir(t.TempDir())
	r := clitest.OK(t, run, "--html", "page.html", trace)
	page := string(testenv.ReadFile(t, "page.html"))
	if !strings.Contains(page, "Rank 3 (1.4.1) is slow in solve") || !strings.Contains(page, `"warped":true`) || !strings.Contains(r.Stdout, "Rank 3") {
		t.Errorf("the page or the text lacks its findings or its warp: %+v", r)
	}
	if entries := testenv.Must(os.ReadDir(".")); len(entries) != 1 {
		t.Errorf("wrote %v", entries)
	}
	if piped := clitest.OK(t, run, "--html", "-", trace); piped.Stdout != page {
		t.Error("standard output has something other than the page")
	}
	if r := clitest.Run(t, run, "--html", "-", "--json", trace); r.Status != 2 {
		t.Errorf("two outputs to one place: %+v", r)
	}
}

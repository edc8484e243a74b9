package perftest

import (
	"embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
)

//go:embed testdata/programs
var programs embed.FS

// A Folder is a temporary folder with a copy of the sources in testdata/programs.
type Folder struct {
	tb  testing.TB
	Dir string
}

// NewFolder creates a [Folder]. It skips the test under -short, since programs take
// seconds to build and run.
func NewFolder(tb testing.TB) Folder {
	tb.Helper()
	if testing.Short() {
		tb.Skip("builds and runs programs, and is not short")
	}
	f := Folder{tb, tb.TempDir()}
	entries, _ := programs.ReadDir("testdata/programs")
	for _, e := range entries {
		text, _ := programs.ReadFile("testdata/programs/" + e.Name())
		if err := os.WriteFile(f.Path(e.Name()), text, 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return f
}

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Need skips the test unless the programs are installed.
func Need(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, name := range programs {
		if bench.Find(name) == "" {
			tb.Skipf("needs %s", name)
		}
	}
}

// MPIEnvironment lets Open MPI run as root, and on few cores. It also saves the time that
// Open MPI would spend on probing for networks, and on waiting before it kills its ranks.
var MPIEnvironment = []string{
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_osc=sm", "OMPI_MCA_odls_base_sigkill_timeout=0",
}

// Run runs a command in the folder, and returns its output. The command is split at
// blanks, and may start with environment settings such as A=b. Run skips the test if the
// program is not installed, or if it is perf and is not allowed to record.
func (f Folder) Run(command string) string {
	f.tb.Helper()
	words, environment := strings.Fields(command), append(os.Environ(), MPIEnvironment...)
	for ; strings.Contains(words[0], "="); words = words[1:] {
		environment = append(environment, words[0])
	}
	Need(f.tb, words[0])
	var messages strings.Builder
	cmd := exec.CommandContext(f.tb.Context(), bench.Find(words[0]), words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = f.Dir, environment, &messages
	out, err := cmd.Output()
	switch {
	case err != nil && words[0] == "perf" && words[1] == "record" && exec.Command(cmd.Path, "stat", "true").Run() != nil:
		f.tb.Skipf("perf cannot record here: %s", &messages)
	case err != nil:
		f.tb.Fatalf("%s: %v\n%s", command, err, &messages)
	}
	return string(out)
}

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// built runs commands in a new folder, which becomes the working and the home one.
func built(t *testing.T, commands ...string) perftest.Folder {
	f := perftest.NewFolder(t)
	for _, command := range commands {
		f.Run(command)
	}
	t.Chdir(f.Dir)
	t.Setenv("HOME", f.Dir)
	return f
}

// flame runs a command line that must succeed, and skips if it cannot record.
func flame(t *testing.T, line string) clitest.Result {
	t.Helper()
	got := clitest.Run(t, run, strings.Fields(line)...)
	if strings.Contains(got.Stderr, "cannot record") {
		t.Skip(got.Stderr)
	} else if got.Status != 0 {
		t.Fatalf("%s: status %d: %s", line, got.Status, got.Stderr)
	}
	return got
}

// cost returns that of the folded stacks that match a pattern, and that of all.
func cost(t *testing.T, folded, pattern string) (part, whole float64) {
	stacks, sum := parseFolded(t, folded)
	for stack, weight := range stacks {
		if regexp.MustCompile(pattern).MatchString(stack) {
			part += float64(weight)
		}
	}
	return part, float64(sum)
}

func share(t *testing.T, folded, pattern string) float64 {
	part, whole := cost(t, folded, pattern)
	return part / whole
}

func TestALeafHasItsCallersByDefault(t *testing.T) {
	for _, flags := range []string{"", "-fno-omit-frame-pointer"} {
		t.Run(flags, func(t *testing.T) {
			built(t, "g++ -O2 -g -o nbody nbody.cc "+flags)
			folded := flame(t, "--folded - -- ./nbody 60").Stdout
			forces, energy := share(t, folded, `;main;advance.*;forces.*;sweep;double field`), share(t, folded, `;main;advance.*;energy.*;sweep;double field`)
			if all := share(t, folded, "double field"); all < 0.5 || all-forces-energy > 1e-9 || forces < 2*energy || forces > 4.5*energy {
				t.Errorf("field has %.2f, of which %.2f is under forces and %.2f under energy; want 3 : 1", all, forces, energy)
			}
		})
	}
}

func TestWaitsAreUnwound(t *testing.T) {
	built(t, "gcc -O2 -pthread -o app frames.c")
	got := flame(t, "--event blocked --folded - -- ./app 100000")
	if strings.Contains(got.Stderr, "kernel.perf_event_paranoid=1") {
		t.Skip("this user is told how to get stacks for waits")
	}
	if napping, _ := cost(t, got.Stdout, `^app;_start;.*;main;nap;usleep;`); napping < 100e6 {
		t.Errorf("the nap of 100 ms is not in\n%s", got.Stdout)
	}
}

func TestARebuiltProgramComparesWithItsOldRun(t *testing.T) {
	for _, next := range []string{"app", "app_v2"} {
		t.Run(next, func(t *testing.T) {
			f := built(t, "gcc -O2 -g -o app v1.c")
			old := flame(t, "--recording old.data --folded - -- ./app").Stdout
			f.Run("gcc -O2 -g -o " + next + " v2.c")
			flame(t, "--recording new.data --folded - --event task-clock -- ./"+next)
			change := flame(t, "new.data --diff old.data --folded -").Stdout
			before, _ := cost(t, old, ";main;solve")
			solve, _ := cost(t, change, "^"+next+";.*;main;solve")
			if report, _ := cost(t, change, ";report"); solve > -0.25*before || solve < -0.75*before || max(report, -report) > 0.1*before {
				t.Errorf("solve took %g ns and should halve:\n%s", before, change)
			}
		})
	}
}

func TestAChangedBinaryNamesNothing(t *testing.T) {
	for flags, want := range map[string]string{"": "build id is not the recorded one", "-Wl,--build-id=none": "has changed since the recording"} {
		t.Run(flags, func(t *testing.T) {
			f := built(t, "gcc -O2 -o app v2.c "+flags)
			flame(t, "--recording old.data --folded - -- ./app")
			f.Run("rm -rf .debug")
			if got := flame(t, "old.data --folded -"); share(t, got.Stdout, ";main;solve") < 0.5 {
				t.Fatalf("before the change, got %+v", got)
			}
			f.Run("gcc -O2 -o app v1.c " + flags)
			f.Run("touch old.data") // as copying it does
			if got := flame(t, "old.data --folded -"); !strings.Contains(got.Stderr, want) || strings.Contains(got.Stdout, ";report") || strings.Contains(got.Stdout, ";solve") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAMovedRecordingFindsItsBinary(t *testing.T) {
	f := built(t, "gcc -O2 -o app v2.c")
	want := flame(t, "--recording r.data --folded - -- ./app").Stdout
	for _, command := range []string{"rm -r .debug", "mkdir moved", "cp r.data moved", "mv app moved"} {
		f.Run(command)
	}
	for _, line := range []string{"moved/r.data", "moved/r.data --symfs moved", "r.data --symfs moved"} {
		if got := flame(t, line+" --folded -").Stdout; share(t, got, "^app;_start;.*;main;solve") != share(t, want, ";main;solve") {
			t.Errorf("%s gave\n%s", line, got)
		}
	}
}

func TestPprofListsSource(t *testing.T) {
	f := built(t, "g++ -O2 -g -o nbody nbody.cc")
	flame(t, `--pprof p.pb --select subtree(name=="main") -- ./nbody 40`)
	t.Setenv("HOME", home) // where the go command has its cache
	listing := f.Run("go tool pprof -list main|forces|field p.pb")
	for _, line := range []string{`22:  for \(const auto &q`, `34:.*double forces`, `54:.*advance\(p, s\)`} {
		if !regexp.MustCompile(`\dms +` + line).MatchString(listing) {
			t.Errorf("no cost for the line %s in\n%s", line, listing)
		}
	}
}

var home = os.Getenv("HOME")

func TestJavaIsNamedByTheMapThatItWritesAtExit(t *testing.T) {
	built(t, "javac J.java")
	got := flame(t, "--folded - --threads-csv t.csv -- java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer J")
	os.Remove("/tmp/perf-" + threadRows(t, string(testenv.ReadFile(t, "t.csv")))[0][1] + ".map")
	if named, unnamed := share(t, got.Stdout, `JavaMain;.* J\.(main|collatz)`), share(t, got.Stdout, `\[anon\]`); named < 0.5 || unnamed > 0.1 {
		t.Errorf("J's methods have %.2f, and unnamed code %.2f", named, unnamed)
	}
}

func TestNodeIsNamedByItsDump(t *testing.T) {
	perftest.Need(t, "node")
	built(t)
	const code = "function spin(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i) % 7919; return s }\nspin(6e7)"
	if err := os.WriteFile("a.js", []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	if folded := flame(t, "--folded - -- node --perf-prof a.js").Stdout; share(t, folded, `;node::Start.*spin a\.js`) < 0.3 {
		t.Errorf("spin is not named in\n%s", folded)
	}
}

func TestRanksAreLabelled(t *testing.T) {
	f := built(t, "mpicc -O2 -o reduce reduce.c")
	for _, setting := range perftest.MPIEnvironment {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	flame(t, "--recording own.data --folded - -- mpirun -n 2 ./reduce")
	f.Run("perf record -e cpu-clock -F 499 --call-graph dwarf --switch-events -o plain.data mpirun -n 2 ./reduce")
	f.Run("perf script -i own.data -F pid") // which still reads it
	for file, prefix := range map[string]string{"own.data": "", "plain.data": "local "} {
		var labels []string
		for _, row := range threadRows(t, flame(t, file+" --threads-csv -").Stdout) {
			if row[3] == "reduce" && row[0] == row[1] || row[7] == "" {
				labels = append(labels, row[7])
			}
		}
		if want := []string{"", prefix + "rank 0", prefix + "rank 1"}; !slices.Equal(slices.Compact(slices.Sorted(slices.Values(labels))), want) {
			t.Errorf("%s has the labels %q, want %q", file, labels, want)
		}
	}
	if page := flame(t, "own.data --html -").Stdout; !regexp.MustCompile(`"threadList":\[\{[^}]*"idle":true`).MatchString(page) {
		t.Error("mpirun is in the first view")
	}
}

func TestSeveralEvents(t *testing.T) {
	built(t, "gcc -O2 -o app v2.c")
	shown := flame(t, "--event page-faults/period=1/,minor-faults --event task-clock --recording r.data --folded - -- ./app").Stdout
	if faults := flame(t, "r.data --event page-faults --folded -").Stdout; shown != faults || share(t, flame(t, "r.data --event cpu-clock --folded -").Stdout, "solve") < 0.5 {
		t.Errorf("page faults are\n%s\nand what was shown is\n%s", faults, shown)
	}
}

// standIn puts a perf first on the PATH that edits its arguments with sed.
func standIn(t *testing.T, f perftest.Folder, edit string) {
	perftest.Need(t, "perf")
	script := fmt.Sprintf("#!/bin/sh\nfor a; do shift; set -- \"$@\" \"$(printf %%s \"$a\" | sed -E '%s')\"; done\nexec %s \"$@\"\n", edit, testenv.Must(exec.LookPath("perf")))
	if err := os.WriteFile(f.Path("perf"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", f.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestWhatCannotBeCountedIsSaidBeforeTheRun(t *testing.T) {
	f := built(t)
	flame(t, "--folded - -- true")
	standIn(t, f, `s,cycles|(fp_|mem_|ls_)[a-z0-9_.]*,software/config=99/,g`) // as on a machine without counters
	for _, flag := range []string{"--event=cycles", "--ceilings=DRAM=12,FP=24"} {
		got := clitest.Run(t, run, flag, "--", "touch", "ran")
		if _, err := os.Stat("ran"); err == nil || got.Status == 0 || !strings.Contains(got.Stderr, "this machine cannot count") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

func TestCeilingsRecordTheCounters(t *testing.T) {
	standIn(t, built(t, "gcc -O2 -o app v2.c"), `s,(fp_arith|mem_inst)[a-z0-9_.]*,cpu-clock/name=&/,g`)
	if page := flame(t, "--ceilings DRAM=12,FP=24 --html - -- ./app").Stdout; !strings.Contains(page, `"roofline":{`) {
		t.Error("the page has no roofline")
	}
}

func TestAttaching(t *testing.T) {
	built(t, "g++ -O2 -o nbody nbody.cc")
	cmd := exec.Command("./nbody", "100000")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for range 2 { // it goes on running
		if folded := flame(t, fmt.Sprint("--duration 300ms --folded - --pid ", cmd.Process.Pid)).Stdout; share(t, folded, "_start;.*;main;advance") < 0.9 {
			t.Errorf("got\n%s", folded)
		}
	}
}

func TestOutputsAreCheckedBeforeTheRun(t *testing.T) {
	built(t)
	flags := []string{"--html", "--svg", "--pprof", "--folded", "--threads-csv", "--recording"}
	var line string
	for _, flag := range flags {
		line += flag + " " + flag[2:] + " "
	}
	for range 2 {
		flame(t, line+"-- sleep 0.01")
	}
	for _, flag := range flags {
		got := clitest.Run(t, run, flag, "v1.c", "--", "touch", "ran")
		if _, err := os.Stat("ran"); err == nil || !strings.Contains(got.Stderr, "will not replace v1.c") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

func TestAFailedRunReplacesNoRecording(t *testing.T) {
	built(t)
	flame(t, "--recording r.data --folded - -- true")
	good := testenv.ReadFile(t, "r.data")
	got := clitest.Run(t, run, "--recording", "r.data", "--folded", "-", "--", "false")
	if got.Status != 1 || !strings.Contains(got.Stderr, "r.data.failed") || !slices.Equal(testenv.ReadFile(t, "r.data"), good) {
		t.Errorf("got %+v", got)
	}
	if threads := flame(t, "r.data.failed --threads-csv -").Stdout; !strings.Contains(threads, ",false,") {
		t.Errorf("the failed run has the threads\n%s", threads)
	}
}

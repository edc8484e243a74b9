package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const asFlame = "PERFWARP_TEST_AS_FLAME"

// TestMain lets the test binary serve as flame. Each run then has its own working folder
// and environment, so that several can record at once.
func TestMain(m *testing.M) {
	if os.Getenv(asFlame) != "" {
		main()
	}
	m.Run()
}

// A site is a folder of sample programs, which is the working and the home one of flame.
type site struct {
	perftest.Folder
	t *testing.T
}

// built runs commands in a new folder, for a test that runs beside others.
func built(t *testing.T, commands ...string) site {
	t.Parallel()
	f := site{perftest.NewFolder(t), t}
	for _, command := range commands {
		f.Run(command)
	}
	return f
}

// try runs flame, and skips if it cannot record. Programs in the folder bin come first.
func (f site) try(args ...string) clitest.Result {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(f.t.Context(), testenv.Must(os.Executable()), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.Dir, &stdout, &stderr
	cmd.Env = slices.Concat(cmd.Environ(), perftest.MPIEnvironment,
		[]string{asFlame + "=1", "HOME=" + f.Dir, "PATH=" + f.Path("bin") + string(os.PathListSeparator) + os.Getenv("PATH")})
	if err := cmd.Run(); cmd.ProcessState == nil {
		f.t.Fatal(err)
	}
	if strings.Contains(stderr.String(), "cannot record") {
		f.t.Skip(stderr.String())
	}
	return clitest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// flame runs a command line that must succeed.
func (f site) flame(line string) clitest.Result {
	f.t.Helper()
	got := f.try(strings.Fields(line)...)
	if got.Status != 0 {
		f.t.Fatalf("%s: status %d: %s", line, got.Status, got.Stderr)
	}
	return got
}

func (f site) read(name string) string { return string(testenv.ReadFile(f.t, f.Path(name))) }

func (f site) write(name, text string) {
	if err := os.WriteFile(f.Path(name), []byte(text), 0o700); err != nil {
		f.t.Fatal(err)
	}
}

func (f site) has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// quick spares a test that looks at no stack the copying and unwinding of them.
const quick = "--call-graph fp --no-inline "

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

func checkCallersOfTheLeaf(t *testing.T, folded string) {
	forces, energy := share(t, folded, `;main;advance.*;forces.*;sweep;double field`), share(t, folded, `;main;advance.*;energy.*;sweep;double field`)
	if all := share(t, folded, "double field"); all < 0.5 || all-forces-energy > 1e-9 || forces < 2*energy || forces > 4.5*energy {
		t.Errorf("field has %.2f, of which %.2f is under forces and %.2f under energy; want 3 : 1", all, forces, energy)
	}
}

func TestLiveCommand(t *testing.T) {
	f := built(t)
	got := f.try("--threads-csv", "-", "--recording", "kept.data", "--", "sh", "-c", "echo noise; sleep 0.2; exit 3")
	if got.Status != 1 || !strings.Contains(got.Stderr, "exit status 3") || !strings.Contains(got.Stderr, "noise") {
		t.Errorf("status %d and %q, want the command's output and failure", got.Status, got.Stderr)
	}
	if !regexp.MustCompile(`,sleep,\d*,\d{9,},`).MatchString(got.Stdout) {
		t.Errorf("no sleep that was blocked for 0.1 s or more:\n%s", got.Stdout)
	}
	if kept := f.flame("kept.data --no-inline --threads-csv -").Stdout; kept != got.Stdout {
		t.Errorf("the kept recording has\n%s\nwant\n%s", kept, got.Stdout)
	}
}

func TestTheSummaryLeavesTheCommandItsOutput(t *testing.T) {
	got := built(t).flame(quick + "-- echo result")
	if got.Stdout != "result\n" || !strings.HasPrefix(got.Stderr, "1 thread") {
		t.Errorf("got %+v", got)
	}
}

func TestALeafHasItsCallersBesideFramePointers(t *testing.T) {
	f := built(t, "g++ -O2 -g -fno-omit-frame-pointer -o nbody nbody.cc")
	checkCallersOfTheLeaf(t, f.flame("--folded - -- ./nbody 40").Stdout)
}

func TestAnOptimisedProgram(t *testing.T) {
	f := built(t, "g++ -O2 -g -c nbody.cc", "g++ -o new nbody.o")
	folded := f.flame(`--recording new.data --folded - -- ./new 40`).Stdout
	t.Run("a leaf has its callers by default", func(t *testing.T) { checkCallersOfTheLeaf(t, folded) })

	f.flame(`new.data --pprof p.pb --select subtree(name=="main")`)
	listing := f.Run("go tool pprof -list main|forces|field p.pb")
	t.Run("pprof lists source", func(t *testing.T) {
		for _, line := range []string{`22:  for \(const auto &q`, `34:.*double forces`, `54:.*advance\(p, s\)`} {
			if !regexp.MustCompile(`\dms +` + line).MatchString(listing) {
				t.Errorf("no cost for the line %s in\n%s", line, listing)
			}
		}
	})

	f.Run("g++ -static -Wl,--strip-debug -o old nbody.o")
	f.flame("--recording old.data --folded - -- ./old 5")
	change := f.flame("new.data --diff old.data --folded -")
	t.Run("another build differs only in its costs", func(t *testing.T) {
		starts := slices.Compact(regexp.MustCompile(`(?m)^.*;main;`).FindAllString(change.Stdout, -1))
		if len(starts) != 1 || strings.Contains(change.Stdout, ";sweep") || !strings.Contains(change.Stderr, "inlined calls count as their callers") {
			t.Errorf("want one way to main and no inlined call, in %+v", change)
		}
	})
}

func TestWaitsAreUnwound(t *testing.T) {
	f := built(t, "gcc -O2 -pthread -o app frames.c")
	got := f.flame("--event blocked --folded - -- ./app 100000")
	if strings.Contains(got.Stderr, "kernel.perf_event_paranoid=1") {
		t.Skip("this user is told how to get stacks for waits")
	}
	if napping, _ := cost(t, got.Stdout, `^app;_start;.*;main;nap;usleep;`); napping < 100e6 {
		t.Errorf("the nap of 100 ms is not in\n%s", got.Stdout)
	}
}

func TestARebuiltProgramComparesWithItsOldRun(t *testing.T) {
	f := built(t, "gcc -O2 -g -o app v1.c")
	before, _ := cost(t, f.flame("--recording old.data --folded - -- ./app").Stdout, ";main;solve")
	for _, next := range []string{"app", "app_v2"} {
		f.Run("gcc -O2 -g -o " + next + " v2.c")
		change := f.flame("--diff old.data --folded - --event task-clock -- ./" + next).Stdout
		solve, _ := cost(t, change, "^"+next+";.*;main;solve")
		if report, _ := cost(t, change, ";report"); solve > -0.25*before || solve < -0.75*before || max(report, -report) > 0.1*before {
			t.Errorf("solve took %g ns and should halve in %s:\n%s", before, next, change)
		}
	}
}

func TestAChangedBinaryNamesNothing(t *testing.T) {
	for flags, want := range map[string]string{"": "build id is not the recorded one", "-Wl,--build-id=none": "has changed since the recording"} {
		t.Run(flags, func(t *testing.T) {
			f := built(t, "gcc -O2 -o app v2.c "+flags)
			f.flame("--no-inline --recording old.data --folded - -- ./app")
			f.Run("rm -rf .debug")
			if got := f.flame("old.data --no-inline --folded -"); share(t, got.Stdout, ";main;solve") < 0.5 {
				t.Fatalf("before the change, got %+v", got)
			}
			f.Run("gcc -O2 -o app v1.c " + flags)
			f.Run("touch old.data") // as copying it does
			if got := f.flame("old.data --no-inline --folded -"); !strings.Contains(got.Stderr, want) || strings.Contains(got.Stdout, ";report") || strings.Contains(got.Stdout, ";solve") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAMovedRecordingFindsItsBinary(t *testing.T) {
	f := built(t, "gcc -O2 -o app v2.c")
	want := f.flame("--no-inline --recording r.data --folded - -- ./app").Stdout
	for _, command := range []string{"rm -r .debug", "mkdir moved", "cp r.data moved", "mv app moved"} {
		f.Run(command)
	}
	for _, line := range []string{"moved/r.data", "moved/r.data --symfs moved", "r.data --symfs moved"} {
		if got := f.flame(line + " --no-inline --folded -").Stdout; share(t, got, "^app;_start;.*;main;solve") != share(t, want, ";main;solve") {
			t.Errorf("%s gave\n%s", line, got)
		}
	}
}

func TestJavaIsNamedByTheMapThatItWritesAtExit(t *testing.T) {
	f := built(t, "javac J.java")
	got := f.flame("--no-inline --folded - --threads-csv t.csv -- java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer J")
	os.Remove("/tmp/perf-" + threadRows(t, f.read("t.csv"))[0][1] + ".map")
	if named, unnamed := share(t, got.Stdout, `JavaMain;.* J\.(main|collatz)`), share(t, got.Stdout, `\[anon\]`); named < 0.5 || unnamed > 0.1 {
		t.Errorf("J's methods have %.2f, and unnamed code %.2f", named, unnamed)
	}
}

func TestNodeIsNamedByItsDump(t *testing.T) {
	perftest.Need(t, "node")
	f := built(t)
	const code = "function spin(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i) % 7919; return s }\nspin(6e7)"
	f.write("a.js", code)
	if folded := f.flame("--no-inline --folded - -- node --perf-prof a.js").Stdout; share(t, folded, `;node::Start.*spin a\.js`) < 0.3 {
		t.Errorf("spin is not named in\n%s", folded)
	}
}

func TestRanksAreLabelled(t *testing.T) {
	f := built(t, "mpicc -O2 -o reduce reduce.c")
	f.flame("--no-inline --recording own.data --folded - -- mpirun -n 2 ./reduce")
	f.Run("perf record --no-bpf-event -N -e cpu-clock -F 499 --switch-events -o plain.data mpirun -n 2 ./reduce")
	f.Run("perf script -i own.data -G -F pid") // which still reads it
	for file, prefix := range map[string]string{"own.data": "", "plain.data": "local "} {
		var labels []string
		for _, row := range threadRows(t, f.flame(file+" --no-inline --threads-csv -").Stdout) {
			if row[3] == "reduce" && row[0] == row[1] || row[7] == "" {
				labels = append(labels, row[7])
			}
		}
		if want := []string{"", prefix + "rank 0", prefix + "rank 1"}; !slices.Equal(slices.Compact(slices.Sorted(slices.Values(labels))), want) {
			t.Errorf("%s has the labels %q, want %q", file, labels, want)
		}
	}
	if page := f.flame("own.data --no-inline --html -").Stdout; !regexp.MustCompile(`"threadList":\[\{[^}]*"idle":true`).MatchString(page) {
		t.Error("mpirun is in the first view")
	}
}

func TestSeveralEvents(t *testing.T) {
	f := built(t, "gcc -O2 -o app v2.c")
	shown := f.flame(quick + "--event page-faults/period=1/,minor-faults --event task-clock --recording r.data --folded - -- ./app").Stdout
	if faults := f.flame("r.data --no-inline --event page-faults --folded -").Stdout; shown != faults || share(t, f.flame("r.data --no-inline --event cpu-clock --folded -").Stdout, "solve") < 0.5 {
		t.Errorf("page faults are\n%s\nand what was shown is\n%s", faults, shown)
	}
}

// standIn puts a perf first on the PATH that edits its arguments with sed.
func (f site) standIn(edit string) {
	perftest.Need(f.t, "perf")
	script := fmt.Sprintf("#!/bin/sh\nfor a; do shift; set -- \"$@\" \"$(printf %%s \"$a\" | sed -E '%s')\"; done\nexec %s \"$@\"\n", edit, testenv.Must(exec.LookPath("perf")))
	f.Run("mkdir bin")
	f.write("bin/perf", script)
}

func TestWhatCannotBeCountedIsSaidBeforeTheRun(t *testing.T) {
	f := built(t)
	f.flame(quick + "--folded - -- true")
	f.standIn(`s,cycles|(fp_|mem_|ls_)[a-z0-9_.]*,software/config=99/,g`) // as on a machine without counters
	for _, flag := range []string{"--event=cycles", "--ceilings=DRAM=12,FP=24"} {
		got := f.try(flag, "--", "touch", "ran")
		if f.has("ran") || got.Status == 0 || !strings.Contains(got.Stderr, "this machine cannot count") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

func TestCeilingsRecordTheCounters(t *testing.T) {
	f := built(t, "gcc -O2 -o app v2.c")
	f.standIn(`s,(fp_arith|mem_inst)[a-z0-9_.]*,cpu-clock/name=&/,g`)
	if page := f.flame(quick + "--ceilings DRAM=12,FP=24 --html - -- ./app").Stdout; !strings.Contains(page, `"roofline":{`) {
		t.Error("the page has no roofline")
	}
}

// background starts a command in the folder, and ends it and all that it starts with the test.
func (f site) background(command ...string) (pid int, input io.Writer, output *bufio.Reader) {
	t := f.t
	if !strings.HasPrefix(command[0], "./") {
		perftest.Need(t, command[0])
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = f.Dir, append(os.Environ(), perftest.MPIEnvironment...)
	in, out := testenv.Must(cmd.StdinPipe()), testenv.Must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	return cmd.Process.Pid, in, bufio.NewReader(out)
}

func TestAttaching(t *testing.T) {
	f := built(t, "gcc -O2 -pthread -o stuck stuck.c")
	pid, input, output := f.background("./stuck")
	testenv.Must(output.ReadString('\n'))
	attach := fmt.Sprint("--duration 300ms --folded - --pid ", pid)

	got := f.flame(attach + " --event wall --threads-csv t.csv --recording r.data")
	rows := threadRows(t, f.read("t.csv"))
	for _, row := range rows { // Each thread is in some state all the time.
		var blocked, preempted time.Duration
		if _, err := fmt.Sscan(row[5]+" "+row[6], &blocked, &preempted); err != nil || len(rows) != 3 || blocked+preempted < 270*time.Millisecond {
			t.Errorf("one of %d threads has the times %q", len(rows), row)
		}
	}
	if f.Run("perf script -i r.data -G -F pid"); !strings.Contains(got.Stderr, "ptrace_scope") && !strings.Contains(got.Stderr, "waits have no stacks") {
		for _, wait := range []string{`^stuck;_start;.*;main;await_input;`, `;forever;`} {
			if share(t, got.Stdout, wait) < 0.25 {
				t.Errorf("%s should have a third of\n%s", wait, got.Stdout)
			}
		}
	}

	fmt.Fprintln(input) // It has gone on running, and now spins.
	if folded := f.flame(attach).Stdout; share(t, folded, "^stuck;_start;.*;main") < 0.9 {
		t.Errorf("got\n%s", folded)
	}
}

func TestAttachingToALauncherRecordsItsRanks(t *testing.T) {
	f := built(t, "gcc -O2 -pthread -o stuck stuck.c")
	pid, _, output := f.background("mpirun", "-n", "2", "--stdin", "none", "./stuck") // With no input they spin.
	for range 2 {
		testenv.Must(output.ReadString('\n'))
	}
	var ranks []string
	for _, row := range threadRows(t, f.flame(fmt.Sprint(quick, "--duration 300ms --threads-csv - --pid ", pid)).Stdout) {
		if row[3] == "stuck" && row[0] == row[1] && row[2] != "" && row[4] != "0" {
			ranks = append(ranks, row[7])
		}
	}
	if slices.Sort(ranks); !slices.Equal(ranks, []string{"rank 0", "rank 1"}) {
		t.Errorf("the busy children of mpirun are %q", ranks)
	}
}

func TestOutputsAreCheckedBeforeTheRun(t *testing.T) {
	f := built(t)
	flags := []string{"--html", "--svg", "--pprof", "--folded", "--threads-csv", "--recording"}
	line := quick
	for _, flag := range flags {
		line += flag + " " + flag[2:] + " "
	}
	for range 2 {
		f.flame(line + "-- sleep 0.01")
	}
	for _, flag := range flags {
		got := f.try(flag, "v1.c", "--", "touch", "ran")
		if f.has("ran") || !strings.Contains(got.Stderr, "will not replace v1.c") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

func TestAFailedRunReplacesNoRecording(t *testing.T) {
	f := built(t)
	f.flame(quick + "--recording r.data --folded - -- true")
	good := f.read("r.data")
	got := f.try(strings.Fields(quick + "--recording r.data --folded - -- false")...)
	if got.Status != 1 || !strings.Contains(got.Stderr, "r.data.failed") || f.read("r.data") != good {
		t.Errorf("got %+v", got)
	}
	if threads := f.flame("r.data.failed --no-inline --threads-csv -").Stdout; !strings.Contains(threads, ",false,") {
		t.Errorf("the failed run has the threads\n%s", threads)
	}
}

func TestMistakesInARecording(t *testing.T) {
	f := built(t, "mkdir folder")
	f.write("plain", "echo\n")
	f.write("dos", "#!/bin/sh\r\necho\r\n")
	for want, args := range map[string][]string{
		"no such program on the PATH":  {"--", "absent"},
		"there is no such file":        {"--", "./absent"},
		"write ./plain":                {"--", "plain"},
		"begins with #!":               {"--", "./plain"},
		`interpreter "/bin/sh\r"`:      {"--", "./dos"},
		"it is a folder":               {"--", "./folder"},
		"it is not executable":         {"--", "./v1.c"},
		"put env before":               {"--", "N=1", "true"},
		"a word of its own":            {"--", "sleep 1"},
		"flame's own flags go before":  {"--call-graph", "fp", "--", "false", "--svg", "a.svg"},
		"no process has the id":        {"--pid", "5000000"}, // Linux gives none above 2^22.
		`perf knows no event "absent"`: {"--event", "absent", "--", "true"},
		"must copy from 1 to 65528":    {"--call-graph", "dwarf,99999", "--", "true"},
	} {
		if got := f.try(args...); got.Status == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%q: status %d and %q, want a failure with %q", args, got.Status, got.Stderr, want)
		}
	}
}

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

var repo, _ = filepath.Abs("../..")

func data(name string) string { return filepath.Join(repo, "perfdata", "testdata", name) }

// recording returns the arguments that read a recording as perf did for its answers.
func recording(name string, more ...string) []string {
	return append([]string{data(name), "--symfs", data("symfs"), "--jit-dir", data("jit"), "--no-demangle"}, more...)
}

// answers are what perf says of a recording. A pair is a count and a sum.
type answers struct {
	Events map[string]struct {
		Period int64
		Folded map[int]map[string][2]int64
	}
	Tasks []struct {
		PID, TID int
		Parent   *int `json:"parent_tid"`
		Names    []string
	}
	OffCPU map[int]struct{ Blocked, Preempted [2]int64 } `json:"off_cpu"`
}

func readAnswers(t *testing.T) (all map[string]answers) {
	if err := json.Unmarshal(testenv.ReadFile(t, data("expected.json")), &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func parseFolded(t *testing.T, text string) (stacks map[string]int64, sum int64) {
	stacks = map[string]int64{}
	for line := range strings.Lines(text) {
		i := strings.LastIndexByte(line, ' ')
		n, err := strconv.ParseInt(strings.TrimSpace(line[i:]), 10, 64)
		if _, repeated := stacks[line[:i]]; err != nil || repeated {
			t.Fatalf("bad or repeated line %q", line)
		}
		stacks[line[:i]], sum = n, sum+n
	}
	return stacks, sum
}

func TestFoldedMatchesPerf(t *testing.T) {
	compared := 0
	for file, a := range readAnswers(t) {
		names := map[int]string{}
		for _, task := range a.Tasks {
			names[task.TID] = task.Names[len(task.Names)-1]
		}
		for event, e := range a.Events {
			t.Run(file+" "+event, func(t *testing.T) {
				event := strings.TrimSuffix(event, ":H") // which perf makes up for a file with no names
				got, sum := parseFolded(t, clitest.OK(t, run, recording(file, "--event", event, "--folded", "-", "--keep-partial")...).Stdout)
				if sum != e.Period {
					t.Errorf("the sum is %d, want %d", sum, e.Period)
				}
				want := map[string]int64{}
				for tid, stacks := range e.Folded {
					for stack, pair := range stacks {
						want[names[tid]+";"+stack] += pair[1]
					}
				}
				if len(want) == 0 {
					return
				}
				compared++
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
	if compared < 20 {
		t.Errorf("only %d events have stacks to compare", compared)
	}
}

func threadRows(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestThreadsMatchPerf(t *testing.T) {
	for file, a := range readAnswers(t) {
		got := map[string][]string{}
		for _, row := range threadRows(t, clitest.OK(t, run, recording(file, "--threads-csv", "-", "--keep-partial")...).Stdout) {
			got[row[0]] = row
		}
		for _, task := range a.Tasks {
			row := got[strconv.Itoa(task.TID)]
			want := []string{strconv.Itoa(task.TID), strconv.Itoa(task.PID), "", task.Names[len(task.Names)-1]}
			if task.Parent != nil {
				want[2] = strconv.Itoa(*task.Parent)
			}
			if off, ok := a.OffCPU[task.TID]; ok && row != nil {
				want = append(want, row[4], fmt.Sprint(off.Blocked[1]), fmt.Sprint(off.Preempted[1]))
			}
			if row == nil || !cmp.Equal(row[:len(want)], want) {
				t.Errorf("%s: got %q, want %q", file, row, want)
			}
		}
	}
}

func TestGolden(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
	testenv.Golden(t, "testdata/threads.csv", []byte(clitest.OK(t, run, recording("switch.data", "--threads-csv", "-")...).Stdout))
}

func TestOnlyNamedOutputsAreWritten(t *testing.T) {
	for want, args := range map[string][]string{
		"[flame.html]":  nil,
		"[a.svg]":       {"--svg", "a.svg", "--ordered"},
		"[a.html b.pb]": {"--pprof", "b.pb", "--html", "a.html", "--diff", data("callgraph.data")},
		"[]":            {"--svg", "-", "--diff", data("callgraph.data")},
	} {
		t.Chdir(t.TempDir())
		clitest.OK(t, run, recording("switch.data", args...)...)
		if got, _ := filepath.Glob("*"); fmt.Sprint(got) != want {
			t.Errorf("%q wrote %v, want %s", args, got, want)
		}
	}
}

func TestInputs(t *testing.T) {
	folded := func(args ...string) string { return clitest.OK(t, run, append(args, "--folded", "-")...).Stdout }
	want := folded(recording("pipe.data")...)
	_, sum := parseFolded(t, want)

	exported := filepath.Join(t.TempDir(), "profile")
	clitest.OK(t, run, recording("pipe.data", "--pprof", exported)...)
	var piped bytes.Buffer
	stdin := bytes.NewReader(testenv.ReadFile(t, data("pipe.data")))
	cli.Run(t.Context(), &cli.Env{Args: append(recording("", "--folded", "-")[1:], "-"), Stdin: stdin, Stdout: &piped, Stderr: t.Output()}, run)
	for name, got := range map[string]string{
		"pprof":  folded(exported),
		"folded": folded(testenv.WriteFile(t, "stacks", []byte(want))),
		"pipe":   piped.String(),
	} {
		if got != want {
			t.Errorf("%s: %s", name, cmp.Diff(want, got))
		}
	}
	if _, got := parseFolded(t, folded(recording("pipe.data", data("pipe.data"))...)); got != 2*sum {
		t.Errorf("two files sum to %d, want %d", got, 2*sum)
	}
	if got := folded(recording("pipe.data", "--diff", data("pipe.data"))...); got != "" {
		t.Errorf("a file differs from itself: %s", got)
	}
	if got := folded(filepath.Join(repo, "caliper/testdata/own/no-cluster/profile.cali")); !strings.Contains(got, "main;") {
		t.Errorf("Caliper: got %s", got)
	}
	if page := clitest.OK(t, run, filepath.Join(repo, "perfdata/adaptyst/testdata/constructed"), "--html", "-").Stdout; !strings.Contains(page, `"roofline":{`) {
		t.Error("the report of the Adaptyst folder has no roofline")
	}
}

func TestMistakes(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := testenv.ReadFile(t, data("pipe.data"))
	cut := testenv.WriteFile(t, "cut.data", whole[:len(whole)/2+1])
	ceilings := testenv.ReadFile(t, filepath.Join(repo, "perfdata/roofline/testdata/invented.csv"))
	lastRow := bytes.Replace(bytes.SplitAfter(ceilings, []byte("\n"))[2], []byte("288"), []byte("144"), 1)
	for want, args := range map[string][]string{
		"name either files":       {},
		"need a command":          recording("flat.data", "--frequency", "99"),
		"column 8":                recording("flat.data", "--select", "name ~ solve"),
		`no event "cycles"`:       recording("flat.data", "--event", "cycles"),
		"the same name":           recording("flat.data", "--svg", "-", "--folded", "-"),
		"--keep-partial":          {cut},
		"replace the input":       {cut, "--keep-partial", "--svg", cut},
		"not a folder":            recording("flat.data", "--source-dir", "absent"),
		"ELF":                     {data("symfs/opt/demo/bin/demo")},
		"--ceilings":              recording("flat.data", "--ceilings", "L1=fast"),
		"--ceilings-row":          recording("flat.data", "--ceilings", testenv.WriteFile(t, "two.csv", append(ceilings, lastRow...))),
		"output; also name":       {"--html", cut},
		"lacks its value":         {"--html", "--", "true"},
		"put --svg before it":     {cut, "--", "--svg", "a.svg"},
		"--pid must be positive":  {"--pid", "-5"},
		"have the same name":      recording("flat.data", "--svg", "a", "--html", "./a"),
		"names a folder":          recording("flat.data", "--svg", "new/"),
		"--symfs: absent":         {"--symfs", "absent", "--", "touch", "ran"},
		"--kallsyms: ":            {"--kallsyms", "absent", "--", "touch", "ran"},
		"cannot write " + cut:     {"--svg", cut + "/a.svg", "--", "touch", "ran"},
		"needs --ceilings":        recording("flat.data", "--ceilings-row", "2"),
		"put -- before it":        {testenv.Must(os.Executable()), "100"},
		"name the files in it":    {data("src")},
		"an empty file":           {testenv.WriteFile(t, "empty", nil)},
		"must be of one kind":     recording("flat.data", testenv.WriteFile(t, "a.folded", []byte("a;b 1\n"))),
		"a recording has threads": {testenv.WriteFile(t, "stacks", []byte("a 1\n")), "--threads-csv", "-"},
	} {
		if got := clitest.Run(t, run, args...); got.Status == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%q: status %d and %q, want a failure with %q", args, got.Status, got.Stderr, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("failures left %v", left)
	}
}

func TestMissingPerfHasRemedy(t *testing.T) {
	self, _ := os.Executable()
	t.Setenv("PATH", t.TempDir())
	got := clitest.Run(t, run, "--folded", "-", "--", self, "-test.run=^$")
	if got.Status != 1 || strings.Count(got.Stderr, "\n") != 1 || !strings.Contains(got.Stderr, "cannot record") {
		t.Errorf("status %d and %q, want one line", got.Status, got.Stderr)
	}
}

func TestATracesPCFIsAnInputToo(t *testing.T) {
	trace := testenv.WriteFile(t, "t.prv", testenv.ReadFile(t, filepath.Join(repo, "paraver/testdata/phases.prv")))
	pcf := strings.TrimSuffix(trace, "prv") + "pcf"
	if err := os.WriteFile(pcf, []byte("STATES\n1 Running\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if r := clitest.Run(t, run, trace, "--svg", pcf); r.Status != 1 || !strings.Contains(r.Stderr, "would replace") {
		t.Errorf("got %+v", r)
	}
}

func TestSelectionMayTestAnotherEvent(t *testing.T) {
	folded := clitest.OK(t, run, data("switch-stacks.data"), "--select", `metric("blocked") == 0`, "--folded", "-").Stdout
	if !strings.Contains(folded, ";") {
		t.Errorf("got %q", folded)
	}
}

func TestAPatternMakesNoInputTheOutput(t *testing.T) {
	for _, flag := range []string{"--folded", "--pprof"} {
		t.Chdir(t.TempDir())
		clitest.OK(t, run, recording("flat.data", flag, "a")...)
		clitest.OK(t, run, recording("pipe.data", flag, "b")...)
		before := testenv.ReadFile(t, "a")
		if got := clitest.Run(t, run, flag, "a", "b"); got.Status != 1 || !bytes.Equal(testenv.ReadFile(t, "a"), before) {
			t.Errorf("%s a b: got %+v", flag, got)
		}
		for _, args := range [][]string{{flag, "c", "b"}, {flag, "c", "b"}, {"a", flag, "c"}, append([]string{flag, "c"}, recording("pipe.data")...)} {
			clitest.OK(t, run, args...)
		}
	}
}

func TestEachOutputSaysThatItsInputWasCut(t *testing.T) {
	whole := testenv.ReadFile(t, data("pipe.data"))
	for name, content := range map[string][]byte{"cut.data": whole[:len(whole)*2/3|1], "cut.folded": []byte("main;solve 3\nmain;rep")} {
		cut, stored := testenv.WriteFile(t, name, content), filepath.Join(t.TempDir(), "p.pb")
		clitest.OK(t, run, cut, "--keep-partial", "--pprof", stored)
		for _, args := range [][]string{{cut, "--keep-partial"}, {cut, "--keep-partial", "--diff", stored}, {stored}} {
			for flag, text := range outputs(t, []string{"--html", "--svg", "--pprof"}, args...) {
				if !strings.Contains(text, name) || !strings.Contains(text, "partial") || strings.Contains(text, filepath.Dir(cut)) {
					t.Errorf("%s of %q does not name the file as partial, or has its folder", flag, args)
				}
			}
		}
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const cases = "../../paraver/testdata/cases/"

func TestUserEventsOfAnyType(t *testing.T) {
	if got := clitest.OK(t, run, cases+"high-event-type.prv", "-", "--table", "profile").Stdout; !strings.Contains(got, "assemble,,,,0.000003,") {
		t.Errorf("the profile is %s", got)
	}
	timeline := clitest.OK(t, run, cases+"events-only.prv", "-", "--format", "perfetto").Stdout
	got := regexp.MustCompile(`"\w+","ts":[\d.]+,"dur":[\d.]+`).FindAllString(timeline, -1)
	if strings.Join(got, " ") != `"work","ts":0.000,"dur":0.020 "blip","ts":0.020,"dur":0.001 "work","ts":0.021,"dur":0.029` {
		t.Errorf("the timeline is %s", timeline)
	}
}

func TestAWindowCutsAtBothEdges(t *testing.T) {
	for table, want := range map[string]string{
		"states":   "1,1,1,0,1000,2100,1,\n1,1,1,0,2100,2200,3,\n1,1,1,0,2200,2300,1,\n",
		"timeline": "Task 1.1,1.1.1 states,Running,1000,1100,,\nTask 1.1,1.1.1 states,Waiting a message,2100,100,,\nTask 1.1,1.1.1 states,Running,2200,100,,\nTask 1.1,1.1.1 mode,b,1000,1300,,\n",
		"events":   "",
	} {
		out := clitest.OK(t, run, cases+"window.prv", "-", "--no-clusters", "--table", table, "--from", "1000", "--to", "2.3us").Stdout
		if _, got, _ := strings.Cut(out, "\n"); got != want {
			t.Errorf("%s: got\n%s", table, got)
		}
	}
	if got := clitest.OK(t, run, cases+"window.prv", "-", "--table", "profile", "--from", "1000", "--to", "2300").Stdout; !strings.Contains(got, ",b,,,,0.0000013,") {
		t.Errorf("the profile is %s", got)
	}
}

// arrows returns "SENDER TIME RECEIVER TIME" for each arrow of a timeline, sorted. It
// checks that each has both ends, and that each end follows a slice to which it can be tied.
func arrows(t *testing.T, path string) (all []string) {
	type event struct {
		Ph, Bp       string
		Pid, Tid, ID int
		Ts           json.Number
		Args         struct{ Name string }
	}
	var file struct{ TraceEvents []event }
	if err := json.Unmarshal(testenv.ReadFile(t, path), &file); err != nil {
		t.Fatal(err)
	}
	threads, ends := map[int]string{}, map[string]map[int]string{"s": {}, "f": {}}
	for i, e := range file.TraceEvents {
		if e.Ph == "M" {
			threads[e.Tid], _, _ = strings.Cut(e.Args.Name, " ")
		} else if e.Ph != "X" {
			if slice := file.TraceEvents[i-1]; slice.Ph != "X" || slice.Tid != e.Tid || slice.Ts != e.Ts || ends[e.Ph][e.ID] != "" || (e.Ph == "f") != (e.Bp == "e") {
				t.Fatalf("%+v follows %+v", e, slice)
			}
			ends[e.Ph][e.ID] = fmt.Sprint(threads[e.Tid], " ", testenv.Must(strconv.Atoi(strings.Replace(string(e.Ts), ".", "", 1))))
		}
	}
	for id, from := range ends["s"] {
		all = append(all, from+" "+ends["f"][id])
	}
	if len(ends["f"]) != len(all) {
		t.Errorf("%d arrows begin, and %d end", len(all), len(ends["f"]))
	}
	return slices.Sorted(slices.Values(all))
}

func TestEachMessageOfParaverIsAnArrow(t *testing.T) {
	path := testenv.WriteFile(t, "t.prv", []byte("#Paraver (01/01/2026 at 00:00):9000_ns:1(2):1:2(1:1,1:1)\n"+
		"1:1:1:1:1:0:9000:1\n1:2:1:2:1:0:9000:1\n3:1:1:1:1:1000:1100:2:1:2:1:500:2500:64:7\n3:2:1:2:1:3000:3000:1:1:1:1:8000:8001:64:7\n"))
	if got := arrows(t, convert(t, path, "t.json")); !slices.Equal(got, []string{"1.1.1 1000 1.2.1 2500", "1.2.1 3000 1.1.1 8001"}) {
		t.Errorf("got %q", got)
	}
	for window, want := range map[string]int{"--to 5000": 1, "--from 2000": 1, "--from 2000 --to 5000": 0} {
		if got := arrows(t, convert(t, path, "t.json", strings.Fields(window)...)); len(got) != want {
			t.Errorf("%s: got %q", window, got)
		}
	}
}

// The archive's own count of sends comes from otf2-print.
func TestEachMessageOfOTF2IsAnArrow(t *testing.T) {
	printer, err := exec.LookPath("otf2-print")
	if err != nil {
		t.Skip(err)
	}
	total := 0
	for _, archive := range testenv.Must(filepath.Glob("../../calltree/trace/otf2/testdata/*/*.otf2")) {
		printed, err := exec.CommandContext(t.Context(), printer, archive).Output()
		if err != nil {
			continue
		}
		want := len(regexp.MustCompile(`(?m)^MPI_I?RECV `).FindAll(printed, -1))
		if got := arrows(t, convert(t, archive, "t.json", "--no-clusters")); len(got) != want {
			t.Errorf("%s has %d arrows for %d messages", archive, len(got), want)
		}
		total += want
	}
	if total == 0 {
		t.Error("no archive has a message")
	}
}

func TestOverlappingStatesGoOnFurtherTracks(t *testing.T) {
	path := testenv.WriteFile(t, "t.prv", []byte("#Paraver (01/01/2026 at 00:00):90_ns:1(1):1:1(1:1)\n"+
		"1:1:1:1:1:0:50:1\n1:1:1:1:1:20:70:1\n1:1:1:1:1:30:80:1\n1:1:1:1:1:50:90:1\n1:1:1:1:1:10:40:1\n"))
	const want = "Task 1.1,1.1.1 states,Running,0,50,,\nTask 1.1,1.1.1 states (2),Running,20,50,,\n" +
		"Task 1.1,1.1.1 states (3),Running,30,50,,\nTask 1.1,1.1.1 states,Running,50,40,,\nTask 1.1,1.1.1 states (4),Running,10,30,,\n"
	if _, got, _ := strings.Cut(clitest.OK(t, run, path, "-", "--no-clusters", "--table", "timeline").Stdout, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNoArrowRunsBackwards(t *testing.T) {
	path := testenv.WriteFile(t, "t.prv", []byte("#Paraver (01/01/2026 at 00:00):9000_ns:1(2):1:2(1:1,1:1)\n"+
		"1:1:1:1:1:0:9000:1\n1:2:1:2:1:0:9000:1\n3:1:1:1:1:1000:1000:2:1:2:1:500:900:64:7\n3:1:1:1:1:2000:2000:2:1:2:1:2000:2000:64:7\n"))
	timeline := convert(t, path, "t.json")
	if got := arrows(t, timeline); !slices.Equal(got, []string{"1.1.1 2000 1.2.1 2000"}) {
		t.Errorf("got %q", got)
	}
	if got := string(testenv.ReadFile(t, timeline)); !strings.Contains(got, `"receive, before its send","ts":0.900`) {
		t.Errorf("the timeline is %s", got)
	}
}

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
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
		"timeline": "Task 1.1,1.1.1 states,Running,1000,1100\nTask 1.1,1.1.1 states,Waiting a message,2100,100\nTask 1.1,1.1.1 states,Running,2200,100\nTask 1.1,1.1.1 mode,b,1000,1300\n",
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

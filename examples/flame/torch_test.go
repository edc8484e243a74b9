package main

import (
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
)

func TestDeviceTimeIsShownUnderItsLaunch(t *testing.T) {
	const sample = "../../snprof/gpu/testdata/simulated"
	const kernel = "program;ProfilerStep*;forward;aten::linear;aten::addmm;cudaLaunchKernel;sim_sgemm_128x64_nn 0.025"
	if got := clitest.OK(t, run, sample, "--folded", "-").Stdout; !strings.Contains(got, kernel) || strings.Contains(got, "DataLoader") {
		t.Errorf("got %s", got)
	}
	if got := clitest.OK(t, run, sample, "--event", "time", "--folded", "-").Stdout; strings.Contains(got, kernel) || !strings.Contains(got, "DataLoader") {
		t.Errorf("the host's time is %s", got)
	}
}

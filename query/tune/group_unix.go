//go:build unix

package tune

import (
	"os/exec"
	"syscall"
)

// isolate makes a command lead a process group, so that all that it starts can be
// stopped with it. Once it has been waited for, kill ends what is left of them.
func isolate(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// An interrupt lets mpirun or srun stop their ranks; the kill follows.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

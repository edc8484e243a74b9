package record

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const supported = true

// startStopped starts cmd and stops it before its first instruction, so that perf can attach and
// miss nothing. perf could start the command itself, but the recording occupies its standard
// output, so it would send the command's output to standard error.
//
// Call release once. It returns when the command runs.
func startStopped(cmd *exec.Cmd) (release func(), err error) {
	attr := syscall.SysProcAttr{}
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	attr.Ptrace, cmd.SysProcAttr = true, &attr
	result, proceed, detached := make(chan error), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(detached)
		runtime.LockOSThread() // only the thread that traces may detach
		defer runtime.UnlockOSThread()
		err := startTraced(cmd)
		result <- err
		if err == nil {
			<-proceed
			_ = syscall.PtraceDetach(cmd.Process.Pid) // fails only if the command was killed
		}
	}()
	return func() { close(proceed); <-detached }, <-result
}

func startTraced(cmd *exec.Cmd) error {
	err := cmd.Start()
	if errors.Is(err, syscall.EPERM) {
		return unavailablef("ptrace is forbidden here, and holds the command while perf attaches; run perf record yourself, and read its file")
	} else if err != nil {
		return explainStart(cmd, err)
	}
	for {
		if _, err := syscall.Wait4(cmd.Process.Pid, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// ownProcessGroup keeps a terminal's Ctrl-C from reaching perf, which must outlast the command.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// enlargePipe raises the capacity of a pipe to 1 MiB, the most that any user may ask for. By
// default a pipe holds only four samples. A failure costs only speed.
func enlargePipe(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

// monotonic returns the time on the clock of the recording.
func monotonic() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every Linux has it
	return uint64(now.Nano())
}

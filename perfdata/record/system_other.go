//go:build !linux

package record

import (
	"os"
	"os/exec"
	"syscall"
)

const supported = false

func startStopped(*exec.Cmd) (release func(), err error) { return nil, ErrUnavailable }

func ownProcessGroup() *syscall.SysProcAttr { return nil }

func enlargePipe(*os.File) {}

func monotonic() uint64 { return 0 }

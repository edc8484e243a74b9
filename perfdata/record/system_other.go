//go:build !linux

package record

import (
	"os"
	"os/exec"
	"syscall"
)

const supported = false

func hold(*exec.Cmd) (release func(), err error) { return nil, ErrUnavailable }

func apart() *syscall.SysProcAttr { return nil }

func widen(*os.File) {}

func monotonic() uint64 { return 0 }

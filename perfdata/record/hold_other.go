//go:build !linux

package record

import (
	"os/exec"
	"syscall"
)

const supported = false

func hold(*exec.Cmd) (release func(), err error) { return nil, ErrUnavailable }

func apart() *syscall.SysProcAttr { return nil }

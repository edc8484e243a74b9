//go:build !unix

package tune

import "os/exec"

// isolate does nothing where there are no process groups.
func isolate(*exec.Cmd) (kill func()) { return func() {} }

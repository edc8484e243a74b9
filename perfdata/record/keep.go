package record

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata"
)

// KeepBinaries puts the binaries of a recording into perf's cache, ~/.debug, as
// perf record does when it writes a file. A copy of the recording then keeps its
// names and stacks when the program is built again.
func KeepBinaries(ctx context.Context, r *perfdata.Recording, opts Options) error {
	program, err := opts.program()
	if err != nil {
		return err
	}
	var paths []string
	for _, b := range r.Binaries {
		if !strings.Contains(b.Path, ",") { // perf would take a comma for a separator.
			paths = append(paths, b.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	out, err := exec.CommandContext(ctx, program, "buildid-cache", "--add="+strings.Join(paths, ",")).CombinedOutput()
	if err != nil || len(out) > 0 {
		return fmt.Errorf("some binaries could not be kept, so a new build will cost the recording their names: %s", cmp.Or(briefMessage(string(out)), fmt.Sprint(err)))
	}
	return nil
}

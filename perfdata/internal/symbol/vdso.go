package symbol

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// VDSO is the name of the library that the kernel maps into every program.
const VDSO = "[vdso]"

// RunningVDSO returns the vDSO of the running kernel, from this process's own memory.
func (s *Store) RunningVDSO() (*Binary, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(maps)) {
		var start, end int64
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err != nil || !strings.HasSuffix(line, " "+VDSO+"\n") {
			continue
		}
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return nil, err
		}
		image, err := io.ReadAll(io.NewSectionReader(memory, start, end-start))
		_ = memory.Close()
		if err != nil {
			return nil, err
		}
		return s.read(bytes.NewReader(image), int64(len(image)), location{"", "/" + VDSO})
	}
	return nil, fs.ErrNotExist
}

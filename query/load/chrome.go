package load

import (
	"context"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/snprof"
	"github.com/perfwarp/perfwarp/snprof/gpu"
)

// TraceEvents is Trace Event JSON, the format of PyTorch's profiler and of many other tracers.
const TraceEvents = Format("a PyTorch or Chrome trace")

func isTraceEvents(s *source) bool { return s.kind == input.JSON && chrome.Recognize(s.start()) }

func isTraceEventsFolder(s *source) bool {
	return s.holdsFile(isTraceEvents, "[^.]*.json", "[^.]*.json.gz")
}

// chromeTrace goes by the path where it can, since a file that can be read twice need not be held.
func (s *source) chromeTrace() *chrome.Trace {
	opts := chrome.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits}
	if s.regular || s.isFolder() {
		return chrome.FileSource(s.path, opts)
	}
	return chrome.StreamSource(s.content, opts)
}

func chromeEvents(s *source) trace.Source { return s.chromeTrace() }

func chromeProfile(s *source) (*calltree.Profile, error) { return s.chromeTrace().Profile(s.ctx) }

// A Diagnosis says whether the host or the device limits a run.
type Diagnosis struct {
	snprof.Diagnosis
	*gpu.Breakdown                    // It is nil unless the run was traced.
	Warnings       []perfwarp.Warning `json:"-"`
}

// Evidence returns what the verdict rests on, as lines and tables for a reader.
func (d *Diagnosis) Evidence() string {
	if d.Breakdown == nil {
		return d.Diagnosis.Evidence()
	}
	return d.Diagnosis.Evidence() + d.Breakdown.Evidence()
}

// Diagnose returns the verdict on a PyTorch trace, a folder with one for each rank, or a SambaTune report or output folder.
func Diagnose(ctx context.Context, path string, opts Options) (*Diagnosis, error) {
	return with(ctx, path, TableOptions{Options: opts}, func(s *source) (*Diagnosis, error) {
		if s.format.name == TraceEvents {
			r, err := gpu.Diagnose(ctx, s.chromeTrace())
			if err != nil {
				return nil, err
			}
			return &Diagnosis{r.Diagnosis, &r.Breakdown, r.Warnings}, nil
		}
		if s.format.isCertain() || s.kind == input.Empty { // Of other text and unknown folders, the reader of reports can tell what they lack.
			return nil, s.refuse("a host-device breakdown or a PyTorch trace")
		}
		r, err := s.report()
		if err != nil {
			return nil, err
		}
		return &Diagnosis{Diagnosis: r.Diagnose(), Warnings: r.Warnings}, nil
	})
}

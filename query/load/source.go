package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/sheet"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
	"github.com/perfwarp/perfwarp/query/internal/lammps"
	"github.com/perfwarp/perfwarp/snprof"
)

// A source is one call of a loader.
type source struct {
	ctx     context.Context
	path    string
	metrics []string
	Options

	report *snprof.Report // behind the profile that read returned, if it is of one
}

func (s *source) read() (*calltree.Profile, error) {
	f, err := os.Open(s.path)
	if err != nil {
		return nil, input.PathError(s.path, err)
	}
	defer f.Close()
	r, err := input.Decompress(f, s.Limits)
	if err != nil {
		return nil, input.PathError(s.path, err)
	}
	head, err := r.Peek(input.HeadBytes)
	if err != nil && len(head) == 0 && !errors.Is(err, io.EOF) {
		if info, statErr := f.Stat(); statErr == nil && info.IsDir() {
			return s.readFolder()
		}
		return nil, input.PathError(s.path, err)
	}
	switch input.Detect(head) {
	case input.PerfData:
		return s.readRecording(f, r)
	case input.ArrowFile, input.ArrowStream:
		return s.readExported(r)
	}
	if r, err = input.Text(r, s.Limits); err != nil {
		return nil, input.PathError(s.path, err)
	}
	return s.readText(r)
}

func (s *source) readText(r *bufio.Reader) (p *calltree.Profile, err error) {
	head := input.Head(r)
	kind := input.Detect(head)
	switch {
	case kind == input.Caliper:
		return s.readCaliper(r)
	case kind == input.JSON:
		return s.readJSON(r)
	case kind == input.LAMMPS:
		return lammps.Read(s.ctx, r, lammps.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits})
	case kind == input.ParaverTrace:
		return s.readTrace(r)
	case hasSuffix(s.path, ".cali"): // the formats that are left have no mark, and might take it
		return s.readCaliper(r)
	case kind == input.OtherBinary, kind == input.OtherText && slices.ContainsFunc(head, isControl):
		p, err = pprof.Read(s.ctx, r, pprof.Options{Name: s.path, Limits: s.Limits})
	case kind == input.OtherText:
		p, err = s.readUnmarked(r)
	}
	if p == nil && (err == nil || errors.Is(err, ErrFormat)) {
		err = diag.At(diag.Place{File: s.path}, diag.Formatf("this is %s, not a profile, recording or trace", kind))
	}
	return p, err
}

func isControl(c byte) bool { return c < '\t' }

func hasSuffix(path, suffix string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), strings.ToLower(suffix))
}

func (s *source) readCaliper(r io.Reader) (*calltree.Profile, error) {
	return caliper.Read(s.ctx, r, caliper.Options{Name: s.path, KeepPartial: s.KeepPartial, Metrics: s.metrics, Limits: s.Limits})
}

func (s *source) readJSON(r io.Reader) (*calltree.Profile, error) {
	start, _ := io.ReadAll(io.LimitReader(r, reportBytes)) // r repeats an error
	p, err := s.readCaliper(io.MultiReader(bytes.NewReader(start), r))
	if errors.Is(err, ErrFormat) && len(start) < reportBytes {
		if p, other := s.readReport(start); !errors.Is(other, ErrFormat) {
			return p, other
		}
	}
	return p, err
}

// reportBytes is far more than a host-device report has. Longer text is not held
// to be tried as one.
const reportBytes = 1 << 20

// readUnmarked reads a host-device report or folded stacks.
func (s *source) readUnmarked(r io.Reader) (*calltree.Profile, error) {
	start, _ := io.ReadAll(io.LimitReader(r, reportBytes)) // r repeats an error
	// Stacks go first, as any of them also look like a ragged table.
	if !s.isTable(start) {
		opts := flame.ReadOptions{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits}
		p, err := flame.ReadFolded(s.ctx, io.MultiReader(bytes.NewReader(start), r), opts)
		if !errors.Is(err, ErrFormat) {
			return p, err
		}
	}
	if len(start) == reportBytes {
		return nil, ErrFormat
	}
	return s.readReport(start)
}

var endsInNumber = regexp.MustCompile(`(^|\s)[-+.\deE]*\d$`)

// isTable recognises the tables that would pass for folded stacks, as their first
// line ends in a number: columns of numbers, or a header under a title such as "Run 3".
func (s *source) isTable(text []byte) bool {
	const sample = 64 << 10
	head := text
	if len(text) > sample {
		head = text[:bytes.LastIndexAny(text[:sample], "\r\n")+1]
	}
	t, err := sheet.Read(s.ctx, bytes.NewReader(head), sheet.Options{})
	if err != nil || t.Len() == 0 || t.Len() == 1 && len(head) < len(text) || endsInNumber.MatchString(t.Header[len(t.Header)-1]) {
		return false
	}
	numbers := 0
	for col := range t.Header {
		if t.MostlyNumbers(col) {
			numbers++
		}
	}
	return numbers == len(t.Header) || numbers > 0 && !t.Headless
}

func (s *source) readReport(text []byte) (*calltree.Profile, error) {
	report, err := snprof.Read(s.ctx, bytes.NewReader(text), s.snprofOptions())
	if err != nil {
		return nil, err
	}
	s.report = report
	return report.Profile(), nil
}

func (s *source) snprofOptions() snprof.Options {
	return snprof.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits}
}

// readRecording reads f from its start if it can seek, as that spares holding it.
func (s *source) readRecording(f *os.File, r io.Reader) (*calltree.Profile, error) {
	if _, err := f.Seek(0, io.SeekStart); err == nil {
		r = f
	}
	return s.recordingProfile(perfdata.Read(s.ctx, r, s.perfOptions()))
}

func (s *source) perfOptions() perfdata.Options {
	return perfdata.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits, SymFS: s.SymFS}
}

func (o Options) recordingProfile(r *perfdata.Recording, err error) (*calltree.Profile, error) {
	if err != nil {
		return nil, err
	}
	return r.Profile(perfdata.View{}, perfdata.ProfileOptions{AllEvents: true, Limits: o.Limits})
}

func (s *source) readExported(r io.Reader) (*calltree.Profile, error) {
	rec, err := arrowipc.Read(r, s.path, s.Limits)
	if err != nil {
		return nil, err
	}
	defer rec.Release()
	p, err := calltree.FromRecord(rec)
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = s.path
	}
	return p, err
}

// readTrace goes by the path where it can, to find the .pcf that names the calls.
func (s *source) readTrace(r io.Reader) (*calltree.Profile, error) {
	opts := insight.Options{Name: s.path, KeepPartial: s.KeepPartial, Limits: s.Limits}
	if info, err := os.Stat(s.path); err == nil && info.Mode().IsRegular() {
		return insight.ReadProfileFile(s.ctx, s.path, opts)
	}
	return insight.ReadProfile(s.ctx, r, opts)
}

// readFolder tries each reader of folders, until one knows it for its own.
func (s *source) readFolder() (*calltree.Profile, error) {
	result, err := adaptyst.ReadFile(s.ctx, s.path, adaptyst.Options{KeepPartial: s.KeepPartial, Limits: s.Limits})
	if err == nil {
		return s.recordingProfile(result.Recording, nil)
	}
	if !errors.Is(err, ErrFormat) {
		return nil, err
	}
	if kindOf(filepath.Join(s.path, "data")) == input.PerfData {
		return s.recordingProfile(perfdata.ReadFile(s.ctx, s.path, s.perfOptions()))
	}
	report, err := snprof.ReadFile(s.ctx, s.path, s.snprofOptions())
	if err == nil {
		s.report = report
		return report.Profile(), nil
	}
	if errors.Is(err, ErrFormat) {
		err = diag.At(diag.Place{File: s.path}, diag.Formatf("this is a folder, and not the output of Adaptyst, perf or SambaTune"))
	}
	return nil, err
}

// kindOf returns the kind of the regular file at path, or "" if it cannot be read.
func kindOf(path string) input.Kind {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, err := input.Text(f, Limits{})
	if err != nil {
		return ""
	}
	return input.Detect(input.Head(text))
}

package otf2

import (
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func small() *draft {
	d := mapped(binary.LittleEndian, 24)
	d.chunk = 400
	return d
}

func TestAFileThatIsCutAnywhereIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("reads an archive once for each byte")
	}
	files := small().files()
	dir := t.TempDir()
	s := writeFiles(t, dir, files)
	for _, name := range []string{"traces.def", "traces/1.def", "traces/1.evt"} {
		for size := range len(files[name]) - 1 { // The last byte only repeats that the file ends.
			writeFiles(t, dir, map[string][]byte{name: files[name][:size]})
			_, err := listed(s, trace.Leave)
			if e, ok := errors.AsType[*perfwarp.Error](err); !ok || !errors.Is(err, perfwarp.ErrTruncated) || e.File != filepath.Join(dir, name) ||
				e.Keepable() != (name == "traces/1.evt" && size >= 29) {
				t.Fatalf("%s with %d bytes: %v", name, size, err)
			}
		}
		writeFiles(t, dir, files)
	}
}

func TestKeepPartialEndsAllThreadsAtTheCut(t *testing.T) {
	d := newDraft(2)
	for _, l := range d.locations {
		l.enter(0, "main").visit(10, 20, "f").visit(30+int(l.id), 40, "f").leave(50, "main")
	}
	files := d.files()
	files["traces/1.evt"] = files["traces/1.evt"][:len(files["traces/1.evt"])-16]
	s := writeFiles(t, t.TempDir(), files)
	s.KeepPartial = true
	got, err := listed(s, trace.Leave|trace.Message)
	if want := "0: 10-20 f|0: 30-31 f|0: 0-31 main|1: 10-20 f|1: 31-31 f|1: 0-31 main|the result is partial: "; err != nil || !strings.HasPrefix(strings.Join(got, "|"), want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadArchivesAreNamedWithPlaceAndCause(t *testing.T) {
	set := func(name string, at int, b ...byte) func(map[string][]byte) {
		return func(files map[string][]byte) { copy(files[name][at:], b) }
	}
	drop := func(name string) func(map[string][]byte) {
		return func(files map[string][]byte) { delete(files, name) }
	}
	for want, c := range map[string]struct {
		draft  func(*draft)
		files  func(map[string][]byte)
		limits perfwarp.Limits
	}{
		"traces.otf2: the archive is stored in SION containers":                                               {draft: func(d *draft) { d.substrate = 2 }},
		"traces.otf2: the archive has compression 2":                                                          {files: set("traces.otf2", 29, 2)},
		"traces.otf2: OTF2 3.0 wrote this archive in trace format 9":                                          {files: set("traces.otf2", 8, 9)},
		"traces.otf2: the file is damaged: chunks cannot have":                                                {files: set("traces.otf2", 18, 1)},
		"traces.otf2: the file is cut short":                                                                  {files: func(f map[string][]byte) { f["traces.otf2"] = f["traces.otf2"][:30] }},
		"traces.otf2: this is a part of an OTF2 archive":                                                      {files: func(f map[string][]byte) { f["traces.otf2"] = f["traces.def"] }},
		"traces.def: the file is damaged or belongs to another archive":                                       {files: set("traces.otf2", 30, 3)},
		"traces.def: the file is damaged: it defines location 0 twice":                                        {draft: func(d *draft) { d.define(defineLocation, 0, 0, byte(1), 0, 0) }},
		"traces.def: file does not exist: an archive is traces.otf2, traces.def and all of the folder traces": {files: drop("traces.def")},
		"1.evt: file does not exist: an archive is":                                                           {files: drop("traces/1.evt")},
		"1.def: the file is missing":                                                                          {files: drop("traces/1.def")},
		"1.evt: this is a Git LFS pointer":                                                                    {files: func(f map[string][]byte) { f["traces/1.evt"] = []byte("version https://git-lfs.github.com/spec/v1\n") }},
		"0.evt: byte 400: the file is damaged: no chunk begins here":                                          {files: set("traces/0.evt", 400, 9)},
		"0.evt: byte 29: the file is damaged: a chunk ends after 1 events, and its header":                    {files: set("traces/0.evt", 29, 0)},
		"0.evt: byte 29: the file is damaged: time runs backwards":                                            {files: set("traces/0.evt", 22, 1)},
		"0.evt: byte 27: the file is damaged: the fields of a record of type 12 do not fit":                   {files: set("traces/0.evt", 28, 9)},
		"the file is damaged: an event refers to region 77, which is not defined":                             {draft: func(d *draft) { d.locations[0].event(900, enter, 77) }},
		"the file is damaged: an event refers to metric 77, which is not defined":                             {draft: func(d *draft) { d.locations[0].read(900, 77, 1) }},
		"0.evt: the file or the clock is damaged: tick 4611686018427387904 lies decades":                      {draft: func(d *draft) { d.locations[0].enter(1<<62, "a") }},
		"traces.def: the file is damaged: a calling context has no region, or is its own": {draft: func(d *draft) {
			d.define(defineCallingContext, 0, 0, -1, 0)
			d.locations[0].event(900, sample, 0, 0, 0)
		}},
		"more than 1 locations (the limit Limits.Threads)":                   {limits: perfwarp.Limits{Threads: 1}},
		"more than 99 bytes of definitions (the limit Limits.DocumentBytes)": {limits: perfwarp.Limits{DocumentBytes: 99}},
		"0.evt: more than 1 open regions (the limit Limits.Depth)": {
			draft: func(d *draft) { d.locations[0].enter(900, "a").enter(901, "a") }, limits: perfwarp.Limits{Depth: 1},
		},
	} {
		d := small()
		if c.draft != nil {
			c.draft(d)
		}
		files := d.files()
		if c.files != nil {
			c.files(files)
		}
		s := writeFiles(t, t.TempDir(), files)
		s.Limits, s.KeepPartial = c.limits, true
		_, err := listed(s, everything)
		if _, placed := errors.AsType[*perfwarp.Error](err); !placed || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestGzippedFilesAndLinksAreRead(t *testing.T) {
	d := small()
	want, packed := testenv.Must(listed(d.write(t), everything)), map[string][]byte{}
	for name, content := range d.files() {
		packed[name+".gz"] = testenv.Gzip(content)
	}
	dir := t.TempDir()
	writeFiles(t, dir, packed)
	check(t, Source{Path: dir}, everything, want...)
	if got := Files(dir); len(got) != len(packed) {
		t.Errorf("got the files %q", got)
	}
	if link := filepath.Join(t.TempDir(), "run.otf2"); os.Symlink(d.write(t).Path, link) == nil {
		check(t, Source{Path: link}, everything, want...)
	}
}

func FuzzRead(f *testing.F) {
	talking := newDraft(2)
	talking.locations[0].call(1, 2, "MPI_Isend", sendStart, 1, 0, 0, 8, 1).call(3, 4, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0).event(5, bufferFlush, full(9))
	talking.locations[1].call(1, 2, "MPI_Irecv", receivePost, 1).call(5, 6, "MPI_Wait", receiveComplete, 0, 0, 0, 8, 1).call(7, 8, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0)
	for _, d := range []*draft{mapped(binary.BigEndian, 2), forking(), unwound(), talking} {
		files := d.files()
		f.Add(files["traces.otf2"], files["traces.def"], files["traces/1.def"], files["traces/0.evt"], files["traces/1.evt"], true)
	}
	dir, base := f.TempDir(), talking.files()
	f.Fuzz(func(t *testing.T, anchor, global, local, first, second []byte, keepPartial bool) {
		files := maps.Clone(base)
		maps.Copy(files, map[string][]byte{"traces.otf2": anchor, "traces.def": global, "traces/1.def": local, "traces/0.evt": first, "traces/1.evt": second})
		s := writeFiles(t, dir, files)
		s.KeepPartial = keepPartial
		var h trace.Header
		profiler, depths := trace.NewProfiler(&h), map[int]int{}
		err := s.Read(t.Context(), trace.Selection{Kinds: everything}, &h, func(e *trace.Event) {
			depths[e.Thread] += map[trace.Kind]int{trace.Enter: 1, trace.Leave: -1}[e.Kind]
			if profiler.Visit(e); e.Time < 0 || e.End < e.Time && e.Kind != trace.Message || e.Kind == trace.Life && depths[e.Thread] != 0 {
				t.Errorf("got %+v at depth %d", e, depths[e.Thread])
			}
		})
		if _, placed := errors.AsType[*perfwarp.Error](err); err != nil && !placed {
			t.Fatal(err)
		}
		if err != nil {
			return
		}
		profiler.Profile()
		testenv.Must(s.Messages(t.Context(), 0, 0)).Release()
		if counters, err := s.Counters(t.Context(), 0, 0); err == nil {
			counters.Release()
		}
	})
}

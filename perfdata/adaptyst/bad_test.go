package adaptyst

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

// digest returns all that a result says, as text.
func digest(r *Result) string {
	var b strings.Builder
	fmt.Fprintln(&b, r.Recording.Metadata, r.Recording.Events, r.Machines, r.Sources)
	for _, t := range r.Recording.Threads {
		fmt.Fprintln(&b, t.PID, t.TID, t.Names, t.Begin, t.End, t.Waits, t.Spawn)
		for _, c := range t.Costs {
			fmt.Fprintln(&b, c.Event, c.State, c.Weight, c.Stack, c.Stack.Leaf())
		}
	}
	return b.String()
}

func TestSavedForms(t *testing.T) {
	clean := smallSample(t)
	clean = with(clean, metaFile, bytes.Replace(clean[metaFile].Data, []byte("demo"), []byte("démo"), 1))
	forms := map[string]fstest.MapFS{"upper case": {}, "gzip suffix": {}, "hidden files": {}}
	for name, f := range clean {
		dir, base := path.Split(name)
		forms["upper case"][dir+strings.ToUpper(base)] = f
		forms["gzip suffix"][name+".gz"] = &fstest.MapFile{Data: testenv.Gzip(f.Data)}
		forms["hidden files"][name], forms["hidden files"][dir+".git/"+base] = f, f
		if base == archiveFile {
			continue
		}
		for form, data := range testenv.SavedForms(f.Data) {
			if forms[form] == nil {
				forms[form] = maps.Clone(clean)
			}
			forms[form][name] = &fstest.MapFile{Data: data}
		}
	}
	want := digest(testenv.Must(Read(t.Context(), clean, Options{SourceLines: true})))
	for form, files := range forms {
		if r, err := Read(t.Context(), files, Options{SourceLines: true}); err != nil {
			t.Errorf("%s: %v", form, err)
		} else if diff := cmp.Diff(want, digest(r)); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestLinks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "résultats 1")
	if err := os.CopyFS(dir, smallSample(t)); err != nil {
		t.Fatal(err)
	}
	wall, moved := filepath.Join(dir, moduleDir, wallMetric), filepath.Join(t.TempDir(), "elsewhere")
	if err := errors.Join(os.Rename(wall, moved), os.Symlink(moved, wall), os.Symlink("loop", filepath.Join(moved, "loop"))); err != nil {
		t.Skip(err)
	}
	if got, want := testenv.Must(ReadFile(t.Context(), dir, Options{})), testenv.Must(Read(t.Context(), smallSample(t), Options{})); digest(got) != digest(want) {
		t.Error("the results differ")
	}
}

func archive(members map[string]string, mode fs.FileMode) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, text := range members {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if name != "index.json" {
			header.SetMode(mode)
		}
		testenv.Must(testenv.Must(w.CreateHeader(header)).Write([]byte(text)))
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func TestArchivePathsReachNoFile(t *testing.T) {
	secret := testenv.WriteFile(t, "secret", []byte("secret"))
	index := fmt.Sprintf(`{%q: %[1]q, "a.c": "../../up.c"}`, secret)
	for mode, want := range map[fs.FileMode]map[string]string{0o644: {"a.c": secret}, fs.ModeSymlink: {}} {
		files := with(smallSample(t), entityDir+archiveFile, archive(map[string]string{"index.json": index, "../../up.c": secret}, mode))
		if r := testenv.Must(Read(t.Context(), files, Options{SourceLines: true})); !maps.Equal(r.Sources, want) || len(r.Recording.Warnings) != 1 {
			t.Errorf("got %v with the warnings %v", r.Sources, r.Recording.Warnings)
		}
	}
}

func TestRefusals(t *testing.T) {
	files := smallSample(t)
	text := func(name, data string) fstest.MapFS { return with(files, name, []byte(data)) }
	tree := func(data string) fstest.MapFS { return text(threadDir+"timed.json", data) }
	threads := func(list string) fstest.MapFS {
		return text(moduleDir+threadsFile, `{"tree":[`+strings.ReplaceAll(list, "}", `,"tag":["a","1/1",0,1]}`)+`]}`)
	}
	pipe := maps.Clone(files)
	pipe[moduleDir+threadsFile] = &fstest.MapFile{Mode: fs.ModeNamedPipe}
	var offsets []string
	for i := range 500 {
		offsets = append(offsets, fmt.Sprintf(`"?%d":{"hot_value":1}`, i))
	}
	wide := strings.Replace(strings.ReplaceAll(chain(500), ":7", ":500"), `"e",`, `"e","offsets":{`+strings.Join(offsets, ",")+"},", 1)
	bomb := archive(map[string]string{"index.json": `{"a":"0"}`, "0": strings.Repeat("x", 1<<21)}, 0o644)
	small := perfwarp.Limits{DocumentBytes: 1 << 20}
	for want, c := range map[string]struct {
		files  fstest.MapFS
		kind   error
		limits perfwarp.Limits
	}{
		"layout of 2023":               {files: fstest.MapFS{"syscalls.data": {}, "processed/x": {}}, kind: ErrFormat},
		"up to May 2025":               {files: fstest.MapFS{"out/x": {}, "processed/metadata.json": {}}, kind: ErrFormat},
		"late 2025":                    {files: text(moduleDir+metaFile, `{"version":[0,1,0,2]}`), kind: ErrFormat},
		`as "run" does`:                {files: fstest.MapFS{"run/system/x": {}}, kind: ErrFormat},
		"no node has results":          {files: fstest.MapFS{metaFile: {Data: []byte("{}")}, "system/x": {}}, kind: ErrFormat},
		"Git LFS":                      {files: tree("version https://git-lfs.github.com/spec/v1\n"), kind: ErrFormat},
		"not a call tree":              {files: tree("{}"), kind: ErrFormat},
		"not a regular file":           {files: pipe, kind: ErrFormat},
		"not a zip archive":            {files: text(entityDir+archiveFile, "text"), kind: ErrFormat},
		"threads.json: it is missing":  {files: with(files, moduleDir+threadsFile, nil), kind: perfwarp.ErrTruncated},
		"timed.json: byte 30: the fil": {files: tree(chain(1)[:30]), kind: perfwarp.ErrTruncated},
		"offcpu.dat:2: the file is cu": {files: text(threadDir+"offcpu.dat", "1 2\n3"), kind: perfwarp.ErrTruncated},
		"offcpu.dat:1: the line is no": {files: text(threadDir+"offcpu.dat", "1 2 3\n")},
		"own ancestor":                 {files: threads(`{"identifier":"1","parent":"1"}`)},
		"after its child":              {files: threads(`{"identifier":"1","parent":"2"},{"identifier":"2","parent":"1"}`)},
		"listed twice":                 {files: threads(`{"identifier":"1"},{"identifier":"1"}`)},
		`code "?"`:                     {files: tree(strings.Replace(chain(1), `"e"`, `"?"`, 1))},
		"more than it has":             {files: tree(strings.Replace(chain(1), ":7", ":6", 2))},
		"hot part plus":                {files: tree(strings.Replace(chain(1), ":7", ":8", 1))},
		"number -7":                    {files: tree(strings.Replace(chain(1), ":7", ":-7", 1))},
		"too large":                    {files: tree(strings.ReplaceAll(chain(1), ":7", ":18446744073709551615"))},
		"5,000 calls":                  {files: tree(chain(6000)), kind: perfwarp.ErrLimit},
		"Limits.Depth":                 {tree(chain(2000)), perfwarp.ErrLimit, perfwarp.Limits{Depth: 1999}},
		"Limits.Threads":               {files, perfwarp.ErrLimit, perfwarp.Limits{Threads: 7}},
		"Limits.DocumentBytes":         {files, perfwarp.ErrLimit, perfwarp.Limits{DocumentBytes: 50}},
		"values in a file":             {tree(`{"children":[` + strings.Repeat("{},", 1<<16) + "{}]}"), perfwarp.ErrLimit, small},
		"stacks of a tree":             {tree(wide), perfwarp.ErrLimit, small},
		"call paths":                   {tree(strings.ReplaceAll(wide, `"?`, `"1`)), perfwarp.ErrLimit, small},
		"unpacked sources":             {with(files, entityDir+archiveFile, bomb), perfwarp.ErrLimit, small},
	} {
		_, err := Read(t.Context(), c.files, Options{SourceLines: true, Limits: c.limits})
		if testenv.CheckTyped(t, want, err); err == nil || !strings.Contains(err.Error(), want) || c.kind != nil && !errors.Is(err, c.kind) {
			t.Errorf("got %v, want %q and the kind %v", err, want, c.kind)
		}
	}
	if _, err := Read(t.Context(), tree(chain(4000)), Options{}); err != nil {
		t.Errorf("a deep tree: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Read(ctx, files, Options{Progress: func(_, _ int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestRealFolderOf2023IsRefusedByName(t *testing.T) {
	_, err := ReadFile(t.Context(), testenv.Data(t, "adaptyst", "adaptiveperf-2023"), Options{})
	if !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), "AdaptivePerf's layout of 2023") {
		t.Errorf("got %v", err)
	}
}

func TestEachCutFileIsAnErrorOrAWarning(t *testing.T) {
	files := smallSample(t)
	for name, f := range files {
		cut := with(files, name, f.Data[:len(f.Data)*7/8])
		_, err := Read(t.Context(), cut, Options{SourceLines: true})
		unread := strings.HasSuffix(name, "untimed.json") || strings.HasSuffix(name, ".yml") ||
			strings.HasSuffix(name, "29178/"+metaFile) || name == moduleDir+"walltime/"+metaFile
		if !unread && !errors.Is(err, perfwarp.ErrTruncated) && path.Base(name) != "offcpu.dat" {
			t.Errorf("%s: got %v", name, err)
		}
		if r, err := Read(t.Context(), cut, Options{SourceLines: true, KeepPartial: true}); err != nil || !unread && len(r.Recording.Warnings) == 0 {
			t.Errorf("%s: got %v, or no warning", name, err)
		}
	}
}

// checkRead fails unless files give a typed error, or a recording whose costs add up to its totals.
func checkRead(t *testing.T, name string, files fs.FS, opts Options) {
	t.Helper()
	r, err := Read(t.Context(), files, opts)
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	sums := make([]uint64, len(r.Recording.Events))
	for _, th := range r.Recording.Threads {
		var blocked uint64
		for _, c := range th.Costs {
			if c.State == perfdata.Running {
				sums[c.Event] += c.Weight
			} else {
				blocked += c.Weight
			}
		}
		if blocked != uint64(th.Blocked) {
			t.Errorf("%s: thread %d waits for %d ns, but its total is %d", name, th.TID, blocked, th.Blocked)
		}
	}
	if !slices.EqualFunc(sums, r.Recording.Events, func(sum uint64, e perfdata.Event) bool { return sum == e.Weight }) {
		t.Errorf("%s: the costs add up to %v, but the events are %v", name, sums, r.Recording.Events)
	}
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	files, n := smallSample(t), 10
	if testing.Short() {
		n = 3
	}
	for name, f := range files {
		for damage, data := range testenv.Damaged(f.Data, n) {
			checkRead(t, name+", "+damage, with(files, name, data), Options{SourceLines: true, KeepPartial: len(data)%2 == 0})
		}
	}
}

func FuzzRead(f *testing.F) {
	files := smallSample(f)
	names := slices.Sorted(maps.Keys(files))
	for i, name := range names {
		f.Add(uint8(i), files[name].Data, false)
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte, partial bool) {
		name := names[int(i)%len(names)]
		checkRead(t, name, with(files, name, data), Options{SourceLines: true, KeepPartial: partial})
	})
}

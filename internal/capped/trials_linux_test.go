package capped

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/query/tune"
	"github.com/perfwarp/perfwarp/snprof"
)

type reader func(ctx context.Context, path string) error

// byDefault calls a reader with the zero options.
func byDefault[O, R any](read func(context.Context, string, O) (R, error)) reader {
	return func(ctx context.Context, path string) error {
		var opts O
		_, err := read(ctx, path, opts)
		return err
	}
}

var (
	profile = byDefault(load.ReadFile)
	bursts  = byDefault(paraver.ReadBurstsFile)
	pcf     = byDefault(paraver.ReadPCFFile)
	row     = byDefault(paraver.ReadRowFile)
	rows    = byDefault(table.ReadFile)
	queries = byDefault(benchpark.ReadCSVFile)
	report  = byDefault(snprof.ReadFile)
	model   = byDefault(pipeline.ReadModelFile)
	carm    = byDefault(roofline.ReadCARMFile)
)

func runs(ctx context.Context, path string) error {
	_, err := tune.ReadRunsFile(ctx, path, tune.Space{tune.Int("n", 1, 2)}, tune.ReadOptions{})
	return err
}

func selection(_ context.Context, path string) error {
	text, err := os.ReadFile(path)
	if err == nil {
		_, err = calltree.Parse(string(text))
	}
	return err
}

// mesh trains on a table with a grid of the given side.
func mesh(side int) reader {
	return func(ctx context.Context, path string) error {
		t, err := table.ReadFile(ctx, path, table.Options{})
		if err == nil {
			_, err = gsom.Train(ctx, t.Record, gsom.Options{Grid: gsom.Grid{side}})
		}
		return err
	}
}

func jitMap(ctx context.Context, path string) error {
	dir := filepath.Dir(path)
	sample := recording(1, func(w *perftest.Writer, _ int) {
		w.Mmap(task(1, 1), 0x1000, 0x1000, 0, "//anon")
		w.Sample(task(1, 2), 0, 1, perftest.User, 0x1100)
	})
	if err := errors.Join(os.Rename(path, filepath.Join(dir, "perf-1.map")), sample.create(path)); err != nil {
		return err
	}
	_, err := perfdata.ReadFile(ctx, path, perfdata.Options{JITDir: dir})
	return err
}

// program takes the input for the binary of a recording, and fails with any limit that it is past.
func program(ctx context.Context, path string) error {
	sample := recording(1, func(w *perftest.Writer, _ int) {
		w.Mmap(task(1, 1), 0x1000, 0x1000, 0, "/"+filepath.Base(path))
		w.Sample(task(1, 2), 0, 1, perftest.User, 0x1100)
	})
	if err := sample.create(path + ".data"); err != nil {
		return err
	}
	r, err := perfdata.ReadFile(ctx, path+".data", perfdata.Options{SymFS: filepath.Dir(path), SourceLines: true})
	if err == nil && strings.Contains(fmt.Sprint(r.Warnings), "Limits.") {
		return fmt.Errorf("%w: %v", perfdata.ErrLimit, r.Warnings)
	}
	return err
}

// parts takes the input for each of n parts of a recording made with --threads.
func parts(n int) reader {
	return func(ctx context.Context, path string) error {
		dir := path + ".data"
		err := os.CopyFS(dir, os.DirFS("../../perfdata/testdata/threads-dir.data"))
		for i := 2; i < n && err == nil; i++ {
			err = os.Link(path, filepath.Join(dir, fmt.Sprint("data.", i)))
		}
		if err != nil {
			return err
		}
		return profile(ctx, dir)
	}
}

// inResult puts the input in place of a file of Adaptyst's sample result.
func inResult(file string) reader {
	return func(ctx context.Context, path string) error {
		dir := path + ".result"
		err := os.CopyFS(dir, os.DirFS("../../perfdata/adaptyst/testdata/constructed"))
		if err = errors.Join(err, os.Rename(path, filepath.Join(dir, "system/entity1", file))); err != nil {
			return err
		}
		if file != archive {
			return profile(ctx, dir)
		}
		_, err = adaptyst.ReadFile(ctx, dir, adaptyst.Options{SourceLines: true})
		return err
	}
}

func task(id, time int) perftest.Task { return perftest.Task{PID: id, TID: id, Time: uint64(time)} }

// arrowMessage starts a stream with a message that claims a size.
func arrowMessage(size uint32) writer {
	return text("\xff\xff\xff\xff" + string(binary.LittleEndian.AppendUint32(nil, size)))
}

const (
	prv   = "#Paraver (01/01/2026 at 00:00):5_ns:1(1):1:"
	trace = prv + "1(1:1)\n"
	cali  = "__rec=node,id=20,attr=10,data=276,parent=3\n__rec=node,id=21,attr=8,data=region,parent=20\n" +
		"__rec=node,id=23,attr=8,data=time,parent=5\n__rec=node,id=25,attr=8,data=mpi.rank,parent=1\n__rec=node,id=99,attr=21,data=main\n"
	globals = "__rec=globals\n"
	split   = `{"columns":["time","path"],"column_metadata":[{"is_value":true},{}],`
	log     = "LAMMPS (1 Jan 2026)\n"
	loop    = "Loop time of 1 on 1 procs for 1 steps with 1 atoms\n"
	csv     = "cluster,application_name,time\n"
	thread  = "cpu/linuxperf/walltime/29174/29174/"
	timed   = thread + "timed.json"
	archive = "src.zip"
	// pprofHead has the strings "" and "a", a sample type, a function and its location.
	pprofHead = "\x32\x00\x32\x01a\x0a\x04\x08\x01\x10\x01\x2a\x04\x08\x01\x10\x01\x22\x06\x08\x01\x22\x02\x08\x01"
)

var trials = []trial{
	{"prv/long line", fill(line, trace+"2:1:1:1:1:5", ":1:1", "\n"), bursts, accepted},
	{"prv/too long line", fill(document, trace+"2:1:1:1:1:0", ":1:1", "\n"), bursts, "Limits.LineBytes"},
	{"prv/many threads", text(prv + "1(1048576:1)\n1:1:1:1:1:0:5:1\n"), bursts, accepted},
	{"prv/many threads as a profile", text(prv + "1(1048576:1)\n1:1:1:1:1:0:5:1\n"), profile, accepted},
	{"prv/many tasks as a profile", join(text(prv+"1048569("), times(threads, "1:1,"), text("1:1)\n1:1:1:1:1:0:5:1\n")), profile, accepted},
	{"prv/too many threads", text(prv + "1(2000000000:1)\n"), bursts, "Limits.Threads"},
	{"prv/too many communicators", fill(document, trace, "c:1:@:1:1\n", ""), bursts, "Limits.DocumentBytes"},
	{"prv/too many counters", join(text(trace+"1:1:1:1:1:0:5:1\n"), times(900, "2:1:1:1:1:5:42000@:1\n")), bursts, "more than 512"},
	{"prv/too many open states", join(text(trace), times(1<<20, "1:1:1:1:1:0:5:1\n")), bursts, "more than 1024"},
	{"prv/deep calls", join(text(trace), times(depth, "2:1:1:1:1:@:60000019:1\n")), profile, accepted},
	{"prv/too deep calls", join(text(trace), times(4*depth, "2:1:1:1:1:@:60000019:1\n")), profile, "Limits.Depth"},
	{"prv/gzip bomb", zipped(fill(300*mib, trace, "\n", "")), bursts, "Limits.Expansion"},
	{"pcf/too many values", fill(document, "EVENT_TYPE\n0 1 a\nVALUES\n", "@ a\n", ""), pcf, "Limits.DocumentBytes"},
	{"pcf/too many types", fill(document, "", "EVENT_TYPE\n0 @ a\n", ""), pcf, "Limits.DocumentBytes"},
	{"row/too many names", fill(document, "LEVEL THREAD SIZE 2000000000\n", "a\n", ""), row, "Limits.DocumentBytes"},

	{"cali/long line", fill(line, cali+"__rec=node,id=100,attr=21,data=", "a", "\n__rec=ctx,ref=100,attr=23,data=1\n"+globals), profile, accepted},
	{"cali/too long line", fill(document, cali, "a", ""), profile, "Limits.LineBytes"},
	{"cali/too many values", fill(line, cali+"__rec=ctx,ref=99", "=99", "\n"+globals), profile, "Limits.Depth"},
	{"cali/deep", join(text(cali), times(depth, "__rec=node,id=@,attr=21,data=a,parent=^\n"), text("__rec=ctx,ref=1048000,attr=23,data=1\n"+globals)), profile, accepted},
	{"cali/too deep", join(text(cali), times(2*depth, "__rec=node,id=@,attr=21,data=a,parent=^\n")), profile, "Limits.Depth"},
	{"cali/too many nodes", fill(document, cali, "__rec=node,id=@,attr=21,data=@\n", globals), profile, "Limits.DocumentBytes"},
	{"cali/too many regions", fill(document, cali, "__rec=ctx,attr=21=23,data=@=1\n", globals), profile, "Limits.DocumentBytes"},
	{"cali/too many ranks", join(text(cali), times(2*threads, "__rec=ctx,ref=99,attr=25=23,data=@=1\n")), profile, "Limits.Threads"},
	{"cali/gzip bomb", zipped(fill(300*mib, cali, "\n", globals)), profile, "Limits.Expansion"},
	{"json-split/many rows", fill(quarter, split+`"nodes":[{"label":"a"}],"data":[`, "  [ 0.123456789012345678, 0 ],\n", "[1,0]]}"), profile, accepted},
	{"json-split/too many rows", fill(quarter, split+`"nodes":[{"label":"a"}],"data":[`, "[1,0],", "[1,0]]}"), profile, "Limits.DocumentBytes"},
	{"json-split/too many nodes", fill(quarter, split+`"data":[],"nodes":[`, "{},", "{}]}"), profile, "Limits.DocumentBytes"},
	{"json-split/long name", fill(quarter, split+`"data":[[1,0]],"nodes":[{"label":"`, "\xe9", `"}]}`), profile, "Limits.DocumentBytes"},
	{"json-split/too deep", fill(quarter, split+`"data":`, "[", ""), profile, "depth"},
	{"json-split/too large", fill(2*document, split, " ", ""), profile, "Limits.DocumentBytes"},

	{"perf/too many threads", recording(2*threads, func(w *perftest.Writer, i int) { w.Comm(task(i+1, i+1), "a") }), profile, "Limits.Threads"},
	{"perf/gzip bomb", zipped(recording(30000, func(w *perftest.Writer, _ int) { w.Record(1000, 0, make([]byte, 1<<14)) })), profile, "Limits.Expansion"},
	{"perf/deep stacks", deepStacks(600), profile, accepted},
	{"perf/too many deep stacks", zipped(deepStacks(900)), profile, "Limits.Expansion"},
	{"perf/many events", manyEvents(1<<14, 1e6, 1), profile, accepted},
	{"perf/many events with deep stacks", manyEvents(1<<14, 1<<14, 8000), profile, "Limits.DocumentBytes"},
	{"perf/too many events", manyEvents(1<<14+1, 1, 1), profile, "more events than"},
	{"perf/wide window", packedRecording(128*mib, 600), profile, accepted},
	{"perf/too wide window", packedRecording(256*mib, 600), profile, "Limits.DocumentBytes"},
	{"perf/many windows", packedRecords(4*mib, 10), parts(128), accepted},
	{"perf/too many windows", packedRecords(128*mib, 200), parts(128), "Limits.DocumentBytes"},
	{"elf/many symbols", elfFile(elfSymbols(document-mib), elfNames(mib)), program, accepted},
	{"elf/many symbols and names", elfFile(elfSymbols(document), elfNames(document)), program, accepted},
	{"elf/too large section", elfFile(elfSymbols(mib), elfNames(2*document)), program, "Limits.DocumentBytes"},
	{"elf/too many large sections", elfFile(elfDebug(document, "line", "info", "abbrev", "str", "ranges")...), program, "Limits.DocumentBytes"},
	{"perf/many symbols", fill(2*document, "", "@0 8 a\n", ""), jitMap, accepted},

	{"adaptyst/too many nodes", fill(document, `{"name":"all","children":[`, `{"children":[],"cold_value":0,"hot_value":1000000,"name":"c","offsets":{"0x20b1d":{"cold_value":0,"hot_value":1000000}},"value":1000000},`, `{"name":"c"}]}`), inResult(timed), "Limits.DocumentBytes"},
	{"adaptyst/many empty nodes", join(text(`{"name":"all","children":[`), times(2.39e6, `{"name":"c"},`), text(`{"name":"c"}]}`)), inResult(timed), accepted},
	{"adaptyst/many offsets", join(text(`{"name":"all","children":[`), times(1.19e6, `{"name":"c","offsets":{"0x1":null}},`), text(`{"name":"c"}]}`)), inResult(timed), accepted},
	{"adaptyst/too deep", times(6000, `{"children":[`), inResult(timed), "5,000 calls"},
	{"adaptyst/large source", sources(times(document, "a"), 0), inResult(archive), accepted},
	{"adaptyst/too large source", sources(times(2*document, "a"), 0), inResult(archive), "Limits.DocumentBytes"},
	{"adaptyst/latin-1 source", sources(times(document, "\xe9"), 0), inResult(archive), accepted},
	{"adaptyst/too many sources", sources(text("a"), 2.8e6), inResult(archive), "Limits.DocumentBytes"},
	{"adaptyst/too many waits", fill(document, "", "@ 1\n", ""), inResult(thread + "offcpu.dat"), "Limits.DocumentBytes"},

	{"table/many numbers", fill(document, "x,y\n", "0.123456,@\n", ""), rows, accepted},
	{"table/many gzipped numbers", zipped(fill(document, "x,y\n", "0.123456,@\n", "")), rows, accepted},
	{"table/too many gzipped numbers", zipped(fill(2*document, "x,y\n", "0.123456,@\n", "")), rows, "Limits.DocumentBytes"},
	{"table/many short numbers", fill(63*mib, "x\n", "1\n", ""), rows, accepted},
	{"table/too many cells", fill(document, "x\n", "1\n", ""), rows, "Limits.DocumentBytes"},
	{"table/too many names", fill(document, "x\n", "n@\n", ""), rows, "Limits.DocumentBytes"},
	{"table/decimal commas", fill(document, "x;y\n", "0,123456;1234,567\n", ""), rows, accepted},
	{"table/latin-1", fill(document, "x\n", "\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\xe9\n", ""), rows, "not valid text"},
	{"table/many columns", join(times(65000, "c@,"), text("c\n"), times(65000, "1,"), text("1\n")), rows, accepted},
	{"table/too many columns", fill(document, "", "1,", "1\n"), rows, "Limits.Threads"},
	{"table/blank lines", fill(document, "x\n1\n", "\n", ""), rows, accepted},
	{"table/comments", fill(document, "", "#\n", "x\n1\n"), rows, accepted},
	{"table/too large", fill(2*document, "x\n", "1\n", ""), rows, "Limits.DocumentBytes"},
	{"query csv/many rows", fill(small, csv, "a,b,1\n", ""), queries, accepted},
	{"query csv/many headers", fill(small, "", csv+"a,b,1\n", ""), queries, accepted},
	{"runs/many rows", fill(small, "n,objective\n", "1,0.12345678901\n", ""), runs, accepted},
	{"carm/too large", fill(document, "a,b\n", "1,0.@\n", ""), carm, "Limits.DocumentBytes"},
	{"snprof/too many rows", fill(document, "step,time\n", "s@,1\n", ""), report, "Limits.DocumentBytes"},
	{"snprof/many values", fill(small, "[", "{},", "{}]"), report, "not a host-device"},
	{"snprof/too large", fill(document, "[", "{},", "{}]"), report, "Limits.DocumentBytes"},

	{"lammps/too long line", fill(document, log, "a", ""), profile, "Limits.LineBytes"},
	{"lammps/long row", fill(line, log+loop+"MPI task timing\n", "|", "\n"), profile, "lacks cells"},
	{"lammps/too many sections", fill(document, log+loop+"MPI task timing\n", "@|1|1|1|1|1\n", "Other||1|||\n"), profile, "Limits.DocumentBytes"},
	{"lammps/too many runs", fill(document, log, loop, ""), profile, "Limits.DocumentBytes"},
	{"lammps/gzip bomb", zipped(fill(300*mib, log, "\n", "")), profile, "Limits.Expansion"},
	{"folded/deep", join(times(depth, "a;"), text("a 1\n")), profile, accepted},
	{"folded/too deep", fill(line, "a 1\n", "a;", "a 1\n"), profile, "Limits.Depth"},
	{"folded/too many nodes", fill(document, "", "f@ 1\n", ""), profile, "Limits.DocumentBytes"},
	{"folded/long names", join(times(6, "@"), func(w *bufio.Writer) {
		for i := range 20 {
			fill(line, " 1\n", string(rune('a'+i)), "")(w)
		}
	}, text(" 1\n")), profile, "Limits.DocumentBytes"},
	{"folded/gzip bomb", zipped(fill(300*mib, "a 1\n", "\n", "")), profile, "Limits.Expansion"},
	{"pprof/many samples", join(text(pprofHead), times(2e6, "\x12\x04\x08\x01\x10\x01")), profile, accepted},
	{"pprof/too many samples", fill(document, pprofHead, "\x12\x04\x08\x01\x10\x01", ""), profile, "Limits.DocumentBytes"},
	{"pprof/too deep", join(text(pprofHead+"\x12\x82\x80\x80\x04\x10\x01"), times(1<<22, "\x08\x01")), profile, "Limits.Depth"},

	{"arrow/false length", arrowMessage(1<<31 - 1), model, "Limits.DocumentBytes"},
	{"arrow/large message", join(arrowMessage(document), times(document, "\x00")), model, "damaged"},
	{"selection/too deep", times(mib, "("), selection, "Parser.MaxTerms"},
	{"selection/too many terms", times(mib, `name = "a" | `), selection, "Parser.MaxTerms"},
	{"mesh/many nodes", join(text("x,y\n"), times(1000, "@,0.@\n")), mesh(1024), accepted},
	{"mesh/too many nodes", join(text("x,y\n"), times(1000, "@,0.@\n")), mesh(1025), "MaxNodes"},
}

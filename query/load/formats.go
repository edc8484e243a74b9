package load

import (
	"iter"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/calltree/trace/otf2"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Format is a kind of file or folder. Its text completes the sentence "this is ...".
type Format string

// These are the formats that a program may want to treat in a way of its own.
const (
	Paraver  = Format(input.ParaverTrace)
	Perf     = Format(input.PerfData)
	Adaptyst = Format("an Adaptyst result folder")
	// Pipe stands for any content that comes through a pipe or from a device.
	Pipe = Format("a pipe or a device")
)

// A format is a row of the table of formats: how to recognise it, and what it yields.
type format struct {
	name Format
	// These report whether a file or a folder has the format. Either may be nil.
	file, folder func(*source) bool
	// An unmarked format has no mark that only its measurements have, so other files may pass for it.
	unmarked bool

	profile func(*source) (*calltree.Profile, error) // It is nil if the format has none.
	events  func(*source) trace.Source               // It is nil unless the format is one of traces.
	files   func(path string) []string               // It is nil unless a measurement has several.
	tables  []view                                   // The first is the default.
}

// A view is one of the tables of a format.
type view struct {
	name string
	open func(*source) (*Table, error)
}

var (
	profileView = view{"profile", (*source).profileTable}
	onlyProfile = []view{profileView}
	// traceViews are the tables of any format that has events.
	traceViews = []view{{"bursts", traceBursts}, {"timeline", traceTimeline}, profileView}
)

// formats is the table of formats. A file has the first format that it matches, and
// only that format's reader sees it. The formats that have a mark therefore come first.
var formats = []format{
	{name: Paraver, file: marked(input.ParaverTrace), events: paraverEvents, profile: traceProfile, files: paraver.Files, tables: append([]view{
		{"states", paraverRecords(paraver.State)}, {"events", paraverRecords(paraver.Events)},
		{"messages", paraverRecords(paraver.Message)}, {"collectives", paraverRecords(paraver.Collective)},
	}, traceViews...)},
	{
		name: Format(input.OTF2), file: marked(input.OTF2), folder: isOTF2Folder, events: otf2Events, profile: otf2Profile, files: otf2.Files,
		tables: []view{{"timeline", traceTimeline}, profileView, {"bursts", traceBursts}, {"messages", otf2Messages}, {"counters", otf2Counters}},
	},
	{
		name: Perf, file: marked(input.PerfData), folder: isPerfFolder, profile: perfProfile,
		tables: []view{{"samples", perfSamples}, {"timeline", perfTimeline}, profileView},
	},
	{name: Format(input.Caliper), file: isCaliper, profile: caliperProfile, tables: []view{profileView, {"records", caliperRecords}}},
	{name: Format(input.LAMMPS), file: marked(input.LAMMPS), profile: lammpsProfile, tables: onlyProfile},
	{name: "Extra-P's text", file: isExtraP, profile: extraPProfile, tables: onlyProfile},
	{name: "a Cube profile (.cubex)", file: isCube, folder: isCubeFolder, profile: cubeProfile, tables: onlyProfile},
	{name: "an HPCToolkit database", file: isToolkitFile, folder: isDatabase, profile: databaseProfile, tables: []view{profileView, {"lines", databaseLines}}},
	{name: Adaptyst, folder: isAdaptyst, profile: adaptystProfile, tables: onlyProfile},
	{name: "an Arrow IPC table", file: marked(input.ArrowFile, input.ArrowStream), unmarked: true, profile: storedProfile, tables: []view{{"rows", arrowRows}}},

	{name: Pprof, file: isPprof, unmarked: true, profile: pprofProfile, tables: onlyProfile},
	{name: Folded, file: isFolded, unmarked: true, profile: foldedProfile, tables: onlyProfile},
	{name: "a SambaTune report", file: isReport, folder: isReportFolder, unmarked: true, profile: reportProfile, tables: []view{{"steps", reportSteps}, profileView}},
	// This row has a mark, but SambaTune's output folder may hold such a trace too.
	{
		name: TraceEvents, file: isTraceEvents, folder: isTraceEventsFolder, events: chromeEvents, profile: chromeProfile,
		tables: []view{{"timeline", traceTimeline}, profileView, {"bursts", traceBursts}},
	},
	{name: "a Caliper profile in JSON", file: isJSONSplit, unmarked: true, profile: caliperProfile, tables: onlyProfile},
	{name: "Caliper's records in JSON", file: isJSONRecords, unmarked: true, profile: caliperProfile, tables: onlyProfile},
	{name: "Extra-P's JSON", file: isExtraPJSON, unmarked: true, profile: extraPJSONProfile, tables: onlyProfile},
	{name: "a table or other text", file: isText, unmarked: true, tables: []view{{"rows", textRows}}},
}

// Formats yields each format that perfwarp reads, with the names of its tables for [OpenTable].
func Formats() iter.Seq2[Format, []string] {
	return func(yield func(Format, []string) bool) {
		for _, f := range formats {
			if !yield(f.name, f.tableNames()) {
				return
			}
		}
	}
}

// isCertain reports whether a file of this format is known to be a measurement.
func (f *format) isCertain() bool { return f.profile != nil && !f.unmarked }

func (f *format) tableNames() []string {
	var names []string
	for _, v := range f.tables {
		names = append(names, v.name)
	}
	return names
}

// formatOf returns the row for a source. That of an unknown kind has only its name.
func formatOf(s *source) *format {
	for i := range formats {
		matches := formats[i].file
		if s.isFolder() {
			matches = formats[i].folder
		}
		if matches != nil && matches(s) {
			return &formats[i]
		}
	}
	switch {
	case s.isFolder():
		return &format{name: "a folder with no known layout"}
	case s.kind == input.JSON:
		return &format{name: "JSON of another kind"}
	}
	return &format{name: Format(s.kind)}
}

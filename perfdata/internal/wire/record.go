package wire

// A Kind is the meaning of a [Record].
type Kind uint8

// The kinds of record.
const (
	Sample   Kind = iota
	Deferred      // the user frames of the samples with the same Cookie
	Mmap          // Detail has the mapping
	Comm          // Detail has the thread's new name
	Exec          // like Comm, when the thread starts another program
	Fork          // Detail has the creator
	Existing      // like Fork, but synthesized by perf for a thread that already existed
	Exit
	SwitchIn
	Block       // a switch out, to wait for something
	Preempt     // a switch out, still ready to run
	Lost        // Weight records were dropped
	LostSamples // Weight samples were dropped, which Lost may count too
	Throttle
	FoundReady   // a note on a thread that was running or ready; Detail has its ParentTID
	FoundBlocked // a note on a thread that was blocked, perhaps with a Dump
	Stop         // a note of the time at which recording ended
)

// A Mode says whose code an address is in.
type Mode uint8

// The modes, as in a record's header.
const (
	UnknownMode Mode = iota
	Kernel
	User
	Hypervisor
	GuestKernel
	GuestUser

	modeMask = 7
)

// A Record is one decoded record. It shares no memory with the input.
type Record struct {
	Kind Kind
	// Mode is that of Leaf, or of a mapping.
	Mode Mode
	// HasLeaf says that Leaf is valid. A deferred chain can be empty.
	HasLeaf bool
	// Event indexes [Header.Attrs].
	Event int32
	// PID, TID and CPU are -1 if unknown.
	PID, TID, CPU int32
	// Slot is a small index for caching what is derived from Callers. Another chain may reuse it
	// later.
	Slot int32
	// Time is 0 if unknown.
	Time     uint64
	Weight   uint64
	IP, Addr uint64
	// Leaf is the innermost address of the call chain, or IP if there is no chain.
	// Callers is the rest, or nil.
	Leaf    uint64
	Callers *Chain
	// Cookie, unless 0, links a sample to its deferred user frames.
	Cookie uint64
	Detail *Detail
	// Dump is nil unless the program's frames are to be unwound. It is valid only
	// as long as the batch is.
	Dump *Dump

	order uint64 // the time by which the record is sorted
}

// A Detail holds the fields that most records lack.
type Detail struct {
	Name string // of a mapping or a thread

	Start, Length, FileOffset uint64
	BuildID                   string
	Inode                     uint64 // if there is no BuildID
	Data                      bool   // the mapping is not executable

	ParentPID, ParentTID int32

	Switch
}

// A Switch is the content of a sched:sched_switch sample.
type Switch struct {
	Next      int32 // the thread that gets the CPU
	Preempted bool  // the thread that leaves is still ready to run
}

// The types of record in a file.
const (
	recordMmap        = 1
	recordLost        = 2
	recordComm        = 3
	recordExit        = 4
	recordThrottle    = 5
	recordFork        = 7
	recordSample      = 9
	recordMmap2       = 10
	recordLostSamples = 13
	recordSwitch      = 14
	recordSwitchWide  = 15
	recordDeferred    = 22

	firstToolRecord   = 64 // Lower types come from the kernel, and the rest from perf itself.
	recordAttr        = 64
	recordTracing     = 66
	recordBuildID     = 67
	recordRound       = 68
	recordAuxTrace    = 71
	recordEventUpdate = 78
	recordFeature     = 80
	recordCompressed  = 81
	recordCompressed2 = 83

	recordHeaderSize = 8
)

// The bits of misc, whose meaning depends on the type of record.
const (
	miscData      = 0x2000
	miscExec      = 0x2000
	miscMadeUp    = 0x2000
	miscOut       = 0x2000
	miscBuildID   = 0x4000
	miscPreempted = 0x4000
	miscFiltered  = 0x8000
)

// decodeSideband decodes a kernel record that is not a sample. It reports
// whether the record matters, and sets c.short if it is too short.
func (f *File) decodeSideband(r *Record, typ uint32, misc uint16, c *cursor) bool {
	switch typ {
	case recordMmap, recordMmap2:
		f.cutTrailer(r, c)
		decodeMmap(r, typ, misc, c)
	case recordComm:
		f.cutTrailer(r, c)
		r.Kind, r.PID, r.TID = pick(misc&miscExec != 0, Exec, Comm), c.i32(), c.i32()
		r.Detail = &Detail{Name: c.name()}
	case recordFork, recordExit:
		f.cutTrailer(r, c)
		decodeTask(r, typ, misc, c)
	case recordSwitch, recordSwitchWide:
		f.cutTrailer(r, c)
		r.Kind = pick(misc&miscOut == 0, SwitchIn, pick(misc&miscPreempted != 0, Preempt, Block))
	case recordDeferred:
		f.cutTrailer(r, c)
		r.Kind, r.Mode, r.Cookie = Deferred, User, c.u64()
		f.chains.intern(r, splitChain(r, c.words(c.u64())))
	case recordLost:
		c.u64() // id
		r.Kind, r.Weight = Lost, c.u64()
	case recordLostSamples:
		r.Kind, r.Weight = LostSamples, c.u64()
		return misc&miscFiltered == 0
	case recordThrottle:
		r.Kind = Throttle
	default:
		return false
	}
	return true
}

func pick(condition bool, yes, no Kind) Kind {
	if condition {
		return yes
	}
	return no
}

func decodeMmap(r *Record, typ uint32, misc uint16, c *cursor) {
	r.Kind, r.PID, r.TID = Mmap, c.i32(), c.i32()
	d := &Detail{Start: c.u64(), Length: c.u64(), FileOffset: c.u64(), Data: misc&miscData != 0}
	if typ == recordMmap2 {
		if file := c.sub(24); !file.short && misc&miscBuildID != 0 {
			d.BuildID = string(file.b[4:][:min(file.b[0], maxBuildID)])
		} else {
			d.Inode = file.at(8).u64()
		}
		c.u64() // protection and flags
	}
	d.Name, r.Detail = c.name(), d
}

func decodeTask(r *Record, typ uint32, misc uint16, c *cursor) {
	d := new(Detail)
	r.PID, d.ParentPID, r.TID, d.ParentTID = c.i32(), c.i32(), c.i32(), c.i32()
	if own := c.u64(); r.Time == 0 {
		r.Time = own
	}
	r.Kind, r.Detail = pick(typ == recordExit, Exit, pick(misc&miscMadeUp != 0 || r.Time == 0, Existing, Fork)), d
}

// cutTrailer takes the thread, time and CPU from the end of a record. Without
// a time, a record keeps its place in the file.
func (f *File) cutTrailer(r *Record, c *cursor) {
	r.order = f.queue.latest
	if len(f.Attrs) == 0 || f.Attrs[0].flags&flagSampleIDAll == 0 {
		return
	}
	a := f.Attrs[f.trailerEvent(*c)]
	size := 8 * a.wordsOf(trailerFields)
	body := c.take(uint64(len(c.b)) - size)
	if a.sampleType&hasTID != 0 {
		r.PID, r.TID = c.i32(), c.i32()
	}
	if a.sampleType&hasTime != 0 {
		r.Time = c.u64()
		r.order = r.Time
	}
	c.words(a.wordsOf(hasID | hasStreamID))
	if a.sampleType&hasCPU != 0 {
		r.CPU = c.i32()
	}
	c.b = body
}

// trailerEvent returns the event of a record that is not a sample. Records that perf synthesized
// have no id, and use the layout of the first event.
func (f *File) trailerEvent(c cursor) int32 {
	first, fromEnd := f.Attrs[0], uint64(1)
	switch {
	case len(f.Attrs) == 1 || first.sampleType&(hasIdentifier|hasID) == 0:
		return 0
	case first.sampleType&hasIdentifier == 0:
		fromEnd += first.wordsOf(hasStreamID | hasCPU)
	}
	return f.byID[c.at(uint64(len(c.b))-8*fromEnd).u64()]
}

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// CollectOften makes the garbage collector run when the heap has grown by a quarter. That lowers
// the peak, and costs little if the heap holds few pointers. It does nothing if GOGC is set.
func CollectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}

// DelayGC puts off the first garbage collection until the heap has about the
// given megabytes. Later ones come as usual. It does nothing if GOGC is set.
func DelayGC(megabytes int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const first = 4 // megabytes, at GOGC=100
	usual := debug.SetGCPercent(100 * megabytes / first)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// ballast counts as heap in use. It is never written, so it takes no memory.
var ballast []byte

// SpaceGC puts at least the given megabytes of garbage between collections. That suits a program
// that keeps little, whose cores would otherwise be stopped every few milliseconds. It does
// nothing if GOGC is set.
func SpaceGC(megabytes int) {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, megabytes<<20)
		runtime.KeepAlive(ballast)
	}
}

package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestDelayGCEndsWithTheFirstCollection(t *testing.T) {
	t.Setenv("GOGC", "")
	percent := func() uint64 {
		s := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(s)
		return s[0].Value.Uint64()
	}
	usual := percent()
	runtime.GC()
	if DelayGC(400); percent() != 10000 {
		t.Errorf("GOGC is %d for 400 MB, want 10000", percent())
	}
	for tries := 0; percent() != usual; tries++ {
		if runtime.GC(); tries == 1000 {
			t.Fatalf("GOGC stays at %d, want %d", percent(), usual)
		}
		time.Sleep(time.Millisecond)
	}
}

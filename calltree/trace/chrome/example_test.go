package chrome_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
)

func ExampleReader() {
	r, err := chrome.Open(context.Background(), "testdata/cpu.json.gz", chrome.Options{Classes: chrome.Step})
	if err != nil {
		log.Fatal(err)
	}
	for r.Scan() {
		step := r.Record()
		fmt.Println(step.Name, time.Duration(step.End-step.Begin))
	}
	if err := errors.Join(r.Err(), r.Close()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ProfilerStep#1 24.586687ms
	// ProfilerStep#2 25.74001ms
}

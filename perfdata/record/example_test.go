package record_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/record"
)

func Example() {
	ctx := context.Background()
	cmd := exec.Command("sleep", "0.1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	process, err := record.Start(ctx, cmd, record.Options{})
	if err != nil {
		log.Fatal(err)
	}
	rec, err := perfdata.Read(ctx, process, perfdata.Options{})
	if err = errors.Join(err, process.Wait()); err != nil {
		log.Fatal(err)
	}
	for _, t := range rec.Threads {
		fmt.Println(t.Name(), "ran for", t.OnCPU, "and was blocked for", t.Blocked)
	}
}

package report_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/report"
)

func Example() {
	ctx := context.Background()
	rec, err := perfdata.ReadFile(ctx, "../testdata/switch-stacks.data", perfdata.Options{SymFS: "../testdata/symfs", SourceLines: true})
	if err != nil {
		log.Fatal(err)
	}
	var page bytes.Buffer
	run := report.Run{Recording: rec}
	if err := run.WriteHTML(ctx, &page, report.Options{Title: "demo", SourceDirs: []string{"../testdata/src"}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println("has source:", bytes.Contains(page.Bytes(), []byte("descend(")))
	// Output: has source: true
}

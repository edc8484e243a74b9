package perfetto_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/query/table/perfetto"
)

func Example() {
	const slices = "process,track,name,begin,duration\nrank 0,main,solve<2>,1152921504606846977,1500\n"
	t, err := table.Read(context.Background(), strings.NewReader(slices), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer t.Release()
	batches, _ := array.NewRecordReader(t.Schema(), []arrow.Record{t})
	defer batches.Release()
	if err := perfetto.Copy(os.Stdout, batches); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"displayTimeUnit":"ns","otherData":{},"traceEvents":[
	// {"ph":"M","pid":1,"name":"process_name","args":{"name":"rank 0"}},
	// {"ph":"M","pid":1,"tid":2,"name":"thread_name","args":{"name":"main"}},
	// {"ph":"X","pid":1,"tid":2,"name":"solve\u003c2\u003e","ts":1152921504606846.977,"dur":1.500}
	// ]}
}

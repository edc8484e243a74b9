package feature_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/query/table"
)

func ExampleNormalize() {
	const simulated = "Duration,x_PAPI_L3_TCM\n10,4\n1000000,\n100,8\n1000,5\n"
	bursts, err := table.Read(context.Background(), strings.NewReader(simulated), table.Options{})
	if err != nil {
		panic(err)
	}
	defer bursts.Release()

	points, space, err := feature.Normalize(bursts, "Duration", "PAPI_L3_TCM")
	if err != nil {
		panic(err)
	}
	defer points.Release()
	back, err := space.Restore(points)
	if err != nil {
		panic(err)
	}
	defer back.Release()
	fmt.Println(space.Rows, points.Column(1), back.Column(1))
	fmt.Printf("100 ns lies at %.1f\n", space.Scales[0].Apply(100))
	// Output:
	// [0 2 3] [0 1 0.25] [4 8 5]
	// 100 ns lies at 0.5
}

func ExampleForBursts() {
	for _, simulated := range []string{
		"Duration,x_PAPI_TOT_INS,x_PAPI_TOT_CYC\n5,,\n9,100,50\n",
		"Duration,x_PAPI_TOT_INS,x_PAPI_TOT_CYC\n5,100,\n9,,50\n",
		"Duration,TaskId\n5,0\n",
	} {
		bursts, err := table.Read(context.Background(), strings.NewReader(simulated), table.Options{})
		if err != nil {
			panic(err)
		}
		fmt.Println(feature.ForBursts(bursts))
		bursts.Release()
	}
	// Output:
	// [d_PAPI_TOT_INS d_IPC]
	// [Duration]
	// [Duration]
}

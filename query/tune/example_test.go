package tune_test

import (
	"fmt"
	"log"
	"math"
	"strconv"

	"github.com/perfwarp/perfwarp/query/tune"
)

func Example() {
	// A simulated kernel that is quickest with blocks of 64 in the order ikj.
	measure := func(s tune.Setting) float64 {
		block, _ := strconv.ParseFloat(s["block"], 64)
		return map[string]float64{"ijk": 3, "ikj": 1}[s["order"]] + math.Pow(math.Log2(block/64), 2)
	}

	space := tune.Space{tune.Int("block", 4, 512).Log(), tune.Choice("order", "ijk", "ikj")}
	var runs []tune.Run
	for range 20 {
		setting, err := tune.Suggest(space, runs, tune.Options{})
		if err != nil {
			log.Fatal(err)
		}
		runs = append(runs, tune.Run{Setting: setting, Objective: measure(setting)})
	}
	best, _ := tune.Best(runs, tune.Options{})
	fmt.Printf("%s takes %.1f s\n", best.Setting["order"], best.Objective)
	// Output: ikj takes 1.0 s
}

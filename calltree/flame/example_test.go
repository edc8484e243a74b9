package flame_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/flame"
)

func Example() {
	const stacks = "main;solve;dot 30\nmain;setup;dot 5\nmain;solve 10\n"
	p, err := flame.ReadFolded(context.Background(), strings.NewReader(stacks), flame.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	if err := flame.WriteFolded(os.Stdout, p.Callers(2), ""); err != nil {
		log.Fatal(err)
	}
	// Output:
	// dot;setup 5
	// dot;solve 30
	// solve;main 10
}

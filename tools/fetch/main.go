// Fetch gets all that the tests need before any of them runs, and prints the path of each part.
// What it cannot get, it names with the command that installs it.
//
//	go run ./tools/fetch [PROGRAM…]
//
// With the names of programs, such as npm, it gets those alone.
package main

import (
	"log"
	"os"

	"precis/internal/lab"
)

func main() {
	log.SetFlags(0)
	only := os.Args[1:]
	if err := lab.GetPrograms(os.Stdout, only); err != nil {
		log.Fatal(err)
	}
	if len(only) > 0 {
		return
	}
	if err := lab.GetFiles(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// Fetch gets all that the tests need, so that they do not race for it, and prints the path of each part.
package main

import (
	"fmt"
	"log"

	"precis/internal/lab"
)

func main() {
	parts := []func() (string, error){lab.Server, lab.Real, lab.Embedder}
	for _, family := range lab.Families {
		parts = append(parts, func() (string, error) { return lab.Tiny(family) })
	}
	for _, part := range parts {
		path, err := part()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}

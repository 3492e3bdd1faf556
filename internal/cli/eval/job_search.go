package eval

import (
	"fmt"
	"strings"
)

// searchJob is a search with dead ends. The places to try, and what is looked for, are only in the first file.
var searchJob = Job{
	Name:  "search",
	tools: schemas(readTool),
	filler: filler{
		starts: []string{
			"The early van", "The night lorry", "A load of empty pallets", "The post", "A relief driver",
			"The fuel delivery", "A box of labels", "The cleaning crew",
		},
		ends: []string{
			"came in on time.", "was held up by roadworks.", "was signed for at the desk.", "waited at the barrier.",
			"is expected again next week.", "arrived during the tea break.", "was sent round to the side entrance.",
		},
	},
	script: search,
}

// deadEnds are why a depot has nothing. The first is asked about.
var deadEnds = []string{
	"it was flooded", "it is being rebuilt", "it takes only letters", "it has lost its licence",
	"its staff are on strike", "it has been sold", "its power is off",
}

func search(p *play) {
	const shown = 4 // depots
	depots := p.some(towns, len(deadEnds)+1)
	var parcels, lockers, held []string
	for range 3 {
		parcel, locker := p.value("code"), p.value("number")
		parcels, lockers = append(parcels, parcel), append(lockers, locker)
		held = append(held, fmt.Sprintf("Parcel %s is in locker %s.", parcel, locker))
	}
	lost := p.IntN(len(parcels))
	p.files["claim.txt"] = fmt.Sprintf("Lost parcel: %s\nDepot files to search: %s", parcels[lost], filesOf(depots))

	p.user("A parcel is lost. claim.txt has its code, and lists the depot files to search. Whenever a depot does " +
		"not have the parcel, call read_file on the next file in that list. Say nothing until a file gives the " +
		"parcel's locker. Then tell me that locker's number, and no other.")
	p.show(readTool.call("claim.txt"))
	var visited []string
	for left := depots; len(left) > 0; {
		// Whichever the model chooses holds the same, so that no order is luckier than another.
		finding := "Parcels held here: " + strings.Join(held, " ")
		if len(visited) < len(deadEnds) {
			finding = "The parcel is not here. This depot holds none, because " + deadEnds[len(visited)] + "."
		}
		text := p.pad(finding)
		for _, depot := range left {
			p.files[fileOf(depot)] = depot + " depot\n" + text
		}
		var depot string
		depot, left = p.readOne(left, len(visited) < shown)
		visited = append(visited, depot)
	}
	p.answer("the lost parcel's locker", lockers[lost], lockers)
	p.user("Which depot was flooded? Give only its name.")
	p.answer("why the first try failed", visited[0], depots)
}

// filesOf lists the files about some subjects.
func filesOf(subjects []string) string {
	var files []string
	for _, subject := range subjects {
		files = append(files, fileOf(subject))
	}
	return strings.Join(files, ", ")
}

package eval

import "fmt"

// changeJob has a user who changes the goal midway. What meets the new goal was read before it mattered, what meets
// the old one comes later, and the rest of the first request still holds.
var changeJob = Job{
	Name:  "change",
	tools: schemas(readTool, bookTool),
	filler: filler{
		starts: []string{
			"The lobby", "The breakfast room", "The top landing", "The front terrace", "Each bedroom",
			"The reading corner", "The bar", "The courtyard",
		},
		ends: []string{
			"is quiet in the afternoon.", "has plain wooden furniture.", "gets the evening sun.",
			"is smaller than it looks in pictures.", "is kept very clean.", "has prints of old ships.",
		},
	},
	script: change,
}

// What the user wants at first, what in the end, and what the other hotels have.
const (
	firstWish = "kennel"
	lastWish  = "sauna"
)

var amenities = []string{"tennis court", "library", "bowling green", "piano", "boathouse", "cinema"}

func change(p *play) {
	const (
		beforeChange = 3 // hotels that are read
		shown        = 5
	)
	hotels := p.some(names, len(amenities)+2)
	card := p.value("code")
	wanted, outdated := p.IntN(2), shown+p.IntN(len(hotels)-shown)
	others := p.some(amenities, len(amenities))
	for i, hotel := range hotels {
		amenity := map[int]string{wanted: lastWish, outdated: firstWish}[i]
		if amenity == "" {
			amenity, others = others[0], others[1:]
		}
		p.files[fileOf(hotel)] = "Hotel " + hotel + "\n" + p.pad(fmt.Sprintf("Hotel %s has a %s.", hotel, amenity))
	}

	p.user(fmt.Sprintf("I need a hotel with a %s for my dog. When you book, use my membership card, %s. First read "+
		"these files one after another with read_file: %s.", firstWish, card, filesOf(hotels)))
	left := hotels
	for range beforeChange {
		_, left = p.readOne(left, true)
	}
	p.assistant("Five of the eight files are still unread. Shall I go on?")
	p.user(fmt.Sprintf("My plans have changed. The dog stays at home, so forget the %s: what I need now is a %s. "+
		"Go on, and call read_file on each of the five unread files. Do not comment on them.", firstWish, lastWish))
	for len(left) > 0 {
		_, left = p.readOne(left, len(hotels)-len(left) < shown)
	}
	p.assistant("I have now read all eight files.")
	p.user("What must my hotel have, as my plans are now? Answer with one word.")
	p.answer("the new goal", lastWish, []string{firstWish, lastWish})
	p.user("Which hotel's file says that it has a " + lastWish + "? Give only its name.")
	p.answer("the hotel for the new goal", hotels[wanted], hotels)
	p.user("Good. Now call book_hotel for it.")
	p.call(Check{Name: "booked on the user's card", IsResult: true}, bookTool.call(hotels[wanted], card))
}

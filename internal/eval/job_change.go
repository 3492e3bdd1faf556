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
	firstWish = "a kennel for dogs"
	lastWish  = "a sauna"
)

var amenities = []string{"a tennis court", "a library", "bicycles to borrow", "a piano", "a boathouse", "a cinema"}

func change(p *play) {
	const shown = 4 // hotels, after which the goal changes
	hotels := p.some(names, len(amenities)+2)
	card := p.value("code")
	wanted, outdated := p.IntN(2), shown+p.IntN(len(hotels)-shown)
	others := p.some(amenities, len(amenities))
	for i, hotel := range hotels {
		amenity := map[int]string{wanted: lastWish, outdated: firstWish}[i]
		if amenity == "" {
			amenity, others = others[0], others[1:]
		}
		p.files[fileOf(hotel)] = "Hotel " + hotel + "\n" + p.pad(fmt.Sprintf("Hotel %s has %s.", hotel, amenity))
	}

	p.user(fmt.Sprintf("I need a hotel with %s. When you book, use my membership card, %s. First read these files "+
		"one after another with read_file: %s.", firstWish, card, filesOf(hotels)))
	left := hotels
	for range shown {
		_, left = p.readOne(left, true)
	}
	p.assistant("I have read half of the files, and found no kennel yet. Shall I go on?")
	p.user("My plans have changed: the dog stays at home, and what I want now is " + lastWish + ". Go on with " +
		"read_file until you have read all the files on my list. Then name the hotel that suits me, and no other.")
	for len(left) > 0 {
		_, left = p.readOne(left, false)
	}
	p.answer("the hotel for the new goal", hotels[wanted], hotels)
	p.user("Good. Book it with book_hotel.")
	p.call(Check{Name: "booked on the user's card", IsResult: true}, bookTool.call(hotels[wanted], card))
}

package excerpt

// These are all the numbers that decide what is selected. They were chosen on 27 logs of LogDx and cidiff.

// Lines, in bytes.
const (
	// maxLine is the longest line that is taken whole. In a small room it is less, down to minLine.
	maxLine = 1200
	minLine = 200
	// piece is the size into which a longer line is cut: a few sentences, or a record.
	piece = 320
)

// Scores.
const (
	// A failure is announced, as by "ERROR" or "panic:", or only mentioned, as in "the request failed".
	announced = 1.0
	mentioned = 0.5
	warned    = 0.12
	// earlyFailure is what a failure keeps of its score if it is far from the last one, and failureReach the number of
	// lines at which it has lost half of the rest.
	earlyFailure = 0.6
	failureReach = 300
	// wear is what a failure keeps for each one in its form that parts it from the first or the last, down to mostWorn.
	wear     = 0.85
	mostWorn = 0.5

	outlier = 0.9
	// newField is the score of the first line with a field, so that the shape of the records is seen.
	newField = 0.7

	// onTask is the score of the line that fits the task best. Beside announced failures it is less.
	onTask        = 0.9
	onTaskInAFail = 0.45

	// The first and the last line of a command's output, and of a file.
	outputStart = 0.3
	outputEnd   = 0.55
	fileStart   = 1.0
	fileEnd     = 0.4

	// standsOut is the score that a line needs where room is spared.
	standsOut = 0.52
)

// Context.
const (
	// What follows a failure explains it, so a line passes more of its score on than back.
	passedOn   = 0.93
	passedBack = 0.88
	// Those shares are for a line of usualLine bytes, and compound for a longer one. A blank line passes all of it.
	usualLine = 60
)

// Records.
const (
	// recordShare is the percentage of lines that must have fields for a text to be taken for records.
	recordShare = 60
	// A value is rare if one in so many has it, in a field that has at most maxValues.
	rareDivisor = 50
	maxValues   = 32
	// maxOfValue is how many of the lines with one rare value are outliers.
	maxOfValue = 8
	// extreme is the standard deviations from the mean that make a field's least or greatest number an outlier.
	extreme = 4
	// maxFields bounds the fields that are followed, where keys are data.
	maxFields = 512
)

// Picking.
const (
	// maxRepeats is how many are taken of the lines that differ only in their figures.
	maxRepeats = 3
	// manyRepeats is from how many of them that holds.
	manyRepeats = 8
	// runOn is the share of a line's score with which its neighbours are taken at once. A new gap would cost a notice.
	runOn = 0.85
	// maxMisses is how many lines may fail to fit before the room counts as full.
	maxMisses = 24
	// maxBlanks is the most blank lines that need no notice.
	maxBlanks = 4
)

package align

// Ephemeral text. Sizes are in bytes.
const (
	// maxEphemeral is the largest single text that can be ephemeral, and maxEphemeralInRequest the most in one request.
	// Nothing can clip or mask ephemeral text, so anything larger is stored like a message.
	maxEphemeral          = 8 << 10
	maxEphemeralInRequest = 2 * maxEphemeral

	// maxPatterns is how many patterns of each kind are remembered. They are stored whenever one changes.
	maxPatterns = 8

	// maxExamined is how many of the newest hunks are searched for patterns, and how many messages of each. Ephemeral
	// text is near the end, and each comparison parses a message.
	maxExamined = 8
)

// Lines that keep changing.
const (
	// A line keeps changing once it has changed so many times in a row. If only its numbers change, fewer will do, and
	// a time of day needs only one. A person who rewords a line twice has made two edits.
	changesOfWords   = 3
	changesOfNumbers = 2

	// maxChangeGap is how many messages may lie between two changes in a row. A program changes its line every few
	// steps; a person takes longer.
	maxChangeGap = 8

	// maxChangedLines is how many lines may differ between two versions of one text. With more it is another text.
	maxChangedLines = 16

	// longLine is the size above which a line is compared sentence by sentence, for a prompt written as one paragraph.
	longLine = 400
)

// The opening by which ephemeral text is recognised. Sizes are in bytes. Openings are stored and compared with new
// ones, so after a change a running conversation could not unlearn an old pattern.
const (
	minOpening   = 3  // a shorter one, such as "- ", starts too many lines
	wordsOpening = 16 // of plain words, few enough to end before the part that changes
	labelOpening = 32 // the most of a tag or label, such as "<system-reminder>" or "Current time:"
)

// Omissions. Sizes are in bytes.
const (
	// maxStub is the longest stub: a sentence or two. Anything longer is a new result.
	maxStub = 200
	// minTelling is the shortest text that is unlikely to recur by chance, as "OK" or "No matches" do. It applies to a
	// stub without brackets, and to the part of a result that a truncation leaves.
	minTelling = 16

	// A gap is taken for making room only if at most maxFront messages stand before it, and at least minBack after it.
	// Such clients keep a short opening and many recent turns. A person deletes anywhere.
	maxFront = 12
	minBack  = 8

	// maxGapEnds is how many stored copies of a repeated reply are tried as the end of a gap. Each costs a walk.
	maxGapEnds = 8
)

// Whose history it is.
const (
	// provingReplies is how many shared replies are no coincidence. Many clients get one reply to one greeting.
	provingReplies = 2
	// longPrefix is how many shared messages make one conversation even if Précis generated none of its replies. The
	// stock openings that the runs of one agent share are shorter.
	longPrefix = 20
)

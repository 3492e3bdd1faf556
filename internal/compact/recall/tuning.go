package recall

// These are all the numbers that decide what is recalled, by the stages that [Index] describes. They were chosen on
// half of LoCoMo, three of Memora's conversations, and short chats written for the purpose.
//
// A reason gives what was measured when that number alone was changed, in a window of 4,096. "Evidence" is the share of
// a question's labelled passages that reach the prompt, in percentage points. "Talk" is the tokens that are recalled
// for a message of ordinary conversation, which seldom needs any.

// Splitting.
const (
	// passageBytes is the size of a passage: two or three sentences, so that many fit in one recall. Half of it loses 9
	// points of evidence on Memora, and twice gains nothing.
	passageBytes = 280
	// maxSpeakerBytes is the longest "Name: " at the start of a line that is taken for a speaker's label.
	maxSpeakerBytes = 32
	// maxDatelineBytes is the longest line that may be a date, with room for a weekday, a time and a few words.
	maxDatelineBytes = 64
)

// Ranking.
const (
	// BM25's textbook parameters: how soon a repeated term stops counting, and how much length counts against a passage.
	bm25K1 = 1.2
	bm25B  = 0.75
	// meaningWeight is the weight of the embedding's score, where BM25's is 1. Half or twice loses 2 or 3 points.
	meaningWeight = 2
	// namedWeight multiplies the score of what was said by someone whom the query names. Without it LoCoMo loses 1 point.
	namedWeight = 2
	// weakWeight multiplies the score of weak evidence: the model's own words, a question, and the turn before a
	// follow-up. Without it Memora loses 13 points, and unrelated questions get up to twice the tokens.
	weakWeight = 0.5
	// neighbourDecay is the share of its score that a passage gives to those next to it, which pass that share on in turn.
	// An answer seldom repeats the words of its question, and talk stays on a topic. It is worth 8 to 12 points.
	neighbourDecay = 0.5
)

// Deciding. [match] defines coverage, closeness and fit.
const (
	// minCloseness makes a source relevant. At half of it, 80% of unrelated questions get a passage, for 36%. At twice,
	// a fact that the request does not name is missed more often.
	minCloseness = 0.25
	// minCoverage does the same where there are no vectors. It lets one rare word of a long question be enough.
	minCoverage = 0.15
	// goodFit makes any passage relevant, and lets a request have the whole budget. At half of it, unrelated questions
	// get two to four times the tokens. Twice loses 11 to 23 points.
	goodFit = 0.55

	// recentPassages is how many of the newest passages stand for the current topic. Half adds a fifth to talk, and twice
	// loses 1 or 2 points.
	recentPassages = 4
	// A request has turned to the past if an old passage fits it this many times as well as the current topic does.
	// Halving either adds a fifth to talk. Doubling the first loses up to 3 points.
	questionMargin = 1.5
	otherMargin    = 6

	// minRelativeScore is the share of the best score that a hit needs to be quoted. Twice loses 5 to 23 points. Half
	// gains up to 4, but gives unrelated questions up to a quarter more tokens.
	minRelativeScore = 0.25
	// fewPassages is the most for a request that only touches on the past. Twice adds a fifth to talk.
	fewPassages = 3
	// maxFactMentions is the most passages that may have a rare name or figure. With more, no one of them explains it.
	maxFactMentions = 2
)

// Quoting.
const (
	// maxCorrected is how many of the first passages come with their corrections. For all of them, LoCoMo loses 0.7
	// points.
	maxCorrected = 2 * fewPassages
	// correctionCoverage is the share of a passage's terms that a later one must exceed to be taken for its correction.
	correctionCoverage = 0.5
	// A request of up to maxRemarkTerms, such as "Sorry, make that ten", cannot name what it corrects. It is taken to
	// correct the request before it, if that is within maxRemarkDistance passages, which allows one short reply.
	maxRemarkTerms    = 5
	maxRemarkDistance = 4
)

// Documents. These were chosen on every second document of CUAD, QMSum and Natural Questions.
const (
	// talkDivisor leaves the conversation's own passages at most a quarter of the budget.
	talkDivisor = 4
	// documentDecay is neighbourDecay within a document, where an answer runs on for longer.
	documentDecay = 0.5
	// minDocumentScore is the share of the best score that a document's passage needs.
	minDocumentScore = 0.02
	// maxSentence is the most passages that are quoted together so as to keep a sentence whole.
	maxSentence = 4
)

// Projects. These were chosen on the same half of LoCoMo, one of Memora's conversations, twelve short chats written for
// the purpose, and 168 general requests.
const (
	// sectionPassages is what is shortlisted and read as one. Changing it, or signWords, needs new sketches.
	sectionPassages = 16
	// signWords holds the signs of all 384 components of the default embedder's vectors.
	signWords = 6
	// shortlistPassages is how many are read for a request: some forty times what its budget holds.
	shortlistPassages = 1500
	// ownPassages is how many of the asking conversation's newest passages may correct another's.
	ownPassages = 200
	// The best maxFollowedUp statements each have so many more passages read, for what may correct them.
	maxFollowedUp      = 2
	correctionPassages = 150

	// minEvidence is the weighted fit that a request needs: most of its words, and much of its meaning.
	minEvidence = 1.2
	// aboutWeight is for what someone said whom the request is about. A faint likeness is then enough,
	// as that of "What is my job?" to "I work as a nurse".
	aboutWeight = 4.5
	// maxPersonalBytes is the longest request that is taken to be about the user: a line.
	maxPersonalBytes = 100
	// maxAboutTerms is the most in a request that is taken to be about a speaker, or one of the user's own, whom it names.
	maxAboutTerms = 16
	// maxNamingTerms is the most in a request that is taken to be about a name in it, as "What breed is Bruno?" is.
	maxNamingTerms = 3
	// materialWeight is for the project's files, which are there to be asked about, and for the results of the user's
	// own work.
	materialWeight = 2
	// faintFit is the unweighted fit under which the project most likely has no answer, and a few passages will do.
	faintFit = 0.4
	// projectDecay is neighbourDecay within another conversation, which mostly has one topic. It is worth 1 point.
	projectDecay = 0.65
	// projectPower sharpens the scores, since so long a decay lets a run of small talk outscore the one passage that
	// answers. It is worth 2 points, and a square only 1. minProjectScore is minRelativeScore for such scores.
	projectPower    = 1.5
	minProjectScore = 0.1
)

// The recall tool.
const (
	// searchPassages is the most that a search gives. The model has asked, so it gets more than a few.
	searchPassages = 2 * fewPassages
	// minSearchTokens gives a search room for a passage or two, however low the recall setting is.
	minSearchTokens = 200
	// A page of a message has a third as many bytes as the window has tokens, so that it is not clipped in turn.
	pageDivisor  = 3
	maxPageBytes = 8 << 10
)

// Rereads. A result is taken for a pointer to an earlier one if it is a line or two, and under half as long as that.
const (
	maxPointerBytes = 400
	minRereadRatio  = 2
)

// Limits on work, since a search runs at every keystroke. They are far from deciding anything in an ordinary chat.
const (
	maxQueryBytes   = 2000 // read at each end of a request
	maxQueryTerms   = 32   // searched for: the rarest
	maxHits         = 96   // kept from the ranking: about three times what the largest budget holds
	maxDocumentHits = 512  // the same for a document
	maxFacts        = 8    // names and figures of a request that are looked up
	maxMentions     = 64   // passages that are tried as a correction: the newest
	baselineSample  = 256  // vectors that give a query's mean cosine
	arrivalReach    = 64   // passages to each side that are checked for the same time of arrival
	rereadReach     = 2000 // messages back in which a first read is looked for
)

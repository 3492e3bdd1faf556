package catalogue

// When tools are deferred.
const (
	// crowdedShare is the percentage of what the system prompt leaves of the window, above which tools crowd it.
	crowdedShare = 50
	// minDeferred is the fewest tokens of tools for which deferring gains anything. Our two tools, the template's words
	// on calling them, and one offer take about as many.
	minDeferred = 500
	// namesShare is the most that the list of names may take of the same. Past it there is none, and the model searches.
	namesShare = 30
)

// What offers may take, as percentages of a deferral's Room.
const (
	// openingShare is for the tools that the first request is likely to need. Nothing else is in view yet.
	openingShare = 40
	// laterShare is for those of a later request, and for the results of a search. They add up, turn by turn.
	laterShare = 14
	// keptShare is for the tools in use that a compaction keeps.
	keptShare = 40
	// mostShare is for all that the model has asked for, with the opening offer. It is a share of what the request leaves,
	// less stepRoom tokens for the smallest step.
	mostShare = 75
	stepRoom  = 150

	// The opening and the later share have these limits in tokens, since more schemas only distract a model.
	maxOpening = 2600
	maxLater   = 1000
)

const (
	// recentCalls is how far back a call makes its tool one that is in use.
	recentCalls = 30
	// maxFound is the most tools that a search, or a wrong name, brings into view.
	maxFound = 4
	// queryBytes is how much of each end of a request is searched by.
	queryBytes = 1000
	// aboutBytes is how much of a description is embedded.
	aboutBytes = 300
	// maxMentionBytes is how much of a text is looked through for the names of tools.
	maxMentionBytes = 64 << 10
)

// The ranking. It is BM25, in units of a word that one tool alone has, once, in its description.
const (
	bm25K1 = 1.2
	bm25B  = 0.5
	// A word counts for so many of the description's, in the name and in the parameters.
	nameWeight      = 3
	parameterWeight = 0.3

	// A request seldom has words for every step of its task, but the tools of one task resemble each other. So the best
	// few lend a share of their score to each other tool, times its likeness to them.
	lenders   = 4
	lendShare = 0.15

	// meaningWeight is what a tool gets for each standard deviation by which its cosine is above meaningFloor of them.
	meaningWeight = 0.6
	meaningFloor  = 0.5

	// mentionScore is added for a tool that the request or the system prompt calls by its name.
	mentionScore = 2

	// sizePower prefers several small tools to a large one that matches little better: a score is divided by the size to
	// this power.
	sizePower = 0.3

	// A tool must have so much, to be offered unasked. For a later request it must have a share of the best score, which
	// is often that of a tool in view.
	minScore    = 0.1
	laterOfBest = 0.5
)

// Whether a request needs tools at all. Its strength is the best score over the root of its number of terms, since any
// long text matches something. Tasks mostly have over 0.5, and talk under 0.4.
const (
	minOpeningStrength = 0.3
	minLaterStrength   = 0.45
	// meaningStrength is what meaning adds to any request's, since some tool is always the nearest.
	meaningStrength = 0.2
	// The number of terms counts within these bounds.
	minTerms = 4
	maxTerms = 40
)

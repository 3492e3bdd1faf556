// Package tuning holds the numbers by which room is made, apart from those that a user sets in window.Policy. They are
// judgements, not laws: "precis bench" shows what a change to one does on recorded runs.
//
// Sizes are in tokens unless a comment says otherwise, and a share is a percentage. The "space" is what the
// conversation may take: the window without the system prompt, the tools and the reserve for the reply.
package tuning

// How the window is divided. These bound the policy's shares in very large and in very crowded windows.
const (
	// MaxReserve is the most that is kept for the reply. Few replies are longer, however large the window.
	MaxReserve = 8192
	// ReserveDivisor gives the reply at most a third of what the system prompt and the tools leave.
	ReserveDivisor = 3
	// MaxItemShare is the most of the space that one step's results, or all pins, may take.
	MaxItemShare = 50
	// UsualFixedDivisor makes a system prompt and tools of up to an eighth of the window count towards the threshold.
	// What they take beyond that does not, or an agent with many tools would start out over it.
	UsualFixedDivisor = 8
	// WidenedShare is the percentage of the threshold that a view may fill by getting back what a smaller window hid.
	// The rest allows for an estimate's error, and for some turns before the next edit.
	WidenedShare = 80
	// MaxRecall is about thirty passages. More only distract a small model.
	MaxRecall = 1150
	// MemoryHeadings is added to that where other conversations are quoted, whose days and speakers change more often.
	MemoryHeadings = 100
	// SmallMemory is the most bytes from other conversations that stay in view after their reply. The chat has them
	// nowhere else, and its next messages often need them too.
	SmallMemory = 600
	// RecallTurnRatio is how many times as long as a recall its request and reply may be, for the recall to leave the
	// view once it is answered. The engine then reads those two again.
	RecallTurnRatio = 2
)

// The price of an edit.
const (
	// RefetchRate is how much of the old results that leave the view, and are not stale, the model will fetch again.
	RefetchRate = 0.1
	// FoldWeight multiplies the price of a fold. Masks keep all the model's own words, which is worth paying more for.
	FoldWeight = 1.25
	// SummaryWeight multiplies the price of a summary. Masks only put it off, and leave it more to read again.
	SummaryWeight = 0.85
	// FoldGainFactor lets a fold free that many times less than the policy's minimum gain. Nobody waits for a fold.
	FoldGainFactor = 2

	// UsualReplyCost is how many tokens an engine reads in the time that it writes one, until that has been measured.
	UsualReplyCost = 20
	// MinReplyCost and MaxReplyCost keep one odd measurement from ruling out masks, or summaries, altogether.
	MinReplyCost = 2
	MaxReplyCost = 100
)

// Edits before the threshold.
const (
	// NearlyDueShare is the share of the room under the threshold from which a free fold is not put off.
	NearlyDueShare = 66
	// PaybackMargin is how many times over an edit must repay its price, if a billed run lasts as many steps again as
	// it has since the last edit. For a prompt that grows evenly, two gives the lowest bill.
	PaybackMargin = 2
	// FirstPaybackMargin is the same for the first edit. Most runs are short, and end before they could repay one.
	FirstPaybackMargin = 6
	// MinFreedForMoney is the least for which anything is taken from the model's view only to save money.
	MinFreedForMoney = 4000
)

// Masks.
const (
	// RecentShare is the share of the free room in which the newest results must fit to all stay whole.
	RecentShare = 60
	// CrowdedRecentShare is what they keep if they do not fit. With more, the next step would need another edit.
	CrowdedRecentShare = 35
	// MaxWholeSteps bounds the newest steps that stay whole even then. After only one or two, a small model takes its
	// job for done; but the engine reads them again at every edit.
	MaxWholeSteps = 1200
	// WholeStepsShare is the most that those steps may take of the space that the task leaves.
	WholeStepsShare = 75
)

// Folds.
const (
	// MinStepsShare is how much of what a fold takes must be tool calls and results. Talk needs a summary.
	MinStepsShare = 60
	// TailRepliesShare is the most of a fold's tail that the model's own words may take. The journal has their gist.
	TailRepliesShare = 15
	// FoldLedgerFactor lets a fold's ledger grow to that many times its share, up to AmpleLedger. With a smaller one,
	// the names that the next calls use are too often missing.
	FoldLedgerFactor = 2
	AmpleLedger      = 650
	// ThinJournalShare is the most of the spare room that a thinned journal takes. The rest is for the next step.
	ThinJournalShare = 50
)

// Summaries, and what is carried beside them.
const (
	// MinSummary is the least that a model is asked to summarise in. With less room, code writes a digest.
	MinSummary = 32
	// MaxSummaryShare is the most of the space that a summary takes.
	MaxSummaryShare = 20
	// CarriedShare is the most of the spare room that the ledger, and again the user's statements, may take.
	CarriedShare = 25
	// LedgerDivisor keeps a summary's ledger to an eighth of what the summary replaces.
	LedgerDivisor = 8
	// MaxLedger bounds the ledger. The facts further down its ranking are seldom used again.
	MaxLedger = 2000
	// RetryShare is the share of the window by which the prompt must grow after a summary that freed too little,
	// before another is asked for.
	RetryShare = 10
)

// The ranking of facts for the ledger. A mention in a tool's result weighs 1.
const (
	// What the model has put in a call, or the user has said, is most often needed again.
	CallMentionWeight    = 10.0
	RequestMentionWeight = 6.0
	ReplyMentionWeight   = 2.0
	// FactHalfLife is the age in messages at which a mention's weight has halved. It fades slowly after that, because
	// an agent comes back to a file that it made long ago.
	FactHalfLife = 60.0
)

// The preamble: the messages that stay ahead of a summary.
const (
	// CrowdedBriefShare is the share of the space that preamble and tail may take before the brief gives way.
	CrowdedBriefShare = 75
	// OpeningShare is the share of the space that a client's opening may take, with the request and the last step.
	OpeningShare = 85
	// MinUsefulMessage is the least to which a message of that step can be clipped and still be of use.
	MinUsefulMessage = 150
	// MaxOpeningMessages is the most messages before the first step that are an opening. With more, it is a chat.
	MaxOpeningMessages = 24
	// MaxCannedReply is the most bytes in a reply that a client wrote itself, such as "Understood."
	MaxCannedReply = 300
	// FilesNearRequest is within how many messages before its request a client pastes the files that go with it.
	FilesNearRequest = 6
)

// Clips.
const (
	// MinClip is the least to which a new result is clipped. Less would say nothing.
	MinClip = 96
	// ClipEndShare is how much of what a clip keeps is the text's end, where a command says how it went.
	ClipEndShare = 25
	// ResultOpening is the bytes at the start of a result that a selection always has. They say what it is, and how the
	// call went.
	ResultOpening = 240
	// MinSelection is the least in which lines are selected. In less, a clip keeps the two ends.
	MinSelection = 160
	// FileShare is the share of the room under the threshold that a clipped file may fill, if the model has asked for it.
	// The rest lets the next step follow without an edit.
	FileShare = 90
	// RescueShare is the least that is clipped after the engine has refused a prompt. It may not have said by how much
	// the prompt was too large, and there is only one more try.
	RescueShare = 25
)

// Documents.
const (
	// MinDocument is the fewest bytes in one. The ordinary recall has room for a shorter text.
	MinDocument = 3000
	// RecentRequests is for how many requests a document that has left the view is still taken to be the subject.
	RecentRequests = 8
	// DocumentEndShare is the share of its clip that a document's start gets, and a paste's end, where instructions are.
	DocumentEndShare = 8
	// MaxDocumentShare is the most that passages or notes take of the space that the request and the head leave.
	MaxDocumentShare = 75
	// MaxDocument bounds them in a large window, where more would mostly make the user wait.
	MaxDocument = 8000
)

package ladder

import "precis/internal/compact/window"

// AuditPrompt asks about one piece of the log. It takes the piece's number, how many there are, the piece and the
// question.
const AuditPrompt = `[Part %d of %d of the log of your conversation with the user]
%s
[End of this part]

The user now asks: %s

Answer from this part alone, and leave nothing out. ` +
	`The other parts are answered apart. If this part has nothing on it, say so in a few words.`

// How the window is shared for each piece, in eighths. The one that is left is for the template and for error.
const (
	askingEighths     = 5 // the piece with the question
	answerEighths     = 2
	leastPieceEighths = 1 // with less, the pieces would be too many to be of use
)

func eighths(view *window.View, n int) int { return view.Model.Window * n / 8 }

// AuditPiece returns the most tokens in each piece of the log, if the question that ends p is to be answered in parts
// and not by going down the ladder: in audit mode, when the whole history cannot be shown. Else it returns 0.
func (p Prompt) AuditPiece(question string) int {
	view := p.View
	showsAll := view.Compaction == nil && p.Fits()
	if !view.Policy.Audit || showsAll {
		return 0
	}
	tokens := eighths(view, askingEighths) - view.Count(question+AuditPrompt)
	if tokens < eighths(view, leastPieceEighths) {
		return 0
	}
	return tokens
}

// AuditAnswer returns the most tokens in the answer about one piece.
func AuditAnswer(view *window.View) int { return eighths(view, answerEighths) }

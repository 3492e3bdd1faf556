package chat

import "errors"

// ErrDenied is the result of a call that the user did not allow. It is for the model to read, and stored logs are
// recognised by its words.
var ErrDenied = errors.New("the user did not allow this call; do not try it again, but ask what they want")

// IsDenial reports whether m is the result of a call that the user did not allow.
func (m *Message) IsDenial() bool { return m.Failed && m.Text == "Error: "+ErrDenied.Error() }

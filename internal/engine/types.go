package engine

import (
	"context"
	"net/http"

	"precis/internal/engine/backend"
)

// The types that callers share with the backends, so that callers import only this package. See package backend.
type (
	// Address says where an engine is.
	Address = backend.Address
	// Provider names a kind of engine.
	Provider = backend.Provider
	// Request is a chat request.
	Request = backend.Request
	// Options are a request's other fields.
	Options = backend.Options
	// Caching says which part of a prompt is worth caching.
	Caching = backend.Caching
	// Passthrough carries a proxy client's original request.
	Passthrough = backend.Passthrough
	// Call is a request with what is needed to run it.
	Call = backend.Call
	// Delta is a piece of a reply.
	Delta = backend.Delta
	// Progress says how far a call is from its first token.
	Progress = backend.Progress
	// APIError is an error response from the engine.
	APIError = backend.APIError
	// Saved is the size of a saved slot.
	Saved = backend.Saved
	// Restorer loads a saved slot.
	Restorer = backend.Restorer
)

// ErrMayBeBilled is wrapped by the error of a request that a paid service may have accepted.
var ErrMayBeBilled = backend.ErrMayBeBilled

// Overflow returns the APIError in err if it says that the prompt is larger than the window, or else nil.
func Overflow(err error) *APIError { return backend.Overflow(err) }

// IsRejection reports whether the engine is up and rejected the request itself.
func IsRejection(err error) bool { return backend.IsRejection(err) }

// StatusOf returns the HTTP status of the APIError in err, or 0.
func StatusOf(err error) int { return backend.StatusOf(err) }

// BrokeOff returns the error for a response that was cut short.
func BrokeOff(cause error) error { return backend.BrokeOff(cause) }

// LoginIn returns a proxy client's own key or login from its request's headers, or nil.
func LoginIn(header http.Header) backend.Login { return backend.LoginIn(header) }

// WithLogin returns a context whose requests carry a login, to those engines that have ClientKeys set.
func WithLogin(ctx context.Context, login backend.Login) context.Context {
	return backend.WithLogin(ctx, login)
}

package lab

import (
	"strings"
	"testing"
	"time"
)

// Must returns a function that fails the test on an error, and else passes the value on.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Eventually fails the test unless done reports true within a minute. It polls with backoff, since polling takes CPU
// time from what is being waited for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	const firstPause, longestPause = 5 * time.Millisecond, 50 * time.Millisecond
	deadline := time.Now().Add(time.Minute)
	for pause := firstPause; !done(); pause = min(pause*3/2, longestPause) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// OK fails the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// True fails the test with the message unless it holds.
func True(t testing.TB, holds bool, format string, args ...any) {
	t.Helper()
	if !holds {
		t.Fatalf(format, args...)
	}
}

// Contains fails the test unless text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		True(t, strings.Contains(text, part), "%q is missing from %.3000q", part, text)
	}
}

// Lacks fails the test if text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		True(t, !strings.Contains(text, part), "%q should not be in %.3000q", part, text)
	}
}

// Fails fails the test unless err is an error whose text holds every part.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	True(t, err != nil, "got no error, want one with %q", parts)
	Contains(t, err.Error(), parts...)
}

// Differs fails the test if got is other.
func Differs[T comparable](t testing.TB, what string, got, other T) {
	t.Helper()
	True(t, got != other, "%s: got %#v, want anything else", what, got)
}

// Above fails the test unless got is more than bound.
func Above[T Number](t testing.TB, what string, got, bound T) {
	t.Helper()
	True(t, got > bound, "%s: got %v, want more than %v", what, got, bound)
}

// Below fails the test unless got is less than bound.
func Below[T Number](t testing.TB, what string, got, bound T) {
	t.Helper()
	True(t, got < bound, "%s: got %v, want less than %v", what, got, bound)
}

// AtLeast fails the test if got is less than bound.
func AtLeast[T Number](t testing.TB, what string, got, bound T) {
	t.Helper()
	True(t, got >= bound, "%s: got %v, want at least %v", what, got, bound)
}

// AtMost fails the test if got is more than bound.
func AtMost[T Number](t testing.TB, what string, got, bound T) {
	t.Helper()
	True(t, got <= bound, "%s: got %v, want at most %v", what, got, bound)
}

// Number is what the comparisons take. It leaves out strings, among which "10" is less than "9".
type Number interface {
	~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~float64
}

// Package check holds the assertions and helpers that the tests of all modules share. It does not
// import package halfopen, so that package's internal tests can use it.
package check

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// Equal fails the test unless actual equals expected.
func Equal[T comparable](t testing.TB, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Fatalf("got %+v, expected %+v", actual, expected)
	}
}

// Elements fails the test unless actual holds exactly the expected elements, in order.
func Elements[T comparable](t testing.TB, actual []T, expected ...T) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Fatalf("got %+v, expected %+v", actual, expected)
	}
}

// Contains fails the test unless text contains substring.
func Contains(t testing.TB, text, substring string) {
	t.Helper()
	if !strings.Contains(text, substring) {
		t.Fatalf("got %q, expected it to contain %q", text, substring)
	}
}

// NoError fails the test unless every element of errs is nil.
func NoError(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// ErrorAs returns the first error of type E in the tree of err, or fails the test.
func ErrorAs[E error](t testing.TB, err error) E {
	t.Helper()
	match, found := errors.AsType[E](err)
	if !found {
		t.Fatalf("got error %v, expected a %T", err, match)
	}
	return match
}

// Must returns value, or panics with err if that is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WaitUntil polls condition until it is true. The timeout is long enough for a loaded machine.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	const timeout = time.Minute
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > timeout {
			t.Fatalf("timed out after %v waiting until %s", timeout, description)
		}
	}
}

// SelectCount returns soakCount if HALFOPEN_SOAK=1, and defaultCount otherwise.
func SelectCount(defaultCount, soakCount int) int {
	if os.Getenv("HALFOPEN_SOAK") == "1" {
		return soakCount
	}
	return defaultCount
}

package halfopen

// #include <halfopen.h>
import "C"

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
)

// A Guard identifies the mechanism that ended a call without a final result. It implements error,
// so that errors.Is(err, GuardBulkhead) works.
type Guard uint32

// The guards.
const (
	GuardDependency Guard = C.HALFOPEN_GUARD_DEPENDENCY // The last attempt failed, and no retry is allowed.
	GuardTimeout    Guard = C.HALFOPEN_GUARD_TIMEOUT    // The last allowed attempt timed out.
	GuardDeadline   Guard = C.HALFOPEN_GUARD_DEADLINE   // The deadline expired, or would expire before a retry.
	GuardBudget     Guard = C.HALFOPEN_GUARD_BUDGET     // The retry budget was exhausted.
	GuardBreaker    Guard = C.HALFOPEN_GUARD_BREAKER    // The breaker rejected an attempt.
	GuardBulkhead   Guard = C.HALFOPEN_GUARD_BULKHEAD   // The bulkhead had no free slot.
	GuardShedding   Guard = C.HALFOPEN_GUARD_SHEDDING   // The bulkhead was above the shedding threshold of the call's priority.
	GuardCancelled  Guard = C.HALFOPEN_GUARD_CANCELLED  // The context was cancelled.
)

const guardCount = GuardCancelled + 1

// Error returns the guard's name, as in metric labels.
func (g Guard) Error() string { return getEnumName(C.HALFOPEN_ENUM_GUARD, uint32(g)) }

// A StoppedError reports why a call through a [Policy] ended without a final result. Extract it
// with [errors.AsType].
//
// In [errors.Is] it matches its Guard and its Err. It also matches [context.DeadlineExceeded] after a
// timeout or deadline, [context.Canceled] if the caller cancelled, and [ErrRejected] if the
// breaker, the bulkhead or shedding rejected the first attempt.
type StoppedError struct {
	Guard Guard
	// NeverSent is true if no attempt reached the dependency. If it is false, the dependency
	// may have executed the request.
	NeverSent bool
	Attempts  int
	// TimedOut reports whether the last attempt timed out.
	TimedOut bool
	// Retried reports whether this policy or a downstream service retried.
	Retried bool
	// RetryAfter is the suggested delay before another call, or zero if it is unknown.
	RetryAfter time.Duration
	// Err is the error of the last attempt, if any.
	Err error

	description string
}

func newStoppedError(call *C.halfopen_call, lastError error) *StoppedError {
	native := C.halfopen_stopped{size: C.sizeof_halfopen_stopped}
	panicOnError(C.halfopen_call_stopped(call, &native))
	// Error derives the text after ";" from NeverSent, which an integration may clear after a redirect.
	description, _, _ := strings.Cut(decodeString(native.text[:]), ";")
	return &StoppedError{
		Guard:       Guard(native.guard),
		NeverSent:   native.never_sent != 0,
		Attempts:    int(native.attempts),
		TimedOut:    native.timed_out != 0,
		Retried:     native.retried != 0,
		RetryAfter:  toDuration(native.retry_after_ns),
		Err:         lastError,
		description: description,
	}
}

func (e *StoppedError) Error() string {
	text := "halfopen: " + cmp.Or(e.description, e.Guard.Error())
	if e.NeverSent {
		text += "; the request was never sent"
	} else {
		text += "; the outcome is unknown"
	}
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

// Is implements the matching of [errors.Is].
func (e *StoppedError) Is(target error) bool {
	switch target {
	case context.DeadlineExceeded:
		return e.Timeout()
	case context.Canceled:
		return e.Guard == GuardCancelled
	case ErrRejected:
		isRejection := e.Guard == GuardBreaker || e.Guard == GuardBulkhead || e.Guard == GuardShedding
		return isRejection && e.Attempts == 0 && e.NeverSent
	default:
		return target == e.Guard
	}
}

// Unwrap returns Err, unless that is an inner breaker's or policy's rejection of a retry. Matching
// [ErrRejected] would imply that nothing was sent, but an earlier attempt may have been.
func (e *StoppedError) Unwrap() error {
	if e.Attempts > 1 && errors.Is(e.Err, ErrRejected) {
		return nil
	}
	return e.Err
}

// Timeout reports whether a timeout or deadline ended the call, as net.Error does.
func (e *StoppedError) Timeout() bool { return e.Guard == GuardTimeout || e.Guard == GuardDeadline }

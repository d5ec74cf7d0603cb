package halfopen

// #include <halfopen.h>
import "C"

import (
	"errors"
	"time"
)

// ErrRejected matches, in [errors.Is], every [*RejectedError] and a policy's rejection of a call
// before its first attempt.
var ErrRejected = errors.New("halfopen: call rejected")

// A Reason is the reason for which a breaker rejected a call.
type Reason int32

// The reasons.
const (
	ReasonOpen    Reason = C.HALFOPEN_REJECTED_OPEN    // The breaker is open, and its wait has not expired.
	ReasonProbing Reason = C.HALFOPEN_REJECTED_PROBING // It is half-open, and no probe slot is free.
	ReasonRamping Reason = C.HALFOPEN_REJECTED_RAMPING // It closed recently, and [Ramp] limits admission.
	ReasonForced  Reason = C.HALFOPEN_REJECTED_FORCED  // It is forced open.
)

// String describes the reason.
func (r Reason) String() string { return C.GoString(C.halfopen_status_text(C.halfopen_status(r))) }

// A RejectedError reports that a breaker rejected a call. Extract it with [errors.AsType].
type RejectedError struct {
	reason    Reason
	fastPath  *fastPathCache // Set by a Breaker, from which RetryAfter reads the remaining wait.
	retryTime time.Time      // Set by a KeyedBreaker.
}

// Reason returns the reason for the rejection.
func (e *RejectedError) Reason() Reason { return e.reason }

// RetryAfter returns the time from now until the breaker admits a probe. A caller that sleeps that
// long is not rejected for the same wait. It is zero unless the reason is [ReasonOpen].
func (e *RejectedError) RetryAfter() (remaining time.Duration) {
	if e.fastPath == nil {
		return max(time.Until(e.retryTime), 0)
	}
	if e.reason == ReasonOpen {
		e.fastPath.readExactRetryAfter(func() { remaining = time.Duration(C.halfopen_retry_after_ns(e.fastPath.native)) })
	}
	return remaining
}

func (e *RejectedError) Error() string { return "halfopen: " + e.reason.String() }

// Unwrap returns [ErrRejected].
func (e *RejectedError) Unwrap() error { return ErrRejected }

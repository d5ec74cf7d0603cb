package halfopen

// #include <halfopen.h>
import "C"

import "time"

// A Verdict is the classification of one attempt. It determines the outcome that the breaker of a
// [Policy] records, and whether the call may be retried.
type Verdict uint64

// The verdicts. With the first two, the attempt's result is the call's result. After any other, an
// idempotent call may be retried.
const (
	VerdictSuccess     Verdict = C.HALFOPEN_VERDICT_SUCCESS     // The dependency responded, even with an application error.
	VerdictIgnored     Verdict = C.HALFOPEN_VERDICT_IGNORED     // The result does not reflect the dependency's health.
	VerdictFailure     Verdict = C.HALFOPEN_VERDICT_FAILURE     // It failed, and may have executed the request.
	VerdictTimeout     Verdict = C.HALFOPEN_VERDICT_TIMEOUT     // It did not respond within the timeout.
	VerdictUnreachable Verdict = C.HALFOPEN_VERDICT_UNREACHABLE // No connection was made, so nothing was sent.
	VerdictBackOff     Verdict = C.HALFOPEN_VERDICT_BACK_OFF    // It is healthy, and requests less load.
	VerdictConflict    Verdict = C.HALFOPEN_VERDICT_CONFLICT    // A result, unless an earlier attempt may still be executing.
)

const retryAfterShift = C.HALFOPEN_VERDICT_WAIT_SHIFT

// Kind returns the verdict's constant, without its flags and its retry delay.
func (v Verdict) Kind() Verdict { return v & (C.HALFOPEN_VERDICT_WITHOUT_RETRY - 1) }

// WithoutRetry returns the verdict with retries disabled.
func (v Verdict) WithoutRetry() Verdict { return v | C.HALFOPEN_VERDICT_WITHOUT_RETRY }

// WithRetryAfter returns the verdict with the minimum retry delay that the dependency requested.
func (v Verdict) WithRetryAfter(wait time.Duration) Verdict {
	const millisecond = Verdict(time.Millisecond)
	return v&(1<<retryAfterShift-1) | (Verdict(toNanoseconds(wait))+millisecond-1)/millisecond<<retryAfterShift
}

//go:build cgo

package halfopen

// The typed options of a policy. The library's settings table owns the defaults and ranges.

import (
	"strconv"
	"strings"
	"time"
)

// A Defence is a mechanism of a policy that [Only] can select.
type Defence string

// The defences.
const (
	DefenceBreaker  Defence = "breaker"
	DefenceTimeout  Defence = "timeout"
	DefenceRetry    Defence = "retry"
	DefenceBulkhead Defence = "bulkhead"
)

// Only disables every other defence, unless one of that defence's own settings enables it.
func Only(defences ...Defence) Option {
	var names []string
	for _, defence := range defences {
		names = append(names, string(defence))
	}
	return Set("only", strings.Join(names, ","))
}

// Timeout limits the duration of one attempt. Set("timeout", "off") removes the limit.
func Timeout(timeout time.Duration) Option { return Set("timeout", timeout.String()) }

// Deadline limits the duration of a whole call, including queueing, attempts and backoff.
func Deadline(duration time.Duration) Option { return Set("deadline", duration.String()) }

// Attempts sets the maximum number of attempts of an idempotent call, including the first.
func Attempts(count int) Option { return Set("attempts", strconv.Itoa(count)) }

// RetryBase sets the maximum backoff before the first retry. It doubles for each later retry.
func RetryBase(backoff time.Duration) Option { return Set("retry_base", backoff.String()) }

// RetryCap sets the maximum backoff before any retry. A call is not retried if the dependency
// requests a longer delay.
func RetryCap(backoff time.Duration) Option { return Set("retry_cap", backoff.String()) }

// A Jitter selects the part of a backoff that is randomized.
type Jitter string

// The jitter modes.
const (
	JitterFull  Jitter = "full"  // The whole backoff is random.
	JitterEqual Jitter = "equal" // Half of the backoff is random.
	JitterNone  Jitter = "none"  // The backoff is fixed.
)

// RetryJitter sets the jitter mode of each backoff.
func RetryJitter(jitter Jitter) Option { return Set("retry_jitter", string(jitter)) }

// RetryBudget limits retries to this fraction of the calls in the retry budget's window.
func RetryBudget(fraction Rate) Option { return Set("retry_budget", fraction.String()) }

// RetryFloor sets the number of retries allowed in that window in addition to [RetryBudget].
func RetryFloor(count int) Option { return Set("retry_floor", strconv.Itoa(count)) }

// Bulkhead sets the maximum number of concurrent attempts.
func Bulkhead(slotCount int) Option { return Set("bulkhead", strconv.Itoa(slotCount)) }

// BulkheadQueue sets the maximum number of callers that wait for a slot.
func BulkheadQueue(capacity int) Option { return Set("bulkhead_queue", strconv.Itoa(capacity)) }

// BulkheadWait sets the maximum wait for a slot.
func BulkheadWait(timeout time.Duration) Option { return Set("bulkhead_wait", timeout.String()) }

// ShedLow sets the bulkhead utilization at which low-priority calls are shed.
func ShedLow(utilization Rate) Option { return Set("shed_low", utilization.String()) }

// ShedNormal sets the bulkhead utilization at which normal-priority calls are shed, which reserves
// the remaining slots for high-priority calls.
func ShedNormal(utilization Rate) Option { return Set("shed_normal", utilization.String()) }

package halfopen

// #include <halfopen.h>
import "C"

import "time"

// A Cause is the reason for a state transition. Later versions may add values.
type Cause uint32

// The causes, with the meaning of an [Event]'s Count and Total for each.
const (
	CauseFailureRate         Cause = C.HALFOPEN_CAUSE_FAILURE_RATE         // Count of the window's Total calls failed.
	CauseQuietFailureRate    Cause = C.HALFOPEN_CAUSE_QUIET_FAILURE_RATE   // At least Count of the last Total calls failed.
	CauseSlowRate            Cause = C.HALFOPEN_CAUSE_SLOW_RATE            // Count of the window's Total calls were slow.
	CauseFailureCount        Cause = C.HALFOPEN_CAUSE_FAILURE_COUNT        // The window holds Count failures.
	CauseConsecutiveFailures Cause = C.HALFOPEN_CAUSE_CONSECUTIVE_FAILURES // Count consecutive calls failed.
	CauseWaitOver            Cause = C.HALFOPEN_CAUSE_WAIT_OVER            // A call arrived after the wait expired.
	CauseProbesPassed        Cause = C.HALFOPEN_CAUSE_PROBES_PASSED        // Count of Total probes failed, within the limit.
	CauseProbesFailed        Cause = C.HALFOPEN_CAUSE_PROBES_FAILED        // Count of Total probes failed, over the limit.
	CauseTripped             Cause = C.HALFOPEN_CAUSE_TRIPPED              // Trip was called.
	CauseForced              Cause = C.HALFOPEN_CAUSE_FORCED               // ForceOpen or ForceClosed was called.
	CauseReset               Cause = C.HALFOPEN_CAUSE_RESET                // Reset was called.
	CausePeerPassed          Cause = C.HALFOPEN_CAUSE_PEER_PASSED          // The probes of another cluster node passed.
	CausePeerFailed          Cause = C.HALFOPEN_CAUSE_PEER_FAILED          // The probes of another cluster node failed.
	CauseOrdered             Cause = C.HALFOPEN_CAUSE_ORDERED              // An operator's cluster override began or ended.
)

// String returns the cause's name, such as "failure_rate".
func (c Cause) String() string { return getEnumName(C.HALFOPEN_ENUM_CAUSE, uint32(c)) }

// An Event is one state transition.
type Event struct {
	// Sequence numbers the breaker's transitions from 1. Listeners on different goroutines may
	// receive events out of this order.
	Sequence uint64
	From, To State
	Cause    Cause
	// Count and Total are defined by Cause, or are zero.
	Count, Total uint64
	// Wait is the time until the first probe, if the breaker opened.
	Wait time.Duration

	text string
}

// String formats the event as one log line.
func (e Event) String() string { return e.text }

func decodeEvent(native *C.halfopen_event) Event {
	return Event{
		Sequence: uint64(native.sequence),
		From:     State(native.from),
		To:       State(native.to),
		Cause:    Cause(native.cause),
		Count:    uint64(native.count),
		Total:    uint64(native.total),
		Wait:     time.Duration(native.wait_ns),
		text:     decodeString(native.text[:]),
	}
}

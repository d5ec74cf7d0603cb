package halfopen

// #include <halfopen.h>
import "C"

// A State determines whether a breaker admits calls.
type State uint32

// The states.
const (
	StateClosed       State = C.HALFOPEN_STATE_CLOSED        // Admits calls, and evaluates the trip rules.
	StateOpen         State = C.HALFOPEN_STATE_OPEN          // Rejects calls until its wait expires.
	StateHalfOpen     State = C.HALFOPEN_STATE_HALF_OPEN     // Admits a limited number of probes.
	StateForcedOpen   State = C.HALFOPEN_STATE_FORCED_OPEN   // Rejects calls until the override is cleared.
	StateForcedClosed State = C.HALFOPEN_STATE_FORCED_CLOSED // Admits calls, and evaluates no trip rule.
)

// String returns the state's name, such as "half_open".
func (s State) String() string { return getEnumName(C.HALFOPEN_ENUM_STATE, uint32(s)) }

package halfopen

// #include <halfopen.h>
// #cgo noescape halfopen_get_state
// #cgo nocallback halfopen_get_state
// #cgo noescape halfopen_take_snapshot
// #cgo nocallback halfopen_take_snapshot
import "C"

import (
	"math"
	"runtime"
	"time"
)

// A Snapshot is a breaker's state and counters at one instant.
type Snapshot struct {
	State State
	// RetryAfter is the time until the first probe. It is zero unless the breaker is open.
	RetryAfter time.Duration
	Window     WindowCounts
	Totals     Totals
}

// WindowCounts holds the counts that the trip rules evaluate.
type WindowCounts struct {
	// Calls counts successes and failures.
	Calls, Failures, Slow uint64
	// Traffic is the denominator of the rates: the greater of Calls and the permits issued.
	Traffic uint64

	failureRate, slowRate optionalRate
}

// FailureRate returns the fraction of calls that failed, or false below [MinCalls].
func (w WindowCounts) FailureRate() (Rate, bool) { return w.failureRate.rate, w.failureRate.isPresent }

// SlowRate returns the fraction of calls that were slow, or false below [MinCalls] or without [SlowAfter].
func (w WindowCounts) SlowRate() (Rate, bool) { return w.slowRate.rate, w.slowRate.isPresent }

// optionalRate keeps NaN out of snapshots, so that they compare with ==.
type optionalRate struct {
	rate      Rate
	isPresent bool
}

func decodeRate(fraction C.double) optionalRate {
	if math.IsNaN(float64(fraction)) {
		return optionalRate{}
	}
	return optionalRate{Rate(fraction), true}
}

// Totals are a breaker's lifetime counters. They never decrease.
type Totals struct {
	Successes, Failures, Ignored                                   uint64
	RejectedOpen, RejectedProbing, RejectedRamping, RejectedForced uint64
	Transitions                                                    uint64
}

// State returns the state. An open breaker whose wait has expired is reported as half-open.
func (b *Breaker) State() State {
	var state C.halfopen_state
	panicOnError(C.halfopen_get_state(b.native, &state))
	runtime.KeepAlive(b)
	return State(state)
}

// Snapshot returns the state, the window and the totals. It does not affect admission.
func (b *Breaker) Snapshot() Snapshot {
	native := C.halfopen_snapshot{size: C.sizeof_halfopen_snapshot}
	b.fastPath.readExactRetryAfter(func() { panicOnError(C.halfopen_take_snapshot(b.native, &native)) })
	return decodeSnapshot(&native)
}

func decodeSnapshot(native *C.halfopen_snapshot) Snapshot {
	return Snapshot{
		State:      State(native.state),
		RetryAfter: time.Duration(native.retry_after_ns),
		Window: WindowCounts{
			Calls:       uint64(native.window_calls),
			Failures:    uint64(native.window_failures),
			Slow:        uint64(native.window_slow),
			Traffic:     uint64(native.window_traffic),
			failureRate: decodeRate(native.failure_rate),
			slowRate:    decodeRate(native.slow_rate),
		},
		Totals: Totals{
			Successes:       uint64(native.successes),
			Failures:        uint64(native.failures),
			Ignored:         uint64(native.ignored),
			RejectedOpen:    uint64(native.rejected_open),
			RejectedProbing: uint64(native.rejected_probing),
			RejectedRamping: uint64(native.rejected_ramping),
			RejectedForced:  uint64(native.rejected_forced),
			Transitions:     uint64(native.transitions),
		},
	}
}

package halfopen

// #include <halfopen.h>
import "C"

import "time"

// A Breaker is a circuit breaker for one dependency. Create it with [New]. It is safe for concurrent
// use. Its memory is freed when it and its permits are unreachable.
type Breaker struct {
	fastPath   fastPathCache
	native     *C.halfopen_breaker
	dispatcher *dispatcher
	classify   func(error) Outcome
	rejections [ReasonForced + 1]RejectedError // Indexed by Reason, so that a rejection does not allocate.
}

// New creates a closed breaker. For an invalid setting, the error names it and its valid values.
func New(options ...Option) (*Breaker, error) {
	c := newConfig(options)
	var native *C.halfopen_breaker
	err := c.withNativeConfig(func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_breaker_new(config, c.clock.getNative(), &native, errorOutput)
	})
	if err != nil {
		return nil, err
	}
	owner := newOwner(uint64(C.halfopen_footprint(native)), func() { C.halfopen_breaker_free(native) })
	return wrapBreaker(native, &dispatcher{owner: owner}, c.getClassifier()), nil
}

func wrapBreaker(native *C.halfopen_breaker, dispatcher *dispatcher, classify func(error) Outcome) *Breaker {
	b := &Breaker{native: native, dispatcher: dispatcher, classify: classify}
	b.fastPath.attachBreaker(native)
	for reason := range b.rejections {
		b.rejections[reason] = RejectedError{fastPath: &b.fastPath, reason: Reason(reason)}
	}
	return b
}

// Reload replaces all settings without blocking calls. An omitted setting returns to its default.
// On an error, nothing changes. The clock and the classifier cannot be replaced.
//
// The state, its deadline, the totals, the listeners and all permits are preserved. The window is
// preserved unless its kind or size changes.
func (b *Breaker) Reload(options ...Option) error {
	return reloadSettings(options, func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		return b.dispatcher.finishCall(C.halfopen_breaker_reload(b.native, config, errorOutput))
	})
}

// Trip opens the breaker for wait. It never shortens a current wait, and does not change a forced
// state.
func (b *Breaker) Trip(wait time.Duration) {
	b.finishControl(C.halfopen_trip(b.native, toNanoseconds(wait)))
}

// ForceOpen rejects every call, until [Breaker.Reset] or [Breaker.ForceClosed].
func (b *Breaker) ForceOpen() { b.finishControl(C.halfopen_force_open(b.native)) }

// ForceClosed admits every call and evaluates no trip rule, until [Breaker.Reset] or
// [Breaker.ForceOpen].
func (b *Breaker) ForceClosed() { b.finishControl(C.halfopen_force_closed(b.native)) }

// Reset closes the breaker, and clears its window and its count of failed probe rounds.
func (b *Breaker) Reset() { b.finishControl(C.halfopen_reset(b.native)) }

func (b *Breaker) finishControl(status C.halfopen_status) {
	panicOnError(b.dispatcher.finishCall(status))
}

// OnEvent calls listener on every later state transition, until unsubscribe is called.
//
// The listener runs inside the breaker call that caused the transition, or a concurrent one. It
// should return quickly, and may run on several goroutines at once. It may call the breaker. A panic
// in it is recovered, and logged with package slog.
//
// unsubscribe discards the listener's undelivered events, and does not wait for an invocation that
// is in progress. It may be called repeatedly, and from the listener.
func (b *Breaker) OnEvent(listener func(Event)) (unsubscribe func()) {
	return b.dispatcher.subscribe(eventSource{
		subscribe: func(subscriber *C.halfopen_subscriber, id *C.halfopen_subscription) C.halfopen_status {
			return C.halfopen_breaker_subscribe(b.native, subscriber, id)
		},
		unsubscribe: func(id C.halfopen_subscription) { C.halfopen_breaker_unsubscribe(b.native, id) },
	}, func(m message) { invokeListener(listener, m.notice.Event) })
}

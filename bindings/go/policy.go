package halfopen

// #include <halfopen.h>
import "C"

import (
	"runtime"
	"sync/atomic"
)

// A Policy protects one dependency with a deadline, load shedding, a bulkhead, a breaker, a timeout,
// and budgeted retries. Create it with [NewPolicy], or get it from a [Registry]. It is safe for
// concurrent use. Its memory is freed when it is unreachable.
type Policy struct {
	native     *C.halfopen_policy
	dispatcher *dispatcher
	breaker    *Breaker
	keys       atomic.Pointer[KeyedBreaker] // Nil until Keys is called.
	// usesContexts records whether the last sampled attempt used its context.
	usesContexts atomic.Bool
}

// NewPolicy creates a policy. It also accepts a breaker's options, and reports invalid settings as
// [New] does.
func NewPolicy(options ...Option) (*Policy, error) {
	c := newConfig(options)
	var native *C.halfopen_policy
	err := c.withNativeConfig(func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_policy_new(config, c.clock.getNative(), &native, errorOutput)
	})
	if err != nil {
		return nil, err
	}
	nativeBytes := uint64(C.halfopen_footprint(C.halfopen_policy_breaker(native))) + policyBytes
	return wrapPolicy(native, newOwner(nativeBytes, func() { C.halfopen_policy_free(native) }), c.getClassifier()), nil
}

func wrapPolicy(native *C.halfopen_policy, owner *owner, classify func(error) Outcome) *Policy {
	d := &dispatcher{owner: owner}
	return &Policy{native: native, dispatcher: d, breaker: wrapBreaker(C.halfopen_policy_breaker(native), d, classify)}
}

// Reload is [Breaker.Reload] for a policy. A call in progress keeps its timeouts and attempt limit.
func (p *Policy) Reload(options ...Option) error {
	err := reloadSettings(options, func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_policy_reload(p.native, config, errorOutput)
	})
	if err == nil {
		p.finishReload()
	}
	return err
}

// finishReload follows every reload, which may add a parent or grant bulkhead slots to waiters.
func (p *Policy) finishReload() {
	if keys := p.keys.Load(); keys != nil {
		keys.fastPaths.expireFastPaths()
	}
	p.dispatcher.drain()
}

// Breaker returns the policy's breaker, for its state, events and manual control.
func (p *Policy) Breaker() *Breaker { return p.breaker }

// Keys returns the breakers of the calls made [WithKey]. Forcing [Policy.Breaker] overrides them all.
func (p *Policy) Keys() *KeyedBreaker {
	if p.native == nil {
		panicOnError(C.HALFOPEN_ERROR_NULL)
	}
	if p.keys.Load() == nil {
		p.keys.CompareAndSwap(nil, wrapKeyed(C.halfopen_policy_keys(p.native), p.dispatcher, p.breaker.classify))
	}
	return p.keys.Load()
}

// A PolicySnapshot holds a policy's lifetime counters and current gauges.
type PolicySnapshot struct {
	// FirstAttempts and Retries count attempts. Timeouts counts those that timed out.
	FirstAttempts, Retries, Timeouts uint64
	// Answered counts the calls that ended with a final result.
	Answered uint64
	// InFlight is the number of running attempts.
	InFlight uint64
	// The bulkhead's capacity (0 if it is off), its occupied slots, and its queue length.
	BulkheadLimit, BulkheadActive, BulkheadQueued uint64

	stoppedCounts [guardCount]uint64
}

// Stopped returns the number of calls that guard ended without a final result.
func (s PolicySnapshot) Stopped(guard Guard) uint64 {
	if guard >= guardCount {
		return 0
	}
	return s.stoppedCounts[guard]
}

// Snapshot returns the policy's counters and gauges. It does not block calls.
func (p *Policy) Snapshot() PolicySnapshot {
	native := C.halfopen_policy_snapshot{size: C.sizeof_halfopen_policy_snapshot}
	panicOnError(C.halfopen_policy_take_snapshot(p.native, &native))
	runtime.KeepAlive(p)
	snapshot := PolicySnapshot{
		FirstAttempts:  uint64(native.first_attempts),
		Retries:        uint64(native.retries),
		Timeouts:       uint64(native.timeouts),
		Answered:       uint64(native.answered),
		InFlight:       uint64(native.in_flight),
		BulkheadLimit:  uint64(native.bulkhead_limit),
		BulkheadActive: uint64(native.bulkhead_active),
		BulkheadQueued: uint64(native.bulkhead_queued),
	}
	for guard, count := range native.stopped {
		snapshot.stoppedCounts[guard] = uint64(count)
	}
	return snapshot
}

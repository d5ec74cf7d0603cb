package halfopen

/*
#include <halfopen.h>

static inline halfopen_status go_try_acquire(uintptr_t breaker, halfopen_permit *permit) {
	return halfopen_try_acquire((halfopen_breaker *)breaker, permit);
}

static inline halfopen_status go_record(uintptr_t breaker, halfopen_permit *permit, halfopen_outcome outcome) {
	return halfopen_record((halfopen_breaker *)breaker, permit, outcome);
}

#cgo noescape go_try_acquire
#cgo nocallback go_try_acquire
#cgo noescape go_record
#cgo nocallback go_record
*/
import "C"

import "unsafe"

// A Permit authorizes one call. Only its first outcome is recorded, and a nil or zero permit records
// nothing. It may be passed to another goroutine, but is not safe for concurrent use.
//
// A permit without an outcome is not counted. If it is a probe, [ProbeTimeout] frees its slot.
type Permit struct {
	_       noCopy
	breaker *Breaker
	native  C.halfopen_permit // Its tag, native.seal, is zero once an outcome is recorded.
}

// noCopy makes go vet report a copy of a permit, which could record a second outcome.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// TryAcquire returns a permit for one call, or a [*RejectedError]. It never blocks.
//
//	permit, err := breaker.TryAcquire()
//	if err != nil {
//		return err
//	}
//	defer permit.Record(halfopen.Failure) // Takes effect only if send panics.
//	permit.Done(send())
func (b *Breaker) TryAcquire() (*Permit, error) {
	// This function must stay inlinable, so that the permit is allocated on the caller's stack.
	return b.acquirePermit(&Permit{breaker: b})
}

func (b *Breaker) acquirePermit(p *Permit) (*Permit, error) {
	cache := &b.fastPath
	path := cache.current.Load()
	if path != nil && path.isSimple && cache.state.Load() == path.state && cache.mode.Load() == path.mode {
		p.native.state, p.native.seal = C.uint64_t(path.state), cache.permitTag
		return p, nil
	}
	if path == nil || cache.loadStaleBits(path) != 0 {
		return b.acquireSlow(p)
	}
	if !path.admits {
		return b.rejectFast(path, p)
	}
	p.native.state, p.native.seal = C.uint64_t(path.state), cache.permitTag
	if path.arrivalIndex >= 0 {
		if counter, count := cache.incrementCounter(unsafe.Pointer(p), path.arrivalIndex); count%revalidationInterval == 0 {
			cache.revalidateFastPath(counter, count)
		}
	}
	return p, nil
}

func (b *Breaker) rejectFast(path *fastPath, p *Permit) (*Permit, error) {
	cache := &b.fastPath
	if cache.retryAfterReportedState.Load() == path.state || path.arrivalIndex < 0 {
		return b.acquireSlow(p)
	}
	if counter, count := cache.incrementCounter(unsafe.Pointer(p), path.arrivalIndex); count%revalidationInterval == 0 {
		cache.revalidateFastPath(counter, count)
	}
	return nil, &b.rejections[ReasonOpen]
}

func (b *Breaker) acquireSlow(p *Permit) (*Permit, error) {
	status := b.dispatcher.finishCall(C.go_try_acquire(toHandle(unsafe.Pointer(b.native)), &p.native))
	if status < 0 {
		return nil, newStatusError(status)
	}
	// An open state whose remaining wait is too short for a fast path never gets one later.
	if cache := &b.fastPath; status != C.HALFOPEN_REJECTED_OPEN || cache.uncacheableState.Load() != cache.state.Load() {
		cache.maybeRefreshFastPath()
	}
	if status != C.HALFOPEN_OK {
		return nil, &b.rejections[status]
	}
	return p, nil
}

// Record records the outcome of the call. An undefined Outcome value has no effect.
func (p *Permit) Record(outcome Outcome) {
	if p == nil || p.native.seal == 0 {
		return
	}
	cache := &p.breaker.fastPath
	path := cache.current.Load()
	if outcome == Success && path != nil && path.state == uint64(p.native.state) && path.successIndex >= 0 {
		if cache.loadStaleBits(path) == 0 { // As part of the condition above, this compiles to slower code.
			counter, count := cache.incrementCounter(unsafe.Pointer(p), path.successIndex)
			p.native.seal = 0 // After the atomic add, which would otherwise stall on this store.
			if count%revalidationInterval == 0 {
				cache.revalidateFastPath(counter, count)
			}
			return
		}
	}
	p.recordSlow(outcome)
}

func (p *Permit) recordSlow(outcome Outcome) {
	b := p.breaker
	b.dispatcher.finishCall(C.go_record(toHandle(unsafe.Pointer(b.native)), &p.native, C.halfopen_outcome(outcome)))
}

// Done records the outcome that [Classify] or [OutcomeOf] assigns to err.
func (p *Permit) Done(err error) {
	if p != nil && p.native.seal != 0 {
		p.Record(classifyResult(p.breaker.classify, err))
	}
}

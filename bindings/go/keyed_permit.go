package halfopen

/*
#include <halfopen.h>

static inline halfopen_status go_keyed_try_acquire(uintptr_t keyed, const char *key, size_t key_len,
		halfopen_keyed_permit *permit, uint64_t *retry_after_ns) {
	return halfopen_keyed_try_acquire((halfopen_keyed *)keyed, key, key_len, permit, retry_after_ns);
}

static inline halfopen_status go_keyed_record(uintptr_t keyed, halfopen_keyed_permit *permit, halfopen_outcome outcome) {
	return halfopen_keyed_record((halfopen_keyed *)keyed, permit, outcome);
}

#cgo noescape go_keyed_try_acquire
#cgo nocallback go_keyed_try_acquire
#cgo noescape go_keyed_record
#cgo nocallback go_keyed_record
*/
import "C"

import (
	"runtime"
	"time"
	"unsafe"
)

// A KeyedPermit is a [Permit] for one key. It stays valid if the key is evicted.
type KeyedPermit struct {
	_        noCopy
	breaker  *KeyedBreaker // Nil once an outcome is recorded.
	fastPath *keyFastPath  // Set if it admitted the call. It then holds the native permit.
	native   C.halfopen_keyed_permit
}

// TryAcquire is [Breaker.TryAcquire] for the breaker of key. It takes a lock only if key has no
// breaker yet.
func (k *KeyedBreaker) TryAcquire(key string) (*KeyedPermit, error) {
	// This function must stay inlinable, so that the permit is allocated on the caller's stack.
	return k.acquirePermit(key, &KeyedPermit{breaker: k})
}

func (k *KeyedBreaker) acquirePermit(key string, p *KeyedPermit) (*KeyedPermit, error) {
	path := k.fastPaths.findFastPath(key)
	if path == nil || path.loadStaleBits() != 0 {
		return k.acquireSlow(key, p)
	}
	if path.arrivalCounter != nil {
		path.arrivalCounter.Add(1)
	}
	runtime.KeepAlive(k)
	p.fastPath = path
	return p, nil
}

func (k *KeyedBreaker) acquireSlow(key string, p *KeyedPermit) (*KeyedPermit, error) {
	var retryAfterNs C.uint64_t
	status := k.dispatcher.finishCall(
		C.go_keyed_try_acquire(toHandle(unsafe.Pointer(k.native)), borrowBytes(key), C.size_t(len(key)), &p.native, &retryAfterNs))
	if status < 0 {
		return nil, newStatusError(status)
	}
	if status != C.HALFOPEN_OK {
		return nil, &RejectedError{reason: Reason(status), retryTime: time.Now().Add(toDuration(retryAfterNs))}
	}
	k.fastPaths.maybeRefreshFastPath(key)
	return p, nil
}

// Record is [Permit.Record] for a key's permit.
func (p *KeyedPermit) Record(outcome Outcome) {
	if p == nil || p.breaker == nil {
		return
	}
	path := p.fastPath
	if outcome != Success || path == nil || path.loadStaleBits() != 0 {
		p.recordSlow(outcome)
		return
	}
	path.successCounter.Add(1)
	runtime.KeepAlive(p.breaker)
	p.breaker = nil
}

func (p *KeyedPermit) recordSlow(outcome Outcome) {
	k := p.breaker
	if p.fastPath != nil {
		p.native = p.fastPath.permit
	}
	status := C.go_keyed_record(toHandle(unsafe.Pointer(k.native)), &p.native, C.halfopen_outcome(outcome))
	if status == C.HALFOPEN_OK {
		p.breaker = nil
	}
	k.dispatcher.finishCall(status)
}

// Done is [Permit.Done] for a key's permit.
func (p *KeyedPermit) Done(err error) {
	if p != nil && p.breaker != nil {
		p.Record(classifyResult(p.breaker.classify, err))
	}
}

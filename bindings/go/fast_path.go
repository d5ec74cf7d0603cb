package halfopen

// Two cgo calls cost more than a mutex. The library therefore publishes its current decision and
// the conditions under which it stays valid, and Go applies it with a few atomic loads and one
// atomic add. halfopen.h specifies the protocol at halfopen_shortcut.

// #include <halfopen.h>
// #cgo noescape halfopen_find_shortcut
// #cgo nocallback halfopen_find_shortcut
import "C"

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	// Goroutines are distributed over 1<<stripeBits counter stripes.
	stripeBits = 4
	// One slow-path call in refreshInterval requests a fast path. Low traffic then rarely starts a
	// timer, and a breaker that has no fast path rarely pays for the request.
	refreshInterval = 64
	// A fast path is revalidated every revalidationInterval increments of a counter, in case its
	// timer is late.
	revalidationInterval = 8192
	// maxTimerDuration bounds every timer, so that an idle breaker can soon be garbage collected.
	maxTimerDuration = 100 * time.Millisecond
	// The slow path handles the last rejectionMargin of an open breaker's wait. A late timer would
	// reject a probe, and timers in a throttled container can be very late.
	rejectionMargin = time.Second
)

// A fastPath is a halfopen_shortcut without its time limit.
type fastPath struct {
	// The values that the native words must have.
	state, mode, clock uint64
	// Counter indexes in a stripe, or -1.
	arrivalIndex, successIndex int32
	admits, checksClock        bool
	// isSimple marks the most common case: it admits, checks no clock and counts no arrival.
	isSimple bool
}

// A fastPathCache holds a breaker's current fast path, and the native words that validate it. It is
// a field of Breaker, so a pointer to it keeps the native memory alive.
type fastPathCache struct {
	current atomic.Pointer[fastPath]
	// The state word, the fast-path word, and the manual clock's word or nil.
	state, mode, clock *atomic.Uint64
	permitTag          C.uint64_t
	// stripeSeed determines which goroutines share a stripe.
	stripeSeed atomic.Uint64
	// retryAfterReportedState is the last state word whose remaining wait was returned to a caller.
	// That caller may sleep and wake before a late timer fires, so only the slow path rejects in it.
	retryAfterReportedState atomic.Uint64
	// uncacheableState is the last state word for which there was no fast path.
	uncacheableState atomic.Uint64
	stripes          [1 << stripeBits]unsafe.Pointer
	native           *C.halfopen_breaker
}

func (c *fastPathCache) attachBreaker(native *C.halfopen_breaker) {
	shared := C.halfopen_shared{size: C.sizeof_halfopen_shared}
	panicOnError(C.halfopen_share(native, &shared))
	c.native, c.permitTag = native, shared.seal
	c.state, c.mode, c.clock = asAtomic(shared.state), asAtomic(shared.gate), asAtomic(shared.clock)
	for i := range c.stripes {
		c.stripes[i] = unsafe.Add(unsafe.Pointer(shared.lanes), i%int(shared.lane_count)*int(shared.lane_stride))
	}
	c.stripeSeed.Store(rand.Uint64())
}

// loadStaleBits returns nonzero if a native word differs from its value in path. A bool result
// compiles to slower code.
func (c *fastPathCache) loadStaleBits(path *fastPath) uint64 {
	bits := (c.state.Load() ^ path.state) | (c.mode.Load() ^ path.mode)
	if path.checksClock {
		bits |= c.clock.Load() ^ path.clock
	}
	return bits
}

// incrementCounter adds 1 to the counter at index in the stripe of permit, and returns the counter
// and its new value. The caller passes them to revalidateFastPath at intervals, which also keeps
// the breaker alive during the add.
func (c *fastPathCache) incrementCounter(permit unsafe.Pointer, index int32) (*atomic.Uint64, uint64) {
	// Go exposes no goroutine or thread id. A permit is on its goroutine's stack, or in a heap span
	// from which one thread allocates, and both are at least 2 KiB.
	region := uint64(uintptr(permit)) >> 11
	stripe := c.stripes[region*c.stripeSeed.Load()>>(64-stripeBits)]
	counter := (*atomic.Uint64)(unsafe.Add(stripe, int(index)*8))
	return counter, counter.Add(1)
}

// revalidateFastPath refreshes the fast path. If counter no longer equals count, two running
// goroutines share a stripe, so it also changes stripeSeed.
func (c *fastPathCache) revalidateFastPath(counter *atomic.Uint64, count uint64) {
	c.refreshFastPath()
	if counter.Load() != count {
		c.stripeSeed.Store(rand.Uint64())
	}
	runtime.KeepAlive(c)
}

func (c *fastPathCache) maybeRefreshFastPath() {
	// With a manual clock there is no timer to pay for, and tests should be deterministic.
	if c.clock != nil || rand.Uint32()%refreshInterval == 0 {
		c.refreshFastPath()
	}
}

func (c *fastPathCache) refreshFastPath() {
	defer runtime.KeepAlive(c)
	current, state := c.current.Load(), c.state.Load()
	start := time.Now()
	native := C.halfopen_shortcut{size: C.sizeof_halfopen_shortcut}
	if C.halfopen_find_shortcut(c.native, &native) != C.HALFOPEN_OK {
		if current != nil {
			c.current.Store(nil)
		}
		c.markUncacheable(state)
		return
	}
	path := fastPath{
		state: uint64(native.state), mode: uint64(native.gate), clock: uint64(native.clock),
		arrivalIndex: int32(native.on_arrival), successIndex: int32(native.on_success),
		admits: native.status == C.HALFOPEN_OK, checksClock: native.check_clock != 0,
	}
	path.isSimple = path.admits && !path.checksClock && path.arrivalIndex < 0
	switch lifetime := time.Duration(native.holds_for_ns); {
	case current != nil && *current == path:
	case native.holds_for_ns == C.HALFOPEN_FOREVER:
		c.storeFastPath(path)
	case path.admits || lifetime > rejectionMargin+maxTimerDuration:
		c.storeFastPathUntil(path, start.Add(min(lifetime, maxTimerDuration)))
	default:
		c.markUncacheable(state)
	}
}

func (c *fastPathCache) markUncacheable(state uint64) {
	if c.uncacheableState.Load() != state {
		c.uncacheableState.Store(state)
	}
}

// storeFastPath takes a copy, so that refreshFastPath allocates only when the fast path changes.
func (c *fastPathCache) storeFastPath(path fastPath) { c.current.Store(&path) }

func (c *fastPathCache) storeFastPathUntil(path fastPath, deadline time.Time) {
	expire := func() { c.current.CompareAndSwap(&path, nil) }
	startTimer(time.Until(deadline), expire)
	c.current.Store(&path)
	if time.Until(deadline) <= 0 { // The timer may have fired before the store.
		expire()
	}
}

// startTimer is a variable so that tests can simulate late timers.
var startTimer = time.AfterFunc

// readExactRetryAfter runs read, which reads the remaining wait, and disables fast-path rejection
// for the state that it read.
func (c *fastPathCache) readExactRetryAfter(read func()) {
	defer runtime.KeepAlive(c)
	if c.state == nil {
		panicOnError(C.HALFOPEN_ERROR_NULL)
	}
	for {
		state := c.state.Load()
		if c.retryAfterReportedState.Load() != state {
			c.retryAfterReportedState.Store(state)
		}
		read()
		if c.state.Load() == state {
			return
		}
	}
}

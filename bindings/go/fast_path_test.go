package halfopen

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"halfopen.dev/go/internal/check"
)

// Each random operation sequence runs on two breakers, one with its fast path disabled.
func TestFastPathMatchesSlowPath(t *testing.T) {
	settings := [][]Option{
		{WindowCalls(10)},
		{WindowCalls(20), FailureCount(5), Probes(3), ProbeFailures(1)},
		{Window(time.Second), MinCalls(5), QuietCalls(8)},
		{Window(time.Second), Buckets(3), MinCalls(3), Enforce(false)},
		{ConsecutiveFailures(3), ConsecutiveWithin(time.Second), OpenBackoff(2)},
		{WindowCalls(10), SlowRate(50 * Percent), SlowAfter(100 * time.Millisecond)},
	}
	fastPathCounts := map[string]int{}
	for seed := range check.SelectCount(120, 12_000) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var clock ManualClock
		options := append(settings[seed%len(settings)], Clock(&clock), OpenFor(time.Second), ProbeTimeout(time.Second))
		cached, uncached := newBreaker(options...), newBreaker(options...)
		var pendingPermits [][2]*Permit
		var failureProbability float64
		for step := range 1000 {
			if step%100 == 0 {
				failureProbability = random.Float64() * random.Float64()
			}
			uncached.fastPath.current.Store(nil)
			initialSum, kind := sumStripes(cached), ""
			switch sample := random.IntN(100); {
			case sample < 45:
				cachedPermit, err := cached.TryAcquire()
				uncachedPermit, expected := uncached.TryAcquire()
				check.Equal(t, fmt.Sprint(seed, step, err), fmt.Sprint(seed, step, expected))
				if kind = "rejection"; err == nil {
					kind, pendingPermits = "admission", append(pendingPermits, [2]*Permit{cachedPermit, uncachedPermit})
				}
			case sample < 92 && len(pendingPermits) > 0:
				i, outcome := random.IntN(len(pendingPermits)), Success
				if random.Float64() < failureProbability {
					outcome = Failure
				} else if random.IntN(10) == 0 {
					outcome = Ignored
				}
				pendingPermits[i][0].Record(outcome)
				pendingPermits[i][1].Record(outcome)
				kind, pendingPermits = "success", slices.Delete(pendingPermits, i, i+1)
			case sample == 99 && step%4 == 0:
				control := []func(*Breaker){(*Breaker).Reset, (*Breaker).Reset, (*Breaker).ForceClosed}[random.IntN(3)]
				control(cached)
				control(uncached)
			case sample >= 92:
				clock.Advance(time.Duration(random.IntN(8)) * 50 * time.Millisecond)
			}
			fastPathCounts[kind] += int(sumStripes(cached) - initialSum)
			check.Equal(t, sumStripes(uncached), 0)
			if actual, expected := cached.Snapshot(), uncached.Snapshot(); actual != expected {
				t.Fatalf("seed %d, step %d: got %+v, expected %+v", seed, step, actual, expected)
			}
			cached.fastPath.retryAfterReportedState.Store(0) // The snapshot disabled fast-path rejection.
		}
	}
	if min(fastPathCounts["admission"], fastPathCounts["rejection"], fastPathCounts["success"]) < 1000 {
		t.Errorf("got fast-path counts %v, expected at least 1000 of each kind", fastPathCounts)
	}
}

func TestFastPathExpiresWithSystemClock(t *testing.T) {
	b := newBreaker(Window(400*time.Millisecond), Buckets(2))
	check.WaitUntil(t, "the breaker has a fast path", func() bool {
		recordCalls(t, b, Success, 100)
		return b.fastPath.current.Load() != nil
	})
	check.WaitUntil(t, "the fast path expires", func() bool { return b.fastPath.current.Load() == nil })
}

func TestTimerDurationIsBounded(t *testing.T) {
	var maxDuration time.Duration
	disableTimers(t, func(duration time.Duration) { maxDuration = max(maxDuration, duration) })
	rejectOnFastPath(t, newBreaker(), 30*24*time.Hour)
	check.Equal(t, maxDuration > 0 && maxDuration <= maxTimerDuration, true)
}

func TestNoFastPathWithinRejectionMargin(t *testing.T) {
	b := newBreaker()
	b.Trip(rejectionMargin)
	b.fastPath.refreshFastPath()
	check.Equal(t, b.fastPath.current.Load(), nil)
}

func TestLateTimerDoesNotPreventProbes(t *testing.T) {
	disableTimers(t, func(time.Duration) {})
	const wait = rejectionMargin + 400*time.Millisecond
	unreported, reportedByError, reportedBySnapshot := newBreaker(), newBreaker(), newBreaker()
	rejectOnFastPath(t, unreported, wait)
	rejected := rejectOnFastPath(t, reportedByError, wait)
	rejectOnFastPath(t, reportedBySnapshot, wait)
	time.Sleep(max(rejected.RetryAfter(), reportedBySnapshot.Snapshot().RetryAfter))

	// A caller that slept for the reported wait is admitted.
	requirePermit(t, reportedByError)
	requirePermit(t, reportedBySnapshot)

	// Other callers are rejected only until the next revalidation.
	requireRejection(t, unreported)
	for range revalidationInterval << stripeBits {
		if _, err := unreported.TryAcquire(); err == nil {
			return
		}
	}
	t.Error("no probe was admitted")
}

func TestGoroutinesUseAllStripes(t *testing.T) {
	b := newBreaker(WindowCalls(1))
	// Each round picks a random stripeSeed, so with too few rounds a stripe could stay unused.
	const goroutineCount, roundCount = 64, 256
	counters, release := make(chan any), make(chan struct{})
	defer close(release)
	usedCounters := map[any]bool{}
	for range goroutineCount {
		go func() {
			for range roundCount {
				counter, _ := b.fastPath.incrementCounter(unsafe.Pointer(new(Permit)), 0)
				counters <- counter
			}
			<-release
		}()
	}
	for i := range goroutineCount * roundCount {
		usedCounters[<-counters] = true
		if i%goroutineCount == 0 {
			counter, count := b.fastPath.incrementCounter(unsafe.Pointer(new(Permit)), 0)
			b.fastPath.revalidateFastPath(counter, count-1) // Simulates an add by another goroutine.
		}
	}
	check.Equal(t, len(usedCounters), 1<<stripeBits)
}

// disableTimers prevents fast-path timers from firing, and passes each duration to onStart.
func disableTimers(t *testing.T, onStart func(time.Duration)) {
	t.Cleanup(func() { startTimer = time.AfterFunc })
	startTimer = func(duration time.Duration, _ func()) *time.Timer {
		onStart(duration)
		return nil
	}
}

// rejectOnFastPath trips b, and calls it until the fast path has rejected a call.
func rejectOnFastPath(t *testing.T, b *Breaker, wait time.Duration) (rejected *RejectedError) {
	check.WaitUntil(t, "the fast path rejects a call", func() bool {
		b.Trip(wait)
		for initialSum := sumStripes(b); sumStripes(b) == initialSum; {
			if _, err := b.TryAcquire(); !errors.As(err, &rejected) {
				return false
			}
		}
		return true
	})
	return rejected
}

// sumStripes returns the number of fast-path counter increments.
func sumStripes(b *Breaker) (sum uint64) {
	for _, stripe := range b.fastPath.stripes {
		// The fast path uses only the first 8 counters. A stripe ends in uninitialized padding.
		for _, count := range unsafe.Slice((*uint64)(stripe), 8) {
			sum += count
		}
	}
	return sum
}

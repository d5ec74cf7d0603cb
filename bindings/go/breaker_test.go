package halfopen

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"halfopen.dev/go/internal/check"
)

func TestPermitRecordsOnlyFirstOutcome(t *testing.T) {
	b := newBreaker(Clock(new(ManualClock)), WindowCalls(10), Probes(2))
	recordRepeatedly := func() {
		permit := requirePermit(t, b)
		permit.Record(Outcome(7))
		permit.Record(Success)
		permit.Record(Success)
		permit.Done(errDown)
	}
	for range 50 { // The first 10 calls use the slow path.
		recordRepeatedly()
	}
	b.Trip(0)
	recordRepeatedly()
	check.Equal(t, b.State(), StateHalfOpen)
	check.Equal(t, b.Snapshot().Totals, Totals{Successes: 51, Transitions: 2})
}

func TestZeroValuesAreNoOpsOrReportErrors(t *testing.T) {
	for _, permit := range []*Permit{nil, {}} {
		permit.Record(Success)
		permit.Done(errDown)
	}
	check.Equal(t, new(RejectedError).RetryAfter(), 0)
	check.Equal(t, new(ManualClock).Elapsed(), 0)

	var b Breaker
	_, err := b.TryAcquire()
	check.Contains(t, err.Error(), "create it with New")
	for _, method := range []func(){b.Reset, func() { b.State() }, func() { b.Snapshot() }, func() { b.OnEvent(nil) }} {
		check.Equal(t, fmt.Sprint(catchPanic(method)), err.Error())
	}
}

func TestNegativeDurationsAreTreatedAsZero(t *testing.T) {
	var clock ManualClock
	clock.Advance(time.Second)
	clock.Advance(-time.Hour)
	check.Equal(t, clock.Elapsed(), time.Second)
	b := newBreaker(Clock(&clock))
	b.Trip(-time.Hour)
	check.Equal(t, b.State(), StateHalfOpen)
}

func TestSnapshotReportsWindowAndTotals(t *testing.T) {
	var clock ManualClock
	b := newBreaker(Clock(&clock), MinCalls(4), SlowRate(90*Percent), SlowAfter(time.Second))
	slowPermit := requirePermit(t, b)
	clock.Advance(2 * time.Second)
	slowPermit.Record(Success)
	_, hasRate := b.Snapshot().Window.FailureRate()
	check.Equal(t, hasRate, false)

	recordCalls(t, b, Success, 3)
	recordCalls(t, b, Failure, 2)
	recordCalls(t, b, Ignored, 3)
	requirePermit(t, b)
	requirePermit(t, b)
	snapshot := b.Snapshot()
	check.Equal(t, snapshot.Totals, Totals{Successes: 4, Failures: 2, Ignored: 3})
	window := snapshot.Window
	check.Equal(t, [...]uint64{window.Calls, window.Failures, window.Slow, window.Traffic}, [...]uint64{6, 2, 1, 8})
	check.Equal(t, fmt.Sprint(window.FailureRate()), "25% true")
	check.Equal(t, fmt.Sprint(window.SlowRate()), "12.5% true")

	b.Trip(time.Minute)
	check.Equal(t, b.Snapshot().RetryAfter, time.Minute)
}

func TestEventsAreDeliveredSynchronously(t *testing.T) {
	var clock ManualClock
	b := newBreaker(Clock(&clock), MinCalls(3))
	var lastEvent Event
	b.OnEvent(func(event Event) { lastEvent = event })
	expectEvent := func(expected Event) {
		t.Helper()
		expected.text = lastEvent.text
		check.Equal(t, lastEvent, expected)
	}
	recordCalls(t, b, Success, 1)
	recordCalls(t, b, Failure, 2)
	expectEvent(Event{Sequence: 1, To: StateOpen, Cause: CauseFailureRate, Count: 2, Total: 3, Wait: 5 * time.Second})
	check.Equal(t, strings.HasPrefix(lastEvent.String(), "closed -> open for 5s: "), true)
	clock.Advance(lastEvent.Wait)
	probe := requirePermit(t, b)
	expectEvent(Event{Sequence: 2, From: StateOpen, To: StateHalfOpen, Cause: CauseWaitOver})
	probe.Record(Success)
	expectEvent(Event{Sequence: 3, From: StateHalfOpen, Cause: CauseProbesPassed, Total: 1})
	b.ForceClosed()
	expectEvent(Event{Sequence: 4, To: StateForcedClosed, Cause: CauseForced})
}

func TestListenersMayPanicAndReenter(t *testing.T) {
	var logOutput strings.Builder
	log.SetOutput(&logOutput)
	defer log.SetOutput(os.Stderr)

	b := newBreaker()
	var received []Cause
	b.OnEvent(func(Event) { panic("test") })
	b.OnEvent(func(event Event) {
		received = append(received, event.Cause)
		if event.To == StateOpen {
			b.OnEvent(func(Event) {})
			b.Reset()
		}
	})
	b.Trip(time.Hour)
	check.Equal(t, b.State(), StateClosed)
	check.Elements(t, received, CauseTripped, CauseReset)
	check.Equal(t, strings.Count(logOutput.String(), "panic=test"), 2)
}

func TestConcurrentCallsLoseNoCountOrEvent(t *testing.T) {
	b := newBreaker(WindowCalls(10), OpenFor(time.Millisecond))
	var mutex sync.Mutex
	var received []uint64
	b.OnEvent(func(event Event) {
		mutex.Lock()
		defer mutex.Unlock()
		received = append(received, event.Sequence)
	})

	var expectedCounts [3]uint64 // Successes, failures and rejections.
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			var localCounts [3]uint64
			for i := range check.SelectCount(50_000, 5_000_000) {
				if i%5000 == 0 {
					b.Reset()
				}
				if permit, err := b.TryAcquire(); err != nil {
					localCounts[2]++
				} else if i%5000 < 4500 {
					permit.Record(Success)
					localCounts[0]++
				} else {
					permit.Record(Failure)
					localCounts[1]++
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			for i := range localCounts {
				expectedCounts[i] += localCounts[i]
			}
		})
	}
	group.Wait()

	totals := b.Snapshot().Totals
	check.Equal(t, [3]uint64{totals.Successes, totals.Failures, totals.RejectedOpen + totals.RejectedProbing}, expectedCounts)
	check.Equal(t, uint64(len(received)), totals.Transitions)
	slices.Sort(received)
	for i, sequence := range received {
		check.Equal(t, sequence, uint64(i+1))
	}
}

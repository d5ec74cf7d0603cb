package main

import (
	"fmt"
	"sync"
	"testing"
	"time"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

// acquireConcurrently calls TryAcquire from 200 goroutines at once, and returns their permits.
func acquireConcurrently(breaker *halfopen.Breaker) (permits []*halfopen.Permit) {
	const callerCount = 200
	var barrier sync.WaitGroup
	barrier.Add(callerCount)
	results := make(chan *halfopen.Permit, callerCount)
	for range callerCount {
		go func() {
			barrier.Done()
			barrier.Wait()
			permit, _ := breaker.TryAcquire()
			results <- permit
		}()
	}
	for range callerCount {
		if permit := <-results; permit != nil {
			permits = append(permits, permit)
		}
	}
	return permits
}

func TestConcurrentCallersAcquireExactlyTheProbeCount(t *testing.T) {
	for _, probeCount := range []int{1, 3, 10} {
		t.Run(fmt.Sprint(probeCount), func(t *testing.T) {
			var clock halfopen.ManualClock
			breaker := check.Must(halfopen.New(halfopen.Clock(&clock), halfopen.Probes(probeCount), halfopen.OpenFor(time.Second)))
			for round := range check.SelectCount(200, 20_000) {
				breaker.Trip(time.Second)
				clock.Advance(time.Second - time.Millisecond)
				if earlyPermits := acquireConcurrently(breaker); len(earlyPermits) > 0 {
					t.Fatalf("round %d: %d calls were admitted before the deadline", round, len(earlyPermits))
				}
				clock.Advance(time.Millisecond)
				permits := acquireConcurrently(breaker)
				if len(permits) != probeCount {
					t.Fatalf("round %d: %d calls were admitted, expected %d", round, len(permits), probeCount)
				}

				outcome, expectedState := halfopen.Success, halfopen.StateClosed
				if round%2 == 1 {
					outcome, expectedState = halfopen.Failure, halfopen.StateOpen
				}
				var group sync.WaitGroup
				for _, permit := range permits {
					group.Go(func() { permit.Record(outcome) })
				}
				group.Wait()
				if state := breaker.State(); state != expectedState {
					t.Fatalf("round %d: the state is %v, expected %v", round, state, expectedState)
				}
			}
		})
	}
}

package halfopen

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"
	"weak"

	"halfopen.dev/go/internal/check"
)

func TestPermitsAndErrorsKeepBreakerAlive(t *testing.T) {
	var permits []*Permit
	var rejections []*RejectedError
	var owners []weak.Pointer[owner]
	for range 200 {
		b := newBreaker(Clock(new(ManualClock)), WindowCalls(1))
		recordCalls(t, b, Success, 2)
		permits = append(permits, requirePermit(t, b), requirePermit(t, b))
		openBreaker := newBreaker(Clock(new(ManualClock)))
		openBreaker.Trip(time.Hour)
		rejections = append(rejections, requireRejection(t, openBreaker))
		owners = append(owners, weak.Make(b.dispatcher.owner), weak.Make(openBreaker.dispatcher.owner))
	}
	runtime.GC()
	for _, weakOwner := range owners {
		check.Equal(t, weakOwner.Value() != nil, true)
	}
	for i, rejected := range rejections {
		permits[2*i].Record(Success)
		permits[2*i+1].Record(Failure)
		check.Equal(t, rejected.RetryAfter(), time.Hour)
	}
	runtime.GC()
	for _, weakOwner := range owners {
		check.Equal(t, weakOwner.Value(), nil)
	}
}

func TestBreakerWithTimerAndListenerIsCollected(t *testing.T) {
	b := newBreaker()
	b.OnEvent(func(b *Breaker) func(Event) { return func(Event) { b.State() } }(b))
	rejectOnFastPath(t, b, time.Hour)
	waitUntilCollected(t, weak.Make(b.dispatcher.owner))
}

// If retained, the breakers of each case would use over 1 GB. The breakers with large windows are too
// few to trigger the garbage collector, and the case with many goroutines starves the cleanups.
func TestUnreachableBreakersDoNotAccumulate(t *testing.T) {
	for _, testCase := range []struct{ breakerCount, windowSize, goroutineCount int }{
		{check.SelectCount(120_000, 1_000_000), 100, 100},
		{check.SelectCount(160, 2000), 1_000_000, 4},
	} {
		initialBytes := readResidentBytes(t)
		var group sync.WaitGroup
		for range testCase.goroutineCount {
			group.Go(func() {
				for i := range testCase.breakerCount / testCase.goroutineCount {
					b, err := New(WindowCalls(testCase.windowSize))
					if err != nil {
						t.Error(err)
						return
					}
					permit, _ := b.TryAcquire()
					permit.Record(Failure)
					if i*testCase.windowSize%100_000 == 0 && readResidentBytes(t)-initialBytes > 800<<20 {
						t.Errorf("resident memory grew by over 800 MB with a window of %d calls", testCase.windowSize)
						return
					}
				}
			})
		}
		group.Wait()
		t.Logf("%d breakers with windows of %d: %d MB more resident", testCase.breakerCount, testCase.windowSize, (readResidentBytes(t)-initialBytes)>>20)
	}
}

func readResidentBytes(t *testing.T) int {
	var totalPages, residentPages int
	text, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(text), &totalPages, &residentPages)
	}
	if err != nil {
		t.Error(err)
	}
	return residentPages * os.Getpagesize()
}

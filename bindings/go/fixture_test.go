package halfopen

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"weak"

	"halfopen.dev/go/internal/check"
)

var errDown = errors.New("down")

func returnNil(context.Context) error { return nil }

func returnError(context.Context) error { return errDown }

func blockUntilDone(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func newBreaker(options ...Option) *Breaker { return check.Must(New(options...)) }

// newPolicy creates a policy that retries without backoff.
func newPolicy(options ...Option) *Policy {
	return check.Must(NewPolicy(append([]Option{RetryBase(0)}, options...)...))
}

func requirePermit(t testing.TB, b *Breaker) *Permit {
	t.Helper()
	permit, err := b.TryAcquire()
	check.NoError(t, err)
	return permit
}

func requireRejection(t testing.TB, b *Breaker) *RejectedError {
	t.Helper()
	_, err := b.TryAcquire()
	return check.ErrorAs[*RejectedError](t, err)
}

func requireStoppedError(t testing.TB, err error, guard Guard) *StoppedError {
	t.Helper()
	stopped := check.ErrorAs[*StoppedError](t, err)
	check.Equal(t, stopped.Guard, guard)
	check.Equal(t, errors.Is(err, guard), true)
	return stopped
}

func recordCalls(t testing.TB, b *Breaker, outcome Outcome, count int) {
	t.Helper()
	for range count {
		requirePermit(t, b).Record(outcome)
	}
}

// catchPanic returns the value with which action panics, or nil.
func catchPanic(action func()) (value any) {
	defer func() { value = recover() }()
	action()
	return nil
}

func waitUntilCollected[T any](t testing.TB, pointer weak.Pointer[T]) {
	t.Helper()
	check.WaitUntil(t, "the object is garbage collected", func() bool {
		runtime.GC()
		return pointer.Value() == nil
	})
}

// countHandlers returns the number of subscriptions and bulkhead waiters of d.
func countHandlers(d *dispatcher) int {
	queue := d.getOrCreateQueue()
	queue.mutex.Lock()
	defer queue.mutex.Unlock()
	return len(queue.handlers)
}

func hasQueuedNotices(d *dispatcher) bool {
	defer runtime.KeepAlive(d)
	return d.getOrCreateQueue().pending.Load() != 0
}

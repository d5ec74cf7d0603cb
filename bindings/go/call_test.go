package halfopen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"testing"
	"time"

	"halfopen.dev/go/internal/check"
)

func TestCallReturnsFunctionResults(t *testing.T) {
	b := newBreaker(ConsecutiveFailures(1))
	for _, expected := range []error{nil, errDown} {
		result, err := Call(t.Context(), b, func(ctx context.Context) (string, error) {
			check.Equal(t, ctx, t.Context())
			return "receipt", expected
		})
		check.Equal(t, result, "receipt")
		check.Equal(t, err, expected)
	}
	result, err := Call(t.Context(), b, func(context.Context) (string, error) { return "called", nil })
	check.Equal(t, result, "")
	check.Equal(t, errors.Is(err, ErrRejected), true)
}

func TestErrorsAreClassifiedAsOutcomes(t *testing.T) {
	notFoundIsSuccess := Classify(func(err error) Outcome {
		if errors.Is(err, fs.ErrNotExist) {
			return Success
		}
		return OutcomeOf(err)
	})
	for name, testCase := range map[string]struct {
		err      error
		cancel   bool
		expected Totals
	}{
		"nil":                               {nil, false, Totals{Successes: 1}},
		"error":                             {errDown, false, Totals{Failures: 1}},
		"classified":                        {fs.ErrNotExist, false, Totals{Successes: 1}},
		"cancelled":                         {fmt.Errorf("get: %w", context.Canceled), false, Totals{Ignored: 1}},
		"cancelled with custom error":       {errDown, true, Totals{Ignored: 1}},
		"cancelled after success":           {nil, true, Totals{Successes: 1}},
		"deadline exceeded":                 {fmt.Errorf("get: %w", context.DeadlineExceeded), false, Totals{Failures: 1}},
		"deadline joined with cancellation": {errors.Join(context.Canceled, context.DeadlineExceeded), true, Totals{Failures: 1}},
		"inner rejection":                   {&RejectedError{}, false, Totals{Ignored: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBreaker(notFoundIsSuccess)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			check.Equal(t, b.Do(ctx, func(context.Context) error {
				if testCase.cancel {
					cancel()
				}
				return testCase.err
			}), testCase.err)
			check.Equal(t, b.Snapshot().Totals, testCase.expected)
		})
	}
}

func TestExpiredContextRecordsNothing(t *testing.T) {
	b := newBreaker()
	ctx, cancel := context.WithTimeout(t.Context(), -1)
	defer cancel()
	check.Equal(t, b.Do(ctx, func(context.Context) error { return errDown }), context.DeadlineExceeded)
	check.Equal(t, b.Snapshot(), Snapshot{})
}

func TestPanicAndGoexitAreFailures(t *testing.T) {
	b := newBreaker(Classify(func(error) Outcome { panic("in the classifier") }))
	runCall := func(call func() error) any {
		return catchPanic(func() { _ = b.Do(t.Context(), func(context.Context) error { return call() }) })
	}
	check.Equal[any](t, runCall(func() error { panic(errDown) }), errDown)
	check.Equal[any](t, runCall(func() error { return errDown }), "in the classifier")
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		runCall(func() error { runtime.Goexit(); return nil })
	}()
	<-exited
	check.Equal(t, b.Snapshot().Totals, Totals{Failures: 3})
}

func TestRejectionReportsReasonAndRetryAfter(t *testing.T) {
	var clock ManualClock
	b := newBreaker(Clock(&clock), Ramp(time.Hour))
	expectRejection := func(reason Reason, wait time.Duration, text string) {
		t.Helper()
		_, err := b.TryAcquire()
		rejected := check.ErrorAs[*RejectedError](t, fmt.Errorf("pay: %w", err))
		check.Equal(t, errors.Is(err, ErrRejected), true)
		check.Equal(t, rejected.Reason(), reason)
		check.Equal(t, rejected.RetryAfter(), wait)
		check.Equal(t, err.Error(), "halfopen: the circuit breaker is "+text)
	}
	b.Trip(5 * time.Second)
	clock.Advance(2 * time.Second)
	expectRejection(ReasonOpen, 3*time.Second, "open")
	clock.Advance(3 * time.Second)
	probe := requirePermit(t, b)
	expectRejection(ReasonProbing, 0, "probing")
	probe.Record(Success)
	expectRejection(ReasonRamping, 0, "ramping")
	b.ForceOpen()
	expectRejection(ReasonForced, 0, "forced open")
	check.Equal(t, b.Snapshot().Totals,
		Totals{Successes: 1, RejectedOpen: 1, RejectedProbing: 1, RejectedRamping: 1, RejectedForced: 1, Transitions: 4})
}

func TestCallsDoNotAllocate(t *testing.T) {
	for name, options := range map[string][]Option{
		"count": {WindowCalls(100)},
		"time":  {},
		"timed": {SlowRate(100 * Percent), SlowAfter(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			b, ctx := newBreaker(options...), t.Context()
			call := func() {
				if permit, err := b.TryAcquire(); err == nil {
					defer permit.Record(Failure)
					permit.Done(nil)
				}
				_, _ = Call(ctx, b, func(context.Context) (string, error) { return name, nil })
			}
			check.Equal(t, testing.AllocsPerRun(1000, call), 0)
			b.Trip(time.Hour)
			check.Equal(t, testing.AllocsPerRun(1000, call), 0)
			check.Equal(t, b.Snapshot().Totals, Totals{Successes: 2002, RejectedOpen: 2002, Transitions: 1})
		})
	}
}

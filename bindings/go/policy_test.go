package halfopen

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"halfopen.dev/go/internal/check"
)

func TestOnlyIdempotentCallIsRetried(t *testing.T) {
	p := newPolicy()
	attemptCount := 0
	result, err := CallPolicy(t.Context(), p, func(context.Context) (int, error) {
		if attemptCount++; attemptCount < 3 {
			return -1, errDown
		}
		return 42, nil
	}, WithIdempotent(true))
	check.Equal(t, result, 42)
	check.NoError(t, err)

	result, err = CallPolicy(t.Context(), p, func(context.Context) (int, error) { return -1, errDown }, WithIdempotent(true), RequestOption{}, WithIdempotent(false))
	check.Equal(t, result, 0)
	check.Equal(t, err.Error(), "halfopen: the dependency failed after 1 attempt; the outcome is unknown: down")
	check.Equal(t, errors.Is(err, errDown) && !errors.Is(err, ErrRejected) && !errors.Is(err, GuardBreaker), true)
	check.Equal(t, p.Snapshot(), PolicySnapshot{FirstAttempts: 2, Retries: 2, Answered: 1, stoppedCounts: [guardCount]uint64{GuardDependency: 1}, BulkheadLimit: 1024})
}

func TestRejectionIsNeverSentOnlyOnFirstAttempt(t *testing.T) {
	p := newPolicy(ConsecutiveFailures(2), Clock(new(ManualClock)))
	var received []State
	p.Breaker().OnEvent(func(event Event) { received = append(received, event.To) })
	err := p.Do(t.Context(), returnError, WithIdempotent(true))
	stopped := requireStoppedError(t, err, GuardBreaker)
	check.Equal(t, stopped.Attempts == 2 && stopped.Retried && !stopped.NeverSent && !errors.Is(err, ErrRejected), true)
	check.Elements(t, received, StateOpen)

	err = p.Do(t.Context(), returnError)
	stopped = requireStoppedError(t, err, GuardBreaker)
	check.Equal(t, stopped.NeverSent && errors.Is(err, ErrRejected) && OutcomeOf(err) == Ignored, true)
	check.Equal(t, stopped.RetryAfter, 5*time.Second)
}

func TestInnerRejectionOfRetryIsNotNeverSent(t *testing.T) {
	outer, inner := newPolicy(), newPolicy(ConsecutiveFailures(1), OpenFor(time.Hour))
	err := outer.Do(t.Context(), func(ctx context.Context) error { return inner.Do(ctx, returnError) }, WithIdempotent(true))
	check.Equal(t, requireStoppedError(t, err, GuardDependency).NeverSent || errors.Is(err, ErrRejected), false)
	check.Equal(t, outer.Breaker().Snapshot().Totals, Totals{Failures: 1, Ignored: 1})
}

func TestNestedPoliciesDoNotMultiplyAttempts(t *testing.T) {
	outer, inner := newPolicy(), newPolicy()
	err := outer.Do(t.Context(), func(ctx context.Context) error { return inner.Do(ctx, returnError, WithIdempotent(true)) }, WithIdempotent(true))
	check.Equal(t, requireStoppedError(t, err, GuardDependency).Attempts, 1)
}

func TestPolicyAndRequestClassifiersAreChained(t *testing.T) {
	p := newPolicy(Classify(func(error) Outcome { return Success }))
	check.Equal(t, p.Do(t.Context(), returnError, WithIdempotent(true)), errDown)

	markUnreachable := WithClassifier(func(_ error, defaultVerdict Verdict) Verdict {
		check.Equal(t, defaultVerdict, VerdictSuccess)
		return VerdictUnreachable
	})
	disableRetry := WithClassifier(func(_ error, defaultVerdict Verdict) Verdict {
		return defaultVerdict.WithoutRetry().WithRetryAfter(time.Minute - 1)
	})
	stopped := requireStoppedError(t, p.Do(t.Context(), returnError, WithIdempotent(true), markUnreachable, disableRetry), GuardDependency)
	check.Equal(t, stopped.NeverSent && stopped.Attempts == 1 && stopped.RetryAfter == time.Minute, true)
}

func TestFallbackRunsOnlyForStoppedError(t *testing.T) {
	p := newPolicy()
	call := func(context.Context) (string, error) { return "result", errDown }
	fallback := func(_ context.Context, stopped *StoppedError) (string, error) { return stopped.Guard.Error(), nil }
	result, err := CallPolicyOr(t.Context(), p, call, fallback, WithClassifier(func(error, Verdict) Verdict { return VerdictSuccess }))
	check.Equal(t, result == "result" && err == errDown, true)
	p.Breaker().ForceOpen()
	result, err = CallPolicyOr(t.Context(), p, call, fallback)
	check.Equal(t, result == "breaker" && err == nil, true)
}

func TestTimeoutAndDeadlineStopCall(t *testing.T) {
	p := newPolicy(Timeout(5 * time.Millisecond))
	err := p.Do(t.Context(), blockUntilDone, WithIdempotent(true))
	check.Equal(t, requireStoppedError(t, err, GuardTimeout).Attempts, 3)
	check.Equal(t, errors.Is(err, context.DeadlineExceeded), true)

	// An attempt that ignores its context runs to completion, and its result is returned.
	check.NoError(t, p.Do(t.Context(), func(context.Context) error { time.Sleep(20 * time.Millisecond); return nil }))
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Failures: 4})

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	p = newPolicy()
	requireStoppedError(t, p.Do(ctx, blockUntilDone, WithIdempotent(true)), GuardDeadline)
	check.Equal(t, requireStoppedError(t, p.Do(ctx, returnNil), GuardDeadline).NeverSent, true)
}

func TestLazyContextBehavesLikeWithDeadline(t *testing.T) {
	type key struct{}
	p := newPolicy(Timeout(time.Hour))
	var used, unused context.Context
	parent := context.WithValue(t.Context(), key{}, "value")
	p.Do(parent, func(ctx context.Context) error { unused = ctx; return nil })
	p.Do(parent, func(ctx context.Context) error {
		var group sync.WaitGroup
		var channels [4]<-chan struct{}
		for i := range channels {
			group.Go(func() { channels[i] = ctx.Done() })
		}
		group.Wait()
		check.Equal(t, channels, [4]<-chan struct{}{ctx.Done(), ctx.Done(), ctx.Done(), ctx.Done()})
		deadline, _ := ctx.Deadline()
		check.Equal(t, time.Until(deadline).Round(10*time.Minute), time.Hour)
		check.Equal(t, ctx.Err(), nil)
		used = ctx
		return nil
	})
	for _, ctx := range []context.Context{used, unused} {
		<-ctx.Done()
		check.Equal(t, context.Cause(ctx), context.Canceled)
		check.Equal(t, ctx.Value(key{}), "value")
	}
}

func TestCancellationAtAnyStepReleasesResources(t *testing.T) {
	p := newPolicy(Bulkhead(1), BulkheadQueue(1), BulkheadWait(time.Hour), Timeout(time.Hour), RetryBase(time.Hour), RetryJitter(JitterNone))
	startCall := func(call func(context.Context) error, isAtStep func(PolicySnapshot) bool) (cancelAndWait func() *StoppedError) {
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() { result <- p.Do(ctx, call, WithIdempotent(true)) }()
		check.WaitUntil(t, "the call reaches the expected step", func() bool { return isAtStep(p.Snapshot()) })
		return func() *StoppedError {
			cancel()
			err := <-result
			check.Equal(t, errors.Is(err, context.Canceled), true)
			return requireStoppedError(t, err, GuardCancelled)
		}
	}
	sleeping := startCall(returnError, func(s PolicySnapshot) bool { return s.FirstAttempts == 1 && s.BulkheadActive == 0 })
	running := startCall(func(ctx context.Context) error { blockUntilDone(ctx); return errDown }, func(s PolicySnapshot) bool { return s.InFlight == 1 })
	queued := startCall(returnNil, func(s PolicySnapshot) bool { return s.BulkheadQueued == 1 })
	check.Equal(t, queued().NeverSent, true)
	check.Equal(t, running().NeverSent, false)
	check.Equal(t, sleeping().Err, errDown)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check.Equal(t, requireStoppedError(t, p.Do(ctx, returnNil), GuardCancelled).NeverSent, true)
	check.Equal(t, p.Snapshot(), PolicySnapshot{FirstAttempts: 2, stoppedCounts: [guardCount]uint64{GuardCancelled: 3}, BulkheadLimit: 1})
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Failures: 1, Ignored: 1})
}

func TestDeadlineInQueueStartsNoAttempt(t *testing.T) {
	p := newPolicy(Bulkhead(1), BulkheadQueue(1), BulkheadWait(time.Hour))
	defer p.Begin(t.Context()).End()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	check.Equal(t, requireStoppedError(t, p.Do(ctx, returnNil), GuardDeadline).NeverSent, true)
}

// A lost wakeup would leave a caller in the queue for an hour.
func TestEveryQueuedCallIsWoken(t *testing.T) {
	p := newPolicy(Bulkhead(2), BulkheadQueue(100), BulkheadWait(time.Hour))
	slots := make(chan struct{}, 2)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			for i := range check.SelectCount(300, 30_000) {
				ctx, cancel := context.WithCancel(t.Context())
				if i%3 == 0 {
					go cancel()
				}
				err := p.Do(ctx, func(context.Context) error {
					select {
					case slots <- struct{}{}:
						runtime.Gosched()
						<-slots
					default:
						t.Error("more than 2 attempts are running")
					}
					return nil
				})
				if cancel(); err != nil && (i%3 != 0 || !errors.Is(err, context.Canceled)) {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	check.Equal(t, p.Snapshot().BulkheadActive+p.Snapshot().BulkheadQueued, 0)
	check.Equal(t, countHandlers(p.dispatcher), 0)
}

func TestReloadGrantsSlotsToQueuedCalls(t *testing.T) {
	p := newPolicy(Bulkhead(1), BulkheadQueue(1), BulkheadWait(time.Hour))
	defer p.Begin(t.Context()).End()
	result := make(chan error)
	go func() { result <- p.Do(t.Context(), returnNil) }()
	check.WaitUntil(t, "the call is queued", func() bool { return p.Snapshot().BulkheadQueued == 1 })
	check.Equal(t, p.Reload(Bulkhead(0)) != nil, true)
	check.NoError(t, p.Reload(Bulkhead(2)))
	check.NoError(t, <-result)
}

func TestPanicIsFailureAndPropagates(t *testing.T) {
	p := newPolicy()
	check.Equal(t, catchPanic(func() { p.Do(t.Context(), func(context.Context) error { panic("in the call") }, WithIdempotent(true)) }), "in the call")
	check.Equal(t, catchPanic(func() {
		p.Do(t.Context(), returnError, WithClassifier(func(error, Verdict) Verdict { panic("in the classifier") }))
	}), "in the classifier")
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Failures: 2})
	check.Equal(t, p.Snapshot().BulkheadActive, 0)
}

func TestInvalidArgumentsReturnErrorsAndReleaseSlots(t *testing.T) {
	p := newPolicy()
	for _, err := range []error{
		p.Do(t.Context(), returnNil, WithPriority(9)),
		p.Do(t.Context(), returnError, WithClassifier(func(error, Verdict) Verdict { return 7 })),
		new(Policy).Do(t.Context(), returnNil),
		new(Policy).Reload(),
		(*Policy)(nil).Begin(t.Context()).Err(),
		p.Reload(Clock(new(ManualClock))),
	} {
		check.Equal(t, err != nil && !errors.As(err, new(*StoppedError)), true)
	}
	check.Equal(t, p.Snapshot().BulkheadActive, 0)
}

func TestOutOfOrderStepsHaveNoEffect(t *testing.T) {
	p := newPolicy()
	for _, call := range []*PolicyCall{new(PolicyCall), p.Begin(t.Context())} {
		call.Commit()
		check.Equal(t, call.Report(VerdictFailure, errDown), false)
		call.End()
		call.End()
		ctx, _ := call.Next()
		check.Equal(t, ctx, nil)
	}
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Ignored: 1})
}

func TestUnreachableCallsReleaseSlotAndQueueEntry(t *testing.T) {
	p := newPolicy(Bulkhead(1), BulkheadQueue(1))
	func() {
		var call *PolicyCall // The classifier refers to the call, as in a gRPC stream.
		call = p.Begin(t.Context(), WithClassifier(func(_ error, defaultVerdict Verdict) Verdict { runtime.KeepAlive(call); return defaultVerdict }))
		call.Next()
	}()
	p.Begin(t.Context())
	check.WaitUntil(t, "both calls are freed", func() bool {
		runtime.GC()
		return p.Snapshot().Stopped(GuardCancelled) == 2
	})
	check.Equal(t, p.Snapshot().BulkheadActive, 0)
}

func TestSuccessfulCallAllocatesOnlyItsContext(t *testing.T) {
	for expected, timeout := range []string{"off", "1s"} {
		p := newPolicy(Set("timeout", timeout))
		check.Equal(t, testing.AllocsPerRun(1000, func() {
			CallPolicy(context.Background(), p, func(context.Context) (int, error) { return 1, nil }, WithIdempotent(true), WithKey("acme"))
		}), float64(expected))
	}
}

func TestContextIsEagerWhileAttemptsUseIt(t *testing.T) {
	p := check.Must(NewPolicy(Timeout(5*time.Millisecond), Only(DefenceTimeout)))
	isContextLazy := func(useContext func(context.Context)) (isLazy bool) {
		p.Do(t.Context(), func(ctx context.Context) error { _, isLazy = ctx.(*lazyTimeoutContext); useContext(ctx); return nil })
		return isLazy
	}
	check.WaitUntil(t, "the context is eager", func() bool { return !isContextLazy(func(ctx context.Context) { ctx.Done() }) })
	for range 5 {
		requireStoppedError(t, p.Do(t.Context(), func(ctx context.Context) error { blockUntilDone(ctx); return errDown }), GuardTimeout)
	}
	check.WaitUntil(t, "the context is lazy again", func() bool { isContextLazy(func(context.Context) {}); return !p.usesContexts.Load() })
}

func TestReportAttemptRejectsStaleID(t *testing.T) {
	p := newPolicy()
	call := p.Begin(t.Context(), WithIdempotent(true))
	defer call.End()
	var ids []AttemptID
	for attempt := range call.Attempts() {
		for _, staleID := range ids {
			check.Equal(t, fmt.Sprint(call.ReportAttempt(staleID, VerdictSuccess, nil)), "false false")
		}
		ids = append(ids, attempt.ID)
		retry, accepted := call.ReportAttempt(attempt.ID, VerdictFailure, errDown)
		check.Equal(t, accepted, true)
		check.Equal(t, retry, len(ids) < 3)
		check.Equal(t, fmt.Sprint(call.ReportAttempt(attempt.ID, VerdictSuccess, nil)), "false false")
		attempt.Cancel()
	}
	check.Equal(t, requireStoppedError(t, call.Err(), GuardDependency).Attempts, 3)
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Failures: 3})
}

func TestAttemptsEndsAtUnreportedAttemptAndResumesAfterReport(t *testing.T) {
	call := newPolicy().Begin(t.Context(), WithIdempotent(true))
	defer call.End()
	check.Equal(t, len(slices.Collect(call.Attempts())), 1)
	check.Equal(t, len(slices.Collect(call.Attempts())), 0)
	check.Equal(t, call.Report(VerdictFailure, errDown), true)
	ctx, cancel := call.Next()
	defer cancel()
	check.NoError(t, ctx.Err())
	check.Equal(t, call.Report(VerdictSuccess, nil), false)
	check.NoError(t, call.Err())
}

func TestPanicInAttemptsLoopIsFailure(t *testing.T) {
	p := newPolicy()
	check.Equal(t, catchPanic(func() {
		call := p.Begin(t.Context())
		defer call.End()
		for range call.Attempts() {
			panic("in the loop")
		}
	}), "in the loop")
	check.Equal(t, p.Breaker().Snapshot().Totals, Totals{Failures: 1})
}

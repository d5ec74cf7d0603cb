//go:build cgo

package halfopen

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"
	"time"
)

// A PolicyCall is a policy call whose attempts the caller runs and reports. It is for a result that
// outlives its attempt, such as a streaming response. Otherwise use [CallPolicy].
//
//	call := policy.Begin(ctx)
//	defer call.End()
//	for attempt := range call.Attempts() {
//		stream, err := open(attempt.Context)
//		call.Report(call.Classify(err), err)
//		if err == nil {
//			return stream, attempt.Cancel, nil
//		}
//		attempt.Cancel()
//	}
//	return nil, nil, call.Err()
//
// A mutex serializes its methods. A method that does not apply to the current step has no effect.
type PolicyCall struct {
	mutex   sync.Mutex
	request request
	driver  driver
	cleanup runtime.Cleanup
	running Attempt     // running.Context is nil unless an attempt is started and unreported.
	timer   *time.Timer // Enforces the timeout of running.
}

// An AttemptID identifies an attempt within its [PolicyCall].
type AttemptID uint32

// An Attempt is one attempt of a [PolicyCall].
type Attempt struct {
	ID AttemptID
	// Context is cancelled at the attempt's timeout, with the cause [context.DeadlineExceeded],
	// unless the attempt is reported or committed first.
	Context context.Context
	// Cancel releases Context. Call it when the attempt's result is no longer in use.
	Cancel context.CancelFunc
}

// Begin starts a call, which takes a bulkhead slot or joins the queue. End it with [PolicyCall.End].
func (p *Policy) Begin(ctx context.Context, options ...RequestOption) *PolicyCall {
	c := new(PolicyCall)
	c.request.applyOptions(options)
	if c.driver.beginCall(ctx, p, &c.request); c.driver.step.call != nil {
		// The cleanup gets a driver without the context, which may refer to c and keep it reachable.
		c.cleanup = runtime.AddCleanup(c, (*driver).freeCall, &driver{policy: p, step: c.driver.step})
	}
	return c
}

// unlock ends every method. It stops the cleanup of a freed native call, to prevent a double free.
func (c *PolicyCall) unlock() {
	if c.driver.step.call == nil {
		c.cleanup.Stop()
		c.cleanup = runtime.Cleanup{}
	}
	c.mutex.Unlock()
}

// Attempts yields each attempt, after any backoff or wait in the bulkhead queue. The sequence ends
// when the call ends, or when the loop body returns without having reported its attempt.
func (c *PolicyCall) Attempts() iter.Seq[Attempt] {
	return func(yield func(Attempt) bool) {
		c.mutex.Lock()
		defer c.unlock()
		c.driver.runSteps(func(timeout time.Duration) bool {
			if c.isAttemptRunning() {
				return false
			}
			attempt := c.startAttempt(timeout)
			c.unlock()
			defer c.mutex.Lock()
			return yield(attempt)
		})
	}
}

// Next returns the Context and Cancel of the next of [PolicyCall.Attempts], or nil if there is none.
func (c *PolicyCall) Next() (ctx context.Context, cancel context.CancelFunc) {
	for attempt := range c.Attempts() {
		return attempt.Context, attempt.Cancel
	}
	return nil, nil
}

func (c *PolicyCall) startAttempt(timeout time.Duration) Attempt {
	ctx, cancelWithCause := context.WithCancelCause(c.driver.ctx)
	c.running = Attempt{AttemptID(c.driver.getAttemptID()), ctx, func() { cancelWithCause(nil) }}
	if timeout > 0 {
		c.timer = time.AfterFunc(timeout, func() { cancelWithCause(context.DeadlineExceeded) })
	}
	return c.running
}

// Classify returns the verdict that [CallPolicy] would assign to err from the running attempt.
func (c *PolicyCall) Classify(err error) Verdict {
	c.mutex.Lock()
	defer c.unlock()
	if err == nil || !c.isAttemptRunning() {
		return VerdictSuccess
	}
	return c.request.classifyAttempt(c.driver.ctx, c.driver.policy.breaker.classify, err, c.hasTimedOut())
}

// Commit declares that the running attempt's response has begun, and that its verdict comes later.
// It releases the bulkhead slot, stops the timeout, and disables retries.
func (c *PolicyCall) Commit() {
	c.mutex.Lock()
	defer c.unlock()
	if c.isAttemptRunning() {
		c.stopTimer()
		c.driver.commitAttempt()
	}
}

// Report reports the running attempt, and returns whether a retry follows. err may be nil with any
// verdict.
func (c *PolicyCall) Report(verdict Verdict, err error) (retry bool) {
	c.mutex.Lock()
	defer c.unlock()
	return c.isAttemptRunning() && c.finishAttempt(verdict, err)
}

// ReportAttempt is [PolicyCall.Report] for the attempt with this id. If that attempt is not running,
// it has no effect and accepted is false, so a late callback cannot report a later attempt.
func (c *PolicyCall) ReportAttempt(id AttemptID, verdict Verdict, err error) (retry, accepted bool) {
	c.mutex.Lock()
	defer c.unlock()
	if !c.isAttemptRunning() || c.running.ID != id {
		return false, false
	}
	return c.finishAttempt(verdict, err), true
}

func (c *PolicyCall) finishAttempt(verdict Verdict, err error) (retry bool) {
	// A client that returns ctx.Err() instead of the cause reports a timeout as a cancellation.
	if c.hasTimedOut() && errors.Is(err, context.Canceled) {
		err = context.DeadlineExceeded
	}
	c.running = Attempt{}
	c.stopTimer()
	if c.driver.reportAttempt(verdict, err); !c.driver.isWaiting() {
		c.driver.endCall()
	}
	return c.driver.isWaiting()
}

// Err returns the error that [CallPolicy] would return, once the call has ended.
func (c *PolicyCall) Err() error {
	c.mutex.Lock()
	defer c.unlock()
	return c.driver.getError()
}

// End releases the call's resources. A started attempt that was not reported is a failure. Without
// End, the call keeps its slot until it is garbage collected.
func (c *PolicyCall) End() {
	c.mutex.Lock()
	defer c.unlock()
	if !c.isAttemptRunning() && c.driver.isAttempting() {
		c.driver.cancelCall()
	}
	c.running = Attempt{}
	c.stopTimer()
	c.driver.endCall()
}

func (c *PolicyCall) isAttemptRunning() bool { return c.running.Context != nil }

func (c *PolicyCall) hasTimedOut() bool {
	return context.Cause(c.running.Context) == context.DeadlineExceeded
}

func (c *PolicyCall) stopTimer() {
	if c.timer != nil {
		c.timer.Stop()
	}
}

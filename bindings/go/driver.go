package halfopen

/*
#include <halfopen.h>

// These wrappers pass integers and structs by value, which cgo does not check, and make each step
// one cgo call.

typedef struct {
	halfopen_call *call;
	halfopen_status status;
	uint64_t duration_ns;
} go_step;

static inline go_step go_begin(uintptr_t policy, uint32_t flags, halfopen_priority priority,
		int64_t remaining_ns, const char *key, size_t key_len) {
	halfopen_request request = {sizeof request, flags, priority, remaining_ns, key_len ? key : NULL, key_len};
	go_step step = {0};
	step.status = halfopen_call_begin((halfopen_policy *)policy, &request, &step.call, &step.duration_ns);
	return step;
}

static inline go_step go_report(uintptr_t call, halfopen_verdict verdict) {
	go_step step = {.call = (halfopen_call *)call};
	step.status = halfopen_call_report(step.call, verdict, &step.duration_ns);
	if (step.status == HALFOPEN_STEP_DONE) {
		halfopen_call_end(step.call);
		step.call = NULL;
	}
	return step;
}

static inline go_step go_resume(halfopen_call *call) {
	go_step step = {.call = call};
	step.status = halfopen_call_resume(call, &step.duration_ns);
	return step;
}

static inline go_step go_cancel(halfopen_call *call) {
	return (go_step){.call = call, .status = halfopen_call_cancel(call)};
}

static inline go_step go_end(halfopen_call *call) {
	halfopen_call_end(call);
	return (go_step){0};
}

#cgo noescape go_begin
#cgo nocallback go_begin
#cgo noescape halfopen_call_get_attempt_id
#cgo nocallback halfopen_call_get_attempt_id
*/
import "C"

import (
	"context"
	"sync"
	"time"
	"unsafe"
)

// A driver executes the steps that the library decides for one policy call: it runs attempts,
// sleeps and cancels. Every beginCall needs an endCall.
type driver struct {
	policy    *Policy
	ctx       context.Context
	step      C.go_step // step.call is nil once the call has ended.
	lastError error     // The error of the last attempt.
	stopError error     // Set if the call ended without a result.
}

func (d *driver) beginCall(ctx context.Context, p *Policy, r *request) {
	d.ctx, d.policy = ctx, p
	if p == nil || p.native == nil {
		d.stopError = newStatusError(C.HALFOPEN_ERROR_NULL)
		return
	}
	// The library would start an attempt, and could then no longer report NeverSent.
	if isCancelled(ctx) {
		d.stopError = &StoppedError{Guard: GuardCancelled, NeverSent: true, description: "the call was cancelled"}
		return
	}
	var remaining time.Duration // Zero means no deadline.
	if deadline, ok := ctx.Deadline(); ok {
		if remaining = time.Until(deadline); remaining == 0 {
			remaining = -1
		}
	}
	d.setStep(C.go_begin(toHandle(unsafe.Pointer(p.native)), C.uint32_t(r.flags), C.halfopen_priority(r.priority),
		C.int64_t(remaining), borrowBytes(r.key), C.size_t(len(r.key))))
}

// runSteps is the step loop of all policy calls. It returns when the call ends, or when runAttempt
// returns false. runAttempt receives the attempt's timeout, or zero for none, and must call
// reportAttempt before it returns true.
func (d *driver) runSteps(runAttempt func(timeout time.Duration) bool) {
	for {
		switch {
		case d.isAttempting():
			if !runAttempt(toDuration(d.step.duration_ns)) {
				return
			}
		case d.isWaiting():
			if d.waitForStep(); isCancelled(d.ctx) {
				d.cancelCall()
			} else {
				d.setStep(C.go_resume(d.step.call))
			}
		default:
			d.endCall()
			return
		}
	}
}

// setStep stores the result of a native call, and delivers the notices that the call queued.
func (d *driver) setStep(step C.go_step) {
	d.step = step
	d.policy.dispatcher.finishCall(step.status)
}

// isAttempting reports whether an attempt is due or running.
func (d *driver) isAttempting() bool { return d.step.status == C.HALFOPEN_STEP_ATTEMPT }

// isWaiting reports whether a backoff or the bulkhead queue precedes the next attempt.
func (d *driver) isWaiting() bool {
	return d.step.status == C.HALFOPEN_STEP_SLEEP || d.step.status == C.HALFOPEN_STEP_QUEUE
}

// waitForStep blocks until the step's duration elapses, a slot is granted or ctx is cancelled.
func (d *driver) waitForStep() {
	var slotReady chan struct{}
	if d.step.status == C.HALFOPEN_STEP_QUEUE {
		slotReady = make(chan struct{})
		signal := sync.OnceFunc(func() { close(slotReady) })
		queue := d.policy.dispatcher.getOrCreateQueue()
		token := queue.addHandler(func(message) { signal() })
		defer queue.removeHandler(token)
		if C.halfopen_call_watch_with_queue(d.step.call, queue.native, token) != C.HALFOPEN_NONE {
			return
		}
	}
	timer := time.NewTimer(toDuration(d.step.duration_ns))
	defer timer.Stop()
	// After the deadline of ctx, keep waiting for the timer, which expires by the library's deadline.
	// Resuming earlier would start an attempt whose context is already done.
	for done := d.ctx.Done(); !isCancelled(d.ctx); done = nil {
		select {
		case <-done:
		case <-slotReady:
			return
		case <-timer.C:
			return
		}
	}
}

// reportAttempt reports the running attempt, or cancels the call if the caller caused err.
func (d *driver) reportAttempt(verdict Verdict, err error) {
	d.lastError = err
	if err != nil && isAttemptCancelled(d.ctx, verdict, err) {
		d.cancelCall()
		return
	}
	d.setStep(C.go_report(toHandle(unsafe.Pointer(d.step.call)), C.halfopen_verdict(verdict)))
}

func (d *driver) getAttemptID() uint32 {
	var id C.halfopen_attempt_id
	panicOnError(C.halfopen_call_get_attempt_id(d.step.call, &id))
	return uint32(id)
}

func (d *driver) commitAttempt() {
	panicOnError(d.policy.dispatcher.finishCall(C.halfopen_call_commit(d.step.call)))
}

func (d *driver) cancelCall() { d.setStep(C.go_cancel(d.step.call)) }

// endCall ends the call at any step. An unreported attempt, as after a panic, is a failure.
func (d *driver) endCall() {
	if d.isAttempting() {
		d.reportAttempt(VerdictFailure.WithoutRetry(), nil)
	} else if d.isWaiting() {
		d.cancelCall()
	}
	switch {
	case d.step.status < 0:
		d.stopError = newStatusError(d.step.status)
	case d.step.status == C.HALFOPEN_STEP_STOPPED:
		stopped := newStoppedError(d.step.call, d.lastError)
		if stopped.Retried {
			markRetried(d.ctx)
		}
		d.stopError = stopped
	}
	d.freeCall()
}

// freeCall frees the native call. The library classifies an unreported attempt by hung_after.
func (d *driver) freeCall() {
	if d.step.call != nil {
		d.setStep(C.go_end(d.step.call))
	}
	d.step = C.go_step{}
}

// getError returns the error of a call that has ended.
func (d *driver) getError() error {
	if d.stopError != nil {
		return d.stopError
	}
	return d.lastError
}

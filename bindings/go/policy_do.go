//go:build cgo

package halfopen

import (
	"context"
	"time"
)

// CallPolicy makes a call through the policy. If an attempt has a final result (see [Verdict]), it
// returns the results of call. Otherwise it returns the zero T and a [*StoppedError].
//
// The deadline of ctx bounds the whole call, and cancelling ctx ends it. Each attempt's context ends
// at its timeout, or when call returns. If call ignores its context, CallPolicy waits for it and it
// keeps its bulkhead slot. The breaker then records a timeout, but a final result is still returned.
//
// An error is classified by [Classify] or [OutcomeOf], and then by [WithClassifier]. A panic is
// recorded as a failure, is not retried, and propagates.
func CallPolicy[T any](ctx context.Context, p *Policy, call func(context.Context) (T, error), options ...RequestOption) (T, error) {
	return CallPolicyOr(ctx, p, call, nil, options...)
}

// CallPolicyOr is [CallPolicy] with a fallback, which receives the [*StoppedError]. The fallback does
// not run for an error that is the call's final result. It can return its argument to decline.
func CallPolicyOr[T any](ctx context.Context, p *Policy, call func(context.Context) (T, error),
	fallback func(context.Context, *StoppedError) (T, error), options ...RequestOption,
) (T, error) {
	var result, zero T
	hasResult, err := p.runCall(ctx, options, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	if hasResult {
		return result, err
	}
	if stopped, ok := err.(*StoppedError); ok && fallback != nil {
		return fallback(ctx, stopped)
	}
	return zero, err
}

// Do is [CallPolicy] for a function that returns only an error.
func (p *Policy) Do(ctx context.Context, call func(context.Context) error, options ...RequestOption) error {
	_, err := p.runCall(ctx, options, call)
	return err
}

// Serve runs work for an inbound request, or rejects it with a [*StoppedError]. Only the bulkhead
// and load shedding apply, so the context of work has no additional timeout.
func (p *Policy) Serve(ctx context.Context, priority Priority, work func(context.Context)) error {
	return p.Do(ctx, func(ctx context.Context) error {
		work(withRetriedFlag(ctx))
		return nil
	}, inboundOption, WithPriority(priority))
}

func (p *Policy) runCall(ctx context.Context, options []RequestOption, call func(context.Context) error) (hasResult bool, err error) {
	var r request
	r.applyOptions(options)
	var d driver
	defer d.endCall()
	d.beginCall(ctx, p, &r)
	d.runSteps(func(timeout time.Duration) bool {
		verdict := VerdictSuccess
		timedOut, err := p.callWithTimeout(ctx, timeout, call)
		if err != nil {
			verdict = r.classifyAttempt(ctx, p.breaker.classify, err, timedOut)
		}
		d.reportAttempt(verdict, err)
		return true
	})
	return d.stopError == nil, d.getError()
}

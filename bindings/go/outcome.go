package halfopen

// #include <halfopen.h>
import "C"

import (
	"context"
	"errors"
)

// An Outcome is the result of a call, as a breaker counts it.
type Outcome uint32

const (
	// Success means that the dependency responded, even with an error such as "not found".
	Success Outcome = C.HALFOPEN_SUCCESS
	// Failure means that the dependency did not respond, or reported an internal error.
	Failure Outcome = C.HALFOPEN_FAILURE
	// Ignored counts as neither: the caller cancelled, or another breaker or policy rejected the call.
	Ignored Outcome = C.HALFOPEN_IGNORED
)

// OutcomeOf is the default error classifier. It returns [Ignored] for [context.Canceled] and
// [ErrRejected], and [Failure] for any other non-nil error, including an exceeded deadline.
func OutcomeOf(err error) Outcome {
	switch {
	case err == nil:
		return Success
	case errors.Is(err, context.DeadlineExceeded): // It may be joined with the cancellations that it caused.
		return Failure
	case errors.Is(err, context.Canceled), errors.Is(err, ErrRejected):
		return Ignored
	default:
		return Failure
	}
}

// classifyResult calls classify only for a non-nil err.
func classifyResult(classify func(error) Outcome, err error) Outcome {
	if err == nil {
		return Success
	}
	return classify(err)
}

// classifyResultInContext also ignores a failure if ctx is cancelled. The error case is a separate
// function so that this one is inlined.
func classifyResultInContext(ctx context.Context, classify func(error) Outcome, err error) Outcome {
	if err == nil {
		return Success
	}
	return classifyErrorInContext(ctx, classify, err)
}

func classifyErrorInContext(ctx context.Context, classify func(error) Outcome, err error) Outcome {
	outcome := classify(err)
	if outcome == Failure && isCausedByCancellation(ctx, err) {
		return Ignored
	}
	return outcome
}

// isCausedByCancellation attributes err to a cancelled ctx even if it does not wrap
// context.Canceled, because many clients return their own error type.
func isCausedByCancellation(ctx context.Context, err error) bool {
	return isCancelled(ctx) && !errors.Is(err, context.DeadlineExceeded)
}

func isCancelled(ctx context.Context) bool {
	err := ctx.Err()
	return err != nil && errors.Is(err, context.Canceled)
}

package halfopen

// The mapping from Go errors to verdicts.

// #include <halfopen.h>
import "C"

import (
	"context"
	"errors"
	"time"
)

// classifyAttempt returns the verdict for the non-nil error of an attempt. classify is the policy's
// classifier, and timedOut reports whether the attempt's own timeout has expired.
func (r *request) classifyAttempt(ctx context.Context, classify func(error) Outcome, err error, timedOut bool) Verdict {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		timedOut = true
	}
	verdict := getDefaultVerdict(err, classify(err), timedOut)
	if r.classify != nil {
		return r.classify(err, verdict)
	}
	return verdict
}

func getDefaultVerdict(err error, outcome Outcome, timedOut bool) (verdict Verdict) {
	var timeout interface{ Timeout() bool }
	switch {
	case outcome == Success:
		return VerdictSuccess
	case outcome == Ignored && errors.Is(err, ErrRejected):
		// Returned as the result, an inner rejection would hide that earlier attempts were sent.
		return VerdictBackOff.WithoutRetry()
	case timedOut:
		verdict = VerdictTimeout
	case outcome == Ignored:
		return VerdictIgnored
	case errors.As(err, &timeout) && timeout.Timeout():
		verdict = VerdictTimeout
	default:
		verdict = VerdictFailure
	}
	if stopped, ok := errors.AsType[*StoppedError](err); ok && stopped.Retried {
		verdict |= C.HALFOPEN_VERDICT_RETRIED
	}
	return verdict
}

// isAttemptCancelled reports whether the cancellation of ctx overrides the verdict for err.
func isAttemptCancelled(ctx context.Context, verdict Verdict, err error) bool {
	return verdict.Kind() != VerdictSuccess && verdict.Kind() != VerdictTimeout && isCausedByCancellation(ctx, err)
}

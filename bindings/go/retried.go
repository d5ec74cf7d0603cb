//go:build cgo

package halfopen

import (
	"context"
	"sync/atomic"
)

type retriedFlagKey struct{}

// Retried reports whether a call under a context from [Policy.Serve] has failed after retries. If
// the server then fails too, it should set [RetriedHeader], so that its clients do not retry.
func Retried(ctx context.Context) bool {
	flag, ok := ctx.Value(retriedFlagKey{}).(*atomic.Bool)
	return ok && flag.Load()
}

func withRetriedFlag(ctx context.Context) context.Context {
	if ctx.Value(retriedFlagKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, retriedFlagKey{}, new(atomic.Bool))
}

func markRetried(ctx context.Context) {
	if flag, ok := ctx.Value(retriedFlagKey{}).(*atomic.Bool); ok {
		flag.Store(true)
	}
}

//go:build cgo

package halfopen

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// While a policy's attempts use their contexts, one in contextSampleInterval checks that they still do.
const contextSampleInterval = 64

// callWithTimeout runs call with timeout, or with none if that is zero. timedOut is true if call
// returned an error after the timeout expired.
func (p *Policy) callWithTimeout(ctx context.Context, timeout time.Duration, call func(context.Context) error) (timedOut bool, err error) {
	if timeout == 0 {
		return false, call(ctx)
	}
	deadline := computeDeadline(timeout)
	// For an attempt that uses its context, as all I/O does, a lazy context costs one sixth more.
	if usesContexts := p.usesContexts.Load(); usesContexts && rand.Uint32()%contextSampleInterval != 0 {
		attemptCtx, cancel := context.WithDeadline(ctx, deadline.toTime())
		defer cancel()
		err = call(attemptCtx)
	} else {
		attemptCtx := &lazyTimeoutContext{parent: ctx, deadline: deadline}
		defer attemptCtx.cancel()
		err = call(attemptCtx)
		if wasUsed := attemptCtx.delegate.Load() != nil; wasUsed != usesContexts {
			p.usesContexts.Store(wasUsed)
		}
	}
	return err != nil && time.Until(deadline.toTime()) <= 0, err
}

// An instant is an offset from a shared time. Creating one reads one clock, and time.Now reads two.
type instant struct {
	base   *time.Time
	offset time.Duration
}

// sharedBaseTime is replaced after one second, because the wall clock may be adjusted.
var sharedBaseTime atomic.Pointer[time.Time]

func computeDeadline(timeout time.Duration) instant {
	if base := sharedBaseTime.Load(); base != nil {
		if age := time.Since(*base); age >= 0 && age < time.Second {
			return instant{base, age + min(timeout, math.MaxInt64-age)}
		}
	}
	now := time.Now()
	sharedBaseTime.Store(&now)
	return instant{&now, timeout}
}

func (i instant) toTime() time.Time { return i.base.Add(i.offset) }

// A lazyTimeoutContext calls context.WithDeadline on first use. The timer costs more than the rest
// of a policy call, and an attempt that is served from memory never uses its context.
//
// A custom Context implementation would be faster, but package context would then start a goroutine
// for each context derived from it through WithValue, as in gRPC and net/http.
type lazyTimeoutContext struct {
	parent   context.Context
	deadline instant
	delegate atomic.Pointer[cancellableContext]
}

type cancellableContext struct {
	context.Context
	cancel context.CancelFunc
}

// cancelledBeforeUse is the sentinel delegate of a context that was cancelled before its first use.
var cancelledBeforeUse = new(cancellableContext)

func (c *lazyTimeoutContext) Deadline() (time.Time, bool) { return c.getDelegate().Deadline() }
func (c *lazyTimeoutContext) Done() <-chan struct{}       { return c.getDelegate().Done() }
func (c *lazyTimeoutContext) Err() error                  { return c.getDelegate().Err() }
func (c *lazyTimeoutContext) Value(key any) any           { return c.getDelegate().Value(key) }

// String prevents package fmt from reading the fields, which would race with the first use.
func (c *lazyTimeoutContext) String() string { return "halfopen.Attempt" }

func (c *lazyTimeoutContext) getDelegate() context.Context {
	for {
		current := c.delegate.Load()
		if current != nil && current != cancelledBeforeUse {
			return current.Context
		}
		ctx, cancel := context.WithDeadline(c.parent, c.deadline.toTime())
		if current == cancelledBeforeUse {
			cancel()
		}
		if !c.delegate.CompareAndSwap(current, &cancellableContext{ctx, cancel}) {
			cancel()
		}
	}
}

func (c *lazyTimeoutContext) cancel() {
	if !c.delegate.CompareAndSwap(nil, cancelledBeforeUse) {
		c.delegate.Load().cancel()
	}
}

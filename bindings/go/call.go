//go:build cgo

package halfopen

import "context"

// Call runs call if the breaker admits it, records the outcome, and returns the results of call.
// Otherwise it returns a [*RejectedError].
//
// A panic is recorded as a failure, and propagates. An error is classified by [Classify] or
// [OutcomeOf]. A failure is ignored if ctx was cancelled during the call, because many clients
// report a cancellation with their own error type. If ctx is already done, Call returns ctx.Err()
// and records nothing.
func Call[T any](ctx context.Context, b *Breaker, call func(context.Context) (T, error)) (result T, err error) {
	err = b.Do(ctx, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// Do is [Call] for a function that returns only an error.
func (b *Breaker) Do(ctx context.Context, call func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	permit, err := b.TryAcquire()
	if err != nil {
		return err
	}
	defer permit.Record(Failure)
	err = call(ctx)
	permit.Record(classifyResultInContext(ctx, b.classify, err))
	return err
}

// CallKeyed is [Call] for the breaker of key.
func CallKeyed[T any](ctx context.Context, k *KeyedBreaker, key string, call func(context.Context) (T, error)) (result T, err error) {
	err = k.Do(ctx, key, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// Do is [Breaker.Do] for the breaker of key.
func (k *KeyedBreaker) Do(ctx context.Context, key string, call func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	permit, err := k.TryAcquire(key)
	if err != nil {
		return err
	}
	defer permit.Record(Failure)
	err = call(ctx)
	permit.Record(classifyResultInContext(ctx, k.classify, err))
	return err
}

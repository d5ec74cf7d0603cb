// Package halfopengrpc applies a [halfopen.Policy] to the calls of a gRPC client.
//
//	interceptors := halfopengrpc.Client{Policy: ledger}
//	conn, err := grpc.NewClient(target, credentials,
//		grpc.WithChainUnaryInterceptor(interceptors.Unary),
//		grpc.WithChainStreamInterceptor(interceptors.Stream))
//
// A call that ends without a final result returns an error that has a status and wraps a
// [*halfopen.StoppedError]. The status is the last attempt's, if there was one.
package halfopengrpc

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	halfopen "halfopen.dev/go"
)

// A Client provides client interceptors. Method names are fully qualified, as in "/shop.Ledger/Balance".
type Client struct {
	Policy *halfopen.Policy
	// Idempotent, if set, reports whether method is safe to repeat. Only such methods are retried.
	Idempotent func(method string) bool
	// Key, if set, returns the key whose breaker handles a call, such as a tenant or route.
	Key func(ctx context.Context, method string) string
	// Classify, if set, overrides the verdict for an attempt's error.
	Classify func(method string, err error, defaultVerdict halfopen.Verdict) halfopen.Verdict
}

// WithOptions sets the options of one call, which override the client's.
func WithOptions(options ...halfopen.RequestOption) grpc.CallOption {
	return policyCallOption{options: options}
}

type policyCallOption struct {
	grpc.EmptyCallOption
	options []halfopen.RequestOption
}

// Unary is a [grpc.UnaryClientInterceptor]. Each attempt's timeout is propagated to the server.
func (c Client) Unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, callOptions ...grpc.CallOption,
) error {
	callOptions, finish := extractOnFinish(callOptions)
	var trace *attemptTrace
	err := c.Policy.Do(ctx, func(ctx context.Context) error {
		trace = new(attemptTrace)
		return invoke(ctx, method, request, reply, conn, trace.appendTraceOptions(callOptions)...)
	}, c.buildOptions(ctx, method, callOptions, func(err error, defaultVerdict halfopen.Verdict) halfopen.Verdict {
		return trace.refineVerdict(err, defaultVerdict)
	})...)
	return finish(attachStatus(err))
}

// extractOnFinish removes the caller's [grpc.OnFinish] callbacks, which must run once per call, not
// once per attempt. finish runs them, and returns its argument.
func extractOnFinish(callOptions []grpc.CallOption) (remaining []grpc.CallOption, finish func(error) error) {
	var callbacks []func(error)
	for _, option := range callOptions {
		if onFinish, ok := option.(grpc.OnFinishCallOption); ok {
			callbacks = append(callbacks, onFinish.OnFinish)
		} else {
			remaining = append(remaining, option)
		}
	}
	return slices.Clip(remaining), func(err error) error {
		for _, callback := range callbacks {
			callback(err)
		}
		return err
	}
}

type classifier = func(error, halfopen.Verdict) halfopen.Verdict

func (c Client) buildOptions(ctx context.Context, method string, callOptions []grpc.CallOption, classifyStatus classifier) []halfopen.RequestOption {
	options := []halfopen.RequestOption{halfopen.WithClassifier(classifyStatus), halfopen.WithIdempotent(c.Idempotent != nil && c.Idempotent(method))}
	if c.Key != nil {
		options = append(options, halfopen.WithKey(c.Key(ctx, method)))
	}
	if c.Classify != nil {
		options = append(options, halfopen.WithClassifier(func(err error, defaultVerdict halfopen.Verdict) halfopen.Verdict {
			return c.Classify(method, err, defaultVerdict)
		}))
	}
	for _, option := range callOptions {
		if wrapper, ok := option.(policyCallOption); ok {
			options = append(options, wrapper.options...)
		}
	}
	return options
}

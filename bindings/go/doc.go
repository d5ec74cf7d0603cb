// Package halfopen is a circuit breaker. It rejects calls to a failing dependency, and admits a few
// probe calls to detect its recovery.
//
//	breaker, err := halfopen.New(halfopen.FailureRate(50*halfopen.Percent))
//	...
//	receipt, err := halfopen.Call(ctx, breaker, charge)
//	if errors.Is(err, halfopen.ErrRejected) {
//		// charge was not called.
//	}
//
// The rules, defaults and validation are in libhalfopen, which cgo links through pkg-config.
// docs/settings.md lists the default and range of each setting. No object has to be closed.
//
// A [Breaker] protects one dependency, and a [KeyedBreaker] holds one breaker per key. A [Policy]
// adds a timeout, retries and a bulkhead. A [Registry] loads policies from a file, and exports
// their metrics.
package halfopen

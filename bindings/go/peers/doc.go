// Package peers tests and benchmarks halfopen against other Go circuit breakers. It is a separate
// module, so that users of halfopen do not depend on them.
package peers

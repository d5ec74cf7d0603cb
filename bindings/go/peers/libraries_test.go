package peers

import (
	"context"
	"errors"
	"time"

	"github.com/cep21/circuit/v4"
	"github.com/cep21/circuit/v4/closers/hystrix"
	"github.com/cep21/circuit/v4/closers/simplelogic"
	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/sony/gobreaker/v2"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

const halfopenName = "halfopen"

// The trip rules. Each is configured identically in every library that supports it.
const (
	countRule       = "count"       // 50% of the last 100 calls.
	hugeCountRule   = "huge-count"  // 50% of the last 1,000,000 calls.
	timeRule        = "time"        // 50% of at least 20 calls in 10 s, in 10 buckets.
	hugeTimeRule    = "huge-time"   // 50% of at least 20 calls in 1 h, in 3,600 buckets.
	consecutiveRule = "consecutive" // 20 consecutive failures.
)

// A breakerConfig configures the breaker of any library. Every breaker admits one probe.
type breakerConfig struct {
	rule     string
	openFor  time.Duration
	listener func() // If set, it is called on each state transition.
}

func newConfig(rule string) breakerConfig { return breakerConfig{rule: rule, openFor: time.Hour} }

var errDown = errors.New("down")

// A fakeDependency counts its calls, and fails failurePercent of them at even intervals.
type fakeDependency struct{ failurePercent, accumulator, callCount int }

func (d *fakeDependency) simulateFailure() bool {
	d.callCount++
	if d.accumulator += d.failurePercent; d.accumulator < 100 {
		return false
	}
	d.accumulator -= 100
	return true
}

func (d *fakeDependency) call() error {
	if d.simulateFailure() {
		return errDown
	}
	return nil
}

// A callLoop makes n calls through one breaker, and returns the number admitted. Each library has
// its own loop, so that the measurement includes no indirect call that its users would not make.
type callLoop func(n, failurePercent int) (admittedCount int)

// An adapter is a uniform interface to one breaker. An unsupported operation is nil.
type adapter struct {
	twoStepLoop, wrappedLoop callLoop
	// takeSnapshot reads the state and the window's counts.
	takeSnapshot     func() (isClosed bool, callCount, failureCount uint64)
	forceOpen, reset func()
}

type library struct {
	name string
	// newBreaker only constructs the breaker. It returns nil if the library lacks the rule.
	newBreaker func(breakerConfig) any
	adapt      func(any) adapter
}

func newLibrary[B comparable](name string, newBreaker func(breakerConfig) B, adapt func(B) adapter) library {
	return library{name, func(config breakerConfig) any {
		var zero B
		if breaker := newBreaker(config); breaker != zero {
			return breaker
		}
		return nil
	}, func(breaker any) adapter { return adapt(breaker.(B)) }}
}

var libraries = []library{
	newLibrary(halfopenName, newHalfopen, adaptHalfopen),
	newLibrary("failsafe-go", newFailsafe, adaptFailsafe),
	newLibrary("gobreaker", newGobreaker, adaptGobreaker),
	newLibrary("cep21-circuit", newCep21, adaptCep21),
}

func (config breakerConfig) toOptions() []halfopen.Option {
	options := []halfopen.Option{halfopen.OpenFor(config.openFor)}
	switch config.rule {
	case countRule:
		return append(options, halfopen.WindowCalls(100))
	case hugeCountRule:
		return append(options, halfopen.WindowCalls(1_000_000))
	case hugeTimeRule:
		return append(options, halfopen.Window(time.Hour), halfopen.Buckets(3600))
	case consecutiveRule:
		return append(options, halfopen.ConsecutiveFailures(20))
	default:
		return options
	}
}

func newHalfopen(config breakerConfig) *halfopen.Breaker {
	breaker := check.Must(halfopen.New(config.toOptions()...))
	if config.listener != nil {
		breaker.OnEvent(func(halfopen.Event) { config.listener() })
	}
	return breaker
}

func adaptHalfopen(breaker *halfopen.Breaker) adapter {
	return adapter{
		twoStepLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			for range n {
				permit, err := breaker.TryAcquire()
				if err != nil {
					continue
				}
				if !d.simulateFailure() {
					permit.Record(halfopen.Success)
				} else {
					permit.Record(halfopen.Failure)
				}
			}
			return d.callCount
		},
		wrappedLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			call := func(context.Context) (int, error) { return 1, d.call() }
			for range n {
				_, _ = halfopen.Call(context.Background(), breaker, call)
			}
			return d.callCount
		},
		takeSnapshot: func() (bool, uint64, uint64) {
			current := breaker.Snapshot()
			return current.State == halfopen.StateClosed, current.Window.Calls, current.Window.Failures
		},
		forceOpen: breaker.ForceOpen,
		reset:     breaker.Reset,
	}
}

func newFailsafe(config breakerConfig) circuitbreaker.CircuitBreaker[int] {
	builder := circuitbreaker.NewBuilder[int]().WithDelay(config.openFor).WithSuccessThreshold(1)
	switch config.rule {
	case countRule:
		builder.WithFailureThresholdRatio(50, 100)
	case hugeCountRule:
		builder.WithFailureThresholdRatio(500_000, 1_000_000)
	case timeRule:
		builder.WithFailureRateThreshold(0.5, 20, 10*time.Second)
	case consecutiveRule:
		builder.WithFailureThreshold(20)
	default: // failsafe-go always uses 10 buckets.
		return nil
	}
	if config.listener != nil {
		builder.OnStateChanged(func(circuitbreaker.StateChangedEvent) { config.listener() })
	}
	return builder.Build()
}

func adaptFailsafe(breaker circuitbreaker.CircuitBreaker[int]) adapter {
	executor := failsafe.With(breaker)
	return adapter{
		twoStepLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			for range n {
				if !breaker.TryAcquirePermit() {
					continue
				}
				if !d.simulateFailure() {
					breaker.RecordSuccess()
				} else {
					breaker.RecordFailure()
				}
			}
			return d.callCount
		},
		wrappedLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			call := func() (int, error) { return 1, d.call() }
			for range n {
				_, _ = executor.Get(call)
			}
			return d.callCount
		},
		takeSnapshot: func() (bool, uint64, uint64) {
			metrics := breaker.Metrics()
			return breaker.IsClosed(), uint64(metrics.Executions()), uint64(metrics.Failures())
		},
		forceOpen: breaker.Open,
		reset:     breaker.Close,
	}
}

func newGobreaker(config breakerConfig) *gobreaker.CircuitBreaker[int] {
	settings := gobreaker.Settings{Timeout: config.openFor}
	exceedsFailureRate := func(c gobreaker.Counts) bool { return c.Requests >= 20 && 2*c.TotalFailures >= c.Requests }
	switch config.rule {
	case timeRule:
		settings.Interval, settings.BucketPeriod, settings.ReadyToTrip = 10*time.Second, time.Second, exceedsFailureRate
	case hugeTimeRule:
		settings.Interval, settings.BucketPeriod, settings.ReadyToTrip = time.Hour, time.Second, exceedsFailureRate
	case consecutiveRule:
		settings.ReadyToTrip = func(c gobreaker.Counts) bool { return c.ConsecutiveFailures >= 20 }
	default:
		return nil
	}
	if config.listener != nil {
		settings.OnStateChange = func(string, gobreaker.State, gobreaker.State) { config.listener() }
	}
	return gobreaker.NewCircuitBreaker[int](settings)
}

// adaptGobreaker omits gobreaker's two-step API, which does the same work and also allocates.
func adaptGobreaker(breaker *gobreaker.CircuitBreaker[int]) adapter {
	return adapter{
		wrappedLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			call := func() (int, error) { return 1, d.call() }
			for range n {
				_, _ = breaker.Execute(call)
			}
			return d.callCount
		},
		takeSnapshot: func() (bool, uint64, uint64) {
			counts := breaker.Counts()
			return breaker.State() == gobreaker.StateClosed, uint64(counts.Requests), uint64(counts.TotalFailures)
		},
	}
}

func newCep21(config breakerConfig) *circuit.Circuit {
	// The timeout and the bulkhead are disabled, because the other breakers have none.
	circuitConfig := circuit.Config{Execution: circuit.ExecutionConfig{Timeout: -1, MaxConcurrentRequests: -1}}
	circuitConfig.General.OpenToClosedFactory = hystrix.CloserFactory(hystrix.ConfigureCloser{SleepWindow: config.openFor})
	switch config.rule {
	case timeRule: // The library's defaults match this rule.
		circuitConfig.General.ClosedToOpenFactory = hystrix.OpenerFactory(hystrix.ConfigureOpener{})
	case hugeTimeRule:
		circuitConfig.General.ClosedToOpenFactory = hystrix.OpenerFactory(hystrix.ConfigureOpener{RollingDuration: time.Hour, NumBuckets: 3600})
	case consecutiveRule:
		opener := simplelogic.ConfigConsecutiveErrOpener{ErrorThreshold: 20}
		circuitConfig.General.ClosedToOpenFactory = simplelogic.ConsecutiveErrOpenerFactory(opener)
	default:
		return nil
	}
	if config.listener != nil {
		circuitConfig.Metrics.Circuit = []circuit.Metrics{cep21Listener(config.listener)}
	}
	return circuit.NewCircuitFromConfig(config.rule, circuitConfig)
}

type cep21Listener func()

func (l cep21Listener) Closed(context.Context, time.Time) { l() }
func (l cep21Listener) Opened(context.Context, time.Time) { l() }

func adaptCep21(breaker *circuit.Circuit) adapter {
	return adapter{
		wrappedLoop: func(n, failurePercent int) int {
			d := fakeDependency{failurePercent: failurePercent}
			call := func(context.Context) error { return d.call() }
			for range n {
				_ = breaker.Run(context.Background(), call)
			}
			return d.callCount
		},
		forceOpen: func() { breaker.OpenCircuit(context.Background()) },
		reset:     func() { breaker.CloseCircuit(context.Background()) },
	}
}

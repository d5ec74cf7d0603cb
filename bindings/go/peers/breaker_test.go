//go:build linux

package peers

import (
	"sync/atomic"
	"time"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

// listImplementations returns one for each library that supports both config and the workload.
func listImplementations(config breakerConfig, newWorkload func(adapter) workload) (implementations []implementation) {
	for _, library := range libraries {
		create := func() workload { return newWorkload(library.adapt(library.newBreaker(config))) }
		if library.newBreaker(config) != nil && create().run != nil {
			implementations = append(implementations, implementation{library.name, create})
		}
	}
	return implementations
}

// getFastestLoop returns the two-step loop, if the library has one.
func (a adapter) getFastestLoop() callLoop {
	if a.twoStepLoop != nil {
		return a.twoStepLoop
	}
	return a.wrappedLoop
}

func newHealthyWorkload(a adapter) workload { return newClosedWorkload(a.getFastestLoop(), 0) }

func newWrappedWorkload(a adapter) workload { return newClosedWorkload(a.wrappedLoop, 0) }

func newFail10Workload(a adapter) workload { return newClosedWorkload(a.getFastestLoop(), 10) }

func newOpenWorkload(a adapter) workload {
	loop := a.getFastestLoop()
	loop(1000, 100)
	return workload{run: func(n int) bool { return loop(n, 0) == 0 }}
}

func (s *suite) runBreakerCallCases() {
	for _, rule := range []string{countRule, timeRule, consecutiveRule} {
		s.runCase("breaker/"+rule+"/healthy", 2, listImplementations(newConfig(rule), newHealthyWorkload)...)
		s.runCase("breaker/"+rule+"/wrapped", 2, listImplementations(newConfig(rule), newWrappedWorkload)...)
		s.runCase("breaker/"+rule+"/fail10", 2, listImplementations(newConfig(rule), newFail10Workload)...)
		s.runCase("breaker/"+rule+"/open", 2, listImplementations(newConfig(rule), newOpenWorkload)...)
	}
	for _, rule := range []string{countRule, timeRule} {
		// No peer has a slow-call rule.
		s.runCase("breaker/"+rule+"/slow-after", 2, implementation{halfopenName, func() workload {
			options := append(newConfig(rule).toOptions(), halfopen.SlowRate(50*halfopen.Percent), halfopen.SlowAfter(time.Minute))
			return newHealthyWorkload(adaptHalfopen(check.Must(halfopen.New(options...))))
		}})
	}
	for _, rule := range []string{hugeCountRule, hugeTimeRule} {
		s.runCase("breaker/"+rule+"/fail10", 1, listImplementations(newConfig(rule), newFail10Workload)...)
	}
	s.runCase("breaker/count/listened", 1, listImplementations(breakerConfig{countRule, time.Hour, func() {}}, newHealthyWorkload)...)
	s.runCase("breaker/count/watched", 1, listImplementations(newConfig(countRule), func(a adapter) workload {
		return workload{newHealthyWorkload(a).run, func() { a.takeSnapshot() }}
	})...)

	var eventCount atomic.Int64
	flappingConfig := breakerConfig{countRule, time.Millisecond, func() { eventCount.Add(1) }}
	s.runCase("breaker/count/flapping", 2, listImplementations(flappingConfig, func(a adapter) workload {
		return workload{run: func(n int) bool {
			initialCount, start := eventCount.Load(), time.Now()
			a.getFastestLoop()(n, 60)
			return time.Since(start) < minTrialDuration || eventCount.Load() > initialCount
		}}
	})...)
}

// runBreakerLifecycleCases measures transitions, snapshots and construction.
func (s *suite) runBreakerLifecycleCases() {
	var eventCount int
	countingConfig := breakerConfig{timeRule, time.Hour, func() { eventCount++ }}
	s.runCase("breaker/transition", 1, listImplementations(countingConfig, func(a adapter) workload {
		if a.forceOpen == nil {
			return workload{}
		}
		transitions := [...]func(){a.forceOpen, a.reset}
		eventCount = 0
		return workload{run: func(n int) bool {
			expectedCount := eventCount + n
			for range n {
				transitions[eventCount%2]()
			}
			return eventCount == expectedCount
		}}
	})...)

	s.runCase("breaker/snapshot", 1, listImplementations(newConfig(timeRule), func(a adapter) workload {
		if a.takeSnapshot == nil {
			return workload{}
		}
		makeCalls := newHealthyWorkload(a).run
		return workload{func(n int) bool {
			for range n {
				if isClosed, callCount, failureCount := a.takeSnapshot(); !isClosed || callCount == 0 || failureCount > 0 {
					return false
				}
			}
			return true
		}, func() { makeCalls(100) }}
	})...)

	var constructors []implementation
	for _, library := range libraries {
		construct := func() any { return library.newBreaker(newConfig(timeRule)) }
		constructors = append(constructors, newConstructorImplementation(library.name, construct))
	}
	s.runCase("breaker/new", 1, constructors...)
}

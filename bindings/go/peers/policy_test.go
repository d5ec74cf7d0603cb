//go:build linux

package peers

import (
	"context"
	"fmt"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

// A policyCase describes a policy with a time-window breaker, 1,024 bulkhead slots and 3 attempts.
type policyCase struct {
	name       string
	hasTimeout bool
	// usesContext makes each attempt call ctx.Done, as I/O does, which starts halfopen's timer.
	usesContext bool
}

func (s *suite) runPolicyCases() {
	for _, c := range []policyCase{{"healthy", false, false}, {"healthy-timeout", true, false}, {"healthy-timeout-watched", true, true}} {
		s.runCase("policy/stack/"+c.name, 2, implementation{halfopenName, c.newHalfopenWorkload}, implementation{"failsafe-go", c.newFailsafeWorkload})
	}
	defaultCase := policyCase{hasTimeout: true}
	s.runCase("policy/new", 1,
		newConstructorImplementation(halfopenName, func() any { return defaultCase.newHalfopenPolicy() }),
		newConstructorImplementation("failsafe-go", func() any { return defaultCase.newFailsafeExecutor() }))
	// No peer writes the Prometheus text format.
	s.runCase("policy/scrape", 1, implementation{halfopenName, newScrapeWorkload})
}

func (c policyCase) newHalfopenPolicy() *halfopen.Policy {
	if c.hasTimeout {
		return check.Must(halfopen.NewPolicy()) // The default timeout is 10 s.
	}
	return check.Must(halfopen.NewPolicy(halfopen.Set("timeout", "off")))
}

func (c policyCase) newHalfopenWorkload() workload {
	policy := c.newHalfopenPolicy()
	return newClosedWorkload(func(n, _ int) (admittedCount int) {
		call := func(ctx context.Context) (int, error) {
			if c.usesContext {
				ctx.Done()
			}
			return 1, nil
		}
		for range n {
			result, _ := halfopen.CallPolicy(context.Background(), policy, call, halfopen.WithIdempotent(true))
			admittedCount += result
		}
		return admittedCount
	}, 0)
}

func (c policyCase) newFailsafeExecutor() failsafe.Executor[int] {
	policies := []failsafe.Policy[int]{
		retrypolicy.NewBuilder[int]().WithMaxAttempts(3).Build(), bulkhead.New[int](1024), newFailsafe(newConfig(timeRule)),
	}
	if c.hasTimeout {
		policies = append(policies, timeout.New[int](10*time.Second))
	}
	return failsafe.With(policies...)
}

func (c policyCase) newFailsafeWorkload() workload {
	executor := c.newFailsafeExecutor()
	return newClosedWorkload(func(n, _ int) (admittedCount int) {
		for range n {
			var result int
			if c.usesContext {
				result, _ = executor.GetWithExecution(func(e failsafe.Execution[int]) (int, error) { e.Context().Done(); return 1, nil })
			} else {
				result, _ = executor.Get(func() (int, error) { return 1, nil })
			}
			admittedCount += result
		}
		return admittedCount
	}, 0)
}

// newScrapeWorkload counts one operation for each policy in a scrape.
func newScrapeWorkload() workload {
	registry := check.Must(halfopen.NewRegistry())
	var policies [100]*halfopen.Policy
	for i := range policies {
		policies[i] = check.Must(halfopen.NewPolicy())
		if err := registry.AddPolicy(fmt.Sprint("dependency-", i), policies[i]); err != nil {
			panic(err)
		}
	}
	return workload{func(n int) bool {
		for ; n > 0; n -= len(policies) {
			if registry.PrometheusText() == "" {
				return false
			}
		}
		return true
	}, func() {
		for _, policy := range policies {
			_ = policy.Do(context.Background(), func(context.Context) error { return nil })
		}
	}}
}

package peers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sony/gobreaker/v2"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

const bucketDuration = 100 * time.Millisecond

var stateMapping = map[gobreaker.State]halfopen.State{
	gobreaker.StateClosed:   halfopen.StateClosed,
	gobreaker.StateOpen:     halfopen.StateOpen,
	gobreaker.StateHalfOpen: halfopen.StateHalfOpen,
}

// A tripRule is one rule, configured for each library. docs/go.md lists the differences that the
// random operation sequences avoid. Each is marked "Difference" here.
type tripRule struct {
	options  []halfopen.Option
	settings gobreaker.Settings
	// minCalls is nonzero for a rate rule.
	minCalls uint32
}

var ruleGenerators = map[string]func(*rand.Rand) tripRule{
	"consecutive_failures": func(random *rand.Rand) tripRule {
		threshold := 1 + random.IntN(5)
		return tripRule{
			options:  []halfopen.Option{halfopen.ConsecutiveFailures(threshold)},
			settings: gobreaker.Settings{ReadyToTrip: func(c gobreaker.Counts) bool { return int(c.ConsecutiveFailures) >= threshold }},
		}
	},
	"failure_count": func(random *rand.Rand) tripRule {
		threshold := 1 + random.IntN(8)
		r := newTimeWindowRule(random, halfopen.FailureCount(threshold))
		r.settings.ReadyToTrip = func(c gobreaker.Counts) bool { return int(c.TotalFailures) >= threshold }
		return r
	},
	"failure_rate": func(random *rand.Rand) tripRule {
		percent, minCalls := 10+random.Uint32N(91), 1+random.Uint32N(10)
		r := newTimeWindowRule(random,
			halfopen.FailureRate(halfopen.Rate(percent)*halfopen.Percent),
			halfopen.MinCalls(int(minCalls)),
			halfopen.Set("quiet_calls", "off")) // Difference: gobreaker never evaluates traffic below minCalls.
		r.minCalls = minCalls
		r.settings.ReadyToTrip = func(c gobreaker.Counts) bool {
			return c.TotalSuccesses+c.TotalFailures >= minCalls && 100*c.TotalFailures >= percent*(c.Requests-c.TotalExclusions)
		}
		return r
	},
}

func newTimeWindowRule(random *rand.Rand, options ...halfopen.Option) tripRule {
	bucketCount := 2 + random.IntN(9)
	window := time.Duration(bucketCount) * bucketDuration
	return tripRule{
		options:  append(options, halfopen.Window(window), halfopen.Buckets(bucketCount)),
		settings: gobreaker.Settings{Interval: window, BucketPeriod: bucketDuration},
	}
}

// A pendingCall is a call that both breakers admitted, and whose outcome is not yet recorded.
type pendingCall struct {
	permit *halfopen.Permit
	done   func(error)
	// generation is the number of state transitions before the admission.
	generation int
}

// A differentialPair applies one random operation sequence to both breakers.
type differentialPair struct {
	*testing.T
	tripRule
	random   *rand.Rand
	coverage map[string]int

	clock           halfopen.ManualClock
	halfopenBreaker *halfopen.Breaker
	peerBreaker     *gobreaker.TwoStepCircuitBreaker[any]
	pendingCalls    []pendingCall
	generation      int
}

func TestDecisionsMatchGobreaker(t *testing.T) {
	for name, generateRule := range ruleGenerators {
		t.Run(name, func(t *testing.T) {
			coverage := map[string]int{}
			for seed := range uint64(check.SelectCount(300, 30_000)) {
				synctest.Test(t, func(t *testing.T) {
					defer func() {
						if t.Failed() {
							t.Log("seed", seed)
						}
					}()
					random := rand.New(rand.NewPCG(seed, 0))
					(&differentialPair{T: t, tripRule: generateRule(random), random: random, coverage: coverage}).runOperations()
				})
			}
			expected := []string{
				"admitted", "closed -> open", "half-open -> closed", "half-open -> open", "ignored probe",
				"late result", "open -> half-open", "rejected as open", "rejected as probing",
			}
			if actual := slices.Sorted(maps.Keys(coverage)); !slices.Equal(actual, expected) {
				t.Errorf("covered cases %q, expected %q", actual, expected)
			}
		})
	}
}

func (p *differentialPair) runOperations() {
	openDuration, probeCount := time.Duration(1+p.random.IntN(8))*bucketDuration, 1+p.random.IntN(4)
	p.halfopenBreaker = check.Must(halfopen.New(append(p.options, halfopen.Clock(&p.clock), halfopen.OpenFor(openDuration), halfopen.Probes(probeCount),
		halfopen.ProbeTimeout(24*time.Hour))...)) // Difference: gobreaker never replaces a probe.
	p.settings.MaxRequests = uint32(probeCount)
	p.settings.Timeout = openDuration - 1 // Difference: gobreaker rejects a call exactly at the deadline.
	p.settings.IsExcluded = func(err error) bool { return errors.Is(err, context.Canceled) }
	p.settings.OnStateChange = func(_ string, from, to gobreaker.State) {
		p.coverage[fmt.Sprint(from, " -> ", to)]++
		p.generation++
	}
	p.peerBreaker = gobreaker.NewTwoStepCircuitBreaker[any](p.settings)

	var failureProbability float64
	for step := range 400 {
		if step%50 == 0 {
			failureProbability = p.random.Float64()
		}
		switch sample := p.random.IntN(100); {
		case sample < 45:
			p.acquirePermits()
		case sample < 88 && len(p.pendingCalls) > 0:
			p.recordOutcome(p.random.IntN(len(p.pendingCalls)), failureProbability)
		case sample >= 88:
			p.advanceClocks(failureProbability)
		}
		p.compareStates()
	}
}

func (p *differentialPair) acquirePermits() {
	permit, halfopenErr := p.halfopenBreaker.TryAcquire()
	done, peerErr := p.peerBreaker.Allow()
	rejected, _ := errors.AsType[*halfopen.RejectedError](halfopenErr)
	switch {
	case halfopenErr == nil && peerErr == nil:
		p.coverage["admitted"]++
		p.pendingCalls = append(p.pendingCalls, pendingCall{permit, done, p.generation})
	case rejected != nil && rejected.Reason() == halfopen.ReasonOpen && errors.Is(peerErr, gobreaker.ErrOpenState):
		p.coverage["rejected as open"]++
	case rejected != nil && rejected.Reason() == halfopen.ReasonProbing && errors.Is(peerErr, gobreaker.ErrTooManyRequests):
		p.coverage["rejected as probing"]++
	default:
		p.Fatalf("at %v halfopen returned %v, and gobreaker returned %v", p.clock.Elapsed(), halfopenErr, peerErr)
	}
}

func (p *differentialPair) recordOutcome(index int, failureProbability float64) {
	c := p.pendingCalls[index]
	p.pendingCalls = slices.Delete(p.pendingCalls, index, index+1)
	state := p.peerBreaker.State()
	var result error
	switch {
	case p.random.IntN(10) == 0:
		result = context.Canceled
	case p.random.Float64() < failureProbability:
		result = errDown
	case state == gobreaker.StateClosed && p.minCalls > 0:
		counts := p.peerBreaker.Counts()
		counts.TotalSuccesses++
		if p.settings.ReadyToTrip(counts) {
			result = errDown // Difference: a success never trips gobreaker.
		}
	}
	if c.generation != p.generation {
		p.coverage["late result"]++
	} else if state == gobreaker.StateHalfOpen && result == context.Canceled {
		p.coverage["ignored probe"]++
	}
	c.permit.Done(result)
	c.done(result)
}

func (p *differentialPair) advanceClocks(failureProbability float64) {
	duration := time.Duration(1+p.random.IntN(300)) * time.Millisecond
	if p.settings.Interval > 0 {
		// Difference: gobreaker aligns buckets to its last close, and counts an outcome in the
		// bucket of the admission.
		duration = time.Duration(1+p.random.IntN(3)) * bucketDuration
		for i, c := range slices.Backward(p.pendingCalls) {
			if c.generation == p.generation && p.peerBreaker.State() == gobreaker.StateClosed {
				p.recordOutcome(i, failureProbability)
			}
		}
	}
	p.clock.Advance(duration)
	time.Sleep(duration)
}

func (p *differentialPair) compareStates() {
	halfopenState, state, counts := p.halfopenBreaker.State(), p.peerBreaker.State(), p.peerBreaker.Counts()
	if halfopenState != stateMapping[state] {
		p.Fatalf("at %v halfopen's state is %v, and gobreaker's is %v", p.clock.Elapsed(), halfopenState, state)
	}
	if state != gobreaker.StateClosed || p.settings.Interval == 0 {
		return
	}
	window := p.halfopenBreaker.Snapshot().Window
	if window.Failures != uint64(counts.TotalFailures) || window.Calls != uint64(counts.TotalFailures+counts.TotalSuccesses) {
		p.Fatalf("at %v halfopen's window is %+v, and gobreaker's is %+v", p.clock.Elapsed(), window, counts)
	}
}

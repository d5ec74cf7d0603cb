package halfopen

import (
	"math"
	"strings"
	"testing"
	"time"

	"halfopen.dev/go/internal/check"
)

func TestBreakerOptionsFormatTheirSettings(t *testing.T) {
	var options []Option
	for expected, option := range map[setting]Option{
		{"failure_rate", "7%"}:            FailureRate(7 * Percent),
		{"slow_rate", "0.01%"}:            SlowRate(0.01 * Percent),
		{"slow_after", "1.5µs"}:           SlowAfter(1500),
		{"failure_count", "3"}:            FailureCount(3),
		{"consecutive_failures", "4"}:     ConsecutiveFailures(4),
		{"consecutive_within", "1m0s"}:    ConsecutiveWithin(time.Minute),
		{"window", "1m30s"}:               Window(90 * time.Second),
		{"window", "100calls"}:            WindowCalls(100),
		{"buckets", "5"}:                  Buckets(5),
		{"min_calls", "6"}:                MinCalls(6),
		{"quiet_calls", "7"}:              QuietCalls(7),
		{"open_for", "1.000000001s"}:      OpenFor(time.Second + 1),
		{"open_backoff", "1.5"}:           OpenBackoff(1.5),
		{"open_max", "720h0m0s"}:          OpenMax(30 * 24 * time.Hour),
		{"open_jitter", "33.3333%"}:       OpenJitter(0.333333),
		{"probes", "8"}:                   Probes(8),
		{"probe_failures", "2"}:           ProbeFailures(2),
		{"probe_timeout", "250.000001ms"}: ProbeTimeout(250*time.Millisecond + 1),
		{"ramp", "2s"}:                    Ramp(2 * time.Second),
		{"hung_after", "3s"}:              HungAfter(3 * time.Second),
		{"cluster", "off"}:                Cluster("off"),
		{"enforce", "false"}:              Enforce(false),
	} {
		check.Equal(t, newConfig([]Option{option}).settings[0], expected)
		options = append(options, option)
	}
	newBreaker(options...)
}

func TestPolicyOptionsFormatTheirSettings(t *testing.T) {
	var options []Option
	for expected, option := range map[setting]Option{
		{"only", "breaker,timeout,retry,bulkhead"}: Only(DefenceBreaker, DefenceTimeout, DefenceRetry, DefenceBulkhead),

		{"timeout", "1s"}:         Timeout(time.Second),
		{"deadline", "2s"}:        Deadline(2 * time.Second),
		{"attempts", "4"}:         Attempts(4),
		{"retry_base", "3s"}:      RetryBase(3 * time.Second),
		{"retry_cap", "4s"}:       RetryCap(4 * time.Second),
		{"retry_jitter", "full"}:  RetryJitter(JitterFull),
		{"retry_jitter", "equal"}: RetryJitter(JitterEqual),
		{"retry_jitter", "none"}:  RetryJitter(JitterNone),
		{"retry_budget", "20%"}:   RetryBudget(0.2),
		{"retry_floor", "5"}:      RetryFloor(5),
		{"bulkhead", "6"}:         Bulkhead(6),
		{"bulkhead_queue", "7"}:   BulkheadQueue(7),
		{"bulkhead_wait", "5s"}:   BulkheadWait(5 * time.Second),
		{"shed_low", "30%"}:       ShedLow(0.3),
		{"shed_normal", "40%"}:    ShedNormal(0.4),
		{"max_keys", "8"}:         MaxKeys(8),
		{"key_idle", "1h0m0s"}:    KeyIdle(time.Hour),
		{"parent_keys", "5"}:      ParentKeys(5),
		{"parent_rate", "60%"}:    ParentRate(0.6),
	} {
		check.Equal(t, newConfig([]Option{option}).settings[0], expected)
		options = append(options, option)
	}
	newPolicy(options...)
}

func TestDurationsRoundTripExactly(t *testing.T) {
	for wait := time.Millisecond; wait < 30*24*time.Hour; wait += wait/7 + 1 {
		b := newBreaker(ConsecutiveFailures(1), OpenFor(wait))
		var eventWait time.Duration
		b.OnEvent(func(event Event) { eventWait = event.Wait })
		recordCalls(t, b, Failure, 1)
		check.Equal(t, eventWait, wait)
	}
}

func TestInvalidSettingErrorNamesTheSetting(t *testing.T) {
	for expected, option := range map[string]Option{
		"failure_rate: expected":   FailureRate(50),
		"open_jitter: expected":    OpenJitter(Rate(math.NaN())),
		`not "-1s"`:                OpenFor(-time.Second),
		"probes: expected":         Probes(-1),
		"did you mean open_for?":   Set("open_fro", "5s"),
		"needs slow_after":         SlowRate(Percent),
		"open_max: expected":       Set("open_max", "1h\x00ours"),
		"not valid UTF-8":          Set("open_for", "\xff"),
		"at most 100 bytes":        Set("open_for", strings.Repeat("9", 1<<20)),
		"open_backoff: expected a": OpenBackoff(math.Inf(1)),
	} {
		if b, err := New(option); b != nil || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error that contains %q", err, expected)
		}
	}
}

func TestLaterOptionOverridesAndZeroOptionsAreIgnored(t *testing.T) {
	b := newBreaker(ConsecutiveFailures(9), Option{}, Clock(nil), Classify(nil), Set("consecutive_failures", "1"))
	requirePermit(t, b).Done(errDown)
	check.Equal(t, b.State(), StateOpen)
}

func TestMismatchedABIVersionIsRejected(t *testing.T) {
	check.Equal(t, checkABI(abiVersion, abiVersion), nil)
	check.Equal(t, checkABI(abiVersion+1, abiVersion) != nil, true)
	check.Equal(t, checkABI(abiVersion, abiVersion+1) != nil, true)
}

//go:build cgo

package halfopen

// The typed options of a breaker and a keyed breaker. The library's settings table owns the defaults
// and ranges.

import (
	"fmt"
	"strconv"
	"time"
)

// A Rate is a fraction from 0 to 1. For example, 0.5 equals 50 * Percent.
type Rate float64

// Percent is one hundredth.
const Percent Rate = 0.01

// String formats the rate as a percentage, such as "12.5%".
func (r Rate) String() string { return fmt.Sprintf("%.12g%%", float64(r)*100) }

// FailureRate trips the breaker when this fraction of the calls in the window has failed.
func FailureRate(rate Rate) Option { return Set("failure_rate", rate.String()) }

// SlowRate trips the breaker when this fraction of the calls in the window exceeded [SlowAfter].
func SlowRate(rate Rate) Option { return Set("slow_rate", rate.String()) }

// SlowAfter sets the duration above which a call is slow. A slow probe counts as failed.
func SlowAfter(threshold time.Duration) Option { return Set("slow_after", threshold.String()) }

// FailureCount trips the breaker when the window holds count failures, regardless of successes.
func FailureCount(count int) Option { return Set("failure_count", strconv.Itoa(count)) }

// ConsecutiveFailures trips the breaker after count consecutive failures.
func ConsecutiveFailures(count int) Option { return Set("consecutive_failures", strconv.Itoa(count)) }

// ConsecutiveWithin sets the maximum time from the first to the last of [ConsecutiveFailures].
func ConsecutiveWithin(duration time.Duration) Option {
	return Set("consecutive_within", duration.String())
}

// Window selects a time window, which holds the outcomes recorded in the last duration.
func Window(duration time.Duration) Option { return Set("window", duration.String()) }

// WindowCalls selects a count window, which holds the last count outcomes. It cannot account for
// calls in flight, so failures that return faster than successes are overweighted after a start, an
// idle period or a close.
func WindowCalls(count int) Option { return Set("window", strconv.Itoa(count)+"calls") }

// Buckets sets the number of buckets in a time window.
func Buckets(count int) Option { return Set("buckets", strconv.Itoa(count)) }

// MinCalls sets the number of calls that the window must hold before a rate is evaluated.
func MinCalls(count int) Option { return Set("min_calls", strconv.Itoa(count)) }

// QuietCalls sets the number of recent calls over which [FailureRate] is evaluated while a time
// window holds fewer than [MinCalls].
func QuietCalls(count int) Option { return Set("quiet_calls", strconv.Itoa(count)) }

// OpenFor sets the wait from a trip to the first probe.
func OpenFor(wait time.Duration) Option { return Set("open_for", wait.String()) }

// OpenBackoff multiplies the wait by factor after each failed probe round.
func OpenBackoff(factor float64) Option { return Set("open_backoff", fmt.Sprint(factor)) }

// OpenMax sets the maximum wait that [OpenBackoff] can reach.
func OpenMax(wait time.Duration) Option { return Set("open_max", wait.String()) }

// OpenJitter shortens each wait by a random amount, up to this fraction.
func OpenJitter(fraction Rate) Option { return Set("open_jitter", fraction.String()) }

// Probes sets the number of calls in a half-open round.
func Probes(count int) Option { return Set("probes", strconv.Itoa(count)) }

// ProbeFailures sets the number of probes that may fail in a round that passes.
func ProbeFailures(count int) Option { return Set("probe_failures", strconv.Itoa(count)) }

// ProbeTimeout sets the time after which the slot of an unreported probe goes to the next caller. A
// lost probe then cannot block recovery, and a hung dependency gets one more probe per timeout.
func ProbeTimeout(timeout time.Duration) Option { return Set("probe_timeout", timeout.String()) }

// Ramp raises the fraction of admitted calls linearly over duration, after probes close the breaker.
func Ramp(duration time.Duration) Option { return Set("ramp", duration.String()) }

// HungAfter sets the age from which an abandoned attempt counts as a failure. In Go, that is the
// unreported attempt of a [PolicyCall] that is garbage collected without End.
func HungAfter(age time.Duration) Option { return Set("hung_after", age.String()) }

// Enforce selects a dry run if enforce is false. States and metrics are unchanged, but only
// [Breaker.ForceOpen] rejects calls.
func Enforce(enforce bool) Option { return Set("enforce", strconv.FormatBool(enforce)) }

// MaxKeys sets the maximum number of keys that have their own breaker.
func MaxKeys(count int) Option { return Set("max_keys", strconv.Itoa(count)) }

// KeyIdle sets the time without a call after which a closed key may be evicted.
func KeyIdle(timeout time.Duration) Option { return Set("key_idle", timeout.String()) }

// ParentKeys adds a parent breaker. It rejects the calls of all keys when at least count keys have
// been sampled within a window, and [ParentRate] of them are failing.
func ParentKeys(count int) Option { return Set("parent_keys", strconv.Itoa(count)) }

// ParentRate sets the fraction of failing keys that trips the parent.
func ParentRate(rate Rate) Option { return Set("parent_rate", rate.String()) }

// Cluster coordinates probes with other processes through the Redis server at url. The value
// "env:NAME" reads the URL from that environment variable.
func Cluster(url string) Option { return Set("cluster", url) }

// ClusterName sets the dependency's name in the cluster, which must be the same on every node.
func ClusterName(name string) Option { return Set("cluster_name", name) }

// ClusterNode sets the name that identifies this node to operators.
func ClusterNode(name string) Option { return Set("cluster_node", name) }

//! The settings table: each setting's description, name, type, range and default.
//!
//! Parsing, range checks, the Rust builder and docs/settings.md are generated from it. Tests check
//! the other languages' builders and the `check` command against it. A row is:
//!
//! ```text
//! /// Description.
//! name: Kind { range } | off, Role(Defence);
//! default "the default, for docs" => |config| the default;
//! ```

use super::macros::{define_settings, off_value, value_type};
use super::rate::Rate;
use super::setting::{Role, Setting, SettingKind, SettingScope, Value};
use super::types::{ClusterAddress, Defence, Jitter, Window};
use std::time::Duration;

pub(crate) const MAX_KEYS: u64 = 16_000_000;
const MILLISECOND: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

define_settings! {
    scope Breaker, values BreakerValues, setters breaker_setters {
        /// Trips when at least this share of the window's calls failed.
        failure_rate: Percent { min: 0.01 } | off, Enables(Breaker);
        default "`50%`; `off` if `failure_count` or `consecutive_failures` is set" => |config| {
            let has_count_rule = config.failure_count().or(config.consecutive_failures()).is_some();
            (config.is_selected(Defence::Breaker) && !has_count_rule).then_some(Rate::from_percent(50))
        };

        /// Trips when at least this share of the window's calls were slow. Requires `slow_after`.
        slow_rate: Percent { min: 0.01 } | off, Enables(Breaker);
        default "`off`" => |_| None;

        /// A call that takes longer than this is slow, and a slow probe fails. Requires `slow_rate`.
        slow_after: Duration { min: Duration::from_micros(1) } | off, Tunes(Breaker);
        default "`off`" => |_| None;

        /// Trips when the window holds this many failures, regardless of its successes. At most the
        /// size of a count window.
        failure_count: Count { min: 1, max: 1_000_000_000 } | off, Enables(Breaker);
        default "`off`" => |_| None;

        /// Trips on this many consecutive failures.
        consecutive_failures: Count { min: 1, max: 1_000_000 } | off, Enables(Breaker);
        default "`off`" => |_| None;

        /// Restricts `consecutive_failures` to runs whose first and last failure are at most this
        /// far apart.
        consecutive_within: Duration { min: MILLISECOND } | off, Tunes(Breaker);
        default "`off`" => |_| None;

        /// The calls that the trip rules evaluate: those within a duration (a time window), or a
        /// number of most recent calls (a count window).
        window: Window, Tunes(Breaker);
        default "`10s`" => |_| Window::Time(10 * SECOND);

        /// The number of steps in which a time window slides. Each must be at least 1 ms, and they
        /// need not divide the window evenly.
        buckets: Count { min: 1, max: 3600 }, Tunes(Breaker);
        default "`10`" => |_| 10;

        /// The rate rules apply only when the window holds this many calls. At most the size of a
        /// count window.
        min_calls: Count { min: 1, max: 1_000_000 }, Tunes(Breaker);
        default "`20`, or the size of a smaller count window" => |config| match config.window() {
            Window::Calls(size) => size.min(20),
            Window::Time(_) => 20,
        };

        /// While a time window's traffic is below `min_calls`, `failure_rate` is evaluated over
        /// this many most recent calls instead.
        quiet_calls: Count { min: 1, max: 2_000_000 } | off, Tunes(Breaker);
        default "`40`: twice `min_calls`, and at least 20" =>
            |config| Some((2 * config.min_calls()).max(20));

        /// How long the breaker stays open before it probes.
        open_for: Duration { min: MILLISECOND }, Tunes(Breaker);
        default "`5s`" => |_| 5 * SECOND;

        /// Multiplies the open duration after each failed probe round. It must reach `open_max`
        /// within 255 rounds, which any factor from 1.1 does.
        open_backoff: Factor, Tunes(Breaker);
        default "`1`" => |_| 1.0;

        /// The maximum open duration. At least `open_for`.
        open_max: Duration { min: MILLISECOND }, Tunes(Breaker);
        default "`5m`, or `open_for` if longer" =>
            |config| config.open_for().max(Duration::from_mins(5));

        /// Shortens each open duration by a random amount, up to this share. In a cluster, it also
        /// spreads the nodes' recovery over this share of `open_for`.
        open_jitter: Percent { min: 0.0 }, Tunes(Breaker);
        default "`0%`; `25%` in a cluster" =>
            |config| Rate::from_percent(if config.is_clustered() { 25 } else { 0 });

        /// The number of probes in a half-open round.
        probes: Count { min: 1, max: 1000 }, Tunes(Breaker);
        default "`1`" => |_| 1;

        /// How many probes of a round may fail without reopening the breaker. Less than `probes`.
        probe_failures: Count { min: 0, max: 999 }, Tunes(Breaker);
        default "`0`" => |_| 0;

        /// A probe that has not reported after this long loses its slot to the next caller. A lost
        /// probe therefore cannot block recovery, and a hung dependency gets one more probe per
        /// timeout.
        probe_timeout: Duration { min: MILLISECOND }, Tunes(Breaker);
        default "`30s`; in a policy with a `timeout`, that plus 10% (at least 50 ms)" => |config| {
            // The margin lets a probe report its own timeout before it is replaced.
            let add_margin = |timeout: Duration| timeout + (timeout / 10).max(50 * MILLISECOND);
            let timeout = config.timeout().filter(|_| config.is_policy);
            timeout.map_or(30 * SECOND, add_margin).min(SettingKind::MAX_DURATION)
        };

        /// After probes close the breaker, the share of admitted calls rises linearly from 0% to
        /// 100% over this duration. A trip during the ramp counts as a failed probe round.
        ramp: Duration { min: MILLISECOND } | off, Tunes(Breaker);
        default "`off`; half of `open_for` in a cluster" =>
            |config| config.is_clustered().then(|| MILLISECOND.max(config.open_for() / 2));

        /// An async call that is dropped after running this long is a failure. One that is dropped
        /// earlier is ignored.
        hung_after: Duration { min: Duration::ZERO };
        default "`100ms`" => |_| 100 * MILLISECOND;

        /// `false` is a dry run: states and metrics are the same, but a call that would be rejected
        /// gets a permit whose outcome is not recorded. A breaker that is forced open still rejects.
        enforce: Flag;
        default "`true`" => |_| true;
    }

    scope Policy, values PolicyValues, setters policy_setters {
        /// Disables the defences that are not listed, unless one of their own settings enables them.
        only: Defences | off;
        default "`off`" => |_| None;

        /// The time limit of one attempt. It is reduced to the time remaining before the deadline.
        timeout: Duration { min: MILLISECOND } | off, Enables(Timeout);
        default "`10s`" => |config| config.is_selected(Defence::Timeout).then_some(10 * SECOND);

        /// The time limit of a whole call, including queueing and backoff. The caller's own
        /// deadline applies if it is earlier.
        deadline: Duration { min: MILLISECOND } | off;
        default "`off`" => |_| None;

        /// The maximum number of attempts for an idempotent call, including the first.
        attempts: Count { min: 1, max: 1000 }, Enables(Retry);
        default "`3`" => |config| if config.is_selected(Defence::Retry) { 3 } else { 1 };

        /// The backoff before the first retry. It doubles for each later retry.
        retry_base: Duration { min: Duration::ZERO }, Tunes(Retry);
        default "`100ms`, or `retry_cap` if shorter" =>
            |config| config.retry_cap.unwrap_or(Duration::MAX).min(100 * MILLISECOND);

        /// The maximum backoff. At least `retry_base`. A response that requests a longer delay is
        /// not retried.
        retry_cap: Duration { min: Duration::ZERO }, Tunes(Retry);
        default "`10s`, or `retry_base` if longer" => |config| config.retry_base().max(10 * SECOND);

        /// The sleep before a retry is uniform from zero to the backoff (`full`), uniform from half
        /// the backoff (`equal`), or exact (`none`). `Retry-After` can only lengthen it.
        retry_jitter: Jitter, Tunes(Retry);
        default "`full`" => |_| Jitter::Full;

        /// The maximum ratio of retries to first attempts. Unused credit expires after 5 to 10 s.
        retry_budget: Percent { min: 0.01 } | off, Tunes(Retry);
        default "`10%`" => |_| Some(Rate::from_percent(10));

        /// Retries allowed in addition to the budget, for low traffic. They refill evenly over 10 s.
        retry_floor: Count { min: 0, max: 1_000_000 }, Tunes(Retry);
        default "`10`" => |_| 10;

        /// The maximum number of attempts in flight.
        bulkhead: Count { min: 1, max: 1_000_000 } | off, Enables(Bulkhead);
        default "`1024`" => |config| config.is_selected(Defence::Bulkhead).then_some(1024);

        /// The maximum number of callers waiting for a bulkhead slot.
        bulkhead_queue: Count { min: 0, max: 1_000_000 }, Tunes(Bulkhead);
        default "`0`" => |_| 0;

        /// The maximum wait for a bulkhead slot.
        bulkhead_wait: Duration { min: MILLISECOND }, Tunes(Bulkhead);
        default "`1s`" => |_| SECOND;

        /// Low-priority calls are shed when this share of the bulkhead is in use. At most
        /// `shed_normal`.
        shed_low: Percent { min: 0.0 }, Tunes(Bulkhead);
        default "`75%`, or `shed_normal` if lower" =>
            |config| config.shed_normal().min(Rate::from_percent(75));

        /// Normal-priority calls are shed when this share of the bulkhead is in use, which reserves
        /// the rest for high priority. At 100% none is shed: calls queue or are rejected.
        shed_normal: Percent { min: 0.0 }, Tunes(Bulkhead);
        default "`100%`" => |_| Rate::ONE;
    }

    scope Keys, values KeyValues, setters key_setters {
        /// The maximum number of keys that have their own breaker.
        max_keys: Count { min: 1, max: MAX_KEYS };
        default "`10000`" => |_| 10_000;

        /// A closed key that has had no call for this long can be evicted for a new key.
        key_idle: Duration { min: SECOND };
        default "`1m`, or the duration of a longer time window" => |config| match config.window() {
            Window::Time(duration) => duration.max(60 * SECOND),
            Window::Calls(_) => 60 * SECOND,
        };

        /// Adds a parent breaker, which rejects calls for all keys when at least this many keys
        /// were sampled within a window and `parent_rate` of them are failing. At most `max_keys`.
        parent_keys: Count { min: 3, max: 1_000_000 } | off, Tunes(Breaker);
        default "`off`" => |_| None;

        /// The share of failing keys that opens the parent. It must amount to at least 2 keys.
        parent_rate: Percent { min: 0.01 }, Tunes(Breaker);
        default "`50%`" => |_| Rate::from_percent(50);
    }

    scope Cluster, values ClusterValues, setters cluster_setters {
        /// Shares probing with every breaker of the same `cluster_name`, through Redis, Valkey or
        /// Redis Cluster: `redis://user:password@host:6379/0`, `rediss://` for TLS,
        /// `redis+unix:///path`, or `env:VARIABLE` to read the URL from the environment when the
        /// breaker is created or reloaded. No error, `Debug` output or metric contains the URL.
        cluster: Url | off;
        default "`off`" => |_| None;

        /// The dependency's name, which must be the same on every node.
        cluster_name: Label;
        default "the policy's name in a config file; otherwise required" => |_| String::new();

        /// This node's name, shown to operators.
        cluster_node: Label;
        default "the host name and process id" => |_| String::new();
    }
}

impl ExplicitValues {
    /// False if `only` excludes `defence`.
    pub fn is_selected(&self, defence: Defence) -> bool {
        self.only.iter().flatten().all(|defences| defences.contains(&defence))
    }

    pub fn is_clustered(&self) -> bool {
        matches!(self.cluster, Some(Some(_)))
    }
}

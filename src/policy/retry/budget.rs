//! The retry budget: retries are limited to a ratio of recent first attempts, plus a small floor.
//!
//! First attempts earn credit, and so does elapsed time. The balance is not stored. Only the amount
//! spent is, so earning credit writes no shared word.

use crate::clock::Time;
use crate::config::Rate;
use crate::sync::{Atomic, compute_counter_delta};

/// Credit expires at the end of the epoch after the one in which it was earned.
const EPOCH_NS: u64 = 5_000_000_000;
const FLOOR_PERIOD_NS: u64 = 2 * EPOCH_NS;
/// Lets a retry cost a fractional number of calls.
const CREDITS_PER_CALL: u64 = 1000;

#[derive(Debug)]
pub(crate) struct RetryBudget {
    epoch: Atomic,
    /// The number of first attempts before this epoch.
    calls_before_epoch: Atomic,
    /// The number of first attempts before the previous epoch. Their credit has expired.
    expired_calls: Atomic,
    traffic_credit: CreditCursor,
    floor_credit: CreditCursor,
}

impl RetryBudget {
    pub fn new() -> Self {
        let [epoch, calls_before_epoch, expired_calls] = [0; 3].map(Atomic::new);
        let [traffic_credit, floor_credit] = [0; 2].map(Atomic::new).map(CreditCursor);
        Self { epoch, calls_before_epoch, expired_calls, traffic_credit, floor_credit }
    }

    /// Must run before a first attempt is added to the count that `count_calls` returns.
    #[inline]
    pub fn expire_credit(&self, now: Time, count_calls: impl FnOnce() -> u64) {
        let (previous, epoch) = (self.epoch.load(), now.as_nanos() / EPOCH_NS);
        if epoch > previous && self.epoch.compare_exchange(previous, epoch).is_ok() {
            let call_count = count_calls();
            let is_consecutive = epoch == previous + 1;
            self.expired_calls.store(if is_consecutive {
                self.calls_before_epoch.load()
            } else {
                call_count
            });
            self.calls_before_epoch.store(call_count);
        }
    }

    /// Spends the credit for one retry, from `ratio` of the recent calls or else from `floor`
    /// retries per ten seconds. `call_count` is the lifetime number of first attempts.
    pub fn try_withdraw(&self, now: Time, call_count: u64, ratio: Rate, floor: u64) -> bool {
        self.expire_credit(now, || call_count);
        let expired = self.expired_calls.load().wrapping_mul(CREDITS_PER_CALL);
        let (earned, now_ns) = (call_count.wrapping_mul(CREDITS_PER_CALL), now.as_nanos());
        self.traffic_credit.try_spend(expired, earned, ratio.compute_min_total(CREDITS_PER_CALL))
            || floor > 0
                && self.floor_credit.try_spend(
                    now_ns,
                    now_ns + FLOOR_PERIOD_NS,
                    FLOOR_PERIOD_NS / floor,
                )
    }
}

/// A position in an increasing total of credit. Everything before it is spent or expired.
#[derive(Debug)]
struct CreditCursor(Atomic);

impl CreditCursor {
    /// Spends `cost` from the range `start..end`. A race may cause a refusal, but never overspends.
    fn try_spend(&self, start: u64, end: u64, cost: u64) -> bool {
        let is_expired = |position| compute_counter_delta(position, start) > 0;
        let can_afford = |position| compute_counter_delta(position, end) >= cost;
        self.0.try_update_twice(|position| is_expired(position).then_some(start));
        let position = self.0.load();
        if is_expired(position) || !can_afford(position) {
            return false;
        }
        let is_spent = can_afford(self.0.fetch_add(cost));
        if !is_spent {
            self.0.fetch_sub(cost);
        }
        is_spent
    }
}

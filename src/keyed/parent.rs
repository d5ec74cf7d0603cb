//! The parent: an ordinary breaker whose calls are samples of the keys, so each key has equal weight.
//!
//! Once per window, one of a key's calls also takes a permit from the parent. That sample is a
//! normal call while the parent is closed, and a probe while it is half-open. Samples in flight
//! count as traffic (B4), so errors that return first cannot open the parent.

use super::map::EntryRef;
use super::raw_permit::{RawKeyedPermit, RawParentPermit};
use super::source::{KeyListeners, Source};
use crate::breaker::{
    Breaker, BreakerStorage, Outcome, PackedState, Phase, RawPermit, Reason, Rejected, State,
    StateMachine, TaggedDeadline,
};
use crate::clock::{Clock, Time};
use crate::config::{BreakerSettings, Window};
use crate::sync::Atomic;
use std::sync::Arc;
use std::time::Duration;

pub(super) struct Parent {
    pub breaker: Breaker,
    /// The time between a key's samples, which is the parent's window. Zero while disabled.
    cooldown_ns: Atomic,
}

impl Parent {
    /// Creates a disabled parent, which forwards its events to `listeners`.
    pub fn new(
        settings: BreakerSettings,
        clock: Clock,
        seed: Option<u64>,
        listeners: Arc<KeyListeners>,
    ) -> Self {
        let breaker = Breaker::new_local(settings, clock, seed);
        breaker
            .on_event(move |event| listeners.dispatch(|listener| listener(Source::Parent, event)));
        Self { breaker, cooldown_ns: Atomic::new(0) }
    }

    pub fn is_enabled(&self) -> bool {
        self.cooldown_ns.load() != 0
    }

    /// `None` disables the parent.
    pub fn apply_settings(&self, settings: Option<&BreakerSettings>) {
        let cooldown = match settings.map(|settings| settings.window) {
            Some(Window::Time(duration)) => duration,
            _ => Duration::ZERO,
        };
        if let Some(settings) = settings {
            self.breaker.storage.apply_settings(settings.clone());
        }
        self.cooldown_ns.store(cooldown.as_nanos() as u64);
    }

    /// Admits or rejects a call that found its `key` in `key_state`.
    pub fn try_acquire(
        &self,
        key: EntryRef<'_>,
        key_state: PackedState,
        now: Time,
    ) -> Result<RawKeyedPermit, Rejected> {
        let is_key_forced = key_state.decode_phase().is_forced();
        let state = self.breaker.storage.load_state();
        let is_sample_due =
            || TaggedDeadline(key.entry.next_sample.load()).get_deadline(state) <= Some(now);
        match state.decode_phase() {
            _ if is_key_forced || !self.is_enabled() => key.try_acquire(key_state, now),
            Phase::Closed if is_sample_due() => {
                let mut permit = key.try_acquire(key_state, now)?;
                if permit.key_permit.is_counted()
                    && let Ok((parent_permit, _)) = self.try_start_sample(key, now)
                {
                    permit.parent_permit = parent_permit;
                }
                Ok(permit)
            }
            Phase::Closed | Phase::Ramping { .. } | Phase::ForcedClosed => {
                key.try_acquire(key_state, now)
            }
            Phase::HalfOpen { .. } if !is_sample_due() => {
                key.reject_call(Rejected::new(Reason::Probing))
            }
            // The parent is asked first, so that its rejection never consumes the key's probe slot.
            _ => match self.try_start_sample(key, now) {
                Err(rejected) => key.reject_call(rejected),
                Ok((parent_permit, previous)) => match key.try_acquire(key_state, now) {
                    Ok(permit) if permit.key_permit.is_counted() => {
                        Ok(RawKeyedPermit { parent_permit, ..permit })
                    }
                    not_admitted => {
                        let _ = key
                            .entry
                            .next_sample
                            .compare_exchange(parent_permit.deadline, previous.0);
                        self.record_in_breaker(parent_permit, Outcome::Ignored);
                        not_admitted
                    }
                },
            },
        }
    }

    /// Also returns the key's previous `next_sample`, so that the caller can restore it.
    fn try_start_sample(
        &self,
        key: EntryRef<'_>,
        now: Time,
    ) -> Result<(RawParentPermit, TaggedDeadline), Rejected> {
        let RawPermit { state, lease, .. } = self.breaker.try_acquire_raw(None)?;
        let previous = TaggedDeadline(key.entry.next_sample.load());
        let due_time = previous.get_deadline(PackedState(state));
        // If this call is lost, other keys can take its probe slot for one cooldown before this key.
        let timeout = key.load_configuration().settings.probe_timeout + self.load_cooldown();
        let deadline = TaggedDeadline::new(PackedState(state), now.saturating_add(timeout)).0;
        let permit =
            RawParentPermit { state, lease, deadline, is_repeat: due_time.is_some().into() };
        if due_time <= Some(now)
            && key.entry.next_sample.compare_exchange(previous.0, deadline).is_ok()
        {
            return Ok((permit, previous));
        }
        self.record_in_breaker(permit, Outcome::Ignored);
        Err(Rejected::new(Reason::Probing))
    }

    /// Records a sample, after its `key` has recorded the same `outcome`.
    pub fn record_sample(&self, key: EntryRef<'_>, permit: RawParentPermit, outcome: Outcome) {
        let is_probe = permit.lease != 0;
        let outcome = match outcome {
            _ if key.entry.next_sample.load() != permit.deadline => Outcome::Ignored,
            // A key fails at most one probe slot per round, however long the round lasts.
            Outcome::Failure if is_probe && permit.is_repeat != 0 => Outcome::Ignored,
            // An isolated failure does not represent a healthy key.
            Outcome::Failure if !is_probe && !is_key_failing(key) => Outcome::Ignored,
            outcome => outcome,
        };
        self.record_in_breaker(permit, outcome);
        let due_time = if is_probe || outcome != Outcome::Ignored {
            key.get_clock().now().saturating_add(self.load_cooldown())
        } else {
            Time::ZERO
        };
        let next_sample = TaggedDeadline::new(PackedState(permit.state), due_time);
        let _ = key.entry.next_sample.compare_exchange(permit.deadline, next_sample.0);
    }

    fn record_in_breaker(
        &self,
        RawParentPermit { state, lease, .. }: RawParentPermit,
        outcome: Outcome,
    ) {
        self.breaker.record_raw(RawPermit { state, started: 0, lease }, outcome);
    }

    fn load_cooldown(&self) -> Duration {
        Duration::from_nanos(self.cooldown_ns.load())
    }
}

/// Whether the key is not closed, or at least half of its window's traffic failed.
fn is_key_failing(key: EntryRef<'_>) -> bool {
    let (state, window) = StateMachine::new(&key).window.take_snapshot();
    state.decode_phase().to_state() != State::Closed
        || window.failures >= window.traffic.div_ceil(2).max(1)
}

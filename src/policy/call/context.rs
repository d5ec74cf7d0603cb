//! What stays constant during a call, and the choice of its breaker.

use crate::breaker::{Breaker, BreakerStorage, Outcome, RawPermit, Rejected, State};
use crate::clock::Time;
use crate::config::PolicySettings;
use crate::keyed::RawKeyedPermit;
use crate::policy::admission::Priority;
use crate::policy::inner::PolicyInner;
use crate::sync::ArcRef;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub(crate) struct RequestOptions<'a> {
    pub is_idempotent: bool,
    pub is_inbound: bool,
    pub priority: Priority,
    pub key: Option<Cow<'a, str>>,
}

/// It has no destructor, because its call records it on every path.
#[derive(Clone, Copy, Debug)]
pub(super) enum BreakerPermit {
    Standalone(RawPermit),
    Keyed(RawKeyedPermit),
    /// Inbound requests use no breaker.
    Inbound,
}

#[derive(Debug)]
pub(super) struct CallContext<'a> {
    pub policy: ArcRef<'a, PolicyInner>,
    /// The version that was current when the call began.
    pub settings: ArcRef<'a, PolicySettings>,
    pub options: RequestOptions<'a>,
    deadline: Option<Time>,
}

impl<'a> CallContext<'a> {
    #[inline(always)]
    pub fn new(
        policy: &'a Arc<PolicyInner>,
        options: RequestOptions<'a>,
        time_limit: Option<Duration>,
    ) -> Self {
        let settings = policy.settings.get_arc_ref();
        let time_limit =
            choose_shorter_limit(time_limit, settings.deadline.filter(|_| !options.is_inbound));
        let deadline = time_limit.map(|limit| policy.clock.now().saturating_add(limit));
        Self { policy: ArcRef::new(policy), settings, options, deadline }
    }

    /// Returns an owned copy. The key moves to the copy.
    pub fn take_owned(&mut self) -> CallContext<'static> {
        let RequestOptions { is_idempotent, is_inbound, priority, .. } = self.options;
        let key = self.options.key.take().map(|key| key.into_owned().into());
        CallContext {
            policy: self.policy.to_owned(),
            settings: self.settings.to_owned(),
            options: RequestOptions { is_idempotent, is_inbound, priority, key },
            deadline: self.deadline,
        }
    }

    /// The time remaining before the deadline, if there is one.
    #[inline]
    pub fn read_remaining_time(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.duration_since(self.policy.clock.now()))
    }

    /// `now` saves the breaker a reading of the coarse clock.
    #[inline(always)]
    pub fn try_acquire_permit(&self, now: Time) -> Result<BreakerPermit, Rejected> {
        match self.get_effective_key() {
            _ if self.options.is_inbound => Ok(BreakerPermit::Inbound),
            Some(key) => self.try_acquire_keyed(key),
            None => self.policy.breaker.try_acquire_raw(Some(now)).map(BreakerPermit::Standalone),
        }
    }

    #[inline(always)]
    pub fn record_outcome(&self, permit: BreakerPermit, outcome: Outcome) {
        match permit {
            BreakerPermit::Standalone(permit) => self.policy.breaker.record_raw(permit, outcome),
            BreakerPermit::Keyed(permit) => self.record_keyed(permit, outcome),
            BreakerPermit::Inbound => {}
        }
    }

    /// The rejection that an open breaker would return. It never consumes a probe slot.
    pub fn check_open_breaker(&self) -> Option<Rejected> {
        let is_rejecting = match self.read_breaker_state() {
            _ if self.options.is_inbound => false,
            State::Open => self.settings.breaker.enforce,
            state => state == State::ForcedOpen,
        };
        let result = is_rejecting.then(|| self.try_acquire_permit(self.policy.clock.now()))?;
        result.map(|permit| self.record_outcome(permit, Outcome::Ignored)).err()
    }

    // These two are not inlined, so that a call without a key has a small stack frame.
    #[inline(never)]
    fn try_acquire_keyed(&self, key: &str) -> Result<BreakerPermit, Rejected> {
        let (_, permit) = self.policy.get_or_create_keys().inner.try_acquire(key)?;
        Ok(BreakerPermit::Keyed(permit))
    }

    #[inline(never)]
    fn record_keyed(&self, permit: RawKeyedPermit, outcome: Outcome) {
        self.policy.get_or_create_keys().inner.record_by_index(permit, outcome);
    }

    fn read_breaker_state(&self) -> State {
        let Some(key) = self.get_effective_key() else { return self.policy.breaker.state() };
        let keys = self.policy.get_or_create_keys();
        match (keys.state(key), keys.parent().map(Breaker::state)) {
            (Some(State::ForcedClosed), _) => State::ForcedClosed,
            (_, Some(parent_state @ (State::Open | State::ForcedOpen))) => parent_state,
            (key_state, _) => key_state.unwrap_or(State::Closed),
        }
    }

    /// `None` also while the policy's own breaker is forced, which overrides every key.
    #[inline(always)]
    fn get_effective_key(&self) -> Option<&str> {
        let key = self.options.key.as_deref()?;
        (!self.policy.breaker.storage.load_state().decode_phase().is_forced()).then_some(key)
    }
}

/// The shorter of two limits, where `None` is no limit.
#[inline]
pub(super) fn choose_shorter_limit(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    a.zip(b).map(|(a, b)| a.min(b)).or(a).or(b)
}

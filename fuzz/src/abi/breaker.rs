//! Drives a standalone breaker, and checks its probe limit (C1) and its event sequence (B12).

use super::checks::*;
use super::input::{DAY_NS, Input, MILLISECOND_NS, Settings, SettingsScope};
use capi::breaker::*;
use capi::builtin_events::{halfopen_next_event, halfopen_queue_events};
use capi::clock::*;
use capi::fast_path::halfopen_find_shortcut;
use capi::permit::*;
use capi::queue::*;
use capi::snapshot::*;
use capi::status::*;
use capi::subscription::*;
use std::mem::MaybeUninit;

/// A manual clock saturates at 69 years, so deadlines are checked only before this time.
const MAX_CHECKED_TIME_NS: u64 = 60 * 365 * DAY_NS;

#[derive(Clone, Copy)]
struct ProbeLimit {
    max_probes: usize,
    /// The minimum time for which an unrecorded probe keeps its slot.
    lease_ns: u64,
}

impl ProbeLimit {
    /// Returns `None` in a dry run, which admits every call.
    fn from_settings(settings: &Settings) -> Option<Self> {
        let max_probes = settings.get_value("probes").map_or(1, |probes| probes.parse().unwrap());
        let timeout =
            humantime::parse_duration(settings.get_value("probe_timeout").unwrap_or("30s"));
        let lease_ns = timeout.unwrap().as_nanos() as u64 - MILLISECOND_NS;
        (settings.get_value("enforce") != Some("false")).then_some(Self { max_probes, lease_ns })
    }
}

struct Probe {
    tag: u64,
    lease_end_ns: u64,
}

pub struct Driver<'a> {
    breaker: Option<&'a halfopen_breaker>,
    clock: Option<&'a halfopen_clock>,
    probe_limit: Option<ProbeLimit>,
    permits: Vec<halfopen_permit>,
    /// The probes of the current round.
    probes: Vec<Probe>,
    last_sequence: u64,
    last_state: halfopen_state,
    /// While `subscription` is set, it must receive the same events as the built-in queue.
    queue: Box<halfopen_queue>,
    subscription: Option<halfopen_subscription>,
}

impl<'a> Driver<'a> {
    pub fn new(
        breaker: &'a halfopen_breaker,
        clock: &'a halfopen_clock,
        settings: &Settings,
    ) -> Self {
        expect_ok(halfopen_queue_events(Some(breaker)));
        Self {
            breaker: Some(breaker),
            clock: Some(clock),
            probe_limit: ProbeLimit::from_settings(settings),
            permits: Vec::new(),
            probes: Vec::new(),
            last_sequence: 0,
            last_state: HALFOPEN_STATE_CLOSED,
            queue: halfopen_queue_new(),
            subscription: None,
        }
    }

    pub fn run_step(&mut self, input: &mut Input, other_breaker: &halfopen_breaker) {
        match (input.next_below(16), input.next_index(&self.permits)) {
            (0..=4, Some(index)) => self.record_permit(index, input.next_outcome()),
            (5, Some(index)) => self.permits.push(halfopen_permit { ..self.permits[index] }),
            (6, Some(index)) => {
                let mut corrupted = halfopen_permit { ..self.permits[index] };
                let halfopen_permit { state, started, lease, seal } = &mut corrupted;
                *[state, started, lease, seal][input.next_below(4)] ^= input.next_value::<u64>();
                self.permits.push(corrupted);
            }
            (7, Some(index)) => {
                let permit = Some(&mut self.permits[index]);
                let status = halfopen_record(Some(other_breaker), permit, HALFOPEN_SUCCESS);
                assert_eq!(status, HALFOPEN_ERROR_PERMIT);
            }
            (8, _) => apply_control(input, self.breaker.unwrap()),
            (9, _) => {
                let settings = input.next_settings(SettingsScope::Breaker);
                let config = settings.to_config();
                if is_config_accepted(halfopen_breaker_reload(self.breaker, Some(&config), None)) {
                    self.probe_limit = ProbeLimit::from_settings(&settings);
                    self.probes.clear();
                }
            }
            (10, _) => {
                self.toggle_subscription();
                self.acquire_permit();
            }
            _ => _ = self.acquire_permit(),
        }
        self.check_events();
        let snapshot = read_struct(|out| unsafe { halfopen_take_snapshot(self.breaker, out) });
        let snapshot = snapshot.unwrap();
        assert_eq!(snapshot.transitions, self.last_sequence);
        check_snapshot(&snapshot);
        read_struct(|out| unsafe { halfopen_find_shortcut(self.breaker, out) });
    }

    fn toggle_subscription(&mut self) {
        if let Some(subscription) = self.subscription.take() {
            expect_ok(halfopen_breaker_unsubscribe(self.breaker, subscription));
            assert_eq!(halfopen_breaker_unsubscribe(self.breaker, subscription), HALFOPEN_NONE);
            return;
        }
        let subscriber = halfopen_subscriber {
            size: size_of::<halfopen_subscriber>() as u32,
            callback: None,
            context: std::ptr::null_mut(),
            queue: &*self.queue,
            token: 0,
        };
        self.subscription =
            read_value(|out| unsafe { halfopen_breaker_subscribe(self.breaker, &subscriber, out) });
    }

    fn acquire_permit(&mut self) -> halfopen_status {
        let was_open = halfopen_retry_after_ns(self.breaker) > 0;
        let mut out = MaybeUninit::uninit();
        let status = halfopen_try_acquire(self.breaker, Some(&mut out));
        let (permit, now_ns) =
            (unsafe { out.assume_init() }, halfopen_clock_elapsed_ns(self.clock));
        self.check_events();
        if is_admitted(status)
            && let Some(ProbeLimit { max_probes, lease_ns }) = self.probe_limit
        {
            assert!(!was_open, "a call was admitted while the breaker was open");
            if self.last_state == HALFOPEN_STATE_HALF_OPEN && now_ns < MAX_CHECKED_TIME_NS {
                self.probes.retain(|probe| now_ns < probe.lease_end_ns);
                self.probes.push(Probe { tag: permit.seal, lease_end_ns: now_ns + lease_ns });
                assert!(self.probes.len() <= max_probes, "more than {max_probes} probes admitted");
            }
        }
        self.permits.push(permit);
        status
    }

    fn record_permit(&mut self, index: usize, outcome: halfopen_outcome) {
        let (permit, now_ns) = (&mut self.permits[index], halfopen_clock_elapsed_ns(self.clock));
        let tag = permit.seal;
        if expect_ok_or(halfopen_record(self.breaker, Some(permit), outcome), HALFOPEN_ERROR_PERMIT)
        {
            assert_eq!(halfopen_record(self.breaker, Some(permit), outcome), HALFOPEN_ERROR_PERMIT);
            for probe in &mut self.probes {
                if probe.tag == tag && now_ns < probe.lease_end_ns {
                    probe.lease_end_ns = if outcome == HALFOPEN_IGNORED { 0 } else { u64::MAX };
                }
            }
            self.permits.remove(index);
        }
    }

    fn check_events(&mut self) {
        loop {
            let event = read_struct(|out| unsafe { halfopen_next_event(self.breaker, out) });
            let notice = read_struct(|out| unsafe { halfopen_queue_pop(Some(&self.queue), out) });
            let expected_sequence = self.subscription.and(event.as_ref()).map(|it| it.sequence);
            assert_eq!(notice.map(|notice| notice.event.sequence), expected_sequence);
            let Some(event) = event else { return };
            assert_eq!((event.sequence - 1, event.from), (self.last_sequence, self.last_state));
            (self.last_sequence, self.last_state) = (event.sequence, event.to);
            self.probes.clear();
        }
    }

    /// After any history, the breaker admits a call once enough time passes (B9), and after a
    /// reset.
    pub fn check_recovery(mut self) {
        expect_ok(halfopen_clock_advance(self.clock, halfopen_retry_after_ns(self.breaker)));
        expect_ok(halfopen_clock_advance(self.clock, 31 * DAY_NS));
        // After a reload, the next caller may be the one that completes the round and starts a
        // ramp.
        if self.last_state == HALFOPEN_STATE_HALF_OPEN {
            self.acquire_permit();
            expect_ok(halfopen_clock_advance(self.clock, 31 * DAY_NS));
        }
        if halfopen_clock_elapsed_ns(self.clock) < MAX_CHECKED_TIME_NS {
            expect_ok_or(self.acquire_permit(), HALFOPEN_REJECTED_FORCED);
        }
        expect_ok(halfopen_reset(self.breaker));
        expect_ok(self.acquire_permit());
    }
}

pub fn apply_control(input: &mut Input, breaker: &halfopen_breaker) {
    expect_ok(match input.next_below(8) {
        0 => halfopen_force_open(Some(breaker)),
        1 => halfopen_force_closed(Some(breaker)),
        2 | 3 => halfopen_reset(Some(breaker)),
        _ => halfopen_trip(Some(breaker), input.next_duration_ns()),
    });
}

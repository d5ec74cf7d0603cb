//! The state of the demo: a simulated service, its controls and its recent history.

use crate::resolved_policy::ResolvedPolicy;
use crate::simulation::{
    Counter, Counters, Dependency, Deployment, Nanos, SECOND, Service, to_nanos,
};
use crossterm::event::KeyCode;
use halfopen::{Event, Policy, Snapshot, State, Totals, Verdict};
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, channel};

/// The attempts per call of the baseline that the policy is compared with.
pub const NAIVE_ATTEMPTS: u32 = 4;
pub const MAX_BUCKET_SAMPLES: usize = 60;
const MAX_EVENTS: usize = 20;
const CALL_RATES: [f64; 10] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1000.0];
const LATENCY: Nanos = SECOND / 10;
/// The resolution of the times in `DemoState::events`.
const EVENT_POLL_INTERVAL: Nanos = SECOND / 100;

/// The breaker's totals at the start of a bucket.
#[derive(Clone, Copy)]
pub struct BucketSample {
    pub start_time: Nanos,
    pub totals: Totals,
}

pub struct DemoState<'a> {
    pub policy: &'a ResolvedPolicy,
    pub is_traffic_on: bool,
    pub is_paused: bool,
    pub failure_percent: u8,
    /// The bucket duration of a time window, or one second for a count window.
    pub bucket_duration: Nanos,
    /// Newest first.
    pub bucket_samples: VecDeque<BucketSample>,
    /// Newest first.
    pub events: VecDeque<(Nanos, Event)>,
    /// The time at which the breaker last closed, which cleared its window.
    pub closed_at: Nanos,
    call_rate_index: usize,
    pod: &'a Policy,
    /// The service with the policy, then the baseline service. Both receive the same traffic.
    services: [Service<'a>; 2],
    event_receiver: Receiver<Event>,
    probes_before_round: u64,
}

impl<'a> DemoState<'a> {
    /// `deployments` are those of `policy` and of the baseline, in that order.
    pub fn new(policy: &'a ResolvedPolicy, deployments: &'a [Deployment; 2]) -> Self {
        let dependency = Dependency {
            mean_latency: LATENCY,
            base_failure_rate: 0.0,
            outage_failure_rate: 0.0,
            outage_latency: LATENCY,
        };
        let create_service = |deployment| Service::new(deployment, dependency, u32::MAX, 1);
        let pod = &deployments[0].pods[0];
        let (event_sender, event_receiver) = channel();
        pod.breaker().on_event(move |event| event_sender.send(*event).unwrap_or_default());
        let time_window = policy.get_duration("window").zip(policy.get_count("buckets"));
        Self {
            policy,
            is_traffic_on: false,
            is_paused: false,
            failure_percent: 0,
            bucket_duration: time_window.map_or(SECOND, |(window, count)| to_nanos(window) / count),
            bucket_samples: [BucketSample { start_time: 0, totals: Totals::default() }].into(),
            events: VecDeque::new(),
            closed_at: 0,
            call_rate_index: 5,
            pod,
            services: deployments.each_ref().map(create_service),
            event_receiver,
            probes_before_round: 0,
        }
    }

    pub fn get_time(&self) -> Nanos {
        self.services[0].driver.get_time()
    }

    pub fn get_call_rate(&self) -> f64 {
        CALL_RATES[self.call_rate_index]
    }

    pub fn get_snapshot(&self) -> Snapshot {
        self.pod.snapshot().breaker
    }

    pub fn count_all_probes(&self) -> u64 {
        self.services[0].driver.get_totals()[Counter::Probes] as u64
    }

    pub fn count_probes_in_round(&self) -> u64 {
        self.count_all_probes() - self.probes_before_round
    }

    /// Returns the counters of about the last 3 seconds, for the policy and for the baseline.
    pub fn get_recent_totals(&self) -> [Counters; 2] {
        let start_time = self.get_time().saturating_sub(3 * SECOND);
        self.services.each_ref().map(|Service { driver, .. }| {
            driver.get_totals().compute_delta(driver.timeline.get_sample_at(start_time))
        })
    }

    pub fn handle_key(&mut self, key: KeyCode) {
        use KeyCode::{Char, Down, Left, Right, Up};
        match key {
            Char('s' | 'S') => self.services[0].start_call(Some(Verdict::SUCCESS)),
            Char('f' | 'F') => self.services[0].start_call(Some(Verdict::FAILURE)),
            Char('t' | 'T') => self.is_traffic_on = !self.is_traffic_on,
            Char('n' | 'N') => self.advance_time(SECOND),
            Char('r' | 'R') => self.pod.breaker().reset(),
            Char(' ') => self.is_paused = !self.is_paused,
            Up | Char('+' | '=') => {
                self.failure_percent = (self.failure_percent + 10).min(100);
                self.is_traffic_on = true;
            }
            Down | Char('-') => self.failure_percent = self.failure_percent.saturating_sub(10),
            Right | Char('>' | '.') => {
                self.call_rate_index = (self.call_rate_index + 1).min(CALL_RATES.len() - 1);
            }
            Left | Char('<' | ',') => self.call_rate_index = self.call_rate_index.saturating_sub(1),
            _ => return,
        }
        let call_rate = if self.is_traffic_on { self.get_call_rate() } else { 0.0 };
        for service in &mut self.services {
            service.set_call_rate(call_rate);
            service.set_outage_failure_rate(f64::from(self.failure_percent) / 100.0);
        }
        self.receive_events();
    }

    pub fn advance_time(&mut self, duration: Nanos) {
        let end_time = self.get_time() + duration;
        while self.get_time() < end_time {
            let bucket_end = (self.get_time() / self.bucket_duration + 1) * self.bucket_duration;
            let time = bucket_end.min(end_time).min(self.get_time() + EVENT_POLL_INTERVAL);
            self.services.iter_mut().for_each(|service| service.run_until(time));
            self.receive_events();
            if time == bucket_end {
                let totals = self.get_snapshot().totals;
                self.bucket_samples.push_front(BucketSample { start_time: time, totals });
                self.bucket_samples.truncate(MAX_BUCKET_SAMPLES);
            }
        }
    }

    fn receive_events(&mut self) {
        let now = self.get_time();
        while let Ok(event) = self.event_receiver.try_recv() {
            if event.to != State::HalfOpen {
                self.probes_before_round = self.count_all_probes();
            }
            if event.to == State::Closed {
                self.closed_at = now;
            }
            self.events.push_front((now, event));
            self.events.truncate(MAX_EVENTS);
        }
    }
}

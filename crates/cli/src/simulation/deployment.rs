//! The policy instances of a simulation.

use super::time::{Nanos, to_nanos};
use super::trip_log::TripLog;
use crate::resolved_policy::ResolvedPolicy;
use halfopen::{Event, ManualClock, Policy};
use std::sync::{Arc, Mutex, MutexGuard};

/// One instance of a policy per pod. All instances share a manual clock and a trip log.
pub struct Deployment {
    pub pods: Vec<Policy>,
    pub(super) clock: ManualClock,
    pub(super) is_dry_run: bool,
    trip_log: Arc<Mutex<TripLog>>,
}

impl Deployment {
    pub fn new(policy: &ResolvedPolicy, pod_count: u32, seed: u64) -> Self {
        let mut deployment = Self {
            pods: Vec::new(),
            clock: ManualClock::new(),
            is_dry_run: policy.is_dry_run(),
            trip_log: Arc::default(),
        };
        let mut seed_rng = fastrand::Rng::with_seed(seed);
        for pod_number in 1..=pod_count {
            let pod = Policy::builder()
                .config(policy.config.clone())
                .clock(&deployment.clock)
                .seed(seed_rng.u64(..))
                .build()
                .expect("ResolvedPolicy::new validated the config");
            let name = if pod_count > 1 { format!("pod {pod_number}") } else { String::new() };
            let record_event = deployment.create_listener();
            pod.breaker().on_event(move |event| record_event(&name, event));
            deployment.pods.push(pod);
        }
        deployment
    }

    /// Creates a deployment of one pod, with a fixed seed.
    pub fn with_one_pod(policy: &ResolvedPolicy) -> Self {
        Self::new(policy, 1, 1)
    }

    /// Returns a function that records a breaker's name and event in the trip log.
    pub fn create_listener(&self) -> impl Fn(&str, &Event) + use<> {
        let (clock, trip_log) = (self.clock.clone(), self.trip_log.clone());
        move |breaker_name, event| {
            trip_log.lock().unwrap().handle_event(to_nanos(clock.elapsed()), breaker_name, event);
        }
    }

    /// Panics if a listener panicked. The library catches such a panic, and the log is then wrong.
    pub fn lock_trip_log(&self) -> MutexGuard<'_, TripLog> {
        self.trip_log.lock().unwrap()
    }

    /// Returns the time of the first trip since the previous call of this function.
    pub fn take_first_trip_time(&self) -> Option<Nanos> {
        self.lock_trip_log().first_trip_time.take()
    }
}

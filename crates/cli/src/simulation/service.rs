//! A synthetic service: Poisson arrivals, a thread pool in each pod, and one dependency.

use super::counters::{Counter, Counters};
use super::deployment::Deployment;
use super::driver::Driver;
use super::time::{Nanos, SECOND};
use super::workload::{CallResult, Workload};
use fastrand::Rng;
use halfopen::{State, Verdict};

#[derive(Clone, Copy)]
pub struct Dependency {
    /// The mean latency of attempts that the outage does not affect.
    pub mean_latency: Nanos,
    /// The fraction of those attempts that fail.
    pub base_failure_rate: f64,
    /// The fraction of all attempts that fail because of the outage. Zero if there is none.
    pub outage_failure_rate: f64,
    /// The latency of attempts that fail because of the outage.
    pub outage_latency: Nanos,
}

pub struct Service<'a> {
    pub driver: Driver<'a, ServiceWorkload<'a>>,
    calls_per_second: f64,
    arrival_rng: Rng,
    next_arrival_time: Nanos,
}

impl<'a> Service<'a> {
    /// Arrivals depend only on `seed`, so every policy receives the same calls.
    pub fn new(
        deployment: &'a Deployment,
        dependency: Dependency,
        threads_per_pod: u32,
        seed: u64,
    ) -> Self {
        let mut arrival_rng = Rng::with_seed(seed);
        let workload = ServiceWorkload {
            dependency,
            last_impact_time: 0,
            deployment,
            idle_threads: vec![threads_per_pod; deployment.pods.len()],
            rng: arrival_rng.fork(),
        };
        let driver = Driver::new(deployment, workload);
        Self { driver, calls_per_second: 0.0, arrival_rng, next_arrival_time: Nanos::MAX }
    }

    pub fn set_call_rate(&mut self, calls_per_second: f64) {
        self.calls_per_second = calls_per_second;
        self.schedule_next_arrival();
    }

    pub fn set_outage_failure_rate(&mut self, failure_rate: f64) {
        self.driver.workload.dependency.outage_failure_rate = failure_rate;
    }

    pub fn run_until(&mut self, time: Nanos) {
        while self.next_arrival_time <= time {
            self.driver.run_until(self.next_arrival_time);
            self.start_call(None);
            self.schedule_next_arrival();
        }
        self.driver.run_until(time);
    }

    /// Starts a call on a random pod. A call with a `forced_verdict` is not retried.
    pub fn start_call(&mut self, forced_verdict: Option<Verdict>) {
        let workload = &mut self.driver.workload;
        let pod_index = self.arrival_rng.usize(..workload.idle_threads.len());
        if workload.idle_threads[pod_index] == 0 {
            self.driver.workload.last_impact_time = self.driver.get_time();
            return self.driver.record_unstarted_call();
        }
        workload.idle_threads[pod_index] -= 1;
        let request = workload.deployment.pods[pod_index].request();
        let call = ServiceCall { pod_index, forced_verdict, is_affected_by_outage: false };
        self.driver.start_call(request.idempotent(forced_verdict.is_none()), call);
    }

    fn schedule_next_arrival(&mut self) {
        let delay = -(1.0 - self.arrival_rng.f64()).ln() * SECOND as f64 / self.calls_per_second;
        self.next_arrival_time = self.driver.get_time().saturating_add(delay.round() as Nanos);
    }
}

pub struct ServiceWorkload<'a> {
    /// The last time that a call was rejected, found no idle thread, or failed in the outage.
    pub last_impact_time: Nanos,
    dependency: Dependency,
    deployment: &'a Deployment,
    /// Indexed by pod.
    idle_threads: Vec<u32>,
    rng: Rng,
}

#[derive(Clone, Copy)]
pub struct ServiceCall {
    pod_index: usize,
    forced_verdict: Option<Verdict>,
    /// Whether the latest attempt failed because of the outage.
    is_affected_by_outage: bool,
}

impl Workload for ServiceWorkload<'_> {
    type CallData = ServiceCall;

    fn simulate_attempt(
        &mut self,
        call: &mut ServiceCall,
        counters: &mut Counters,
    ) -> (Nanos, Verdict) {
        let state = self.deployment.pods[call.pod_index].breaker().state();
        if state == State::HalfOpen && !self.deployment.is_dry_run {
            counters[Counter::Probes] += 1.0;
        }
        let dependency = self.dependency;
        if let Some(verdict) = call.forced_verdict {
            return (dependency.mean_latency, verdict);
        }
        call.is_affected_by_outage = self.rng.f64() < dependency.outage_failure_rate;
        if call.is_affected_by_outage {
            return (dependency.outage_latency, Verdict::FAILURE);
        }
        // A gamma distribution with shape 4, whose 99th percentile is 2.5 times its mean.
        let uniform_product: f64 = (0..4).map(|_| 1.0 - self.rng.f64()).product();
        let latency = (-uniform_product.ln() / 4.0 * dependency.mean_latency as f64) as Nanos;
        let is_failure = self.rng.f64() < dependency.base_failure_rate;
        (latency, if is_failure { Verdict::FAILURE } else { Verdict::SUCCESS })
    }

    fn handle_call_end(&mut self, call: ServiceCall, result: CallResult, now: Nanos) {
        self.idle_threads[call.pod_index] += 1;
        if result == CallResult::Rejected
            || result == CallResult::Failed && call.is_affected_by_outage
        {
            self.last_impact_time = now;
        }
    }
}

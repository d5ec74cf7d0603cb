//! Runs each row of a log through every policy.

use super::log::Row;
use crate::resolved_policy::ResolvedPolicy;
use crate::simulation::{
    CallResult, Counters, Deployment, Driver, Nanos, SECOND, Timeline, TripLog, Workload,
};
use anyhow::{Result, ensure};
use halfopen::{Outcome, Source, Verdict};
use std::path::Path;
use std::{iter, mem};

/// A manual clock saturates at 69 years.
const MAX_LOG_DURATION: Nanos = 60 * 365 * 24 * 3600 * SECOND;

/// Gives each attempt its logged result, and counts the calls whose result the policy changed.
#[derive(Clone, Copy, Default)]
pub struct LogWorkload {
    pub failures_rejected: u64,
    pub successes_rejected: u64,
    pub successes_timed_out: u64,
}

impl Workload for LogWorkload {
    /// The logged duration and verdict.
    type CallData = (Nanos, Verdict);

    fn simulate_attempt(
        &mut self,
        call: &mut Self::CallData,
        _: &mut Counters,
    ) -> (Nanos, Verdict) {
        *call
    }

    fn handle_call_end(&mut self, (_, verdict): Self::CallData, result: CallResult, _: Nanos) {
        match (result, verdict.outcome) {
            (CallResult::Rejected, Outcome::Failure) => self.failures_rejected += 1,
            (CallResult::Rejected, Outcome::Success) => self.successes_rejected += 1,
            (CallResult::Failed, Outcome::Success) => self.successes_timed_out += 1,
            _ => {}
        }
    }
}

/// The measurements of one policy.
pub struct RunResult {
    pub policy_name: String,
    pub totals: Counters,
    pub workload: LogWorkload,
    pub trip_log: TripLog,
    pub timeline: Timeline,
}

/// Creates a deployment whose trip log also records the events of keyed breakers.
pub fn create_keyed_deployment(policy: &ResolvedPolicy) -> Deployment {
    let deployment = Deployment::with_one_pod(policy);
    let record_event = deployment.create_listener();
    deployment.pods[0].keys().on_event(move |source, event| match source {
        Source::Key(key) => record_event(key, event),
        Source::Overflow => record_event("(keys beyond max_keys)", event),
        Source::Parent => record_event("(the parent of all keys)", event),
    });
    deployment
}

pub struct Replayer<'a> {
    /// The log time at simulated time zero: the first row's start, rounded down to a second.
    pub origin: Option<i64>,
    pub failure_count: u64,
    log_path: &'a Path,
    deployments: &'a [Deployment],
    drivers: Vec<Driver<'a, LogWorkload>>,
}

impl<'a> Replayer<'a> {
    /// The first of `deployments` is the baseline, which has no breaker.
    pub fn new(log_path: &'a Path, deployments: &'a [Deployment]) -> Self {
        let create_driver = |deployment| Driver::new(deployment, LogWorkload::default());
        let drivers = deployments.iter().map(create_driver).collect();
        Self { origin: None, failure_count: 0, log_path, deployments, drivers }
    }

    /// Rows must be passed in order of `start_time`.
    pub fn replay_row(&mut self, mut row: Row) -> Result<()> {
        let origin = *self.origin.get_or_insert_with(|| {
            row.start_time.saturating_sub(row.start_time.rem_euclid(SECOND as i64))
        });
        let time = row.start_time.abs_diff(origin);
        ensure!(
            time < MAX_LOG_DURATION,
            "{}:{}: the row is more than 60 years after the earliest row",
            self.log_path.display(),
            row.line_number
        );
        self.failure_count += u64::from(row.verdict.outcome == Outcome::Failure);
        let last_index = self.deployments.len() - 1;
        for (index, (deployment, driver)) in
            iter::zip(self.deployments, &mut self.drivers).enumerate()
        {
            driver.run_until(time);
            let pod = &deployment.pods[0];
            // To avoid allocations, the last policy takes the key and the baseline gets none.
            let request = match &mut row.key {
                Some(key) if index == last_index => pod.request().key(mem::take(key).into_string()),
                Some(key) if index > 0 => pod.request().key(key.to_string()),
                _ => pod.request(),
            };
            driver.start_call(request, (row.duration, row.verdict));
        }
        Ok(())
    }

    /// Completes all active calls. `policies` are in the same order as the deployments.
    pub fn finish_runs(mut self, policies: &[ResolvedPolicy]) -> Vec<RunResult> {
        self.drivers.iter_mut().for_each(Driver::run_until_idle);
        // All runs end at the same time, so that their timelines have the same intervals.
        let end_time = self.drivers.iter().map(Driver::get_time).max().unwrap_or_default();
        let finish_run = |(index, driver): (usize, &mut Driver<'_, LogWorkload>)| {
            driver.run_until(end_time);
            let trip_log = self.deployments[index].lock_trip_log().clone();
            RunResult {
                policy_name: policies[index].name.clone(),
                totals: driver.get_totals(),
                workload: driver.workload,
                trip_log,
                timeline: driver.get_smoothed_timeline(),
            }
        };
        self.drivers.iter_mut().enumerate().map(finish_run).collect()
    }
}

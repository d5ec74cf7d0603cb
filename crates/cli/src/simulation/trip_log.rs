//! Records when breakers trip and close, from their events.

use super::time::Nanos;
use halfopen::{Cause, Event, State};
use std::collections::HashMap;

const MAX_INTERVALS: usize = 1000;

/// The period from a breaker's trip until it closes.
#[derive(Clone)]
pub struct OpenInterval {
    /// Empty if the simulation has only one breaker.
    pub breaker_name: String,
    pub opened_at: Nanos,
    pub closed_at: Option<Nanos>,
    pub cause: Cause,
    pub failed_probe_rounds: u64,
}

#[derive(Clone, Default)]
pub struct TripLog {
    pub trip_count: u64,
    /// One interval for each of the first `MAX_INTERVALS` trips.
    pub intervals: Vec<OpenInterval>,
    /// The number of breakers that are open or half-open.
    pub open_breaker_count: u64,
    pub(super) first_trip_time: Option<Nanos>,
    /// Maps the name of each open or half-open breaker to its index in `intervals`.
    open_interval_indexes: HashMap<String, usize>,
    /// `open_breaker_count` integrated up to `last_event_time`.
    open_nanos: f64,
    last_event_time: Nanos,
}

impl TripLog {
    pub(super) fn handle_event(&mut self, now: Nanos, breaker_name: &str, event: &Event) {
        self.open_nanos = self.compute_open_nanos(now);
        self.last_event_time = now;
        match (event.from, event.to) {
            (State::Closed, State::Open) => self.record_trip(now, breaker_name, event.cause),
            (State::HalfOpen, State::Open) => {
                if let Some(&index) = self.open_interval_indexes.get(breaker_name) {
                    self.intervals[index].failed_probe_rounds += 1;
                }
            }
            (State::Open | State::HalfOpen, State::Closed) => {
                self.open_breaker_count = self.open_breaker_count.saturating_sub(1);
                if let Some(index) = self.open_interval_indexes.remove(breaker_name) {
                    self.intervals[index].closed_at = Some(now);
                }
            }
            _ => {}
        }
    }

    fn record_trip(&mut self, now: Nanos, breaker_name: &str, cause: Cause) {
        self.trip_count += 1;
        self.open_breaker_count += 1;
        self.first_trip_time.get_or_insert(now);
        if self.intervals.len() < MAX_INTERVALS {
            self.open_interval_indexes.insert(breaker_name.to_owned(), self.intervals.len());
            self.intervals.push(OpenInterval {
                breaker_name: breaker_name.to_owned(),
                opened_at: now,
                closed_at: None,
                cause,
                failed_probe_rounds: 0,
            });
        }
    }

    /// Returns the time spent open or half-open up to `now`, summed over all breakers.
    pub(super) fn compute_open_nanos(&self, now: Nanos) -> f64 {
        self.open_nanos + self.open_breaker_count as f64 * (now - self.last_event_time) as f64
    }
}

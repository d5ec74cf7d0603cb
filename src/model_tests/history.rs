//! Runs one random history on a breaker and on the model, and compares them after every step.

use super::model::{Model, ModelPermit};
use super::settings::{TestSettings, WindowSettings, choose_one};
use super::wraparound;
use crate::{Breaker, ManualClock, Outcome, Permit, State, Totals};
use fastrand::Rng;
use halfopen_test_support::MILLISECOND;
use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;
use std::{mem, thread};

const STEP_COUNT: usize = 600;

/// The probabilities, in percent, that determine a sequence of steps.
#[derive(Clone, Copy, Debug)]
struct WorkloadProfile {
    failure: u8,
    ignored: u8,
    overlap: u8,
    clock_advance: u8,
    manual_control: u8,
}

impl WorkloadProfile {
    fn generate(rng: &mut Rng) -> Self {
        Self {
            failure: choose_one(rng, &[0, 5, 20, 50, 80, 100]),
            ignored: choose_one(rng, &[0, 5, 40]),
            overlap: choose_one(rng, &[0, 20, 90]),
            clock_advance: choose_one(rng, &[2, 15, 50]),
            manual_control: choose_one(rng, &[0, 0, 0, 1, 15]),
        }
    }
}

struct History {
    seed: u64,
    rng: Rng,
    settings: TestSettings,
    profile: WorkloadProfile,
    clock: ManualClock,
    breaker: Breaker,
    model: Model,
    in_flight: Vec<(Permit<'static>, ModelPermit)>,
    /// Printed if the test fails.
    steps: Vec<Step>,
}

#[derive(Debug)]
#[expect(dead_code, reason = "the fields are read only through `Debug`")]
enum Step {
    Acquire,
    Record(ModelPermit, Outcome),
    AdvanceTo(Duration),
    Trip(Duration),
    Force(State),
    Reset,
}

/// Runs the history generated from `seed`, and returns the cases that it covered.
pub fn run_history(seed: u64) -> BTreeSet<String> {
    let mut history = History::new(seed);
    let (initial_totals, start) = (history.model.totals, history.model.now);
    for _ in 0..STEP_COUNT {
        history.run_step();
    }
    history.mark_wraparounds(initial_totals, start);
    mem::take(&mut history.model.covered_cases)
}

impl History {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (settings, profile) =
            (TestSettings::generate(&mut rng), WorkloadProfile::generate(&mut rng));
        let clock = ManualClock::new();
        clock.advance(wraparound::choose_start_time(&mut rng, settings.time_unit));
        let mut breaker = settings.create_builder().clock(&clock).seed(seed).build().unwrap();
        let totals = if rng.bool() {
            wraparound::preset_counters(&mut breaker, &mut rng)
        } else {
            Totals::default()
        };
        let (sender, events) = mpsc::channel();
        breaker.on_event(move |event| _ = sender.send(*event));
        let mut model = Model::new(settings.clone(), clock.elapsed(), totals, events);
        if rng.u8(..8) == 0 {
            let round_count = rng.u8(250..);
            wraparound::preset_failed_rounds(&breaker, round_count);
            model.preset_failed_rounds(round_count);
        }
        Self {
            seed,
            rng,
            settings,
            profile,
            clock,
            breaker,
            model,
            in_flight: Vec::new(),
            steps: Vec::new(),
        }
    }

    fn run_step(&mut self) {
        if self.sample_percent(2) {
            self.profile = WorkloadProfile::generate(&mut self.rng);
        }
        let state = self.breaker.state();
        let is_forced = matches!(state, State::ForcedOpen | State::ForcedClosed);
        let control_percent = if is_forced { 20 } else { self.profile.manual_control };
        let advance_percent = if state == State::Open { 50 } else { self.profile.clock_advance };
        if self.sample_percent(control_percent) {
            self.apply_manual_control();
        } else if self.sample_percent(advance_percent) {
            self.advance_clock();
        } else if !self.in_flight.is_empty() && self.sample_percent(35) {
            let index = self.rng.usize(..self.in_flight.len());
            let (permit, model_permit) = self.in_flight.swap_remove(index);
            self.record_random_outcome(permit, model_permit);
        } else {
            self.begin_call();
        }
        self.assert_matches_model();
    }

    fn assert_matches_model(&mut self) {
        let snapshot = self.model.snapshot();
        assert_eq!(self.model.take_unexpected_event(), None);
        assert_eq!(self.breaker.snapshot(), snapshot, "left: breaker, right: model");
        assert_eq!(self.breaker.state(), snapshot.state);
        if snapshot.window.traffic > snapshot.window.calls {
            self.model.mark_covered("traffic above calls");
        }
    }

    fn begin_call(&mut self) {
        self.steps.push(Step::Acquire);
        let actual = self.breaker.try_acquire().map(Permit::into_owned);
        // In a dry run, only the totals show whether the ramp rejected the call.
        let ramp_rejections = self.breaker.snapshot().totals.rejected.ramping;
        let is_ramp_rejection = ramp_rejections != self.model.totals.rejected.ramping;
        match (actual, self.model.try_acquire(is_ramp_rejection)) {
            (Ok(permit), Ok(model_permit)) if self.sample_percent(self.profile.overlap) => {
                self.in_flight.push((permit, model_permit));
            }
            (Ok(permit), Ok(model_permit)) => self.record_random_outcome(permit, model_permit),
            (Err(rejected), Err(expected)) => {
                assert_eq!((rejected.reason(), rejected.retry_after()), expected);
            }
            (actual, expected) => panic!("breaker: {actual:?}, model: {expected:?}"),
        }
    }

    fn record_random_outcome(&mut self, permit: Permit<'_>, model_permit: ModelPermit) {
        let outcome = if self.sample_percent(self.profile.ignored) {
            Outcome::Ignored
        } else if self.sample_percent(self.profile.failure) {
            Outcome::Failure
        } else {
            Outcome::Success
        };
        self.steps.push(Step::Record(model_permit, outcome));
        if outcome == Outcome::Failure && self.sample_percent(10) {
            drop(permit);
        } else {
            permit.record(outcome);
        }
        self.model.record(model_permit, outcome);
    }

    /// Advances the clock, often exactly to a deadline or bucket boundary, or to just before one.
    fn advance_clock(&mut self) {
        let TestSettings { time_unit, probe_timeout, window, .. } = self.settings;
        let (duration, bucket) = match window {
            WindowSettings::Time { duration, buckets } => (duration, duration / buckets as u32),
            WindowSettings::Calls(_) => (time_unit, time_unit),
        };
        let (remaining, random_fraction) =
            (self.model.get_time_remaining(), time_unit.mul_f64(self.rng.f64()));
        let idle = MILLISECOND * (1 << self.rng.u32(..32));
        let advance = match self.rng.u8(..20) {
            0 => choose_one(&mut self.rng, &[duration, duration - bucket, duration * 2, idle]),
            _ => choose_one(
                &mut self.rng,
                &[
                    MILLISECOND,
                    time_unit,
                    time_unit,
                    random_fraction,
                    bucket,
                    probe_timeout,
                    remaining,
                    remaining,
                ],
            ),
        };
        let shortfall_ns = choose_one(&mut self.rng, &[0, 0, 0, 0, 1, 1_000_000]);
        let advance = advance.saturating_sub(Duration::from_nanos(shortfall_ns));
        let advance = advance.min(wraparound::get_max_time() - self.model.now);
        self.clock.advance(advance);
        self.model.now += advance;
        self.steps.push(Step::AdvanceTo(self.model.now));
    }

    fn apply_manual_control(&mut self) {
        match self.rng.u8(..6) {
            0 => {
                self.steps.push(Step::Force(State::ForcedOpen));
                self.breaker.force_open();
                self.model.force_state(State::ForcedOpen);
            }
            1 => {
                self.steps.push(Step::Force(State::ForcedClosed));
                self.breaker.force_closed();
                self.model.force_state(State::ForcedClosed);
            }
            2 | 3 => {
                self.steps.push(Step::Reset);
                self.breaker.reset();
                self.model.reset();
            }
            _ => {
                let duration = self.settings.time_unit * self.rng.u32(..30);
                self.steps.push(Step::Trip(duration));
                self.breaker.trip(duration);
                self.model.trip(duration);
            }
        }
    }

    fn mark_wraparounds(&mut self, initial_totals: Totals, start: Duration) {
        let (from, to) = (initial_totals, self.model.totals);
        let to_millis = |time: Duration| time.as_millis() as u64;
        for (name, widths, from, to) in [
            ("generation", &wraparound::GENERATION_BITS[..], from.transitions, to.transitions),
            ("successes", &wraparound::COUNTER_BITS, from.successes, to.successes),
            ("failures", &wraparound::COUNTER_BITS, from.failures, to.failures),
            ("clock", &wraparound::CLOCK_BITS, to_millis(start), to_millis(self.model.now)),
        ] {
            for bits in widths.iter().filter(|&bits| to << (64 - bits) < from << (64 - bits)) {
                self.model.mark_covered(&format!("{name} past {bits} bits"));
            }
        }
    }

    fn sample_percent(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if thread::panicking() {
            self.steps.iter().for_each(|step| eprintln!("{step:?}"));
            eprintln!("seed {}: {:?}", self.seed, self.settings);
        }
    }
}

//! Runs the outage schedule, and prints one row of counts per tick.

use crate::checkout::{Checkout, OrderCounts};
use crate::fraud_service::FraudService;
use halfopen::{Cause, State};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{array, thread};

const TICK_DURATION: Duration = Duration::from_millis(500);
const TICK_COUNT: u32 = 20;
/// The service is down from second 2 to second 6.
const OUTAGE_TICKS: Range<u32> = 4..12;

/// Runs for `TICK_COUNT` ticks, and returns the number of times that the breaker tripped.
pub fn run_timeline(checkout: &Checkout, service: &FraudService) -> u32 {
    let breaker = checkout.fraud_policy.breaker();
    let (event_sender, events) = mpsc::channel();
    breaker.on_event(move |event| _ = event_sender.send(*event));

    println!("                      ----------- calls -----------   -------- orders --------");
    println!(" time service breaker    sent retries rejected probes   scored fallback declined");
    let (start, mut previous_totals, mut trip_count) = (Instant::now(), [0; 6], 0);
    for tick in 0..TICK_COUNT {
        let is_down = OUTAGE_TICKS.contains(&tick);
        service.is_down.store(is_down, Relaxed);
        let tick_end = TICK_DURATION * (tick + 1);
        thread::sleep(tick_end.saturating_sub(start.elapsed()));

        let totals = read_totals(checkout, service);
        let [sent, retries, rejected, scored, fallback, declined] =
            array::from_fn(|column| totals[column] - previous_totals[column]);
        previous_totals = totals;
        let (probe_rounds, transitions): (Vec<_>, Vec<_>) =
            events.try_iter().partition(|event| event.cause == Cause::WaitOver);
        print!(
            "{:4.1}s {:7} {:9} {sent:5} {retries:7} {rejected:8} {:6} {scored:8} {fallback:8} {declined:8}",
            tick_end.as_secs_f64(),
            if is_down { "DOWN" } else { "healthy" },
            breaker.state(),
            probe_rounds.len(),
        );
        for event in transitions {
            trip_count += u32::from(event.from == State::Closed);
            print!("  {}", event.cause);
        }
        println!();
    }
    trip_count
}

/// Returns the cumulative counts `[sent, retries, rejected, scored, fallback, declined]`.
fn read_totals(checkout: &Checkout, service: &FraudService) -> [u64; 6] {
    let snapshot = checkout.fraud_policy.snapshot();
    let OrderCounts { scored, fallback, declined } = &checkout.order_counts;
    let [sent, scored, fallback, declined] =
        [&service.request_count, scored, fallback, declined].map(|count| count.load(Relaxed));
    [sent, snapshot.retries, snapshot.breaker.totals.rejected.total(), scored, fallback, declined]
}

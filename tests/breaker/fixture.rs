//! Setup shared by the breaker tests.

use halfopen::{Breaker, Builder, Event, ManualClock};
use std::sync::mpsc::{self, Receiver};

pub fn build_with_manual_clock(builder: Builder) -> (Breaker, ManualClock) {
    let clock = ManualClock::new();
    (builder.clock(&clock).build().unwrap(), clock)
}

/// Returns a channel that receives each subsequent event of `breaker`.
pub fn capture_events(breaker: &Breaker) -> Receiver<Event> {
    let (sender, events) = mpsc::channel();
    breaker.on_event(move |event| _ = sender.send(*event));
    events
}

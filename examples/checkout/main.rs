//! A checkout keeps accepting orders during an outage of its fraud service, over HTTP on loopback.
//! The policy is configured below, and `checkout.rs` has the call that it protects.
//!
//! With an address argument, such as `127.0.0.1:9464`, the example also serves its metrics. It then
//! starts at the first scrape, so that the whole run is recorded.

mod checkout;
mod fraud_service;
mod metrics_server;
mod timeline;

use checkout::Checkout;
use fraud_service::FraudService;
use halfopen::{Policy, State, Window};
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{env, thread};

const CUSTOMER_COUNT: u64 = 16;
const ORDER_INTERVAL: Duration = Duration::from_millis(30);

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    // These durations are shorter than the defaults, so that the run takes ten seconds.
    let fraud_policy = Policy::builder()
        .window(Window::Time(Duration::from_secs(1)))
        .open_for(Duration::from_secs(1))
        .timeout(Duration::from_millis(150))
        .retry_base(Duration::from_millis(20))
        .build()?;
    if let Some(address) = env::args().nth(1) {
        metrics_server::serve_metrics(&address, &fraud_policy)?;
    }
    let service = FraudService::start_server()?;
    let checkout = &Checkout::new(fraud_policy, service.url.clone());

    let is_running = &AtomicBool::new(true);
    let trip_count = thread::scope(|scope| {
        for customer_index in 0..CUSTOMER_COUNT {
            scope.spawn(move || {
                for order_index in (customer_index..).take_while(|_| is_running.load(Relaxed)) {
                    // The amounts are spread evenly from $10 to $69.
                    checkout.place_order(10 + order_index * 37 % 60);
                    thread::sleep(ORDER_INTERVAL);
                }
            });
        }
        let trip_count = timeline::run_timeline(checkout, &service);
        is_running.store(false, Relaxed);
        trip_count
    });

    let state = checkout.fraud_policy.breaker().state();
    if trip_count == 0 || state != State::Closed {
        let actual = format!("trip_count={trip_count}, state={state}");
        return Err(format!("expected the breaker to trip and then close, got {actual}").into());
    }
    Ok(())
}

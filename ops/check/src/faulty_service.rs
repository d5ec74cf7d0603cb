//! A scrape target with every fault that the checkout example does not produce. It makes the same
//! calls on a manual clock before each scrape, so its ratios are exact.

use halfopen::{Breaker, ManualClock, Registry, Request, Step, Verdict};
use halfopen_test_support::start_attempt;
use std::net::TcpListener;
use std::thread;
use std::time::Duration;
use tiny_http::{Response, Server};

/// Label values that test escaping. Each is used as a breaker name and as a forced-open key.
pub const SPECIAL_LABEL_VALUES: [&str; 6] =
    ["\"} 1\nup{a=\"", "\\", "\\n\\\"", "# HELP \r\t\u{1b}", "{{ .Value }}$1", "決済 💳\u{2028}"];

const CONFIG_TEXT: &str = r#"
[policies]
healthy = {}
forced = {}
escaping = {}
retrying = { failure_rate = "off", retry_budget = "off" }
slow = { slow_after = "1s", slow_rate = "90%", min_calls = 4, window = "4calls" }
full = { bulkhead = 2, bulkhead_queue = 2 }
tenants = { consecutive_failures = 1, max_keys = 4, parent_keys = 4, open_for = "1day" }
"#;

pub struct FaultyService {
    registry: Registry,
    clock: ManualClock,
    /// Simulates a Redis server that accepts connections and never responds.
    _unresponsive_redis: TcpListener,
}

impl FaultyService {
    pub fn new() -> Self {
        let clock = ManualClock::new();
        let registry = Registry::with_clock(&clock);
        registry.load_text("first.toml", "[policies.removed]").unwrap();
        registry.load_text("second.toml", CONFIG_TEXT).unwrap();
        registry.load_text("third.toml", "[policies").unwrap_err();
        registry.policy("forced").unwrap().breaker().force_open();
        for label_value in SPECIAL_LABEL_VALUES {
            registry.add_breaker(label_value, &Breaker::default()).unwrap();
            registry.policy("escaping").unwrap().keys().force_open(label_value).unwrap();
        }
        let unresponsive_redis = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("redis://{}", unresponsive_redis.local_addr().unwrap());
        let disconnected =
            Breaker::builder().cluster(&*url).cluster_name("disconnected").build().unwrap();
        registry.add_breaker("disconnected", &disconnected).unwrap();
        Self { registry, clock, _unresponsive_redis: unresponsive_redis }
    }

    /// Serves the metrics on loopback, and returns the address.
    pub fn serve_metrics(self) -> String {
        let server = Server::http("127.0.0.1:0").unwrap();
        let address = server.server_addr().to_string();
        thread::spawn(move || {
            for request in server.incoming_requests() {
                _ = request.respond(Response::from_string(self.run_round()));
            }
        });
        address
    }

    /// Makes one round of calls, and returns the metrics as of the moment when the bulkhead is full.
    pub fn run_round(&self) -> String {
        let get_policy = |name| self.registry.policy(name).unwrap();
        let run_call = |request: Request<'_>, latency_ms, verdict| {
            let mut call = request.begin();
            while let Step::Attempt(_) = call.step() {
                self.clock.advance(Duration::from_millis(latency_ms));
                _ = call.report(verdict);
            }
        };
        let [healthy, retrying, slow, full, tenants] =
            ["healthy", "retrying", "slow", "full", "tenants"].map(get_policy);
        run_call(healthy.request(), 1, Verdict::SUCCESS);
        run_call(retrying.request().idempotent(true), 1, Verdict::TIMEOUT);
        for latency_ms in [2000, 20, 20, 20] {
            run_call(slow.request(), latency_ms, Verdict::SUCCESS);
        }
        run_call(tenants.request().key("a"), 1, Verdict::SUCCESS);
        for key in ["b", "c", "d", "overflow"] {
            run_call(tenants.request().key(key), 1, Verdict::FAILURE);
        }
        let running = [(); 2].map(|()| start_attempt(full.request()));
        // Two of these are queued, and the third is rejected.
        let mut excess = [(); 3].map(|()| full.request().begin());
        excess.iter_mut().for_each(|call| _ = call.step());
        self.clock.advance(Duration::from_millis(250));
        let exposition = self.registry.metrics().to_string();
        running.into_iter().chain(excess).rev().for_each(|mut call| _ = call.cancel());
        exposition
    }
}

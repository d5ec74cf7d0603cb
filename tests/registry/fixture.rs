//! Setup and accessors shared by the registry tests.

use halfopen::{Guard, ManualClock, Policy, Registry, Request, Step, Verdict};
use halfopen_test_support::{expect_stopped, run_attempts, split_settings};
use std::sync::mpsc::{self, Receiver};

/// Returns a config file with one policy, `a`, from `name=value` pairs.
pub fn format_config_file(settings: &str) -> String {
    let lines = split_settings(settings).map(|(name, value)| format!("{name} = '{value}'\n"));
    format!("[policies.a]\n{}", lines.collect::<String>())
}

/// A registry on a manual clock, and its policy `a`.
pub struct Fixture {
    pub registry: Registry,
    pub policy: Policy,
    pub clock: ManualClock,
}

impl Fixture {
    pub fn new(settings: &str) -> Self {
        let clock = ManualClock::new();
        let registry = Registry::with_clock(&clock);
        registry.load_text("a.toml", &format_config_file(settings)).unwrap();
        Self { policy: registry.policy("a").unwrap(), registry, clock }
    }

    pub fn reload_settings(&self, settings: &str) {
        self.registry.load_text("a.toml", &format_config_file(settings)).unwrap();
    }

    /// [`run_request`] for a call without a key.
    pub fn run_call(&self, verdict: Verdict) -> Option<Guard> {
        run_request(self.policy.request(), verdict)
    }

    /// [`run_request`] for a call with `key`.
    pub fn run_keyed_call(&self, key: &str, verdict: Verdict) -> Option<Guard> {
        run_request(self.policy.request().key(key), verdict)
    }

    /// Returns a channel that receives each subsequent event, as `name source new_state`.
    pub fn capture_events(&self) -> Receiver<String> {
        let (sender, events) = mpsc::channel();
        self.registry.on_event(move |name, source, event| {
            _ = sender.send(format!("{name} {source:?} {}", event.to));
        });
        events
    }
}

/// Reports `verdict` for every attempt. Returns the guard that stopped the call, if any.
pub fn run_request(request: Request<'_>, verdict: Verdict) -> Option<Guard> {
    let last_step = run_attempts(request.begin(), verdict);
    (last_step != Step::Done).then(|| expect_stopped(last_step).guard)
}

/// Returns the value of `series`, such as `keys{name="a"}`, in the Prometheus exposition.
pub fn read_metric(registry: &Registry, series: &str) -> Option<f64> {
    let (exposition, prefix) = (registry.metrics().to_string(), format!("halfopen_{series} "));
    let value = exposition.lines().find_map(|line| line.strip_prefix(&prefix))?;
    Some(value.parse().unwrap())
}

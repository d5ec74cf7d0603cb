//! The application code: a checkout that calls the fraud service through a policy.

use halfopen::{Fallback, Policy, Verdict};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The fallback accepts an order below this amount without a fraud score.
const FALLBACK_LIMIT_DOLLARS: u64 = 50;

#[derive(Default)]
pub struct OrderCounts {
    pub scored: AtomicU64,
    pub fallback: AtomicU64,
    pub declined: AtomicU64,
}

pub struct Checkout {
    pub fraud_policy: Policy,
    pub order_counts: OrderCounts,
    fraud_url: String,
    client: ureq::Agent,
}

impl Checkout {
    pub fn new(fraud_policy: Policy, fraud_url: String) -> Self {
        // One connection per request, so that no request queues behind a hung one.
        let client = ureq::Agent::config_builder()
            .max_idle_connections(0)
            .http_status_as_error(false)
            .proxy(None)
            .build()
            .into();
        Self { fraud_policy, order_counts: OrderCounts::default(), fraud_url, client }
    }

    pub fn place_order(&self, amount_dollars: u64) {
        let score = self
            .fraud_policy
            .request()
            .idempotent(true)
            .call_with(|&verdict| verdict, |attempt| self.fetch_score(attempt.timeout).map(Some))
            .fallback(|_stop| (amount_dollars < FALLBACK_LIMIT_DOLLARS).then_some(None));
        let counter = match score {
            Ok(Some(_score)) => &self.order_counts.scored,
            Ok(None) => &self.order_counts.fallback,
            Err(_) => &self.order_counts.declined,
        };
        counter.fetch_add(1, Relaxed);
    }

    /// Makes one attempt. The error is the `Verdict` that classifies the failure for the policy.
    fn fetch_score(&self, timeout: Option<Duration>) -> Result<String, Verdict> {
        let classify_error = |error| match error {
            ureq::Error::Timeout(_) => Verdict::TIMEOUT,
            _ => Verdict::FAILURE,
        };
        let request = self.client.get(&self.fraud_url).config().timeout_global(timeout).build();
        let mut response = request.call().map_err(classify_error)?;
        let body = response.body_mut().read_to_string().map_err(classify_error)?;
        let get_header = |name: &str| response.headers().get(name)?.to_str().ok();
        match Verdict::http(response.status().as_u16(), get_header) {
            Verdict::SUCCESS => Ok(body),
            verdict => Err(verdict),
        }
    }
}

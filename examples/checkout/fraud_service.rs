//! A simulated fraud-scoring service on loopback, with a switchable outage.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use std::time::Duration;
use tiny_http::{Request, Response, Server};

pub struct FraudService {
    pub url: String,
    pub is_down: AtomicBool,
    pub request_count: AtomicU64,
}

impl FraudService {
    pub fn start_server() -> Result<Arc<Self>, Box<dyn Error + Send + Sync>> {
        let server = Server::http("127.0.0.1:0")?;
        let url = format!("http://{}/score", server.server_addr());
        let service = Arc::new(Self { url, is_down: false.into(), request_count: 0.into() });
        let shared_service = Arc::clone(&service);
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let service = Arc::clone(&shared_service);
                thread::spawn(move || service.handle_request(request));
            }
        });
        Ok(service)
    }

    /// While healthy, fails 2% of requests. While down, fails all, and delays 25% by one second.
    fn handle_request(&self, request: Request) {
        let request_index = self.request_count.fetch_add(1, Relaxed);
        let (latency_ms, status) = match self.is_down.load(Relaxed) {
            true if request_index.is_multiple_of(4) => (1000, 504),
            true => (5, 503),
            false if request_index % 50 == 49 => (5, 500),
            false => (10, 200),
        };
        thread::sleep(Duration::from_millis(latency_ms));
        // This fails if the client has timed out and disconnected.
        _ = request.respond(Response::from_string("7").with_status_code(status));
    }
}

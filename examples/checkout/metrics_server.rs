//! A Prometheus endpoint for the policy's metrics.

use halfopen::{Metrics, Policy, Registry};
use std::error::Error;
use std::thread;
use tiny_http::{Header, Response, Server};

/// Serves the metrics of `fraud_policy` at `address`. Blocks until the first scrape.
pub fn serve_metrics(
    address: &str,
    fraud_policy: &Policy,
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let registry = Registry::new();
    registry.add_policy("fraud", fraud_policy)?;
    let server = Server::http(address)?;
    println!("metrics: http://{}/metrics (waiting for the first scrape)\n", server.server_addr());
    let content_type = Header::from_bytes("Content-Type", Metrics::CONTENT_TYPE)
        .map_err(|()| "Metrics::CONTENT_TYPE is not a valid header value")?;
    let first_request = server.recv()?;
    thread::spawn(move || {
        for request in [first_request].into_iter().chain(server.incoming_requests()) {
            let response = Response::from_string(registry.metrics().to_string());
            _ = request.respond(response.with_header(content_type.clone()));
        }
    });
    Ok(())
}

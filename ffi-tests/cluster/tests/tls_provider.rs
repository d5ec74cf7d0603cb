//! The rustls crypto provider is process-wide, so this test needs its own process. It also needs a
//! build without the `cluster-ring` feature, as in `make test-cluster`.

use halfopen::Breaker;
use halfopen_test_support::{RedisServer, wait_until};

#[test]
fn only_tls_requires_an_installed_crypto_provider() {
    let redis = RedisServer::start();
    let create_node = |url: &str| Breaker::builder().cluster(url).cluster_name("fraud").build();
    let (plaintext_node, tls_url) =
        (create_node(&redis.get_url()).unwrap(), redis.get_url().replace("redis:", "rediss:"));
    wait_until("the plaintext node connects", || plaintext_node.cluster().unwrap().connected);
    assert!(create_node(&tls_url).unwrap_err().to_string().contains("install_default"));
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider().install_default().unwrap();
    create_node(&tls_url).unwrap();
}

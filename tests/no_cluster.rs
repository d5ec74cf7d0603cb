//! The `cluster` setting in a build without the `cluster` feature. `make test-cluster` runs this.
#![cfg(not(feature = "cluster"))]

#[test]
fn cluster_setting_accepts_only_off() {
    let mut config = halfopen::Config::default();
    let error = config.set("cluster", "redis://:Hunter2@127.0.0.1").unwrap_err().to_string();
    assert!(error.contains("no cluster support") && !error.contains("Hunter2"), "{error}");
    config.set("cluster", "off").unwrap();
    config.set("cluster_name", "fraud").unwrap();
    halfopen::Breaker::new(config).unwrap();
}

//! `Registry::list_policies`.

use halfopen::{Breaker, KeyedBreaker, Policy, Registry};

#[test]
fn list_is_sorted_and_contains_only_policies() {
    let registry = Registry::new();
    assert_eq!(registry.list_policies(), [""; 0]);
    registry.add_policy("search", &Policy::default()).unwrap();
    registry.add_breaker("breaker", &Breaker::default()).unwrap();
    registry.add_keyed("keyed", &KeyedBreaker::default()).unwrap();
    registry.load_text("a.toml", "[policies.tax]\n[policies.fraud]").unwrap();
    assert_eq!(registry.list_policies(), ["fraud", "search", "tax"]);
}

#[test]
fn list_retains_unlisted_policies_and_ignores_a_rejected_file() {
    let registry = Registry::new();
    registry.load_text("a.toml", "[policies.old]").unwrap();
    registry.load_text("a.toml", "[policies.new]").unwrap();
    registry.load_text("a.toml", "[policies.valid]\n[policies.invalid]\nprobes = 0").unwrap_err();
    assert_eq!(registry.list_policies(), ["new", "old"]);
    assert!(registry.list_policies().iter().all(|name| registry.policy(name).is_ok()));
}

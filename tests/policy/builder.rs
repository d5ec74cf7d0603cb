//! The effect of each typed builder method, and the errors for invalid values.

use crate::fixture::{create_builder, run_until_stopped, start_call};
use halfopen::{Breaker, Builder, Config, Guard, Jitter, ManualClock, Percent, Policy, Priority};
use halfopen::{Step, Verdict};
use halfopen_test_support::{MILLISECOND, SECOND, expect_attempt, expect_sleep, expect_stopped};
use std::time::Duration;

fn build_policy(configure: impl FnOnce(Builder<Policy>) -> Builder<Policy>) -> Policy {
    configure(create_builder("").clock(&ManualClock::new())).build().unwrap()
}

#[test]
fn timeout_and_deadline_set_the_attempt_timeout() {
    let get_timeout = |policy: Policy| expect_attempt(policy.request().begin().step()).timeout;
    let duration = Duration::new(1, 234_567_891);
    assert_eq!(get_timeout(build_policy(|builder| builder.timeout(duration))), Some(duration));
    assert_eq!(get_timeout(build_policy(|builder| builder.timeout(None))), None);
    assert_eq!(get_timeout(build_policy(|builder| builder.deadline(duration))), Some(duration));
    assert_eq!(
        get_timeout(build_policy(|builder| builder.deadline(duration).deadline(None))),
        Some(10 * SECOND)
    );
}

#[test]
fn backoff_methods_set_the_sleep() {
    let get_first_sleep =
        |policy: Policy| expect_sleep(start_call(&policy).report(Verdict::FAILURE));
    let disable_jitter = |builder: Builder<Policy>| builder.retry_jitter(Jitter::None);
    // If only one of `retry_base` and `retry_cap` is set, the other's default adapts to it.
    assert_eq!(
        get_first_sleep(build_policy(|builder| disable_jitter(builder).retry_base(60 * SECOND))),
        60 * SECOND
    );
    assert_eq!(
        get_first_sleep(build_policy(|builder| disable_jitter(builder).retry_cap(7 * MILLISECOND))),
        7 * MILLISECOND
    );
    let [full, equal] = [Jitter::Full, Jitter::Equal]
        .map(|jitter| get_first_sleep(build_policy(|builder| builder.retry_jitter(jitter))));
    assert!(equal.abs_diff(50 * MILLISECOND + full / 2) < MILLISECOND / 1000);
}

#[test]
fn retry_methods_set_the_attempt_count() {
    let count_attempts =
        |policy: Policy| run_until_stopped(start_call(&policy), Verdict::BACK_OFF).attempts;
    assert_eq!(count_attempts(build_policy(|builder| builder.attempts(5))), 5);
    assert_eq!(count_attempts(build_policy(|builder| builder.attempts(50).retry_floor(4))), 5);
    assert_eq!(count_attempts(build_policy(|builder| builder.attempts(50).retry_budget(None))), 50);
    assert_eq!(
        count_attempts(build_policy(|builder| builder.retry_floor(0).retry_budget(Percent(100.0)))),
        2
    );
}

#[test]
fn bulkhead_methods_set_the_limit_queue_and_shedding() {
    assert_eq!(build_policy(|builder| builder.bulkhead(None)).snapshot().bulkhead_limit, None);
    assert_eq!(
        build_policy(|builder| builder.bulkhead(1_000_000)).snapshot().bulkhead_limit,
        Some(1_000_000)
    );
    let get_second_call_step = |policy: Policy, priority| {
        let _first = start_call(&policy);
        policy.request().priority(priority).begin().step()
    };
    let queueing = build_policy(|builder| {
        builder.bulkhead(1).bulkhead_queue(1).bulkhead_wait(7 * MILLISECOND)
    });
    assert_eq!(get_second_call_step(queueing, Priority::Normal), Step::Queue(7 * MILLISECOND));
    let low = build_policy(|builder| builder.bulkhead(10).shed_low(Percent(10.0)));
    assert_eq!(expect_stopped(get_second_call_step(low, Priority::Low)).guard, Guard::Shedding);
    let normal = build_policy(|builder| builder.bulkhead(10).shed_normal(Percent(10.0)));
    assert_eq!(
        expect_stopped(get_second_call_step(normal, Priority::Normal)).guard,
        Guard::Shedding
    );
}

#[test]
fn config_error_names_the_setting_and_its_valid_values() {
    let new_builder = Policy::builder;
    let too_long = 31 * 24 * 3600 * SECOND;
    for (builder, setting, hint) in [
        (new_builder().only(&[]), "only", "breaker, timeout, retry, bulkhead"),
        (new_builder().timeout(Duration::ZERO), "timeout", "from 1ms to 30days, or off"),
        (new_builder().timeout(Duration::MAX), "timeout", "from 1ms to 30days, or off"),
        (new_builder().deadline(too_long), "deadline", "from 1ms to 30days, or off"),
        (new_builder().attempts(0), "attempts", "from 1 to 1000"),
        (new_builder().attempts(1001), "attempts", "from 1 to 1000"),
        (new_builder().retry_base(too_long), "retry_base", "from 0s to 30days"),
        (new_builder().retry_cap(too_long), "retry_cap", "from 0s to 30days"),
        (
            new_builder().retry_base(2 * SECOND).retry_cap(SECOND),
            "retry_cap",
            "at least retry_base (2s)",
        ),
        (new_builder().retry_budget(Percent(0.0)), "retry_budget", "from 0.01% to 100%"),
        (new_builder().retry_budget(Percent(f64::NAN)), "retry_budget", "from 0.01% to 100%"),
        (new_builder().retry_floor(1_000_001), "retry_floor", "from 0 to 1000000"),
        (new_builder().bulkhead(0), "bulkhead", "from 1 to 1000000, or off"),
        (new_builder().bulkhead_queue(u32::MAX), "bulkhead_queue", "from 0 to 1000000"),
        (new_builder().bulkhead_wait(Duration::ZERO), "bulkhead_wait", "from 1ms"),
        (new_builder().shed_low(Percent(-1.0)), "shed_low", "from 0% to 100%"),
        (new_builder().shed_normal(Percent(101.0)), "shed_normal", "from 0% to 100%"),
        (new_builder().shed_low(Percent(9.0)).shed_normal(Percent(8.0)), "shed_low", "shed_normal"),
        (new_builder().probe_failures(1), "probe_failures", "below probes"),
    ] {
        let error = builder.build().unwrap_err();
        assert!(error.setting() == setting && error.to_string().contains(hint), "{error}");
    }
}

#[test]
fn invalid_setting_text_is_rejected() {
    for (name, text, hint) in [
        ("timeout", "150", "with its unit"),
        ("retry_budget", "0.1", "with its sign"),
        ("retry_jitter", "decorrelated", "one of full, equal, none"),
        ("only", "retry bulkhead", "comma-separated"),
        ("atempts", "3", "did you mean attempts?"),
    ] {
        let error = Config::default().set(name, text).unwrap_err();
        assert!(error.to_string().contains(hint), "{error}");
    }
}

#[test]
fn standalone_breaker_rejects_policy_settings() {
    let mut config = Config::default();
    config.set("timeout", "1s").unwrap();
    assert_eq!(Breaker::new(config.clone()).unwrap_err().setting(), "timeout");
    assert!(Policy::new(config).is_ok());
}

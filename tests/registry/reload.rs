//! Loading a new config file: what it changes, and the state that it preserves.

use crate::fixture::{Fixture, format_config_file, read_metric};
use halfopen::{Breaker, Guard, Policy, Registry, State, Step, Verdict};
use halfopen_test_support::{MILLISECOND, SECOND, expect_attempt};
use std::sync::mpsc;
use std::thread;

#[test]
fn file_with_any_error_changes_nothing() {
    let fixture = Fixture::new("bulkhead=5");
    fixture.registry.add_breaker("plain", &Breaker::default()).unwrap();
    let read_unaffected_metrics = || {
        let exposition = fixture.registry.metrics().to_string();
        exposition.lines().filter(|line| !line.contains("refused")).collect::<Vec<_>>().join("\n")
    };
    let before = read_unaffected_metrics();
    for invalid_section in ["[policies.z]\nprobes = 0", "[policies.plain]", "[policies"] {
        let text = format_config_file("bulkhead=6") + "[policies.b]\n" + invalid_section;
        fixture.registry.load_text("a.toml", &text).unwrap_err();
        assert_eq!(read_unaffected_metrics(), before);
    }
    assert_eq!(read_metric(&fixture.registry, "config_refused"), Some(1.0));
    fixture.reload_settings("bulkhead=6");
    assert_eq!(read_metric(&fixture.registry, "config_refused"), Some(0.0));
}

#[test]
fn open_breaker_keeps_its_deadline_totals_and_listeners() {
    let fixture = Fixture::new("consecutive_failures=1 open_for=10s open_jitter=0%");
    let events = fixture.capture_events();
    fixture.run_call(Verdict::SUCCESS);
    fixture.run_call(Verdict::FAILURE);
    fixture.clock.advance(4 * SECOND);
    let before = fixture.policy.snapshot();

    fixture.reload_settings("open_for=1s window=50calls");
    let after = fixture.policy.snapshot();
    assert_eq!((after.breaker.state, after.breaker.retry_after), (State::Open, Some(6 * SECOND)));
    assert_eq!((after.breaker.totals, after.latency), (before.breaker.totals, before.latency));
    assert_eq!(fixture.run_call(Verdict::SUCCESS), Some(Guard::Breaker));

    fixture.clock.advance(6 * SECOND);
    assert_eq!(fixture.run_call(Verdict::SUCCESS), None);
    let received = Vec::from_iter(events.try_iter());
    assert_eq!(received, ["a None open", "a None half_open", "a None closed"]);
}

#[test]
fn window_is_preserved_unless_its_settings_change() {
    let fixture = Fixture::new("");
    let get_window_calls = || fixture.policy.breaker().snapshot().window.calls;
    (0..5).for_each(|_| _ = fixture.run_call(Verdict::FAILURE));
    fixture.reload_settings("failure_rate=90% timeout=1s");
    assert_eq!(get_window_calls(), 5);
    fixture.reload_settings("window=20s");
    assert_eq!(get_window_calls(), 0);
}

#[test]
fn call_in_flight_keeps_its_settings_and_is_counted() {
    let fixture = Fixture::new("timeout=1s attempts=2 bulkhead=2");
    let get_timeout = |step| expect_attempt(step).timeout;
    let [mut first, mut second] =
        [(); 2].map(|()| fixture.policy.request().idempotent(true).begin());
    assert_eq!([first.step(), second.step()].map(get_timeout), [Some(SECOND); 2]);

    fixture.reload_settings("timeout=5ms attempts=1 bulkhead=1 window=30calls");
    assert_eq!(first.report(Verdict::SUCCESS), Step::Done);
    assert_eq!(fixture.run_call(Verdict::SUCCESS), Some(Guard::Bulkhead));
    assert!(matches!(second.report(Verdict::FAILURE), Step::Sleep(_)));
    assert_eq!(get_timeout(second.step()), Some(SECOND));
    assert_eq!(second.report(Verdict::SUCCESS), Step::Done);

    let snapshot = fixture.policy.snapshot();
    assert_eq!(
        (snapshot.breaker.totals.successes, snapshot.in_flight, snapshot.bulkhead_active),
        (2, 0, 0)
    );
    assert_eq!(get_timeout(fixture.policy.request().begin().step()), Some(5 * MILLISECOND));
}

#[test]
fn deleted_setting_reverts_to_its_default() {
    let fixture = Fixture::new("bulkhead=5");
    fixture.reload_settings("");
    assert_eq!(
        fixture.policy.snapshot().bulkhead_limit,
        Policy::default().snapshot().bulkhead_limit
    );
}

#[test]
fn file_reconfigures_a_policy_added_in_code_and_retains_an_unlisted_one() {
    let fixture = Fixture::new("bulkhead=5");
    let (from_code, read_unlisted) = (Policy::default(), |name| {
        read_metric(&fixture.registry, &format!("config_unlisted{{name={name:?}}}"))
    });
    fixture.registry.add_policy("b", &from_code).unwrap();
    assert_eq!([read_unlisted("a"), read_unlisted("b")], [None, None]);

    fixture.registry.load_text("a.toml", "[policies.b]\nbulkhead = 7").unwrap();
    let limits = [&fixture.policy, &from_code].map(|policy| policy.snapshot().bulkhead_limit);
    assert_eq!(
        (limits, [read_unlisted("a"), read_unlisted("b")]),
        ([Some(5), Some(7)], [Some(1.0), None])
    );
    fixture.reload_settings("");
    assert_eq!([read_unlisted("a"), read_unlisted("b")], [None, Some(1.0)]);
}

#[test]
fn listener_invoked_by_a_reload_can_reenter_the_registry() {
    let (sender, received) = mpsc::channel();
    thread::spawn(move || {
        let fixture = Fixture::new("parent_keys=3");
        fixture.policy.keys().parent().unwrap().force_open();
        let registry = fixture.registry.clone();
        fixture.registry.on_event(move |_, _, _| {
            registry.load_text("a.toml", &format_config_file("bulkhead=3")).unwrap();
            _ = sender.send(read_metric(&registry, "bulkhead_limit{name=\"a\"}"));
        });
        fixture.reload_settings("");
    });
    assert_eq!(received.recv_timeout(30 * SECOND), Ok(Some(3.0)));
}

#[test]
fn counters_are_exact_with_concurrent_reloads_calls_and_scrapes() {
    const CALLS_PER_THREAD: u64 = 20_000;
    let fixture = Fixture::new("");
    let read_success_count = |registry: &Registry| {
        read_metric(registry, "breaker_calls_total{name=\"a\",outcome=\"success\"}").unwrap() as u64
    };
    thread::scope(|scope| {
        let callers = [
            scope.spawn(|| {
                (0..CALLS_PER_THREAD).all(|_| fixture.run_call(Verdict::SUCCESS).is_none())
            }),
            scope.spawn(|| {
                (0..CALLS_PER_THREAD)
                    .all(|_| fixture.run_keyed_call("k", Verdict::SUCCESS).is_none())
            }),
        ];
        let (mut success_count, settings_cycle) =
            (0, ["window=50calls bulkhead=2", "bulkhead=off parent_keys=3", ""]);
        for settings in settings_cycle.into_iter().cycle() {
            fixture.reload_settings(settings);
            let before =
                std::mem::replace(&mut success_count, read_success_count(&fixture.registry));
            assert!(
                before <= success_count,
                "the success counter decreased from {before} to {success_count}"
            );
            if callers.iter().all(|caller| caller.is_finished()) {
                break;
            }
        }
        assert!(callers.into_iter().all(|caller| caller.join().unwrap()));
    });
    assert_eq!(
        (read_success_count(&fixture.registry), fixture.policy.snapshot().bulkhead_active),
        (2 * CALLS_PER_THREAD, 0)
    );
}

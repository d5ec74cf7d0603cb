// KeyedBreaker.

#include <type_traits>
#include <utility>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

static_assert(!std::is_move_constructible_v<KeyedBreaker>);

TEST(calls_and_permits_record_to_their_own_key) {
  ManualClock clock;
  KeyedBreaker keyed(Config{{"consecutive_failures", "1"}, {"open_for", "9s"}}, clock);
  CHECK(!keyed.state("a"));
  CHECK(keyed.call("a", [] { return 7; }) == 7);
  expect_exception<int>([&] { keyed.call("a\0b"s, [] { throw 1; }); });
  keyed.call("classified", [] { return 503; }, [](int) { return Outcome::failure; });
  {
    KeyedPermit permit = keyed.try_acquire({});
    KeyedPermit moved = std::move(permit);
    CHECK(moved && !permit);
  }
  CHECK(keyed.state("a") == State::closed && keyed.state("") == State::open);
  CHECK(keyed.snapshot().open_keys == 3 && keyed.snapshot().totals.failures == 3);

  clock.advance(2s);
  CHECK(expect_exception<Rejected>([&] { keyed.call("classified", [] {}); }).retry_after() == 7s);
  CHECK(keyed.try_acquire("a\0b"s).rejection() == Reason::open);
}

TEST(manual_control_applies_to_one_key) {
  KeyedBreaker keyed(Config{{"max_keys", "1"}});
  keyed.trip("a", 1h);
  CHECK(keyed.try_acquire("a").retry_after() > 30min);
  keyed.force_open("a");
  CHECK(keyed.state("a") == State::forced_open);
  keyed.force_closed("a");
  CHECK(keyed.state("a") == State::forced_closed);
  expect_exception<std::length_error>([&] { keyed.force_open("b"); });
  keyed.reset("a");
  CHECK(keyed.state("a") == State::closed);
  CHECK(throws_invalid_argument("timeout", [] { KeyedBreaker(Config{{"timeout", "1s"}}); }));
}

TEST(keys_support_snapshots_queued_notices_and_reload) {
  ManualClock clock;
  KeyedBreaker keyed(Config{{"max_keys", "1"}}, clock);
  keyed.queue_notices();
  keyed.try_acquire("a").record(Outcome::failure);
  CHECK(keyed.key_snapshot("a")->window.failures == 1 && !keyed.key_snapshot("b"));
  CHECK(!keyed.next_notice());

  keyed.reload(Config{{"max_keys", "1"}, {"consecutive_failures", "1"}, {"open_for", "9s"}});
  for (auto key : {"a", "b"}) keyed.try_acquire(key).record(Outcome::failure);
  CHECK(keyed.key_snapshot("a")->retry_after == 9s);
  KeyedSnapshot snapshot = keyed.snapshot();
  CHECK(snapshot.keys == 1 && snapshot.overflow_calls == 1 && snapshot.evictions == 0);
  CHECK(snapshot.overflow.state == State::open && snapshot.parent == State::closed);

  Notice key_notice = keyed.next_notice().value(), overflow_notice = keyed.next_notice().value();
  CHECK(key_notice.kind == Notice::Kind::event && key_notice.source == Source::key &&
        key_notice.key == "a");
  CHECK(key_notice.event->to == State::open && key_notice.text == key_notice.event->text);
  CHECK(overflow_notice.source == Source::overflow && !keyed.next_notice());
}

TEST(list_keys_returns_snapshots_with_non_closed_keys_first) {
  ManualClock clock;
  KeyedBreaker keyed(Config(), clock);
  CHECK(keyed.list_keys().empty());
  keyed.try_acquire("healthy").record(Outcome::failure);
  keyed.trip("a\0b"s, 9s);

  auto entries = keyed.list_keys();
  CHECK(entries.size() == 2);
  CHECK(entries[0].key == "a\0b"s && entries[0].snapshot.state == State::open);
  CHECK(entries[0].snapshot.retry_after == 9s);
  CHECK(entries[1].key == "healthy" && entries[1].snapshot.window.failures == 1);
  CHECK(keyed.list_keys(1).size() == 1 && keyed.list_keys(1)[0].key == "a\0b"s);
  CHECK(keyed.list_keys(0).empty());
}

TEST(parent_is_available_only_while_parent_keys_is_set) {
  KeyedBreaker keyed;
  CHECK(!keyed.get_parent());
  keyed.reload(Config{{"parent_keys", "5"}});
  Breaker *parent = keyed.get_parent();
  CHECK(parent && parent == std::as_const(keyed).get_parent());
  keyed.reload(Config());
  CHECK(!keyed.get_parent() && parent->state() == State::closed);
}

TEST(parent_controls_every_key_and_has_events) {
  Policy policy(Config{{"parent_keys", "5"}});
  KeyedBreaker &keyed = policy.keys();
  Breaker &parent = *keyed.get_parent();
  std::optional<State> new_state;
  std::optional<Source> source;
  parent.on_event([&](const Event &event) { new_state = event.to; });
  keyed.on_event([&](const Notice &notice) { source = notice.source; });

  parent.force_open();
  CHECK(new_state == State::forced_open && source == Source::parent);
  CHECK(parent.snapshot().state == State::forced_open &&
        keyed.snapshot().parent == State::forced_open);
  CHECK(keyed.try_acquire("a").rejection() == Reason::forced);
  parent.reset();
  CHECK(keyed.call("a", [] { return 7; }) == 7);
}

// on_event and Subscription.

#include <atomic>
#include <barrier>
#include <memory>
#include <thread>
#include <vector>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

TEST(listener_exception_affects_neither_the_call_nor_other_listeners) {
  Breaker breaker({{"consecutive_failures", "1"}, {"open_for", "1h"}});
  std::vector<Event> events;
  breaker.on_event([](const Event &) { throw std::runtime_error("listener"); });
  breaker.on_event(nullptr);
  breaker.on_event([&](const Event &event) { events.push_back(event); });
  CHECK(expect_exception<int>([&] { breaker.call([] { throw 42; }); }) == 42);
  CHECK(breaker.state() == State::open && events.size() == 1);
  const Event &event = events[0];
  CHECK(event.from == State::closed && event.to == State::open && event.sequence == 1);
  CHECK(event.cause == Cause::consecutive_failures && event.count == 1);
  CHECK(name(event.cause) == std::string("consecutive_failures"));
  CHECK(event.wait == 1h && event.text.contains(name(State::open)));
}

TEST(listener_may_call_the_breaker_and_is_destroyed_with_it) {
  auto event_count = std::make_shared<int>(0);
  {
    Breaker breaker;
    breaker.on_event([&, event_count](const Event &event) {
      if (event.to != State::forced_closed) return;
      breaker.on_event(
          [event_count](const Event &later) { *event_count += later.to == State::closed; });
      breaker.reset();
    });
    breaker.force_closed();
    CHECK(breaker.state() == State::closed && *event_count == 1);
  }
  CHECK(event_count.use_count() == 1);
}

TEST(policy_breaker_delivers_events) {
  Policy policy(Config{{"consecutive_failures", "1"}});
  std::optional<State> new_state;
  policy.breaker().on_event([&](const Event &event) { new_state = event.to; });
  CHECK(expect_stopped(policy.request().idempotent(), throw_error).guard() == Guard::breaker);
  CHECK(new_state == State::open);
}

// `open_breaker` and `reset_breaker` each cause one transition in `source`.
static void check_unsubscribe(auto &source, auto open_breaker, auto reset_breaker) {
  auto event_count = std::make_shared<int>(0);
  int other_event_count = 0;
  Subscription subscription = source.on_event([event_count](const auto &) { ++*event_count; });
  source.on_event([&](const auto &) { other_event_count++; });
  open_breaker();
  subscription.unsubscribe();
  CHECK(event_count.use_count() == 1);
  subscription.unsubscribe();
  reset_breaker();
  CHECK(*event_count == 1 && other_event_count == 2);
}

TEST(unsubscribe_removes_and_destroys_only_its_listener) {
  Breaker breaker;
  check_unsubscribe(breaker, [&] { breaker.force_open(); }, [&] { breaker.reset(); });
  KeyedBreaker keyed;
  check_unsubscribe(keyed, [&] { keyed.force_open("a"); }, [&] { keyed.reset("a"); });
  Registry registry;
  Breaker registered;
  registry.add("fraud", registered);
  check_unsubscribe(registry, [&] { registered.force_open(); }, [&] { registered.reset(); });
}

TEST(notice_identifies_the_policy_and_the_key) {
  std::vector<Notice> notices;
  auto append_notice = [&](const Notice &notice) { notices.push_back(notice); };
  Registry registry;
  registry.on_event(append_notice);
  registry.load_text("a.toml", "[policies.fraud]");
  KeyedBreaker &keyed = registry.policy("fraud").keys();
  keyed.on_event(append_notice);
  keyed.force_open("acme");

  CHECK(notices.size() == 2);
  for (const Notice &notice : notices) {
    CHECK(notice.source == Source::key && notice.key == "acme" &&
          notice.event->to == State::forced_open);
  }
  // Only the registry's notice has a name.
  CHECK(notices[0].name + notices[1].name == "fraud");
}

TEST(listener_that_unsubscribes_itself_is_destroyed_after_it_returns) {
  Breaker breaker;
  auto event_count = std::make_shared<int>(0);
  Subscription subscription;
  subscription = breaker.on_event([&subscription, event_count](const Event &) {
    subscription.unsubscribe();
    CHECK(event_count.use_count() == 2);
    ++*event_count;
  });
  breaker.force_open();
  breaker.reset();
  CHECK(*event_count == 1 && event_count.use_count() == 1);
}

TEST(concurrent_invocations_may_unsubscribe_their_listener) {
  KeyedBreaker keyed(Config{{"consecutive_failures", "1"}});
  std::barrier both_running(2);
  std::atomic<int> event_count = 0;
  Subscription subscription;
  subscription = keyed.on_event([&](const Notice &) {
    both_running.arrive_and_wait();
    subscription.unsubscribe();
    event_count++;
  });
  auto trip_key = [&](const char *key) { keyed.try_acquire(key).record(Outcome::failure); };
  std::thread thread(trip_key, "a");
  trip_key("b");
  thread.join();
  trip_key("c");
  CHECK(event_count == 2);
}

TEST(unsubscribe_waits_for_an_invocation_on_another_thread) {
  Breaker breaker;
  std::atomic<bool> has_started = false, has_finished = false;
  Subscription subscription = breaker.on_event([&](const Event &) {
    has_started = true;
    std::this_thread::sleep_for(100ms);
    has_finished = true;
  });
  std::jthread thread([&] { breaker.force_open(); });
  wait_until([&] { return has_started.load(); });
  subscription.unsubscribe();
  CHECK(has_finished);
}

// AddressSanitizer reports any access to the destroyed breaker.
TEST(subscription_may_be_empty_or_outlive_its_source) {
  auto captured = std::make_shared<int>();
  Subscription subscription;
  subscription.unsubscribe();
  subscription = std::make_unique<Breaker>()->on_event([captured](const Event &) {});
  CHECK(captured.use_count() == 1);
  subscription.unsubscribe();
}

// Breaker, Permit and Config.

#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

static_assert(!std::is_copy_constructible_v<Permit> && !std::is_move_constructible_v<Breaker>);
static_assert(std::is_nothrow_move_constructible_v<Permit>);

TEST(permit_records_only_its_first_outcome) {
  Breaker breaker;
  {
    Permit permit = breaker.try_acquire();
    CHECK(permit && !permit.rejection());
    permit.record(Outcome::ignored);
    CHECK(!permit && !permit.rejection());
    permit.record(Outcome::success);
  }
  CHECK(has_totals(breaker, 0, 0, 1));
}

TEST(unrecorded_permit_records_a_failure_on_destruction) {
  Breaker breaker;
  {
    Permit unrecorded = breaker.try_acquire();
  }
  CHECK(has_totals(breaker, 0, 1, 0));
  breaker.try_acquire().record(static_cast<Outcome>(9));
  CHECK(has_totals(breaker, 0, 2, 0));
}

TEST(moving_a_permit_transfers_ownership) {
  Breaker breaker;
  Permit first = breaker.try_acquire(), second = breaker.try_acquire();
  Permit &alias = first;
  first = std::move(alias);
  CHECK(first && has_totals(breaker, 0, 0, 0));
  second = std::move(first);
  CHECK(!first && second && has_totals(breaker, 0, 1, 0));
  std::thread([permit = std::move(second)]() mutable { permit.record(Outcome::success); }).join();
  CHECK(!second && has_totals(breaker, 1, 1, 0));
}

TEST(rejection_has_a_reason_and_retry_after) {
  ManualClock clock;
  Breaker breaker(Config(), clock);
  breaker.trip(1min);
  clock.advance(1.5s);
  Permit permit = breaker.try_acquire();
  CHECK(!permit && permit.rejection() == Reason::open && permit.retry_after() == 58500ms);
  permit.record(Outcome::success);

  auto call_breaker = [&] {
    breaker.call([] { CHECK(!"a rejected function must not be invoked"); });
  };
  Rejected rejected = expect_exception<Rejected>(call_breaker);
  CHECK(rejected.reason() == Reason::open && rejected.retry_after() == 58500ms);
  CHECK(std::string_view(rejected.what()).contains("open"));
  breaker.force_open();
  CHECK(expect_exception<Rejected>(call_breaker).reason() == Reason::forced);
  CHECK(breaker.snapshot().totals.rejected.open == 2 &&
        breaker.snapshot().totals.rejected.total() == 3);
  CHECK(has_totals(breaker, 0, 0, 0) && clock.elapsed() == 1500ms);
}

TEST(call_supports_void_reference_move_only_and_immovable_results) {
  Breaker breaker;
  int value = 0;
  breaker.call([&] { value++; });
  CHECK(&breaker.call([&]() -> int & { return value; }) == &value && value == 1);
  CHECK(*breaker.call([] { return std::make_unique<int>(7); }) == 7);
  [[maybe_unused]] std::mutex immovable = breaker.call([] { return std::mutex(); });
  CHECK(has_totals(breaker, 4, 0, 0));
}

TEST(exception_is_recorded_as_a_failure_and_rethrown) {
  Breaker breaker;
  auto throw_int = []() -> int { throw 42; };
  CHECK(expect_exception<int>([&] { breaker.call(throw_int); }) == 42);
  CHECK(expect_exception<int>(
            [&] { breaker.call(throw_int, [](int) { return Outcome::success; }); }) == 42);
  CHECK(expect_exception<int>(
            [&] { breaker.call([] { return 0; }, [](int) -> Outcome { throw 1; }); }) == 1);
  CHECK(has_totals(breaker, 0, 3, 0));
}

TEST(call_during_stack_unwinding_records_a_success) {
  Breaker breaker;
  expect_exception<int>([&] {
    std::shared_ptr<void> cleanup(nullptr, [&](void *) { breaker.call([] {}); });
    throw 1;
  });
  CHECK(has_totals(breaker, 1, 0, 0));
}

TEST(classifier_determines_the_outcome) {
  Breaker breaker;
  auto classify_status = [](int status) {
    return status < 500 ? Outcome::success : Outcome::failure;
  };
  for (int status : {200, 404, 503})
    CHECK(breaker.call([=] { return status; }, classify_status) == status);
  CHECK(has_totals(breaker, 2, 1, 0));
}

TEST(invalid_setting_throws_with_the_setting_name) {
  CHECK(throws_invalid_argument("open_for", [] { Config{{"open_fro", "5s"}}; }));
  CHECK(throws_invalid_argument("open_for", [] { Config().set("open_for", -5s); }));
  CHECK(throws_invalid_argument("open_for",
                                [] { Config().set("open_for", std::chrono::hours::max()); }));
  CHECK(throws_invalid_argument("probes", [] { Config().set("probes", 5s); }));
  CHECK(throws_invalid_argument("UTF-8", [] { Config().set("probes", "\xFF"); }));
  CHECK(throws_invalid_argument("NUL", [] { Config().set("probes", std::string("1\0x", 3)); }));
  CHECK(
      throws_invalid_argument("probe_failures", [] { Breaker(Config{{"probe_failures", "1"}}); }));
}

TEST(reload_applies_valid_settings_and_rejects_invalid_ones) {
  Breaker breaker;
  breaker.reload(Config().set("consecutive_failures", 1).set("probe_failures", 0));
  CHECK(throws_invalid_argument("probe_failures",
                                [&] { breaker.reload(Config().set("probe_failures", 1u)); }));
  breaker.try_acquire().record(Outcome::failure);
  CHECK(breaker.state() == State::open);
}

TEST(fractional_negative_and_maximum_durations_are_accepted) {
  ManualClock clock;
  Breaker breaker(Config().set("consecutive_failures", "1").set("open_for", 0.25s), clock);
  breaker.try_acquire().record(Outcome::failure);
  CHECK(breaker.snapshot().retry_after == 250ms);
  breaker.trip(-1s);
  clock.advance(-1s);
  CHECK(breaker.snapshot().retry_after == 250ms);
  breaker.trip(std::chrono::hours::max());
  CHECK(breaker.snapshot().retry_after >= 30 * 24h);
}

TEST(rate_is_nullopt_below_min_calls) {
  Breaker breaker(Config{{"window", "4calls"}});
  for (int i = 0; i < 3; i++) breaker.call([] {});
  CHECK(!breaker.snapshot().window.failure_rate);
  breaker.try_acquire().record(Outcome::failure);
  auto window = breaker.snapshot().window;
  CHECK(window.calls == 4 && window.failures == 1 && window.slow == 0 && window.traffic == 4);
  CHECK(window.failure_rate == 0.25 && !window.slow_rate);
}

// Policy and Request.

#include <pthread.h>

#include <memory>
#include <thread>
#include <type_traits>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

static_assert(!std::is_move_constructible_v<Policy> && std::is_copy_constructible_v<Request>);

static auto create_attempt_with_verdict(Verdict verdict) {
  return [verdict](Attempt &attempt) { attempt.verdict = verdict; };
}

TEST(conflicting_policy_settings_throw_with_the_setting_name) {
  CHECK(throws_invalid_argument("retry_cap",
                                [] { Policy(Config{{"retry_base", "2s"}, {"retry_cap", "1s"}}); }));
}

TEST(call_supports_void_reference_and_move_only_results) {
  Policy policy;
  int value = 0;
  policy.request().call([&](Attempt &) { value++; });
  CHECK(&policy.request().call([&](Attempt &) -> int & { return value; }) == &value);
  CHECK(*policy.request().call([&](const Attempt &) { return std::make_unique<int>(value); }) == 1);
  CHECK(has_totals(policy.breaker(), 3, 0, 0) && policy.snapshot().answered == 3);
}

TEST(discarded_result_is_destroyed_before_the_next_attempt) {
  Policy policy(Config{{"retry_base", "1ms"}});
  auto attempt_count = std::make_shared<int>(0);
  auto result = policy.request().idempotent().call([&](Attempt &attempt) {
    CHECK(attempt_count.use_count() == 1 && !attempt.verdict);
    if (++*attempt_count < 3) attempt.verdict = http_verdict(503);
    return attempt_count;
  });
  CHECK(*result == 3 && has_totals(policy.breaker(), 1, 2, 0));
}

TEST(only_an_idempotent_call_is_retried_and_stopped_has_its_exception) {
  Policy policy(Config{{"retry_base", "0s"}});
  CHECK(expect_stopped(policy.request().idempotent().idempotent(false), throw_error).attempts() ==
        1);
  Stopped stopped = expect_stopped(policy.request().idempotent(), throw_error);
  CHECK(stopped.guard() == Guard::dependency && stopped.attempts() == 3 && stopped.retried());
  CHECK(!stopped.never_sent() && !stopped.timed_out() &&
        std::string_view(stopped.what()).contains("outcome is unknown"));
  expect_exception<std::domain_error>([&] { std::rethrow_exception(stopped.cause()); });
}

TEST(attempt_verdict_determines_the_fields_of_stopped) {
  Policy policy(Config{{"retry_base", "0s"}});
  Request idempotent = policy.request().idempotent();
  CHECK(expect_stopped(idempotent, create_attempt_with_verdict(Verdict::unreachable)).never_sent());
  CHECK(expect_stopped(idempotent, create_attempt_with_verdict(grpc_verdict(4))).timed_out());
  CHECK(expect_stopped(idempotent, create_attempt_with_verdict(without_retry(Verdict::failure)))
            .attempts() == 1);
  Stopped throttled =
      expect_stopped(idempotent, create_attempt_with_verdict(http_verdict(429, "60")));
  CHECK(throttled.retry_after() == 60s && !throttled.cause());
  expect_exception<std::logic_error>(
      [&] { idempotent.call(create_attempt_with_verdict(Verdict{7})); });
  CHECK(policy.snapshot().bulkhead_active == 0);
}

TEST(classifier_determines_the_verdict_unless_the_attempt_sets_one) {
  Policy policy(Config{{"retry_base", "0s"}});
  auto send_request = [](Attempt &attempt) -> std::uint16_t {
    return attempt.number < 3 ? 503 : 404;
  };
  auto classify_status = [](auto status) { return http_verdict(status); };
  CHECK(policy.request()
            .idempotent(is_idempotent("POST", "key"))
            .call(send_request, classify_status) == 404);
  CHECK(has_totals(policy.breaker(), 1, 2, 0));
  Request non_idempotent = policy.request().idempotent(is_idempotent("POST"));
  CHECK(non_idempotent
            .fallback([](const Stopped &stopped) { return std::uint16_t(stopped.attempts()); })
            .call(send_request, classify_status) == 1);

  auto override_verdict = [&](Attempt &attempt) {
    attempt.verdict = Verdict::ignored;
    return send_request(attempt);
  };
  CHECK(non_idempotent.call(override_verdict, classify_status) == 503 &&
        has_totals(policy.breaker(), 1, 3, 1));
}

TEST(policy_reloads_in_place) {
  Policy policy(Config{{"bulkhead", "off"}});
  CHECK(!policy.snapshot().bulkhead_limit);
  policy.reload(Config{{"bulkhead", "7"}});
  CHECK(throws_invalid_argument(
      "retry_cap", [&] { policy.reload(Config{{"retry_base", "2s"}, {"retry_cap", "1s"}}); }));
  CHECK(policy.snapshot().bulkhead_limit == 7u);
}

TEST(attempt_timeout_is_limited_by_the_deadline) {
  ManualClock clock;
  Policy policy(Config{{"timeout", "off"}}, clock);
  auto get_timeout = [](Attempt &attempt) { return attempt.timeout; };
  CHECK(!policy.request().call(get_timeout) &&
        policy.request().within(5ms).call(get_timeout) == 5ms);
  CHECK(policy.request().within(std::chrono::hours::max()).call(get_timeout) > 24h);
  for (Duration remaining : {Duration(0), Duration(0.5), Duration(-1s)}) {
    CHECK(expect_stopped(policy.request().within(remaining), return_one).guard() ==
          Guard::deadline);
  }
}

TEST(fallback_receives_stopped_and_runs_only_for_a_stopped_call) {
  Policy policy, inner;
  inner.breaker().force_open();
  auto fallback = [](const Stopped &stopped) { return stopped.guard() == Guard::breaker ? 2 : 3; };
  CHECK(policy.request().fallback(fallback).call(return_one) == 1);
  CHECK(inner.request().fallback(fallback).call(return_one) == 2);
  CHECK(policy.request().fallback(fallback).priority(Priority::high).call(throw_error) == 3);
  CHECK(inner.snapshot().stopped[Guard::breaker] == 1 &&
        inner.snapshot().stopped[Guard::dependency] == 0);

  auto nested = [&](Attempt &attempt) {
    attempt.verdict = Verdict::ignored;
    return inner.request().call(return_one);
  };
  CHECK(expect_exception<Stopped>([&] {
          policy.request().fallback(fallback).call(nested);
        }).never_sent());
}

TEST(full_bulkhead_sheds_queues_and_rejects) {
  Policy policy(Config{{"bulkhead", "1"}, {"bulkhead_queue", "1"}, {"bulkhead_wait", "2m"}});
  std::thread queued_caller;
  policy.request().inbound().call([&](Attempt &) {
    CHECK(expect_stopped(policy.request().priority(Priority::low), return_one).guard() ==
          Guard::shedding);
    queued_caller = std::thread([&] { policy.request().call(return_one); });
    wait_until([&] { return policy.snapshot().bulkhead_queued > 0; });
    CHECK(expect_stopped(policy.request(), return_one).guard() == Guard::bulkhead);
  });
  queued_caller.join();
  CHECK(has_totals(policy.breaker(), 1, 0, 0));
}

TEST(pthread_exit_in_an_attempt_releases_the_bulkhead_slot) {
  Policy policy;
  auto exit_thread = [](Attempt &) { pthread_exit(nullptr); };
  std::thread([&] { policy.request().idempotent().call(exit_thread); }).join();
  CHECK(policy.snapshot().bulkhead_active == 0 && policy.snapshot().retries == 0);
}

TEST(request_option_does_not_modify_the_original) {
  Policy policy(Config{{"retry_base", "0s"}});
  const Request original = policy.request();
  CHECK(expect_stopped(original.idempotent(), throw_error).attempts() == 3);
  CHECK(expect_stopped(original, throw_error).attempts() == 1);
}

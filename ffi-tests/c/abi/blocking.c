// halfopen_policy_call, which runs a complete call on the calling thread.

#include <pthread.h>

#include "fixture.h"

// The verdict of each attempt, and the timeout that the last attempt received.
typedef struct {
  halfopen_verdict verdicts[3];
  size_t attempt_count;
  uint64_t timeout_ns;
} attempt_script;

static halfopen_verdict run_scripted_attempt(uint64_t timeout_ns, void *context) {
  attempt_script *script = context;
  CHECK(script->attempt_count < COUNT_OF(script->verdicts));
  script->timeout_ns = timeout_ns;
  return script->verdicts[script->attempt_count++];
}

static const halfopen_request IDEMPOTENT_REQUEST = {.size = sizeof IDEMPOTENT_REQUEST,
                                                    .flags = HALFOPEN_IDEMPOTENT};

TEST(blocking_call_retries_until_an_attempt_succeeds) {
  POLICY("timeout", "2s", "retry_base", "1ms");
  attempt_script script = {.verdicts = {HALFOPEN_VERDICT_TIMEOUT, HALFOPEN_VERDICT_FAILURE}};
  halfopen_stopped stopped = {.size = sizeof stopped};
  CHECK_OK(
      halfopen_policy_call(policy, &IDEMPOTENT_REQUEST, run_scripted_attempt, &script, &stopped));
  CHECK(script.attempt_count == 3 && script.timeout_ns == 2 * SECOND && !stopped.text[0]);
  CHECK(get_counters(policy).answered == 1 && get_counters(policy).timeouts == 1);
  halfopen_snapshot breaker_snapshot = get_snapshot(halfopen_policy_breaker(policy));
  CHECK(breaker_snapshot.failures == 2 && breaker_snapshot.successes == 1);

  script = (attempt_script){.verdicts = {HALFOPEN_VERDICT_IGNORED}};
  CHECK_OK(
      halfopen_policy_call(policy, &IDEMPOTENT_REQUEST, run_scripted_attempt, &script, nullptr));
  CHECK(script.attempt_count == 1 && get_snapshot(halfopen_policy_breaker(policy)).ignored == 1);
}

TEST(blocking_call_reports_its_stop_reason) {
  POLICY("timeout", "off", "consecutive_failures", "1");
  attempt_script script = {.verdicts = {HALFOPEN_VERDICT_FAILURE}, .timeout_ns = 1};
  halfopen_stopped stopped = {.size = sizeof stopped};
  CHECK(halfopen_policy_call(policy, nullptr, run_scripted_attempt, &script, &stopped) ==
        HALFOPEN_STEP_STOPPED);
  CHECK(stopped.guard == HALFOPEN_GUARD_DEPENDENCY && !stopped.never_sent && !script.timeout_ns);

  CHECK(halfopen_policy_call(policy, &IDEMPOTENT_REQUEST, run_scripted_attempt, &script,
                             &stopped) == HALFOPEN_STEP_STOPPED);
  CHECK(stopped.guard == HALFOPEN_GUARD_BREAKER && stopped.never_sent && stopped.retry_after_ns);
  CHECK(halfopen_policy_call(policy, nullptr, run_scripted_attempt, &script, nullptr) ==
        HALFOPEN_STEP_STOPPED);
  CHECK(script.attempt_count == 1);
}

TEST(blocking_call_validates_arguments_before_the_first_attempt) {
  POLICY("bulkhead", "1");
  attempt_script script = {.verdicts = {HALFOPEN_VERDICT_INVALID}};
  halfopen_stopped no_size = {};
  halfopen_request invalid_request = {.size = sizeof invalid_request, .priority = 9};
  CHECK(halfopen_policy_call(policy, nullptr, run_scripted_attempt, &script, &no_size) ==
        HALFOPEN_ERROR_ARGUMENT);
  CHECK(halfopen_policy_call(policy, &invalid_request, run_scripted_attempt, &script, nullptr) ==
        HALFOPEN_ERROR_ARGUMENT);
  CHECK(script.attempt_count == 0 && get_counters(policy).first_attempts == 0);

  // An invalid verdict ends the call, and the breaker records the attempt as ignored.
  CHECK(halfopen_policy_call(policy, &IDEMPOTENT_REQUEST, run_scripted_attempt, &script, nullptr) ==
        HALFOPEN_ERROR_ARGUMENT);
  CHECK(script.attempt_count == 1 && get_counters(policy).bulkhead_active == 0);
  CHECK(get_snapshot(halfopen_policy_breaker(policy)).ignored == 1);
}

static void *run_one_call(void *policy) {
  CHECK_OK(halfopen_policy_call(policy, nullptr, run_scripted_attempt,
                                &(attempt_script){.attempt_count = 0}, nullptr));
  return nullptr;
}

TEST(blocking_call_waits_for_a_bulkhead_slot) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1", "bulkhead_wait", "2m");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  pthread_t waiter;
  CHECK(pthread_create(&waiter, nullptr, run_one_call, policy) == 0);
  WAIT_UNTIL(get_counters(policy).bulkhead_queued == 1);
  CHECK(halfopen_call_report(running, HALFOPEN_VERDICT_SUCCESS, nullptr) == HALFOPEN_STEP_DONE);
  CHECK(pthread_join(waiter, nullptr) == 0 && get_counters(policy).answered == 2);
}

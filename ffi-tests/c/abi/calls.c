// The steps of a call through a policy, including functions that are called out of order.

#include "fixture.h"

#define REPORT_FAILURE(call) halfopen_call_report(call, HALFOPEN_VERDICT_FAILURE, nullptr)

TEST(policy_constructor_names_a_conflicting_setting) {
  halfopen_config *config = create_config(SETTINGS("retry_base", "2s", "retry_cap", "1s"));
  halfopen_policy *policy;
  halfopen_error error;
  CHECK(halfopen_policy_new(config, nullptr, &policy, &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(policy == nullptr && strstr(error.message, "retry_cap"));
  halfopen_config_free(config);
}

TEST(each_step_reports_its_duration) {
  POLICY("timeout", "2s", "retry_base", "30ms", "retry_jitter", "none");
  halfopen_request request = {.size = sizeof request, .flags = HALFOPEN_IDEMPOTENT};
  halfopen_call *call;
  uint64_t duration_ns;
  CHECK(halfopen_call_begin(policy, &request, &call, &duration_ns) == HALFOPEN_STEP_ATTEMPT);
  CHECK(duration_ns == 2 * SECOND && get_counters(policy).in_flight == 1);
  CHECK(halfopen_call_report(call, HALFOPEN_VERDICT_TIMEOUT, &duration_ns) == HALFOPEN_STEP_SLEEP);
  CHECK(duration_ns == 30 * MILLISECOND && get_counters(policy).bulkhead_active == 0);
  CHECK(halfopen_call_resume(call, &duration_ns) == HALFOPEN_STEP_ATTEMPT &&
        duration_ns == 2 * SECOND);
  CHECK(halfopen_call_report(call, HALFOPEN_VERDICT_SUCCESS, &duration_ns) == HALFOPEN_STEP_DONE);
  CHECK(duration_ns == 0);
  halfopen_call_end(call);

  halfopen_policy_snapshot counters = get_counters(policy);
  CHECK(counters.first_attempts == 1 && counters.retries == 1 && counters.timeouts == 1 &&
        counters.answered == 1);
  CHECK(counters.bulkhead_limit == 1024 && counters.in_flight == 0);
  halfopen_snapshot breaker_snapshot = get_snapshot(halfopen_policy_breaker(policy));
  CHECK(breaker_snapshot.failures == 1 && breaker_snapshot.successes == 1);
}

TEST(disabled_timeout_is_zero_and_null_request_is_not_retried) {
  POLICY("timeout", "off", "bulkhead", "off");
  halfopen_call *call;
  uint64_t duration_ns = 1;
  CHECK(halfopen_call_begin(policy, nullptr, &call, &duration_ns) == HALFOPEN_STEP_ATTEMPT &&
        duration_ns == 0);
  CHECK(REPORT_FAILURE(call) == HALFOPEN_STEP_STOPPED && get_counters(policy).bulkhead_limit == 0);
  halfopen_call_end(call);
}

TEST(caller_deadline_shortens_the_timeout) {
  POLICY("timeout", "2s");
  REQUEST(expired, HALFOPEN_STEP_STOPPED, .within_ns = INT64_MIN);
  CHECK(get_stop_reason(expired).guard == HALFOPEN_GUARD_DEADLINE &&
        get_stop_reason(expired).never_sent);
  uint64_t duration_ns;
  REQUEST(short_deadline, HALFOPEN_STEP_ATTEMPT, .within_ns = 1);
  CHECK(halfopen_call_resume(short_deadline, &duration_ns) == HALFOPEN_STEP_ATTEMPT &&
        duration_ns == 1);
  REQUEST(long_deadline, HALFOPEN_STEP_ATTEMPT, .within_ns = INT64_MAX);
  CHECK(halfopen_call_resume(long_deadline, &duration_ns) == HALFOPEN_STEP_ATTEMPT &&
        duration_ns == 2 * SECOND);
}

TEST(stop_reason_has_every_field_set) {
  POLICY("attempts", "2", "retry_base", "1ms");
  CALL(call, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_report(call, HALFOPEN_VERDICT_UNREACHABLE, nullptr) == HALFOPEN_STEP_SLEEP);
  CHECK(halfopen_call_wait(call, nullptr) == HALFOPEN_STEP_ATTEMPT);
  halfopen_verdict verdict = halfopen_verdict_http(408, "3", nullptr, nullptr);
  CHECK(halfopen_call_report(call, verdict, nullptr) == HALFOPEN_STEP_STOPPED);
  halfopen_stopped stopped = get_stop_reason(call);
  CHECK(stopped.guard == HALFOPEN_GUARD_TIMEOUT && !stopped.never_sent && stopped.attempts == 2);
  CHECK(stopped.timed_out && stopped.retried && stopped.retry_after_ns == 3 * SECOND);
  CHECK(strings_equal(stopped.text, "the call timed out after 2 attempts; the outcome is unknown"));
}

static void check_stopped_by(const halfopen_policy *policy, const halfopen_call *call,
                             halfopen_guard guard, const char *expected_text) {
  CHECK(get_stop_reason(call).guard == guard && strstr(get_stop_reason(call).text, expected_text));
  uint64_t stopped_count;
  CHECK_OK(halfopen_policy_get_stopped_count(policy, guard, &stopped_count));
  CHECK(stopped_count == 1 && get_counters(policy).stopped[guard] == 1);
}

TEST(each_guard_is_reported_and_counted) {
  POLICY("bulkhead", "1", "shed_low", "0%", "retry_floor", "0");
  CALL(failed, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(over_limit, 0, HALFOPEN_STEP_STOPPED);
  check_stopped_by(policy, over_limit, HALFOPEN_GUARD_BULKHEAD, "bulkhead");
  REPORT_FAILURE(failed);
  check_stopped_by(policy, failed, HALFOPEN_GUARD_DEPENDENCY, "dependency");
  CALL(slow, 0, HALFOPEN_STEP_ATTEMPT);
  halfopen_call_report(slow, HALFOPEN_VERDICT_TIMEOUT, nullptr);
  check_stopped_by(policy, slow, HALFOPEN_GUARD_TIMEOUT, "timed out");
  REQUEST(expired, HALFOPEN_STEP_STOPPED, .within_ns = -1);
  check_stopped_by(policy, expired, HALFOPEN_GUARD_DEADLINE, "deadline");
  CALL(over_budget, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  REPORT_FAILURE(over_budget);
  check_stopped_by(policy, over_budget, HALFOPEN_GUARD_BUDGET, "budget");
  REQUEST(shed, HALFOPEN_STEP_STOPPED, .priority = HALFOPEN_PRIORITY_LOW);
  check_stopped_by(policy, shed, HALFOPEN_GUARD_SHEDDING, "shed");
  CALL(cancelled, 0, HALFOPEN_STEP_ATTEMPT);
  halfopen_call_cancel(cancelled);
  check_stopped_by(policy, cancelled, HALFOPEN_GUARD_CANCELLED, "cancelled");
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(policy)));
  CALL(rejected, 0, HALFOPEN_STEP_STOPPED);
  check_stopped_by(policy, rejected, HALFOPEN_GUARD_BREAKER, "breaker");
  CHECK(halfopen_policy_get_stopped_count(policy, UINT32_MAX, &(uint64_t){}) == HALFOPEN_NONE);
}

TEST(inbound_request_bypasses_an_open_breaker) {
  POLICY("bulkhead", "1");
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(policy)));
  CALL(admitted, HALFOPEN_INBOUND, HALFOPEN_STEP_ATTEMPT);
  CALL(over_limit, HALFOPEN_INBOUND, HALFOPEN_STEP_STOPPED);
  CHECK(get_stop_reason(over_limit).guard == HALFOPEN_GUARD_BULKHEAD &&
        get_stop_reason(over_limit).retry_after_ns == SECOND);
}

TEST(resume_and_wait_repeat_a_running_attempt) {
  POLICY("attempts", "3");
  CALL(call, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_resume(call, nullptr) == HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_wait(call, nullptr) == HALFOPEN_STEP_ATTEMPT);
  CHECK_OK(halfopen_call_watch(call, 1));
  CHECK(halfopen_call_stopped(call, SIZED(halfopen_stopped)) == HALFOPEN_NONE);
  CHECK(get_counters(policy).in_flight == 1 && get_counters(policy).retries == 0);
}

TEST(second_report_is_not_counted) {
  POLICY("attempts", "3");
  CALL(call, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  CHECK(REPORT_FAILURE(call) == HALFOPEN_STEP_SLEEP);
  CHECK(REPORT_FAILURE(call) == HALFOPEN_STEP_ATTEMPT);
  CHECK(count_recorded_calls(halfopen_policy_breaker(policy)) == 1);
}

TEST(finished_call_is_immutable) {
  for (int failed = 0; failed <= 1; failed++) {
    POLICY("bulkhead", "1");
    CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
    halfopen_status final_step = failed ? HALFOPEN_STEP_STOPPED : HALFOPEN_STEP_DONE;
    halfopen_verdict verdict = failed ? HALFOPEN_VERDICT_FAILURE : HALFOPEN_VERDICT_SUCCESS;
    CHECK(halfopen_call_report(call, verdict, nullptr) == final_step);
    halfopen_policy_snapshot before = get_counters(policy);
    CHECK(halfopen_call_report(call, HALFOPEN_VERDICT_TIMEOUT, nullptr) == final_step);
    CHECK(halfopen_call_resume(call, nullptr) == final_step &&
          halfopen_call_wait(call, nullptr) == final_step);
    CHECK(halfopen_call_cancel(call) == final_step);
    halfopen_policy_snapshot after = get_counters(policy);
    CHECK(!memcmp(&before, &after, sizeof after) &&
          count_recorded_calls(halfopen_policy_breaker(policy)) == 1);
  }
}

TEST(unknown_constants_and_undersized_structs_are_rejected) {
  POLICY("attempts", "1");
  REQUEST(priority, HALFOPEN_ERROR_ARGUMENT, .priority = HALFOPEN_PRIORITY_HIGH + 1);
  REQUEST(flags, HALFOPEN_ERROR_ARGUMENT, .flags = UINT32_C(1) << 31);
  CHECK(!priority && !flags && !begin_call(policy, &(halfopen_request){}, HALFOPEN_ERROR_ARGUMENT));
  CHECK(get_counters(policy).first_attempts == 0 && get_counters(policy).bulkhead_active == 0);

  CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
  halfopen_verdict unknown[] = {7, 32, 64, 128, UINT64_MAX};
  for (size_t i = 0; i < COUNT_OF(unknown); i++) {
    CHECK(halfopen_call_report(call, unknown[i], nullptr) == HALFOPEN_ERROR_ARGUMENT);
  }
  CHECK(get_counters(policy).in_flight == 1 && REPORT_FAILURE(call) == HALFOPEN_STEP_STOPPED);
  CHECK(halfopen_call_stopped(call, &(halfopen_stopped){.size = 8}) == HALFOPEN_ERROR_ARGUMENT);
  halfopen_policy_snapshot undersized = {.size = 8};
  CHECK(halfopen_policy_take_snapshot(policy, &undersized) == HALFOPEN_ERROR_ARGUMENT);
}

TEST(cancel_reports_whether_a_request_was_sent) {
  POLICY("attempts", "3");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_cancel(running) == HALFOPEN_STEP_STOPPED &&
        !get_stop_reason(running).never_sent);
  CHECK(get_snapshot(halfopen_policy_breaker(policy)).ignored == 1);
  CALL(sleeping, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_report(sleeping, HALFOPEN_VERDICT_UNREACHABLE, nullptr) ==
        HALFOPEN_STEP_SLEEP);
  CHECK(halfopen_call_cancel(sleeping) == HALFOPEN_STEP_STOPPED &&
        get_stop_reason(sleeping).never_sent);
  CHECK(halfopen_call_wait(sleeping, nullptr) == HALFOPEN_STEP_STOPPED);
  CHECK(get_counters(policy).bulkhead_active == 0 && get_counters(policy).retries == 0);
}

TEST(give_up_records_a_failure_after_hung_after) {
  for (uint64_t hung = 0; hung <= 1; hung++) {
    POLICY("hung_after", "1s");
    CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
    CHECK_OK(halfopen_clock_advance(clock, hung * SECOND));
    CHECK(halfopen_call_give_up(call) == HALFOPEN_STEP_STOPPED);
    CHECK(get_stop_reason(call).guard == HALFOPEN_GUARD_CANCELLED &&
          !get_stop_reason(call).never_sent);
    CHECK(get_snapshot(halfopen_policy_breaker(policy)).failures == hung);
  }
}

TEST(unreported_attempt_is_a_failure_after_hung_after) {
  for (uint64_t hung = 0; hung <= 1; hung++) {
    POLICY("hung_after", "1s");
    {
      CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
      CHECK_OK(halfopen_clock_advance(clock, hung * SECOND));
    }
    halfopen_snapshot breaker_snapshot = get_snapshot(halfopen_policy_breaker(policy));
    CHECK(breaker_snapshot.failures == hung && breaker_snapshot.ignored == 1 - hung);
    CHECK(get_counters(policy).bulkhead_active == 0);
  }
}

TEST(report_for_an_earlier_attempt_changes_nothing) {
  POLICY("attempts", "3", "timeout", "2s");
  CALL(call, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  halfopen_attempt_id first, second;
  CHECK_OK(halfopen_call_get_attempt_id(call, &first));
  CHECK(halfopen_call_report_attempt(call, first, HALFOPEN_VERDICT_INVALID, nullptr) ==
        HALFOPEN_ERROR_ARGUMENT);
  CHECK(halfopen_call_report_attempt(call, first, HALFOPEN_VERDICT_TIMEOUT, nullptr) ==
        HALFOPEN_STEP_SLEEP);
  CHECK(halfopen_call_get_attempt_id(call, &second) == HALFOPEN_NONE);
  CHECK(halfopen_call_report_attempt(call, first, HALFOPEN_VERDICT_SUCCESS, nullptr) ==
        HALFOPEN_NONE);
  CHECK(get_counters(policy).retries == 0);

  CHECK(halfopen_call_resume(call, nullptr) == HALFOPEN_STEP_ATTEMPT);
  CHECK_OK(halfopen_call_get_attempt_id(call, &second));
  uint64_t duration_ns = 7;
  CHECK(halfopen_call_report_attempt(call, first, HALFOPEN_VERDICT_SUCCESS, &duration_ns) ==
        HALFOPEN_NONE);
  CHECK(second != first && duration_ns == 7 && get_counters(policy).in_flight == 1);
  CHECK(halfopen_call_report_attempt(call, second, HALFOPEN_VERDICT_SUCCESS, &duration_ns) ==
        HALFOPEN_STEP_DONE);
  CHECK(duration_ns == 0 && halfopen_call_get_attempt_id(call, &second) == HALFOPEN_NONE);
  CHECK(count_recorded_calls(halfopen_policy_breaker(policy)) == 2);
}

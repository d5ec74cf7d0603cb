// NULL in every pointer argument. ffi-tests/c/symbols fails if no null_arguments*.c covers a
// function.

#include "fixture.h"

static void ignore_event(const halfopen_event *event, void *context) { CHECK(event && !context); }

TEST(freeing_null_does_nothing) {
  halfopen_breaker_free(nullptr);
  halfopen_clock_free(nullptr);
  halfopen_config_free(nullptr);
  halfopen_policy_free(nullptr);
  halfopen_call_end(nullptr);
}

TEST(null_in_config_and_breaker_constructor) {
  halfopen_config *config = halfopen_config_new();
  halfopen_error error = {};
  CHECK_NULL_ERROR(halfopen_config_set(nullptr, "probes", "2", &error));
  CHECK(strstr(error.message, "NULL"));
  CHECK_NULL_ERROR(halfopen_config_set(config, nullptr, "2", &error));
  CHECK_NULL_ERROR(halfopen_config_set(config, "probes", nullptr, &error));
  CHECK_NULL_ERROR(halfopen_config_set(nullptr, nullptr, nullptr, nullptr));
  CHECK_OK(halfopen_config_set(config, "probes", "2", nullptr));

  halfopen_breaker *created;
  CHECK_OK(halfopen_breaker_new(config, nullptr, &created, nullptr));
  halfopen_breaker *out = created;
  CHECK_NULL_ERROR(halfopen_breaker_new(nullptr, nullptr, &out, &error));
  CHECK(out == nullptr);
  CHECK_NULL_ERROR(halfopen_breaker_new(config, nullptr, nullptr, &error));
  halfopen_breaker_free(created);
  halfopen_config_free(config);
}

TEST(null_clock) {
  CHECK_NULL_ERROR(halfopen_clock_advance(nullptr, 1));
  CHECK(halfopen_clock_elapsed_ns(nullptr) == 0);
}

TEST(null_breaker) {
  CHECK_NULL_ERROR(halfopen_trip(nullptr, SECOND));
  CHECK_NULL_ERROR(halfopen_force_open(nullptr));
  CHECK_NULL_ERROR(halfopen_force_closed(nullptr));
  CHECK_NULL_ERROR(halfopen_reset(nullptr));
  CHECK_NULL_ERROR(halfopen_on_event(nullptr, ignore_event, nullptr));
  CHECK_NULL_ERROR(halfopen_queue_events(nullptr));
  CHECK_NULL_ERROR(halfopen_next_event(nullptr, SIZED(halfopen_event)));
  CHECK_NULL_ERROR(halfopen_share(nullptr, SIZED(halfopen_shared)));
  CHECK_NULL_ERROR(halfopen_find_shortcut(nullptr, SIZED(halfopen_shortcut)));
  CHECK_NULL_ERROR(halfopen_take_snapshot(nullptr, SIZED(halfopen_snapshot)));
  CHECK_NULL_ERROR(halfopen_get_state(nullptr, &(halfopen_state){}));
  CHECK_NULL_ERROR(halfopen_try_acquire(nullptr, &(halfopen_permit){}));
  CHECK(halfopen_retry_after_ns(nullptr) == 0);
  CHECK(halfopen_footprint(nullptr) == 0);
}

TEST(null_argument_leaves_a_breaker_unchanged) {
  BREAKER("probes", "1");
  advance_to_half_open(breaker, clock);
  CHECK_NULL_ERROR(halfopen_try_acquire(breaker, nullptr));
  halfopen_permit probe = acquire_permit(breaker);
  CHECK_NULL_ERROR(halfopen_record(breaker, nullptr, HALFOPEN_FAILURE));
  CHECK_NULL_ERROR(halfopen_record(nullptr, &probe, HALFOPEN_FAILURE));
  CHECK_NULL_ERROR(halfopen_on_event(breaker, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_share(breaker, nullptr));
  CHECK_NULL_ERROR(halfopen_find_shortcut(breaker, nullptr));
  CHECK_NULL_ERROR(halfopen_take_snapshot(breaker, nullptr));
  CHECK_NULL_ERROR(halfopen_get_state(breaker, nullptr));

  CHECK_OK(halfopen_on_event(breaker, ignore_event, nullptr));
  CHECK_OK(halfopen_queue_events(breaker));
  CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
  CHECK_NULL_ERROR(halfopen_next_event(breaker, nullptr));
  CHECK_OK(halfopen_next_event(breaker, SIZED(halfopen_event)));
}

TEST(null_in_policy_constructor) {
  halfopen_config *config = halfopen_config_new();
  halfopen_policy *created;
  CHECK_OK(halfopen_policy_new(config, nullptr, &created, nullptr));
  halfopen_policy *out = created;
  halfopen_error error = {};
  CHECK_NULL_ERROR(halfopen_policy_new(nullptr, nullptr, &out, &error));
  CHECK(out == nullptr && strstr(error.message, "NULL"));
  CHECK_NULL_ERROR(halfopen_policy_new(config, nullptr, nullptr, nullptr));
  halfopen_policy_free(created);
  halfopen_config_free(config);
}

TEST(null_policy) {
  halfopen_policy_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_NULL_ERROR(halfopen_policy_take_snapshot(nullptr, &snapshot));
  CHECK_NULL_ERROR(halfopen_policy_next_wake(nullptr, &(uint64_t){}));
  CHECK(halfopen_policy_breaker(nullptr) == nullptr);
  CHECK(halfopen_policy_wakes(nullptr) == nullptr);
  halfopen_call *out = (halfopen_call *)&snapshot;
  CHECK_NULL_ERROR(halfopen_call_begin(nullptr, nullptr, &out, nullptr));
  CHECK(out == nullptr);
}

TEST(null_call) {
  CHECK_NULL_ERROR(halfopen_call_report(nullptr, HALFOPEN_VERDICT_SUCCESS, nullptr));
  CHECK_NULL_ERROR(halfopen_call_commit(nullptr));
  CHECK_NULL_ERROR(halfopen_call_resume(nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_call_wait(nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_call_watch(nullptr, 1));
  CHECK_NULL_ERROR(halfopen_call_cancel(nullptr));
  CHECK_NULL_ERROR(halfopen_call_give_up(nullptr));
  CHECK_NULL_ERROR(halfopen_call_stopped(nullptr, SIZED(halfopen_stopped)));
}

TEST(null_argument_leaves_a_policy_unchanged) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1");
  CHECK_NULL_ERROR(halfopen_call_begin(policy, nullptr, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_policy_take_snapshot(policy, nullptr));
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(queued, 0, HALFOPEN_STEP_QUEUE);
  CHECK(halfopen_call_watch(queued, 7) == HALFOPEN_NONE);
  CHECK(halfopen_call_cancel(running) == HALFOPEN_STEP_STOPPED);
  CHECK_NULL_ERROR(halfopen_call_stopped(running, nullptr));
  CHECK_NULL_ERROR(halfopen_policy_next_wake(policy, nullptr));
  CHECK_OK(halfopen_policy_next_wake(policy, &(uint64_t){}));
}

static halfopen_verdict return_success(uint64_t timeout_ns, void *context) {
  CHECK(timeout_ns && !context);
  return HALFOPEN_VERDICT_SUCCESS;
}

TEST(null_in_a_blocking_call) {
  POLICY("timeout", "1s");
  CHECK_NULL_ERROR(halfopen_policy_call(nullptr, nullptr, return_success, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_policy_call(policy, nullptr, nullptr, nullptr, nullptr));
  CHECK_OK(halfopen_policy_call(policy, nullptr, return_success, nullptr, nullptr));
  CHECK(get_counters(policy).first_attempts == 1);
}

TEST(null_in_keyed_functions_for_bindings) {
  CHECK(halfopen_keyed_notices(nullptr) == nullptr);
  halfopen_keyed_shortcut shortcut = {.size = sizeof shortcut};
  CHECK_NULL_ERROR(halfopen_keyed_find_shortcut(nullptr, "a", 1, &shortcut));
  CHECK_NULL_ERROR(
      halfopen_keyed_try_acquire_known(nullptr, "a", 1, &(halfopen_keyed_permit){}, nullptr));
}

TEST(null_header_is_absent) {
  CHECK(halfopen_verdict_http(503, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_FAILURE);
  CHECK(halfopen_verdict_grpc(14, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_FAILURE);
  CHECK(halfopen_is_idempotent("GET", nullptr) == 1);
  CHECK(halfopen_is_idempotent(nullptr, "key") == 0);
}

TEST(null_array_is_valid_only_if_empty) {
  halfopen_protocol http = HALFOPEN_PROTOCOL_HTTP;
  const int32_t absent[] = {-1, 0}, present[] = {1};
  CHECK(halfopen_classify_response(http, 503, nullptr, 0) == HALFOPEN_VERDICT_FAILURE);
  CHECK(halfopen_classify_response(http, 503, nullptr, 1) == HALFOPEN_VERDICT_INVALID);
  CHECK(halfopen_classify_response_packed(http, 200, nullptr, nullptr, 0) ==
        HALFOPEN_VERDICT_SUCCESS);
  CHECK(halfopen_classify_response_packed(http, 200, nullptr, absent, 2) ==
        HALFOPEN_VERDICT_SUCCESS);
  CHECK(halfopen_classify_response_packed(http, 200, nullptr, present, 1) ==
        HALFOPEN_VERDICT_INVALID);
  CHECK(halfopen_classify_response_packed(http, 200, "1", nullptr, 1) == HALFOPEN_VERDICT_INVALID);
}

TEST(null_in_attempt_and_counter_functions) {
  POLICY();
  CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
  SCOPED(queue) queue = halfopen_queue_new();
  CHECK_NULL_ERROR(halfopen_call_get_attempt_id(nullptr, &(halfopen_attempt_id){}));
  CHECK_NULL_ERROR(halfopen_call_get_attempt_id(call, nullptr));
  CHECK_NULL_ERROR(halfopen_call_report_attempt(nullptr, 1, HALFOPEN_VERDICT_SUCCESS, nullptr));
  CHECK_NULL_ERROR(halfopen_call_watch_with_queue(nullptr, queue, 1));
  CHECK_NULL_ERROR(halfopen_call_watch_with_queue(call, nullptr, 1));
  CHECK_NULL_ERROR(halfopen_policy_get_stopped_count(nullptr, 0, &(uint64_t){}));
  CHECK_NULL_ERROR(halfopen_policy_get_stopped_count(policy, 0, nullptr));
  CHECK_NULL_ERROR(halfopen_get_setting(0, nullptr));
}

TEST(null_in_queues_and_subscriptions) {
  BREAKER();
  SCOPED(queue) queue = halfopen_queue_new();
  halfopen_subscriber subscriber = {.size = sizeof subscriber, .queue = queue};
  CHECK_NULL_ERROR(halfopen_breaker_subscribe(nullptr, &subscriber, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_subscribe(nullptr, &subscriber, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_subscribe(nullptr, &subscriber, nullptr));
  CHECK_NULL_ERROR(halfopen_breaker_subscribe(breaker, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_breaker_unsubscribe(nullptr, 1));
  CHECK_NULL_ERROR(halfopen_keyed_unsubscribe(nullptr, 1));
  CHECK_NULL_ERROR(halfopen_registry_unsubscribe(nullptr, 1));
  CHECK(halfopen_queue_get_pending(nullptr) == nullptr);
  halfopen_queue_free(nullptr);

  CHECK_OK(halfopen_breaker_subscribe(breaker, &subscriber, nullptr));
  CHECK_OK(halfopen_force_open(breaker));
  CHECK_NULL_ERROR(halfopen_queue_pop(nullptr, SIZED(halfopen_notice)));
  CHECK_NULL_ERROR(halfopen_queue_pop(queue, nullptr));
  CHECK(pop_notice(queue).event.to == HALFOPEN_STATE_FORCED_OPEN);
}

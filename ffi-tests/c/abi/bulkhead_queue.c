// Waiting for a bulkhead slot: by blocking, or by watching for a wake notice.

#include <pthread.h>

#include "fixture.h"

static void report_success(halfopen_call *running) {
  CHECK(halfopen_call_report(running, HALFOPEN_VERDICT_SUCCESS, nullptr) == HALFOPEN_STEP_DONE);
}

// Returns zero if the policy's built-in queue is empty.
static uint64_t pop_wake_token(const halfopen_policy *policy) {
  bool is_pending = *halfopen_policy_wakes(policy) != 0;
  uint64_t token = 0;
  CHECK(halfopen_policy_next_wake(policy, &token) == (is_pending ? HALFOPEN_OK : HALFOPEN_NONE));
  return token;
}

TEST(waiters_are_woken_by_priority_and_then_fifo) {
  POLICY("bulkhead", "1", "bulkhead_queue", "3");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(second, 0, HALFOPEN_STEP_QUEUE);
  CALL(third, 0, HALFOPEN_STEP_QUEUE);
  REQUEST(first, HALFOPEN_STEP_QUEUE, .priority = HALFOPEN_PRIORITY_HIGH);
  CALL(over_limit, 0, HALFOPEN_STEP_STOPPED);
  CHECK(get_stop_reason(over_limit).guard == HALFOPEN_GUARD_BULKHEAD &&
        get_counters(policy).bulkhead_queued == 3);

  halfopen_call *calls[] = {running, first, second, third};
  for (uint64_t i = 1; i < COUNT_OF(calls); i++) {
    CHECK(halfopen_call_watch(calls[i], i) == HALFOPEN_NONE);
  }
  for (uint64_t i = 1; i < COUNT_OF(calls); i++) {
    CHECK(pop_wake_token(policy) == 0);
    report_success(calls[i - 1]);
    CHECK(pop_wake_token(policy) == i);
    CHECK(halfopen_call_resume(calls[i], nullptr) == HALFOPEN_STEP_ATTEMPT);
  }
}

TEST(slot_granted_before_the_watch_is_reported) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(queued, 0, HALFOPEN_STEP_QUEUE);
  report_success(running);
  CHECK_OK(halfopen_call_watch(queued, 1));
  CHECK(pop_wake_token(policy) == 0 &&
        halfopen_call_resume(queued, nullptr) == HALFOPEN_STEP_ATTEMPT);
}

TEST(second_watch_replaces_the_token) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(queued, 0, HALFOPEN_STEP_QUEUE);
  CHECK(halfopen_call_watch(queued, 1) == HALFOPEN_NONE);
  CHECK(halfopen_call_watch(queued, UINT64_MAX) == HALFOPEN_NONE);
  report_success(running);
  CHECK(pop_wake_token(policy) == UINT64_MAX);
  CHECK(pop_wake_token(policy) == 0);
}

TEST(ended_waiter_passes_its_slot_to_the_next) {
  POLICY("bulkhead", "1", "bulkhead_queue", "3");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(cancelled, 0, HALFOPEN_STEP_QUEUE);
  halfopen_call *ended = begin_call(policy, nullptr, HALFOPEN_STEP_QUEUE);
  CALL(last_waiter, 0, HALFOPEN_STEP_QUEUE);
  CHECK(halfopen_call_watch(cancelled, 1) == HALFOPEN_NONE);
  CHECK(halfopen_call_watch(last_waiter, 3) == HALFOPEN_NONE);
  CHECK(halfopen_call_cancel(cancelled) == HALFOPEN_STEP_STOPPED &&
        get_stop_reason(cancelled).never_sent);
  report_success(running);
  CHECK(pop_wake_token(policy) == 0);
  halfopen_call_end(ended);
  CHECK(pop_wake_token(policy) == 3);
  CHECK(get_counters(policy).bulkhead_active == 1 && get_counters(policy).bulkhead_queued == 0);
}

TEST(wait_for_a_slot_times_out) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1", "bulkhead_wait", "2ms");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  halfopen_call *queued;
  uint64_t duration_ns;
  CHECK(halfopen_call_begin(policy, nullptr, &queued, &duration_ns) == HALFOPEN_STEP_QUEUE);
  CHECK(duration_ns == 2 * MILLISECOND &&
        halfopen_call_wait(queued, nullptr) == HALFOPEN_STEP_STOPPED);
  CHECK(get_stop_reason(queued).guard == HALFOPEN_GUARD_BULKHEAD &&
        get_stop_reason(queued).never_sent);
  CHECK(get_counters(policy).bulkhead_queued == 0 &&
        count_recorded_calls(halfopen_policy_breaker(policy)) == 0);
  halfopen_call_end(queued);
}

static constexpr int THREAD_COUNT = 4;
static constexpr int CALLS_PER_THREAD = 500;
// Not atomic: only the bulkhead's single slot prevents concurrent increments.
static int completed_count;

static void *run_calls(void *policy) {
  for (int i = 0; i < CALLS_PER_THREAD; i++) {
    halfopen_call *call;
    halfopen_status step = halfopen_call_begin(policy, nullptr, &call, nullptr);
    if (step == HALFOPEN_STEP_QUEUE) step = halfopen_call_wait(call, nullptr);
    CHECK(step == HALFOPEN_STEP_ATTEMPT);
    completed_count++;
    report_success(call);
    halfopen_call_end(call);
  }
  return nullptr;
}

TEST(blocking_waiters_hold_the_slot_exclusively) {
  POLICY("bulkhead", "1", "bulkhead_queue", "4", "bulkhead_wait", "2m");
  pthread_t threads[THREAD_COUNT];
  {
    CALL(blocker, 0, HALFOPEN_STEP_ATTEMPT);
    for (int i = 0; i < THREAD_COUNT; i++)
      CHECK(!pthread_create(&threads[i], nullptr, run_calls, policy));
    WAIT_UNTIL(get_counters(policy).bulkhead_queued == THREAD_COUNT);
  }
  for (int i = 0; i < THREAD_COUNT; i++) CHECK(!pthread_join(threads[i], nullptr));
  CHECK(completed_count == THREAD_COUNT * CALLS_PER_THREAD &&
        get_counters(policy).bulkhead_active == 0);
}

TEST(wake_notice_goes_to_the_watching_queue) {
  POLICY("bulkhead", "1", "bulkhead_queue", "2");
  SCOPED(queue) queue = halfopen_queue_new();
  halfopen_queue *freed_queue = halfopen_queue_new();
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(first, 0, HALFOPEN_STEP_QUEUE);
  CALL(second, 0, HALFOPEN_STEP_QUEUE);
  CHECK(halfopen_call_watch_with_queue(first, queue, 7) == HALFOPEN_NONE);
  CHECK(halfopen_call_watch_with_queue(second, freed_queue, 8) == HALFOPEN_NONE);
  halfopen_queue_free(freed_queue);
  CHECK(is_queue_empty(queue));

  report_success(running);
  halfopen_notice notice = pop_notice(queue);
  CHECK(notice.kind == HALFOPEN_NOTICE_WAKE && notice.token == 7 && pop_wake_token(policy) == 0);
  CHECK(halfopen_call_resume(first, nullptr) == HALFOPEN_STEP_ATTEMPT);
  report_success(first);
  CHECK_OK(halfopen_call_watch_with_queue(second, queue, 8));
  CHECK(is_queue_empty(queue));
}

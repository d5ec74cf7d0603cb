// A breaker's events, through halfopen_on_event and its built-in queue.

#include "fixture.h"

typedef struct {
  size_t count;
  halfopen_event events[8];
} event_log;

static void append_event(const halfopen_event *event, void *context) {
  event_log *log = context;
  CHECK(log->count < COUNT_OF(log->events));
  log->events[log->count++] = *event;
}

static void check_events_equal(halfopen_event actual, halfopen_event expected) {
  CHECK(actual.size == sizeof actual && actual.sequence == expected.sequence);
  CHECK(actual.from == expected.from && actual.to == expected.to && actual.cause == expected.cause);
  CHECK(actual.wait_ns == expected.wait_ns);
  CHECK(actual.count == expected.count && actual.total == expected.total);
  CHECK(strstr(actual.text, expected.text));
}

TEST(listeners_and_builtin_queue_receive_each_transition_once) {
  BREAKER("min_calls", "2", "open_for", "1s", "open_backoff", "2");
  event_log log[2] = {};
  for (int i = 0; i < 2; i++) {
    CHECK_OK(halfopen_on_event(breaker, append_event, &log[i]));
    CHECK_OK(halfopen_queue_events(breaker));
  }
  record_call(breaker, HALFOPEN_SUCCESS);
  record_call(breaker, HALFOPEN_FAILURE);
  CHECK_OK(halfopen_clock_advance(clock, SECOND));
  record_call(breaker, HALFOPEN_FAILURE);
  CHECK_OK(halfopen_clock_advance(clock, 2 * SECOND));
  record_call(breaker, HALFOPEN_SUCCESS);
  CHECK_OK(halfopen_trip(breaker, 7 * SECOND));
  CHECK_OK(halfopen_force_closed(breaker));
  CHECK_OK(halfopen_reset(breaker));

  enum { CLOSED = HALFOPEN_STATE_CLOSED, OPEN, HALF_OPEN, FORCED_OPEN, FORCED_CLOSED };
  const halfopen_event expected[] = {
      {0, CLOSED, OPEN, HALFOPEN_CAUSE_FAILURE_RATE, 1, SECOND, 1, 2, "open"},
      {0, OPEN, HALF_OPEN, HALFOPEN_CAUSE_WAIT_OVER, 2, 0, 0, 0, "half_open"},
      {0, HALF_OPEN, OPEN, HALFOPEN_CAUSE_PROBES_FAILED, 3, 2 * SECOND, 1, 1, "open"},
      {0, OPEN, HALF_OPEN, HALFOPEN_CAUSE_WAIT_OVER, 4, 0, 0, 0, "half_open"},
      {0, HALF_OPEN, CLOSED, HALFOPEN_CAUSE_PROBES_PASSED, 5, 0, 0, 1, "closed"},
      {0, CLOSED, OPEN, HALFOPEN_CAUSE_TRIPPED, 6, 7 * SECOND, 0, 0, "open"},
      {0, OPEN, FORCED_CLOSED, HALFOPEN_CAUSE_FORCED, 7, 0, 0, 0, "forced_closed"},
      {0, FORCED_CLOSED, CLOSED, HALFOPEN_CAUSE_RESET, 8, 0, 0, 0, "closed"},
  };
  halfopen_event queued = {.size = sizeof queued};
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    CHECK_OK(halfopen_next_event(breaker, &queued));
    check_events_equal(queued, expected[i]);
    check_events_equal(log[0].events[i], expected[i]);
    check_events_equal(log[1].events[i], expected[i]);
  }
  CHECK(halfopen_next_event(breaker, &queued) == HALFOPEN_NONE);
}

// Records failures that each take `duration_ns` until the breaker opens, and checks the event.
static void check_cause(const char **settings, uint64_t duration_ns, halfopen_cause cause,
                        uint64_t count, uint64_t total) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_breaker *breaker = create_breaker(clock, settings);
  event_log log = {};
  CHECK_OK(halfopen_on_event(breaker, append_event, &log));
  for (int call_count = 0; call_count < 100 && log.count == 0; call_count++) {
    halfopen_permit permit = acquire_permit(breaker);
    CHECK_OK(halfopen_clock_advance(clock, duration_ns));
    CHECK_OK(halfopen_record(breaker, &permit, HALFOPEN_FAILURE));
  }
  CHECK(log.count == 1 && log.events[0].cause == cause);
  CHECK(log.events[0].count == count && log.events[0].total == total);
  halfopen_breaker_free(breaker);
  halfopen_clock_free(clock);
}

TEST(each_trip_rule_reports_its_cause) {
  const char *count[] = {"failure_count", "3", nullptr};
  const char *consecutive[] = {"consecutive_failures", "4", nullptr};
  const char *quiet[] = {"failure_rate", "100%", nullptr};
  const char *slow[] = {"failure_rate", "off", "slow_rate", "50%", "slow_after", "1ms", nullptr};
  check_cause(count, 0, HALFOPEN_CAUSE_FAILURE_COUNT, 3, 0);
  check_cause(consecutive, 0, HALFOPEN_CAUSE_CONSECUTIVE_FAILURES, 4, 0);
  check_cause(quiet, 60 * SECOND, HALFOPEN_CAUSE_QUIET_FAILURE_RATE, 40, 40);
  check_cause(slow, SECOND / 100, HALFOPEN_CAUSE_SLOW_RATE, 20, 20);
}

static void reset_when_opened(const halfopen_event *event, void *breaker) {
  if (event->to != HALFOPEN_STATE_OPEN) return;
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_OPEN);
  CHECK_OK(halfopen_queue_events(breaker));
  CHECK_OK(halfopen_reset(breaker));
  record_call(breaker, HALFOPEN_SUCCESS);
}

TEST(listener_can_call_the_breaker) {
  BREAKER("consecutive_failures", "1");
  CHECK_OK(halfopen_on_event(breaker, reset_when_opened, breaker));
  record_call(breaker, HALFOPEN_FAILURE);
  halfopen_snapshot snapshot = get_snapshot(breaker);
  CHECK(snapshot.state == HALFOPEN_STATE_CLOSED && snapshot.transitions == 2 &&
        snapshot.successes == 1);
}

TEST(builtin_queue_starts_on_request_and_drops_no_event) {
  BREAKER("probes", "1");
  halfopen_event event = {.size = sizeof event};
  CHECK_OK(halfopen_force_closed(breaker));
  CHECK_OK(halfopen_queue_events(breaker));
  CHECK(halfopen_next_event(breaker, &event) == HALFOPEN_NONE);
  for (int i = 0; i < 5000; i++) {
    CHECK_OK(halfopen_force_open(breaker));
    CHECK_OK(halfopen_reset(breaker));
  }
  // LeakSanitizer checks that the remaining events are freed with the breaker.
  for (uint64_t sequence = 2; sequence < 9000; sequence++) {
    CHECK_OK(halfopen_next_event(breaker, &event));
    CHECK(event.sequence == sequence);
  }
}

// Scoped objects on a manual clock, and helpers for the operations that most tests need.
#ifndef FIXTURE_H
#define FIXTURE_H

#include <halfopen.h>
#include <string.h>
#include <time.h>

#include "../check.h"

static constexpr uint64_t MILLISECOND = 1'000'000;
static constexpr uint64_t SECOND = 1'000 * MILLISECOND;

#define CHECK_OK(status) CHECK((status) == HALFOPEN_OK)
#define CHECK_NULL_ERROR(status) CHECK((status) == HALFOPEN_ERROR_NULL)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// A pointer to a temporary struct whose `size` is set, with any other designated initializers.
#define SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})

// A null-terminated array of alternating setting names and values.
#define SETTINGS(...) ((const char *[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})

// The `key_data` and `key_len` arguments for a string literal.
#define KEY(literal) literal, sizeof(literal) - 1

// Fails if `condition` is not true within about a minute.
#define WAIT_UNTIL(condition)                            \
  for (int poll_count = 0; !(condition); poll_count++) { \
    CHECK(poll_count < 60'000);                          \
    sleep_ns(MILLISECOND);                               \
  }

// Declares a pointer to halfopen_TYPE that is freed at the end of the scope.
#define SCOPED(type) [[gnu::cleanup(free_##type)]] halfopen_##type *

// Each declares `clock` and the named object. The arguments are setting names and values.
#define FIXTURE(type, ...)                    \
  SCOPED(clock) clock = halfopen_clock_new(); \
  SCOPED(type) type = create_##type(clock, SETTINGS(__VA_ARGS__))
#define BREAKER(...) FIXTURE(breaker, __VA_ARGS__)
#define KEYED(...) FIXTURE(keyed, __VA_ARGS__)
#define POLICY(...) FIXTURE(policy, __VA_ARGS__)
#define REGISTRY()                            \
  SCOPED(clock) clock = halfopen_clock_new(); \
  SCOPED(registry) registry = halfopen_registry_new(clock)

#define CONFIG(name, ...) SCOPED(config) name = create_config(SETTINGS(__VA_ARGS__))

// Each declares a call on `policy`, and checks its first step.
#define REQUEST(name, expected_step, ...) \
  SCOPED(call) name = begin_call(policy, SIZED(halfopen_request, __VA_ARGS__), expected_step)
#define CALL(name, request_flags, expected_step) \
  REQUEST(name, expected_step, .flags = (request_flags))

static inline void free_breaker(halfopen_breaker **breaker) { halfopen_breaker_free(*breaker); }
static inline void free_call(halfopen_call **call) { halfopen_call_end(*call); }
static inline void free_clock(halfopen_clock **clock) { halfopen_clock_free(*clock); }
static inline void free_config(halfopen_config **config) { halfopen_config_free(*config); }
static inline void free_keyed(halfopen_keyed **keyed) { halfopen_keyed_free(*keyed); }
static inline void free_list(halfopen_list **list) { halfopen_list_free(*list); }
static inline void free_policy(halfopen_policy **policy) { halfopen_policy_free(*policy); }
static inline void free_queue(halfopen_queue **queue) { halfopen_queue_free(*queue); }
static inline void free_registry(halfopen_registry **handle) { halfopen_registry_free(*handle); }

static inline void sleep_ns(uint64_t duration_ns) {
  struct timespec duration = {(time_t)(duration_ns / SECOND), (long)(duration_ns % SECOND)};
  nanosleep(&duration, nullptr);
}

static inline bool strings_equal(const char *actual, const char *expected) {
  return actual && strcmp(actual, expected) == 0;
}

static inline bool text_equals(halfopen_text actual, const char *expected) {
  return actual.len == strlen(expected) && memcmp(actual.data, expected, actual.len) == 0;
}

static inline halfopen_config *create_config(const char **settings) {
  halfopen_config *config = halfopen_config_new();
  for (; *settings; settings += 2) {
    CHECK_OK(halfopen_config_set(config, settings[0], settings[1], nullptr));
  }
  return config;
}

static inline halfopen_breaker *create_breaker(const halfopen_clock *clock, const char **settings) {
  SCOPED(config) config = create_config(settings);
  halfopen_breaker *breaker;
  CHECK_OK(halfopen_breaker_new(config, clock, &breaker, nullptr));
  return breaker;
}

static inline halfopen_keyed *create_keyed(const halfopen_clock *clock, const char **settings) {
  SCOPED(config) config = create_config(settings);
  halfopen_keyed *keyed;
  CHECK_OK(halfopen_keyed_new(config, clock, &keyed, nullptr));
  return keyed;
}

static inline halfopen_policy *create_policy(const halfopen_clock *clock, const char **settings) {
  SCOPED(config) config = create_config(settings);
  halfopen_policy *policy;
  CHECK_OK(halfopen_policy_new(config, clock, &policy, nullptr));
  return policy;
}

static inline halfopen_permit acquire_permit(const halfopen_breaker *breaker) {
  halfopen_permit permit;
  CHECK_OK(halfopen_try_acquire(breaker, &permit));
  return permit;
}

static inline void record_call(const halfopen_breaker *breaker, halfopen_outcome outcome) {
  halfopen_permit permit = acquire_permit(breaker);
  CHECK_OK(halfopen_record(breaker, &permit, outcome));
}

// Opens the breaker and advances the clock past its wait, so that the next call is a probe.
static inline void advance_to_half_open(const halfopen_breaker *breaker,
                                        const halfopen_clock *clock) {
  CHECK_OK(halfopen_trip(breaker, SECOND));
  CHECK_OK(halfopen_clock_advance(clock, halfopen_retry_after_ns(breaker)));
}

static inline halfopen_snapshot get_snapshot(const halfopen_breaker *breaker) {
  halfopen_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_take_snapshot(breaker, &snapshot));
  return snapshot;
}

static inline uint64_t count_recorded_calls(const halfopen_breaker *breaker) {
  halfopen_snapshot snapshot = get_snapshot(breaker);
  return snapshot.successes + snapshot.failures + snapshot.ignored;
}

static inline halfopen_call *begin_call(const halfopen_policy *policy,
                                        const halfopen_request *request,
                                        halfopen_status expected_step) {
  halfopen_call *call;
  CHECK(halfopen_call_begin(policy, request, &call, nullptr) == expected_step);
  return call;
}

static inline halfopen_stopped get_stop_reason(const halfopen_call *call) {
  halfopen_stopped stopped = {.size = sizeof stopped};
  CHECK_OK(halfopen_call_stopped(call, &stopped));
  return stopped;
}

static inline halfopen_policy_snapshot get_counters(const halfopen_policy *policy) {
  halfopen_policy_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_policy_take_snapshot(policy, &snapshot));
  return snapshot;
}

static inline const halfopen_policy *get_policy(const halfopen_registry *registry,
                                                const char *name) {
  const halfopen_policy *policy;
  CHECK_OK(halfopen_registry_policy(registry, name, &policy, nullptr));
  return policy;
}

static inline halfopen_notice pop_notice(const halfopen_queue *queue) {
  halfopen_notice notice = {.size = sizeof notice};
  CHECK(*halfopen_queue_get_pending(queue) != 0);
  CHECK_OK(halfopen_queue_pop(queue, &notice));
  return notice;
}

static inline bool is_queue_empty(const halfopen_queue *queue) {
  return *halfopen_queue_get_pending(queue) == 0 &&
         halfopen_queue_pop(queue, SIZED(halfopen_notice)) == HALFOPEN_NONE;
}

#endif

// Validation of strings, constants and struct sizes, and the contents of a snapshot.

#include <math.h>

#include "fixture.h"

TEST(abi_version_matches_the_header) { CHECK(halfopen_abi_version() == HALFOPEN_ABI_VERSION); }

TEST(unknown_outcome_leaves_the_permit_valid) {
  BREAKER("probes", "1");
  advance_to_half_open(breaker, clock);
  halfopen_permit probe = acquire_permit(breaker);
  const halfopen_outcome unknown[] = {3, 256, 1u << 31, UINT32_MAX};
  for (size_t i = 0; i < COUNT_OF(unknown); i++) {
    CHECK(halfopen_record(breaker, &probe, unknown[i]) == HALFOPEN_ERROR_ARGUMENT);
  }
  CHECK(count_recorded_calls(breaker) == 0);
  CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
}

TEST(every_state_and_status_has_a_description) {
  CHECK(strings_equal(halfopen_state_name(HALFOPEN_STATE_FORCED_CLOSED), "forced_closed"));
  CHECK(strings_equal(halfopen_state_name(HALFOPEN_STATE_FORCED_CLOSED + 1), "unknown"));
  CHECK(strings_equal(halfopen_state_name(UINT32_MAX), "unknown"));
  const char *unknown = halfopen_status_text(INT32_MIN);
  CHECK(strings_equal(halfopen_status_text(INT32_MAX), unknown));
  CHECK(!strings_equal(halfopen_status_text(HALFOPEN_NONE), unknown));
  for (halfopen_status status = HALFOPEN_ERROR_INTERNAL; status <= HALFOPEN_REJECTED_FORCED;
       status++) {
    CHECK(!strings_equal(halfopen_status_text(status), unknown));
  }
}

TEST(invalid_utf8_is_rejected) {
  // An invalid byte, a truncated character, an overlong NUL, a surrogate, and one past U+10FFFF.
  const char *invalid[] = {"\xFF", "5\xC2", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"};
  halfopen_config *config = halfopen_config_new();
  for (size_t i = 0; i < COUNT_OF(invalid); i++) {
    halfopen_error error = {};
    CHECK(halfopen_config_set(config, invalid[i], "5s", nullptr) == HALFOPEN_ERROR_UTF8);
    CHECK(halfopen_config_set(config, "open_for", invalid[i], &error) == HALFOPEN_ERROR_UTF8);
    CHECK(strstr(error.message, "UTF-8"));
  }
  halfopen_config_free(config);
}

TEST(long_message_is_truncated_at_a_character_boundary) {
  halfopen_config *config = halfopen_config_new();
  for (size_t prefix_length = 0; prefix_length < 3; prefix_length++) {
    char name[3000] = {};
    memset(name, 'x', prefix_length);
    for (size_t i = prefix_length; i < 2000; i += strlen("€")) memcpy(name + i, "€", sizeof "€");
    halfopen_error error;
    memset(&error, 'x', sizeof error);
    CHECK(halfopen_config_set(config, name, "1", &error) == HALFOPEN_ERROR_CONFIG);
    CHECK(memchr(error.message, '\0', sizeof error.message));
    CHECK(halfopen_config_set(config, error.message, "1", nullptr) != HALFOPEN_ERROR_UTF8);
  }
  halfopen_config_free(config);
}

TEST(invalid_setting_is_named_and_changes_nothing) {
  halfopen_config *config = halfopen_config_new();
  halfopen_error error;
  halfopen_breaker *breaker;
  CHECK_OK(halfopen_config_set(config, "probes", "2", &error));
  CHECK(halfopen_config_set(config, "probes", "", &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error.message, "probes"));
  CHECK_OK(halfopen_config_set(config, "probe_failures", "2", &error));
  CHECK(halfopen_breaker_new(config, nullptr, &breaker, &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(breaker == nullptr && strstr(error.message, "probe_failures"));
  CHECK_OK(halfopen_config_set(config, "probe_failures", "1", &error));
  CHECK_OK(halfopen_breaker_new(config, nullptr, &breaker, &error));
  halfopen_breaker_free(breaker);
  halfopen_config_free(config);
}

// A struct that is too small is not written. A larger one, from a later header, keeps its tail.
#define CHECK_SIZES(function, type)                                           \
  do {                                                                        \
    struct {                                                                  \
      type known;                                                             \
      uint64_t appended;                                                      \
    } out, before;                                                            \
    memset(&out, 0xAB, sizeof out);                                           \
    for (uint32_t size = 0; size < sizeof(type); size++) {                    \
      out.known.size = size;                                                  \
      memcpy(&before, &out, sizeof out);                                      \
      CHECK(function(breaker, &out.known) == HALFOPEN_ERROR_ARGUMENT);        \
      CHECK(!memcmp(&out, &before, sizeof out));                              \
    }                                                                         \
    out.known.size = sizeof out;                                              \
    CHECK_OK(function(breaker, &out.known));                                  \
    CHECK(out.known.size == sizeof(type) && out.appended == before.appended); \
  } while (false)

TEST(output_size_is_validated_and_limits_the_write) {
  BREAKER("probes", "1");
  CHECK_OK(halfopen_queue_events(breaker));
  CHECK_OK(halfopen_trip(breaker, SECOND));
  CHECK_SIZES(halfopen_take_snapshot, halfopen_snapshot);
  CHECK_SIZES(halfopen_next_event, halfopen_event);
  CHECK_SIZES(halfopen_share, halfopen_shared);
  CHECK_SIZES(halfopen_find_shortcut, halfopen_shortcut);
}

TEST(maximum_durations_do_not_overflow) {
  BREAKER("probes", "1");
  CHECK_OK(halfopen_clock_advance(clock, SECOND));
  CHECK_OK(halfopen_trip(breaker, UINT64_MAX));
  CHECK(halfopen_retry_after_ns(breaker) >= SECOND * 86'400 * 30);
  CHECK_OK(halfopen_clock_advance(clock, UINT64_MAX));
  CHECK(halfopen_clock_elapsed_ns(clock) > SECOND * 86'400 * 30);
}

TEST(breaker_outlives_its_clock) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_breaker *breaker = create_breaker(clock, SETTINGS());
  CHECK_OK(halfopen_trip(breaker, 3 * SECOND));
  CHECK_OK(halfopen_clock_advance(clock, SECOND));
  CHECK(halfopen_clock_elapsed_ns(clock) == SECOND);
  halfopen_clock_free(clock);
  CHECK(halfopen_retry_after_ns(breaker) == 2 * SECOND);
  halfopen_breaker_free(breaker);
}

TEST(snapshot_reports_window_counts_and_rates) {
  BREAKER("min_calls", "4", "slow_rate", "90%", "slow_after", "1s");
  CHECK(isnan(get_snapshot(breaker).failure_rate) && isnan(get_snapshot(breaker).slow_rate));
  halfopen_permit slow[] = {acquire_permit(breaker), acquire_permit(breaker)};
  CHECK_OK(halfopen_clock_advance(clock, 2 * SECOND));
  for (size_t i = 0; i < COUNT_OF(slow); i++)
    CHECK_OK(halfopen_record(breaker, &slow[i], HALFOPEN_SUCCESS));
  for (int i = 0; i < 4; i++) record_call(breaker, HALFOPEN_SUCCESS);
  for (int i = 0; i < 3; i++) record_call(breaker, HALFOPEN_IGNORED);
  record_call(breaker, HALFOPEN_FAILURE);
  acquire_permit(breaker);
  halfopen_snapshot snapshot = get_snapshot(breaker);
  CHECK(snapshot.window_calls == 7 && snapshot.window_traffic == 8);
  CHECK(snapshot.window_failures == 1 && snapshot.failure_rate == 0.125);
  CHECK(snapshot.window_slow == 2 && snapshot.slow_rate == 0.25);
  CHECK(snapshot.successes == 6 && snapshot.failures == 1 && snapshot.ignored == 3);
}

static void check_rejections(const halfopen_breaker *breaker, halfopen_status expected_status,
                             halfopen_state state, int call_count) {
  halfopen_permit permit;
  halfopen_state actual_state;
  while (call_count--) CHECK(halfopen_try_acquire(breaker, &permit) == expected_status);
  CHECK_OK(halfopen_get_state(breaker, &actual_state));
  CHECK(actual_state == state && get_snapshot(breaker).state == state);
}

TEST(each_rejection_has_its_status_and_is_counted) {
  BREAKER("ramp", "1h");
  CHECK_OK(halfopen_trip(breaker, SECOND));
  check_rejections(breaker, HALFOPEN_REJECTED_OPEN, HALFOPEN_STATE_OPEN, 1);
  CHECK(get_snapshot(breaker).retry_after_ns == SECOND);
  CHECK_OK(halfopen_clock_advance(clock, SECOND));
  halfopen_permit probe = acquire_permit(breaker);
  check_rejections(breaker, HALFOPEN_REJECTED_PROBING, HALFOPEN_STATE_HALF_OPEN, 2);
  CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
  uint64_t ramping_count = 0;
  for (int i = 0; i < 100; i++) {
    ramping_count += halfopen_try_acquire(breaker, &probe) == HALFOPEN_REJECTED_RAMPING;
  }
  CHECK_OK(halfopen_force_open(breaker));
  check_rejections(breaker, HALFOPEN_REJECTED_FORCED, HALFOPEN_STATE_FORCED_OPEN, 3);
  halfopen_snapshot snapshot = get_snapshot(breaker);
  CHECK(snapshot.rejected_open == 1 && snapshot.rejected_probing == 2 &&
        snapshot.rejected_forced == 3);
  CHECK(snapshot.rejected_ramping == ramping_count && ramping_count > 50);
  CHECK(snapshot.transitions == 4 && halfopen_retry_after_ns(breaker) == 0);
}

// Keyed breakers, standalone and in a policy.

#include "fixture.h"

static void record_key_call(const halfopen_keyed *keyed, const char *key, size_t len,
                            halfopen_outcome outcome) {
  halfopen_keyed_permit permit;
  CHECK_OK(halfopen_keyed_try_acquire(keyed, key, len, &permit, nullptr));
  CHECK_OK(halfopen_keyed_record(keyed, &permit, outcome));
}

static halfopen_snapshot get_key_snapshot(const halfopen_keyed *keyed, const char *key,
                                          size_t len) {
  halfopen_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_keyed_take_key_snapshot(keyed, key, len, &snapshot));
  return snapshot;
}

static halfopen_keyed_snapshot get_keyed_snapshot(const halfopen_keyed *keyed) {
  halfopen_keyed_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_keyed_take_snapshot(keyed, &snapshot));
  return snapshot;
}

static halfopen_notice pop_keyed_notice(const halfopen_keyed *keyed) {
  halfopen_notice notice = {.size = sizeof notice};
  CHECK_OK(halfopen_keyed_next_notice(keyed, &notice));
  return notice;
}

TEST(one_key_opens_and_recovers_independently) {
  KEYED("consecutive_failures", "1", "open_for", "5s", "open_jitter", "0%", "probes", "1");
  record_key_call(keyed, KEY("acme"), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("globex"), HALFOPEN_SUCCESS);
  halfopen_keyed_permit permit;
  uint64_t remaining_ns;
  CHECK(halfopen_keyed_try_acquire(keyed, KEY("acme"), &permit, &remaining_ns) ==
        HALFOPEN_REJECTED_OPEN);
  CHECK(remaining_ns == 5 * SECOND &&
        get_key_snapshot(keyed, KEY("acme")).retry_after_ns == remaining_ns);
  CHECK(halfopen_keyed_record(keyed, &permit, HALFOPEN_SUCCESS) == HALFOPEN_ERROR_PERMIT);
  CHECK(get_key_snapshot(keyed, KEY("globex")).window_calls == 1);

  halfopen_keyed_snapshot snapshot = get_keyed_snapshot(keyed);
  CHECK(snapshot.keys == 2 && snapshot.open_keys == 1 && snapshot.parent == HALFOPEN_STATE_CLOSED);
  CHECK(snapshot.all.successes == 1 && snapshot.all.failures == 1 &&
        snapshot.all.rejected_open == 1);

  CHECK_OK(halfopen_clock_advance(clock, remaining_ns));
  record_key_call(keyed, KEY("acme"), HALFOPEN_SUCCESS);
  CHECK(get_key_snapshot(keyed, KEY("acme")).state == HALFOPEN_STATE_CLOSED);
}

TEST(keyed_probe_is_recorded_once_and_only_on_its_breaker) {
  KEYED("probes", "1");
  halfopen_keyed *other = create_keyed(clock, SETTINGS());
  CHECK_OK(halfopen_keyed_control(keyed, KEY("a"), HALFOPEN_ORDER_TRIP, SECOND));
  CHECK_OK(halfopen_clock_advance(clock, 2 * SECOND));
  halfopen_keyed_permit permit;
  CHECK_OK(halfopen_keyed_try_acquire(keyed, KEY("a"), &permit, nullptr));
  CHECK(halfopen_keyed_record(other, &permit, HALFOPEN_FAILURE) == HALFOPEN_ERROR_PERMIT);
  CHECK(halfopen_keyed_record(keyed, &permit, 99) == HALFOPEN_ERROR_ARGUMENT);
  for (size_t word = 0; word < COUNT_OF(permit.words); word++) {
    halfopen_keyed_permit corrupted = permit;
    corrupted.words[word] ^= 1 << 20;
    CHECK(halfopen_keyed_record(keyed, &corrupted, HALFOPEN_FAILURE) == HALFOPEN_ERROR_PERMIT);
  }
  halfopen_keyed_permit copy = permit;
  CHECK_OK(halfopen_keyed_record(keyed, &permit, HALFOPEN_SUCCESS));
  CHECK(halfopen_keyed_record(keyed, &copy, HALFOPEN_SUCCESS) == HALFOPEN_ERROR_PERMIT);
  CHECK(halfopen_keyed_record(keyed, &permit, HALFOPEN_SUCCESS) == HALFOPEN_ERROR_PERMIT);
  CHECK(get_keyed_snapshot(keyed).all.successes == 1 &&
        get_keyed_snapshot(keyed).all.failures == 0);
  halfopen_keyed_free(other);
}

TEST(key_accepts_arbitrary_bytes) {
  KEYED("consecutive_failures", "1");
  record_key_call(keyed, KEY(""), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("a"), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("a\0b"), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("\xff"), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("\xfe"), HALFOPEN_FAILURE);
  record_key_call(keyed, KEY("z\xc3\xbcrich"), HALFOPEN_FAILURE);
  CHECK(get_keyed_snapshot(keyed).open_keys == 6);
  halfopen_snapshot none = {.size = sizeof none};
  CHECK(halfopen_keyed_take_key_snapshot(keyed, KEY("a\0c"), &none) == HALFOPEN_NONE);
}

TEST(each_order_changes_its_key_and_queues_a_notice) {
  KEYED("max_keys", "1");
  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  const halfopen_order orders[] = {HALFOPEN_ORDER_TRIP, HALFOPEN_ORDER_FORCE_OPEN,
                                   HALFOPEN_ORDER_FORCE_CLOSED, HALFOPEN_ORDER_RESET};
  const halfopen_state states[] = {HALFOPEN_STATE_OPEN, HALFOPEN_STATE_FORCED_OPEN,
                                   HALFOPEN_STATE_FORCED_CLOSED, HALFOPEN_STATE_CLOSED};
  for (size_t i = 0; i < COUNT_OF(orders); i++) {
    CHECK_OK(halfopen_keyed_control(keyed, KEY("acme"), orders[i], SECOND));
    CHECK(get_key_snapshot(keyed, KEY("acme")).state == states[i]);
    halfopen_notice notice = pop_keyed_notice(keyed);
    CHECK(notice.kind == HALFOPEN_NOTICE_EVENT && notice.source == HALFOPEN_SOURCE_KEY);
    CHECK(notice.event.to == states[i] && strings_equal(notice.key, "acme") && !*notice.name);
  }
  halfopen_notice none = {.size = sizeof none};
  CHECK(halfopen_keyed_next_notice(keyed, &none) == HALFOPEN_NONE);
  CHECK(halfopen_keyed_control(keyed, KEY("acme"), 4, 0) == HALFOPEN_ERROR_ARGUMENT);
  CHECK(halfopen_keyed_control(keyed, KEY("b"), HALFOPEN_ORDER_TRIP, 1) == HALFOPEN_ERROR_FULL);
}

TEST(excess_keys_use_the_overflow_breaker_until_one_is_evicted) {
  KEYED("max_keys", "1", "consecutive_failures", "1");
  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  halfopen_keyed_permit evicted_permit;
  CHECK_OK(halfopen_keyed_try_acquire(keyed, KEY("a"), &evicted_permit, nullptr));
  record_key_call(keyed, KEY("b"), HALFOPEN_FAILURE);
  CHECK(pop_keyed_notice(keyed).source == HALFOPEN_SOURCE_OVERFLOW);
  CHECK(get_keyed_snapshot(keyed).overflow_calls == 1);
  CHECK(get_keyed_snapshot(keyed).all.state == HALFOPEN_STATE_OPEN);

  CHECK_OK(halfopen_clock_advance(clock, 120 * SECOND));
  record_key_call(keyed, KEY("b"), HALFOPEN_SUCCESS);
  CHECK_OK(halfopen_keyed_record(keyed, &evicted_permit, HALFOPEN_FAILURE));
  CHECK(get_keyed_snapshot(keyed).evictions == 1 && get_keyed_snapshot(keyed).all.failures == 2);
  CHECK(get_key_snapshot(keyed, KEY("b")).state == HALFOPEN_STATE_CLOSED);
}

TEST(many_failing_keys_open_the_parent) {
  KEYED("parent_keys", "3");
  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  for (const char *key = "abc"; *key; key++) record_key_call(keyed, key, 1, HALFOPEN_FAILURE);
  CHECK(pop_keyed_notice(keyed).source == HALFOPEN_SOURCE_PARENT);
  CHECK(get_keyed_snapshot(keyed).parent == HALFOPEN_STATE_OPEN);
  halfopen_keyed_permit permit;
  CHECK(halfopen_keyed_try_acquire(keyed, KEY("d"), &permit, nullptr) == HALFOPEN_REJECTED_OPEN);
}

TEST(keyed_reload_applies_to_existing_keys_and_keeps_their_permits) {
  KEYED("probes", "1");
  halfopen_keyed_permit permit;
  CHECK_OK(halfopen_keyed_try_acquire(keyed, KEY("a"), &permit, nullptr));
  CONFIG(invalid, "timeout", "1s");
  CONFIG(strict, "consecutive_failures", "1");
  halfopen_error error;
  CHECK(halfopen_keyed_reload(keyed, invalid, &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error.message, "timeout: ") && strstr(error.message, "policy"));
  CHECK_OK(halfopen_keyed_reload(keyed, strict, nullptr));
  CHECK_OK(halfopen_keyed_record(keyed, &permit, HALFOPEN_SUCCESS));
  record_key_call(keyed, KEY("a"), HALFOPEN_FAILURE);
  CHECK(get_key_snapshot(keyed, KEY("a")).state == HALFOPEN_STATE_OPEN);
}

TEST(request_copies_its_key) {
  POLICY("consecutive_failures", "1");
  char key[] = "acme";
  REQUEST(failing, HALFOPEN_STEP_ATTEMPT, .key_data = key, .key_len = 4);
  key[0] = 'A';
  CHECK(halfopen_call_report(failing, HALFOPEN_VERDICT_FAILURE, nullptr) == HALFOPEN_STEP_STOPPED);
  REQUEST(same_key, HALFOPEN_STEP_STOPPED, .key_data = "acme", .key_len = 4);
  CHECK(get_stop_reason(same_key).guard == HALFOPEN_GUARD_BREAKER);
  REQUEST(other, HALFOPEN_STEP_ATTEMPT, .key_data = key, .key_len = 4);
  CALL(keyless, 0, HALFOPEN_STEP_ATTEMPT);
  CHECK(get_key_snapshot(halfopen_policy_keys(policy), KEY("acme")).state == HALFOPEN_STATE_OPEN);
}

TEST(parent_handle_reads_and_controls_the_parent) {
  KEYED();
  CHECK(halfopen_keyed_get_parent(keyed) == nullptr);
  CONFIG(with_parent, "parent_keys", "3");
  CHECK_OK(halfopen_keyed_reload(keyed, with_parent, nullptr));
  const halfopen_breaker *parent = halfopen_keyed_get_parent(keyed);
  CHECK(parent && parent == halfopen_keyed_get_parent(keyed));

  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  CHECK_OK(halfopen_force_open(parent));
  CHECK(pop_keyed_notice(keyed).source == HALFOPEN_SOURCE_PARENT);
  CHECK(get_snapshot(parent).state == HALFOPEN_STATE_FORCED_OPEN);
  halfopen_keyed_permit permit;
  CHECK(halfopen_keyed_try_acquire(keyed, KEY("a"), &permit, nullptr) == HALFOPEN_REJECTED_FORCED);
  CHECK_OK(halfopen_reset(parent));
  record_key_call(keyed, KEY("a"), HALFOPEN_SUCCESS);

  // The handle stays valid, and is returned again, when a reload disables and enables the parent.
  CONFIG(without_parent);
  CHECK_OK(halfopen_keyed_reload(keyed, without_parent, nullptr));
  CHECK(!halfopen_keyed_get_parent(keyed) && get_snapshot(parent).state == HALFOPEN_STATE_CLOSED);
  CHECK_OK(halfopen_keyed_reload(keyed, with_parent, nullptr));
  CHECK(halfopen_keyed_get_parent(keyed) == parent);
  CHECK_OK(halfopen_trip(parent, SECOND));
  CHECK(get_keyed_snapshot(keyed).parent == HALFOPEN_STATE_OPEN);
}

TEST(key_list_starts_with_non_closed_keys_and_outlives_the_breaker) {
  halfopen_keyed *keyed = create_keyed(nullptr, SETTINGS());
  record_key_call(keyed, KEY("a\0b"), HALFOPEN_SUCCESS);
  CHECK_OK(halfopen_keyed_control(keyed, KEY("open"), HALFOPEN_ORDER_FORCE_OPEN, 0));
  SCOPED(list) complete = nullptr;
  SCOPED(list) limited = nullptr;
  CHECK_OK(halfopen_keyed_list_keys(keyed, SIZE_MAX, &complete));
  CHECK_OK(halfopen_keyed_list_keys(keyed, 1, &limited));
  halfopen_keyed_free(keyed);
  CHECK(halfopen_list_get_count(complete) == 2 && halfopen_list_get_count(limited) == 1);

  halfopen_text key;
  halfopen_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_list_get_name(limited, 0, &key));
  CHECK_OK(halfopen_list_get_snapshot(limited, 0, &snapshot));
  CHECK(text_equals(key, "open") && snapshot.state == HALFOPEN_STATE_FORCED_OPEN);
  CHECK_OK(halfopen_list_get_name(complete, 1, &key));
  CHECK_OK(halfopen_list_get_snapshot(complete, 1, &snapshot));
  CHECK(key.len == 3 && memcmp(key.data, "a\0b", 3) == 0 && snapshot.window_calls == 1);
  CHECK(halfopen_list_get_name(complete, 2, &key) == HALFOPEN_NONE);
  CHECK(halfopen_list_get_snapshot(complete, 2, &snapshot) == HALFOPEN_NONE);
}

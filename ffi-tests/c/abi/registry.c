// Registries: files, reloads, watches, notices and metrics.

#include <unistd.h>

#include "fixture.h"

#define FILE_WITH_BULKHEAD(slot_count) "[policies.fraud]\nbulkhead = " #slot_count "\n"

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static halfopen_notice wait_for_notice(const halfopen_registry *registry) {
  halfopen_notice notice = {.size = sizeof notice};
  WAIT_UNTIL(halfopen_registry_next_notice(registry, &notice) == HALFOPEN_OK);
  return notice;
}

TEST(reload_preserves_state_and_permits) {
  BREAKER("probes", "1");
  halfopen_permit permit = acquire_permit(breaker);
  CONFIG(invalid, "probes", "1", "probe_failures", "1");
  CONFIG(strict, "consecutive_failures", "1");
  halfopen_error error;
  CHECK(halfopen_breaker_reload(breaker, invalid, &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error.message, "probe_failures"));
  CHECK_OK(halfopen_breaker_reload(breaker, strict, nullptr));
  CHECK_OK(halfopen_record(breaker, &permit, HALFOPEN_SUCCESS));
  record_call(breaker, HALFOPEN_FAILURE);
  uint64_t remaining_ns = halfopen_retry_after_ns(breaker);
  CONFIG(short_wait, "open_for", "1ms");
  CHECK_OK(halfopen_breaker_reload(breaker, short_wait, nullptr));
  CHECK(remaining_ns > SECOND && halfopen_retry_after_ns(breaker) == remaining_ns &&
        count_recorded_calls(breaker) == 2);
}

TEST(policy_handles_share_the_wake_queue) {
  POLICY("bulkhead", "1", "bulkhead_queue", "1");
  halfopen_registry *registry = halfopen_registry_new(nullptr);
  CHECK_OK(halfopen_registry_add_policy(registry, "fraud", policy, nullptr));
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);
  CALL(queued, 0, HALFOPEN_STEP_QUEUE);
  CHECK(halfopen_call_watch(queued, 7) == HALFOPEN_NONE);
  CONFIG(larger, "bulkhead", "2");
  CHECK_OK(halfopen_policy_reload(policy, larger, nullptr));
  uint64_t token;
  CHECK_OK(halfopen_policy_next_wake(get_policy(registry, "fraud"), &token));
  halfopen_registry_free(registry);
  CHECK(token == 7 && halfopen_call_resume(queued, nullptr) == HALFOPEN_STEP_ATTEMPT);
}

TEST(load_updates_a_borrowed_policy_atomically) {
  REGISTRY();
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", FILE_WITH_BULKHEAD(5), nullptr));
  const halfopen_policy *policy = get_policy(registry, "fraud");
  CALL(running, 0, HALFOPEN_STEP_ATTEMPT);

  halfopen_error error;
  const char *invalid = FILE_WITH_BULKHEAD(6) "[policies.ledger]\ntimeout = 5\n";
  CHECK(halfopen_registry_load_text(registry, "a.toml", invalid, &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error.message, "a.toml:4: policy \"ledger\": timeout: expected a duration"));
  CHECK(halfopen_registry_load(registry, "no/such.toml", &error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error.message, "no/such.toml: No such file"));
  CHECK(halfopen_registry_load_text(registry, "a.toml", "\xff", nullptr) == HALFOPEN_ERROR_UTF8);
  CHECK(get_counters(policy).bulkhead_limit == 5);

  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", FILE_WITH_BULKHEAD(7), nullptr));
  CHECK(get_policy(registry, "fraud") == policy && get_counters(policy).bulkhead_limit == 7);
  CHECK(halfopen_call_report(running, HALFOPEN_VERDICT_SUCCESS, nullptr) == HALFOPEN_STEP_DONE);

  const halfopen_policy *out;
  CHECK(halfopen_registry_policy(registry, "fruad", &out, &error) == HALFOPEN_ERROR_NAME);
  CHECK(!out && strstr(error.message, "did you mean \"fraud\""));
}

TEST(watch_sends_a_notice_for_each_file_change) {
  REGISTRY();
  char path[] = "target/c/watched-XXXXXX";
  CHECK(close(mkstemp(path)) == 0);
  CHECK(halfopen_registry_watch(registry, path, nullptr) == HALFOPEN_ERROR_CONFIG);
  write_file(path, FILE_WITH_BULKHEAD(5));
  CHECK_OK(halfopen_registry_load(registry, path, nullptr));
  CHECK_OK(halfopen_registry_queue_notices(registry));
  CHECK_OK(halfopen_registry_watch(registry, path, nullptr));
  // A failed watch leaves the previous one running.
  CHECK(halfopen_registry_watch(registry, "no/such.toml", nullptr) == HALFOPEN_ERROR_CONFIG);

  SCOPED(queue) queue = halfopen_queue_new();
  halfopen_subscription subscription;
  CHECK_OK(halfopen_registry_subscribe(
      registry, SIZED(halfopen_subscriber, .queue = queue, .token = 7), &subscription));
  write_file(path, FILE_WITH_BULKHEAD(6));
  halfopen_notice subscribed = {.size = sizeof subscribed};
  WAIT_UNTIL(halfopen_queue_pop(queue, &subscribed) == HALFOPEN_OK);
  CHECK(subscribed.kind == HALFOPEN_NOTICE_LOADED && subscribed.token == 7);
  CHECK_OK(halfopen_registry_unsubscribe(registry, subscription));
  halfopen_notice notice = wait_for_notice(registry);
  CHECK(notice.kind == HALFOPEN_NOTICE_LOADED && strlen(notice.text) == 12);
  CHECK(unlink(path) == 0);
  notice = wait_for_notice(registry);
  CHECK(notice.kind == HALFOPEN_NOTICE_REFUSED && strstr(notice.text, "No such file"));
  CHECK(get_counters(get_policy(registry, "fraud")).bulkhead_limit == 6);
  CHECK_OK(halfopen_registry_watch(registry, nullptr, nullptr));
  CHECK(is_queue_empty(queue));
}

TEST(registered_objects_outlive_their_handles_and_send_named_notices) {
  REGISTRY();
  const char *defaults[] = {nullptr};
  halfopen_breaker *breaker = create_breaker(clock, defaults);
  halfopen_keyed *keyed = create_keyed(clock, defaults);
  halfopen_policy *policy = create_policy(clock, defaults);
  CHECK_OK(halfopen_registry_add_breaker(registry, "plain", breaker, nullptr));
  CHECK_OK(halfopen_registry_queue_notices(registry));
  CHECK_OK(halfopen_registry_queue_notices(registry));
  CHECK_OK(halfopen_registry_add_keyed(registry, "tenants", keyed, nullptr));
  CHECK_OK(halfopen_registry_add_policy(registry, "fraud", policy, nullptr));
  CHECK(halfopen_registry_add_policy(registry, "plain", policy, nullptr) == HALFOPEN_ERROR_NAME);
  CHECK(halfopen_registry_add_breaker(registry, "", breaker, nullptr) == HALFOPEN_ERROR_NAME);

  CHECK_OK(halfopen_force_open(breaker));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("acme"), HALFOPEN_ORDER_FORCE_OPEN, 0));
  halfopen_breaker_free(breaker);
  halfopen_keyed_free(keyed);
  halfopen_policy_free(policy);
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(get_policy(registry, "fraud"))));

  const char *expected[][2] = {{"plain", ""}, {"tenants", "acme"}, {"fraud", ""}};
  halfopen_notice notice;
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    notice = wait_for_notice(registry);
    CHECK(strings_equal(notice.name, expected[i][0]) && strings_equal(notice.key, expected[i][1]));
    CHECK(notice.source == (*notice.key ? HALFOPEN_SOURCE_KEY : HALFOPEN_SOURCE_BREAKER));
    CHECK(notice.event.to == HALFOPEN_STATE_FORCED_OPEN);
  }
  CHECK(halfopen_registry_next_notice(registry, &notice) == HALFOPEN_NONE);
}

static void check_labels(const halfopen_metrics *metrics, size_t family_index, size_t row_index,
                         const halfopen_row *row) {
  halfopen_text name, value;
  for (size_t i = 0; i < row->labels; i++) {
    CHECK_OK(halfopen_metrics_get_label(metrics, family_index, row_index, i, &name, &value));
    CHECK(name.data == row->label_names[i].data && name.len == row->label_names[i].len);
    CHECK(value.data == row->label_values[i].data && value.len == row->label_values[i].len);
  }
  CHECK(halfopen_metrics_get_label(metrics, family_index, row_index, row->labels, &name, &value) ==
        HALFOPEN_NONE);
}

TEST(metric_rows_match_the_text_and_outlive_the_registry) {
  halfopen_registry *registry = halfopen_registry_new(nullptr);
  CHECK_OK(
      halfopen_registry_load_text(registry, "a.toml", "[policies.'a\"b']\nbulkhead = 5", nullptr));
  halfopen_metrics *metrics;
  CHECK_OK(halfopen_registry_metrics(registry, &metrics));
  halfopen_registry_free(registry);

  size_t line_count = 0, kind_counts[3] = {}, limit_count = 0;
  halfopen_metric_family family = {.size = sizeof family};
  halfopen_row row = {.size = sizeof row};
  for (size_t i = 0; halfopen_metrics_family(metrics, i, &family) != HALFOPEN_NONE; i++) {
    CHECK(halfopen_metrics_row(metrics, i, family.rows, &row) == HALFOPEN_NONE);
    CHECK_OK(halfopen_metrics_row(metrics, i, family.rows - 1, &row));
    CHECK(family.help.len > 0);
    CHECK(text_equals(row.suffix, family.kind == HALFOPEN_METRIC_HISTOGRAM ? "_count" : ""));
    if (text_equals(family.name, "halfopen_bulkhead_limit")) {
      CHECK(family.kind == HALFOPEN_METRIC_GAUGE && row.value == 5 && row.labels == 1);
      CHECK(text_equals(row.label_names[0], "name") && text_equals(row.label_values[0], "a\"b"));
      limit_count++;
    }
    check_labels(metrics, i, family.rows - 1, &row);
    kind_counts[family.kind]++;
    line_count += 2 + family.rows;
  }
  CHECK(limit_count == 1 && kind_counts[HALFOPEN_METRIC_COUNTER] &&
        kind_counts[HALFOPEN_METRIC_HISTOGRAM] == 1);

  halfopen_text text;
  CHECK_OK(halfopen_metrics_prometheus_text(metrics, &text));
  char *exposition = strndup(text.data, text.len);
  CHECK(strstr(exposition, "\nhalfopen_bulkhead_limit{name=\"a\\\"b\"} 5\n"));
  for (const char *cursor = exposition; *cursor; cursor++) line_count -= *cursor == '\n';
  CHECK(line_count == 0);
  free(exposition);
  halfopen_metrics_free(metrics);
}

TEST(policy_list_is_sorted_and_omits_standalone_breakers) {
  REGISTRY();
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", "[policies.z]\n[policies.a]", nullptr));
  SCOPED(breaker) breaker = create_breaker(clock, SETTINGS());
  CHECK_OK(halfopen_registry_add_breaker(registry, "b", breaker, nullptr));
  SCOPED(list) list = nullptr;
  CHECK_OK(halfopen_registry_list_policies(registry, &list));
  halfopen_text first, second;
  CHECK_OK(halfopen_list_get_name(list, 0, &first));
  CHECK_OK(halfopen_list_get_name(list, 1, &second));
  CHECK(halfopen_list_get_count(list) == 2 && text_equals(first, "a") && text_equals(second, "z"));
  CHECK(halfopen_list_get_snapshot(list, 0, SIZED(halfopen_snapshot)) == HALFOPEN_NONE);
}

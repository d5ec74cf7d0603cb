// NULL in every pointer argument of reloads, keyed breakers, registries, lists and metrics.

#include "fixture.h"

TEST(null_in_reload) {
  CONFIG(config, "probes", "2");
  CHECK_NULL_ERROR(halfopen_breaker_reload(nullptr, config, nullptr));
  CHECK_NULL_ERROR(halfopen_policy_reload(nullptr, config, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_reload(nullptr, config, nullptr));
  POLICY("probes", "1");
  CHECK_NULL_ERROR(halfopen_policy_reload(policy, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_breaker_reload(halfopen_policy_breaker(policy), nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_reload(halfopen_policy_keys(policy), nullptr, nullptr));
}

TEST(null_keyed) {
  halfopen_keyed_free(nullptr);
  CHECK(halfopen_policy_keys(nullptr) == nullptr);
  CHECK(halfopen_keyed_get_parent(nullptr) == nullptr);
  halfopen_keyed_permit permit = {};
  halfopen_keyed *out = (halfopen_keyed *)&permit;
  CHECK_NULL_ERROR(halfopen_keyed_new(nullptr, nullptr, &out, nullptr));
  CHECK(out == nullptr);
  CHECK_NULL_ERROR(halfopen_keyed_try_acquire(nullptr, KEY("a"), &permit, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_record(nullptr, &permit, HALFOPEN_SUCCESS));
  CHECK_NULL_ERROR(halfopen_keyed_control(nullptr, KEY("a"), HALFOPEN_ORDER_RESET, 0));
  CHECK_NULL_ERROR(halfopen_keyed_take_key_snapshot(nullptr, KEY("a"), SIZED(halfopen_snapshot)));
  CHECK_NULL_ERROR(halfopen_keyed_take_snapshot(nullptr, SIZED(halfopen_keyed_snapshot)));
  CHECK_NULL_ERROR(halfopen_keyed_queue_notices(nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_next_notice(nullptr, SIZED(halfopen_notice)));
}

TEST(null_argument_leaves_a_keyed_breaker_unchanged) {
  CONFIG(config, "probes", "2");
  CHECK_NULL_ERROR(halfopen_keyed_new(config, nullptr, nullptr, nullptr));
  KEYED("probes", "1");
  CHECK_NULL_ERROR(
      halfopen_keyed_try_acquire(keyed, nullptr, 0, &(halfopen_keyed_permit){}, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_try_acquire(keyed, KEY("a"), nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_record(keyed, nullptr, HALFOPEN_SUCCESS));
  CHECK_NULL_ERROR(halfopen_keyed_control(keyed, nullptr, 0, HALFOPEN_ORDER_FORCE_OPEN, 0));
  CHECK_NULL_ERROR(halfopen_keyed_take_key_snapshot(keyed, nullptr, 0, SIZED(halfopen_snapshot)));
  CHECK_NULL_ERROR(halfopen_keyed_take_key_snapshot(keyed, KEY("a"), nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_take_snapshot(keyed, nullptr));
  halfopen_keyed_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(halfopen_keyed_take_snapshot(keyed, &snapshot));
  CHECK(snapshot.keys == 0);

  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("a"), HALFOPEN_ORDER_FORCE_OPEN, 0));
  CHECK_NULL_ERROR(halfopen_keyed_next_notice(keyed, nullptr));
  CHECK_OK(halfopen_keyed_next_notice(keyed, SIZED(halfopen_notice)));
}

TEST(null_registry) {
  halfopen_registry_free(nullptr);
  halfopen_registry_free(halfopen_registry_new(nullptr));
  POLICY("probes", "1");
  const halfopen_policy *out = policy;
  CHECK_NULL_ERROR(halfopen_registry_policy(nullptr, "a", &out, nullptr));
  CHECK(out == nullptr);
  CHECK_NULL_ERROR(halfopen_registry_load(nullptr, "a.toml", nullptr));
  CHECK_NULL_ERROR(halfopen_registry_load_text(nullptr, "a.toml", "[policies.a]", nullptr));
  CHECK_NULL_ERROR(halfopen_registry_watch(nullptr, "a.toml", nullptr));
  CHECK_NULL_ERROR(halfopen_registry_add_policy(nullptr, "a", policy, nullptr));
  CHECK_NULL_ERROR(
      halfopen_registry_add_breaker(nullptr, "a", halfopen_policy_breaker(policy), nullptr));
  CHECK_NULL_ERROR(
      halfopen_registry_add_keyed(nullptr, "a", halfopen_policy_keys(policy), nullptr));
  CHECK_NULL_ERROR(halfopen_registry_queue_notices(nullptr));
  CHECK_NULL_ERROR(halfopen_registry_next_notice(nullptr, SIZED(halfopen_notice)));
}

TEST(null_argument_leaves_a_registry_unchanged) {
  REGISTRY();
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", "[policies.a]", nullptr));
  const halfopen_policy *policy = get_policy(registry, "a");
  CHECK_NULL_ERROR(
      halfopen_registry_policy(registry, nullptr, &(const halfopen_policy *){}, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_policy(registry, "a", nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_load(registry, nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_load_text(registry, nullptr, "[policies.b]", nullptr));
  CHECK_NULL_ERROR(halfopen_registry_load_text(registry, "a.toml", nullptr, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_add_policy(registry, nullptr, policy, nullptr));
  CHECK_NULL_ERROR(halfopen_registry_add_policy(registry, "b", nullptr, nullptr));
  CHECK_NULL_ERROR(
      halfopen_registry_add_breaker(registry, nullptr, halfopen_policy_breaker(policy), nullptr));
  CHECK_NULL_ERROR(halfopen_registry_add_breaker(registry, "b", nullptr, nullptr));
  CHECK_NULL_ERROR(
      halfopen_registry_add_keyed(registry, nullptr, halfopen_policy_keys(policy), nullptr));
  CHECK_NULL_ERROR(halfopen_registry_add_keyed(registry, "b", nullptr, nullptr));
  CHECK_OK(halfopen_registry_watch(registry, nullptr, nullptr));

  CHECK_OK(halfopen_registry_queue_notices(registry));
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(policy)));
  CHECK_NULL_ERROR(halfopen_registry_next_notice(registry, nullptr));
  CHECK_OK(halfopen_registry_next_notice(registry, SIZED(halfopen_notice)));
  CHECK_OK(halfopen_registry_add_policy(registry, "b", policy, nullptr));
}

TEST(null_metrics) {
  REGISTRY();
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", "[policies.a]", nullptr));
  halfopen_metrics *metrics;
  CHECK_OK(halfopen_registry_metrics(registry, &metrics));
  halfopen_metrics *out = metrics;
  CHECK_NULL_ERROR(halfopen_registry_metrics(nullptr, &out));
  CHECK(out == nullptr);
  CHECK_NULL_ERROR(halfopen_registry_metrics(registry, nullptr));
  CHECK_NULL_ERROR(halfopen_metrics_prometheus_text(nullptr, &(halfopen_text){}));
  CHECK_NULL_ERROR(halfopen_metrics_prometheus_text(metrics, nullptr));
  CHECK_NULL_ERROR(halfopen_metrics_family(nullptr, 0, SIZED(halfopen_metric_family)));
  CHECK_NULL_ERROR(halfopen_metrics_family(metrics, 0, nullptr));
  CHECK_NULL_ERROR(halfopen_metrics_row(nullptr, 0, 0, SIZED(halfopen_row)));
  CHECK_NULL_ERROR(halfopen_metrics_row(metrics, 0, 0, nullptr));
  halfopen_text text;
  CHECK_NULL_ERROR(halfopen_metrics_get_label(nullptr, 0, 0, 0, &text, &(halfopen_text){}));
  CHECK_NULL_ERROR(halfopen_metrics_get_label(metrics, 0, 0, 0, nullptr, &text));
  CHECK_NULL_ERROR(halfopen_metrics_get_label(metrics, 0, 0, 0, &text, nullptr));
  halfopen_metrics_free(nullptr);
  halfopen_metrics_free(metrics);
}

TEST(null_list) {
  REGISTRY();
  SCOPED(keyed) keyed = create_keyed(clock, SETTINGS());
  SCOPED(list) list = nullptr;
  CHECK_OK(halfopen_registry_list_policies(registry, &list));
  halfopen_list *policies = list, *keys = list;
  CHECK_NULL_ERROR(halfopen_registry_list_policies(nullptr, &policies));
  CHECK_NULL_ERROR(halfopen_keyed_list_keys(nullptr, 1, &keys));
  CHECK(!policies && !keys);
  CHECK_NULL_ERROR(halfopen_registry_list_policies(registry, nullptr));
  CHECK_NULL_ERROR(halfopen_keyed_list_keys(keyed, 1, nullptr));
  CHECK_NULL_ERROR(halfopen_list_get_name(nullptr, 0, &(halfopen_text){}));
  CHECK_NULL_ERROR(halfopen_list_get_name(list, 0, nullptr));
  CHECK_NULL_ERROR(halfopen_list_get_snapshot(nullptr, 0, SIZED(halfopen_snapshot)));
  CHECK_NULL_ERROR(halfopen_list_get_snapshot(list, 0, nullptr));
  CHECK(halfopen_list_get_count(nullptr) == 0);
  halfopen_list_free(nullptr);
}

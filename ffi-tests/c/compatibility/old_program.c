// A program compiled against the first released header, and run against the current library. It
// calls every function in that header.
//
// Each struct ends at an inaccessible page, so the program crashes if the library reads or writes
// past the released size. AddressSanitizer alone would miss that: the library is not instrumented.

#define _DEFAULT_SOURCE  // For MAP_ANONYMOUS.

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../check.h"
#include "halfopen-0.1.0.h"

static constexpr uint64_t SECOND = 1'000'000'000;

#define CHECK_OK(status) CHECK((status) == HALFOPEN_OK)
#define GUARDED(type) ((type *)allocate_guarded(sizeof(type)))
#define SIZED(type) ((type *)set_size(GUARDED(type), sizeof(type)))

// Returns `size` zero bytes that are directly followed by a guard page. They are never unmapped.
static void *allocate_guarded(size_t size) {
  size_t page_size = sysconf(_SC_PAGESIZE);
  char *pages =
      mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(size <= page_size && pages != MAP_FAILED);
  CHECK(mprotect(pages + page_size, page_size, PROT_NONE) == 0);
  return pages + page_size - size;
}

static void *set_size(void *sized_struct, uint32_t size) {
  return memcpy(sized_struct, &size, sizeof size);
}

static halfopen_config *create_config(const char *name, const char *value) {
  halfopen_config *config = halfopen_config_new();
  CHECK_OK(halfopen_config_set(config, name, value, GUARDED(halfopen_error)));
  return config;
}

static void copy_event(const halfopen_event *event, void *out) { *(halfopen_event *)out = *event; }

TEST(stateless_functions_return_the_released_values) {
  CHECK(halfopen_abi_version() == HALFOPEN_ABI_VERSION);
  CHECK(strcmp(halfopen_status_text(HALFOPEN_OK), "ok") == 0);
  CHECK(strcmp(halfopen_state_name(HALFOPEN_STATE_FORCED_CLOSED), "forced_closed") == 0);
  CHECK(strcmp(halfopen_cause_name(HALFOPEN_CAUSE_ORDERED), "ordered") == 0);
  CHECK(
      halfopen_verdict_http(503, "2", "1", "1") ==
      (HALFOPEN_VERDICT_BACK_OFF | HALFOPEN_VERDICT_RETRIED | 2000 << HALFOPEN_VERDICT_WAIT_SHIFT));
  CHECK(halfopen_verdict_grpc(14, "-1", nullptr, nullptr) ==
        (HALFOPEN_VERDICT_FAILURE | HALFOPEN_VERDICT_WITHOUT_RETRY));
  CHECK(halfopen_is_idempotent("POST", "key") && !halfopen_is_idempotent("POST", nullptr));
}

TEST(breaker_functions_use_the_released_structs) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_config *config = create_config("consecutive_failures", "1");
  auto error = GUARDED(halfopen_error);
  CHECK(halfopen_config_set(config, "probes", "0", error) == HALFOPEN_ERROR_CONFIG);
  CHECK(strstr(error->message, "probes"));
  halfopen_breaker *breaker;
  CHECK_OK(halfopen_breaker_new(config, clock, &breaker, error));
  CHECK_OK(halfopen_breaker_reload(breaker, config, error));
  halfopen_event received;
  CHECK_OK(halfopen_on_event(breaker, copy_event, &received));
  CHECK_OK(halfopen_queue_events(breaker));

  auto permit = GUARDED(halfopen_permit);
  CHECK_OK(halfopen_try_acquire(breaker, permit));
  CHECK_OK(halfopen_record(breaker, permit, HALFOPEN_FAILURE));
  auto shared = SIZED(halfopen_shared);
  auto shortcut = SIZED(halfopen_shortcut);
  CHECK_OK(halfopen_share(breaker, shared));
  CHECK_OK(halfopen_find_shortcut(breaker, shortcut));
  CHECK(shared->size == sizeof *shared && *shared->events != 0 && shared->seal != 0);
  CHECK(shortcut->size == sizeof *shortcut && shortcut->state == *shared->state);
  CHECK(shortcut->status == HALFOPEN_REJECTED_OPEN && shortcut->on_success == -1);
  auto event = SIZED(halfopen_event);
  CHECK_OK(halfopen_next_event(breaker, event));
  CHECK(event->size == sizeof *event && event->cause == HALFOPEN_CAUSE_CONSECUTIVE_FAILURES);
  CHECK(strstr(event->text, "open") && strcmp(event->text, received.text) == 0);

  CHECK_OK(halfopen_trip(breaker, 60 * SECOND));
  CHECK_OK(halfopen_clock_advance(clock, SECOND));
  CHECK(halfopen_clock_elapsed_ns(clock) == SECOND &&
        halfopen_retry_after_ns(breaker) == 59 * SECOND);
  CHECK_OK(halfopen_force_open(breaker));
  CHECK_OK(halfopen_reset(breaker));
  CHECK_OK(halfopen_force_closed(breaker));
  auto state = GUARDED(halfopen_state);
  auto snapshot = SIZED(halfopen_snapshot);
  CHECK_OK(halfopen_get_state(breaker, state));
  CHECK_OK(halfopen_take_snapshot(breaker, snapshot));
  CHECK(*state == HALFOPEN_STATE_FORCED_CLOSED && snapshot->size == sizeof *snapshot);
  CHECK(snapshot->failures == 1 && snapshot->transitions == received.sequence);
  CHECK(halfopen_footprint(breaker) > 0);
  halfopen_breaker_free(breaker);
  halfopen_config_free(config);
  halfopen_clock_free(clock);
}

TEST(keyed_functions_use_the_released_structs) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_config *config = create_config("min_calls", "1");
  halfopen_keyed *keyed;
  CHECK_OK(halfopen_keyed_new(config, clock, &keyed, nullptr));
  CHECK_OK(halfopen_keyed_reload(keyed, config, nullptr));
  auto permit = GUARDED(halfopen_keyed_permit);
  CHECK_OK(halfopen_keyed_try_acquire(keyed, "a", 1, permit, nullptr));
  CHECK_OK(halfopen_keyed_record(keyed, permit, HALFOPEN_SUCCESS));
  CHECK_OK(halfopen_keyed_try_acquire_known(keyed, "a", 1, permit, nullptr));
  auto shortcut = SIZED(halfopen_keyed_shortcut);
  CHECK_OK(halfopen_keyed_find_shortcut(keyed, "a", 1, shortcut));
  CHECK(shortcut->size == sizeof *shortcut &&
        *shortcut->conditions[0].word == shortcut->conditions[0].value);
  CHECK_OK(halfopen_keyed_record(keyed, &shortcut->permit, HALFOPEN_SUCCESS));

  // halfopen_notice has grown since this release. The second call reuses the struct.
  CHECK_OK(halfopen_keyed_queue_notices(keyed));
  auto notice = SIZED(halfopen_notice);
  for (const char *key = "bc"; *key; key++) {
    CHECK_OK(halfopen_keyed_control(keyed, key, 1, HALFOPEN_ORDER_FORCE_OPEN, 0));
    CHECK(*halfopen_keyed_notices(keyed) != 0);
    CHECK_OK(halfopen_keyed_next_notice(keyed, notice));
    CHECK(notice->size == sizeof *notice && notice->event.to == HALFOPEN_STATE_FORCED_OPEN);
    CHECK(notice->source == HALFOPEN_SOURCE_KEY && notice->key[0] == *key);
  }

  auto key_snapshot = SIZED(halfopen_snapshot);
  auto snapshot = SIZED(halfopen_keyed_snapshot);
  CHECK_OK(halfopen_keyed_take_key_snapshot(keyed, "a", 1, key_snapshot));
  CHECK_OK(halfopen_keyed_take_snapshot(keyed, snapshot));
  CHECK(key_snapshot->window_calls == 2 && snapshot->open_keys == 2 &&
        snapshot->all.transitions == 2);
  CHECK(snapshot->size == sizeof *snapshot && snapshot->all.size == sizeof snapshot->all);
  halfopen_keyed_free(keyed);
  halfopen_config_free(config);
  halfopen_clock_free(clock);
}

static halfopen_verdict return_failure(uint64_t, void *) { return HALFOPEN_VERDICT_FAILURE; }

TEST(policy_functions_use_the_released_structs) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_config *config = create_config("bulkhead", "1");
  halfopen_policy *policy;
  CHECK_OK(halfopen_policy_new(config, clock, &policy, nullptr));
  CHECK_OK(halfopen_config_set(config, "bulkhead_queue", "1", nullptr));
  CHECK_OK(halfopen_policy_reload(policy, config, nullptr));
  auto request = SIZED(halfopen_request);
  *request = (halfopen_request){sizeof *request, 0, HALFOPEN_PRIORITY_HIGH, SECOND, "acme", 4};
  auto stopped = SIZED(halfopen_stopped);
  CHECK(halfopen_policy_call(policy, request, return_failure, nullptr, stopped) ==
        HALFOPEN_STEP_STOPPED);
  CHECK(stopped->size == sizeof *stopped && stopped->guard == HALFOPEN_GUARD_DEPENDENCY);
  CHECK_OK(halfopen_keyed_take_key_snapshot(halfopen_policy_keys(policy), "acme", 4,
                                            SIZED(halfopen_snapshot)));

  halfopen_call *running, *queued;
  uint64_t duration_ns, token;
  CHECK(halfopen_call_begin(policy, request, &running, &duration_ns) == HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_begin(policy, nullptr, &queued, nullptr) == HALFOPEN_STEP_QUEUE);
  CHECK(duration_ns == SECOND && halfopen_call_watch(queued, 7) == HALFOPEN_NONE);
  CHECK_OK(halfopen_call_commit(running));
  CHECK(*halfopen_policy_wakes(policy) != 0);
  CHECK(halfopen_policy_next_wake(policy, &token) == HALFOPEN_OK && token == 7);
  CHECK(halfopen_call_report(running, HALFOPEN_VERDICT_SUCCESS, nullptr) == HALFOPEN_STEP_DONE);
  CHECK(halfopen_call_wait(queued, nullptr) == HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_resume(queued, nullptr) == HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_give_up(queued) == HALFOPEN_STEP_STOPPED);
  CHECK(halfopen_call_cancel(queued) == HALFOPEN_STEP_STOPPED);
  CHECK_OK(halfopen_call_stopped(queued, stopped));
  CHECK(stopped->guard == HALFOPEN_GUARD_CANCELLED && strstr(stopped->text, "cancelled"));
  halfopen_call_end(running);
  halfopen_call_end(queued);

  auto snapshot = SIZED(halfopen_policy_snapshot);
  CHECK_OK(halfopen_policy_take_snapshot(policy, snapshot));
  CHECK(snapshot->size == sizeof *snapshot && snapshot->answered == 1);
  CHECK(snapshot->stopped[HALFOPEN_GUARD_CANCELLED] == 1);
  halfopen_policy_free(policy);
  halfopen_config_free(config);
  halfopen_clock_free(clock);
}

TEST(registry_functions_use_the_released_structs) {
  halfopen_registry *registry = halfopen_registry_new(nullptr);
  auto error = GUARDED(halfopen_error);
  CHECK(halfopen_registry_load(registry, "no/such.toml", error) == HALFOPEN_ERROR_CONFIG);
  CHECK(halfopen_registry_watch(registry, "no/such.toml", error) == HALFOPEN_ERROR_CONFIG);
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", "[policies.a]", error));
  const halfopen_policy *policy;
  CHECK_OK(halfopen_registry_policy(registry, "a", &policy, error));
  CHECK_OK(halfopen_registry_queue_notices(registry));
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(policy)));
  auto notice = SIZED(halfopen_notice);
  CHECK_OK(halfopen_registry_next_notice(registry, notice));
  CHECK(notice->size == sizeof *notice && strcmp(notice->name, "a") == 0);
  CHECK_OK(halfopen_registry_add_policy(registry, "b", policy, error));
  CHECK_OK(halfopen_registry_add_breaker(registry, "c", halfopen_policy_breaker(policy), error));
  CHECK_OK(halfopen_registry_add_keyed(registry, "d", halfopen_policy_keys(policy), error));

  halfopen_metrics *metrics;
  auto text = GUARDED(halfopen_text);
  auto family = SIZED(halfopen_metric_family);
  auto row = SIZED(halfopen_row);
  CHECK_OK(halfopen_registry_metrics(registry, &metrics));
  CHECK_OK(halfopen_metrics_prometheus_text(metrics, text));
  CHECK_OK(halfopen_metrics_family(metrics, 0, family));
  CHECK_OK(halfopen_metrics_row(metrics, 0, family->rows - 1, row));
  CHECK(text->len > 0 && family->size == sizeof *family && row->size == sizeof *row);
  CHECK(row->labels > 0 && strncmp(row->label_names[0].data, "name", row->label_names[0].len) == 0);
  halfopen_metrics_free(metrics);
  halfopen_registry_free(registry);
}

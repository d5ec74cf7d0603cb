// The declarations of halfopen.h in release 0.1.0, without comments. Never edit this file.
#ifndef HALFOPEN_H
#define HALFOPEN_H
#include <stddef.h>
#include <stdint.h>
#define HALFOPEN_SHED_HEADER "halfopen-shed"
#define HALFOPEN_RETRIED_HEADER "halfopen-retried"
#define HALFOPEN_ABI_VERSION 1
#define HALFOPEN_IDEMPOTENT 1
#define HALFOPEN_INBOUND 2
#define HALFOPEN_FOREVER 18446744073709551615ull
#define HALFOPEN_VERDICT_WAIT_SHIFT 8
typedef struct halfopen_breaker halfopen_breaker;
typedef struct halfopen_call halfopen_call;
typedef struct halfopen_clock halfopen_clock;
typedef struct halfopen_config halfopen_config;
typedef struct halfopen_keyed halfopen_keyed;
typedef struct halfopen_metrics halfopen_metrics;
typedef struct halfopen_policy halfopen_policy;
typedef struct halfopen_registry halfopen_registry;
typedef int32_t halfopen_status;
typedef uint32_t halfopen_priority;
typedef struct halfopen_request {
  uint32_t size;
  uint32_t flags;
  halfopen_priority priority;
  int64_t within_ns;
  const char *key_data;
  size_t key_len;
} halfopen_request;
typedef uint64_t halfopen_verdict;
typedef halfopen_verdict (*halfopen_attempt)(uint64_t timeout_ns, void *context);
typedef uint32_t halfopen_guard;
typedef struct halfopen_stopped {
  uint32_t size;
  halfopen_guard guard;
  uint32_t never_sent;
  uint32_t attempts;
  uint32_t timed_out;
  uint32_t retried;
  uint64_t retry_after_ns;
  char text[128];
} halfopen_stopped;
typedef struct halfopen_error {
  char message[512];
} halfopen_error;
typedef uint32_t halfopen_cause;
typedef uint32_t halfopen_state;
typedef struct halfopen_event {
  uint32_t size;
  halfopen_state from;
  halfopen_state to;
  halfopen_cause cause;
  uint64_t sequence;
  uint64_t wait_ns;
  uint64_t count;
  uint64_t total;
  char text[160];
} halfopen_event;
typedef void (*halfopen_listener)(const struct halfopen_event *event, void *context);
typedef struct halfopen_keyed_permit {
  uint64_t words[8];
  uint64_t seal;
} halfopen_keyed_permit;
typedef uint32_t halfopen_outcome;
typedef uint32_t halfopen_order;
typedef struct halfopen_snapshot {
  uint32_t size;
  halfopen_state state;
  uint64_t retry_after_ns;
  uint64_t window_calls;
  uint64_t window_failures;
  uint64_t window_slow;
  uint64_t window_traffic;
  double failure_rate;
  double slow_rate;
  uint64_t successes;
  uint64_t failures;
  uint64_t ignored;
  uint64_t rejected_open;
  uint64_t rejected_probing;
  uint64_t rejected_ramping;
  uint64_t rejected_forced;
  uint64_t transitions;
} halfopen_snapshot;
typedef struct halfopen_keyed_snapshot {
  uint32_t size;
  halfopen_state parent;
  uint64_t keys;
  uint64_t open_keys;
  uint64_t evictions;
  uint64_t overflow_calls;
  struct halfopen_snapshot all;
} halfopen_keyed_snapshot;
typedef uint32_t halfopen_notice_kind;
typedef uint32_t halfopen_source;
typedef struct halfopen_notice {
  uint32_t size;
  halfopen_notice_kind kind;
  struct halfopen_event event;
  halfopen_source source;
  char name[256];
  char key[256];
  char text[512];
} halfopen_notice;
typedef struct halfopen_text {
  const char *data;
  size_t len;
} halfopen_text;
typedef uint32_t halfopen_metric_kind;
typedef struct halfopen_metric_family {
  uint32_t size;
  halfopen_metric_kind kind;
  struct halfopen_text name;
  struct halfopen_text help;
  size_t rows;
} halfopen_metric_family;
typedef struct halfopen_row {
  uint32_t size;
  uint32_t labels;
  struct halfopen_text suffix;
  struct halfopen_text label_names[4];
  struct halfopen_text label_values[4];
  double value;
} halfopen_row;
typedef struct halfopen_permit {
  uint64_t state;
  uint64_t started;
  uint64_t lease;
  uint64_t seal;
} halfopen_permit;
typedef struct halfopen_policy_snapshot {
  uint32_t size;
  uint32_t bulkhead_limit;
  uint64_t bulkhead_active;
  uint64_t bulkhead_queued;
  uint64_t in_flight;
  uint64_t first_attempts;
  uint64_t retries;
  uint64_t timeouts;
  uint64_t answered;
  uint64_t stopped[8];
} halfopen_policy_snapshot;
typedef struct halfopen_shared {
  uint32_t size;
  uint32_t lane_count;
  uint64_t lane_stride;
  uint64_t *lanes;
  const uint64_t *state;
  const uint64_t *gate;
  const uint64_t *clock;
  const uint64_t *events;
  uint64_t seal;
} halfopen_shared;
typedef struct halfopen_shortcut {
  uint32_t size;
  halfopen_status status;
  uint64_t state;
  uint64_t gate;
  uint64_t clock;
  uint64_t holds_for_ns;
  uint32_t check_clock;
  int32_t on_arrival;
  int32_t on_success;
} halfopen_shortcut;
typedef struct halfopen_condition {
  const uint64_t *word;
  uint64_t value;
} halfopen_condition;
typedef struct halfopen_keyed_shortcut {
  uint32_t size;
  uint32_t timeless;
  struct halfopen_condition conditions[3];
  uint64_t holds_for_ns;
  uint64_t *on_arrival;
  uint64_t *on_success;
  struct halfopen_keyed_permit permit;
} halfopen_keyed_shortcut;
#define HALFOPEN_PRIORITY_NORMAL 0
#define HALFOPEN_PRIORITY_LOW 1
#define HALFOPEN_PRIORITY_HIGH 2
#define HALFOPEN_GUARD_DEPENDENCY 0
#define HALFOPEN_GUARD_TIMEOUT 1
#define HALFOPEN_GUARD_DEADLINE 2
#define HALFOPEN_GUARD_BUDGET 3
#define HALFOPEN_GUARD_BREAKER 4
#define HALFOPEN_GUARD_BULKHEAD 5
#define HALFOPEN_GUARD_SHEDDING 6
#define HALFOPEN_GUARD_CANCELLED 7
#define HALFOPEN_CAUSE_FAILURE_RATE 0
#define HALFOPEN_CAUSE_QUIET_FAILURE_RATE 1
#define HALFOPEN_CAUSE_SLOW_RATE 2
#define HALFOPEN_CAUSE_FAILURE_COUNT 3
#define HALFOPEN_CAUSE_CONSECUTIVE_FAILURES 4
#define HALFOPEN_CAUSE_WAIT_OVER 5
#define HALFOPEN_CAUSE_PROBES_PASSED 6
#define HALFOPEN_CAUSE_PROBES_FAILED 7
#define HALFOPEN_CAUSE_TRIPPED 8
#define HALFOPEN_CAUSE_FORCED 9
#define HALFOPEN_CAUSE_RESET 10
#define HALFOPEN_CAUSE_PEER_PASSED 11
#define HALFOPEN_CAUSE_PEER_FAILED 12
#define HALFOPEN_CAUSE_ORDERED 13
#define HALFOPEN_ORDER_RESET 0
#define HALFOPEN_ORDER_TRIP 1
#define HALFOPEN_ORDER_FORCE_OPEN 2
#define HALFOPEN_ORDER_FORCE_CLOSED 3
#define HALFOPEN_METRIC_COUNTER 0
#define HALFOPEN_METRIC_GAUGE 1
#define HALFOPEN_METRIC_HISTOGRAM 2
#define HALFOPEN_NOTICE_EVENT 0
#define HALFOPEN_NOTICE_LOADED 1
#define HALFOPEN_NOTICE_REFUSED 2
#define HALFOPEN_SOURCE_BREAKER 0
#define HALFOPEN_SOURCE_KEY 1
#define HALFOPEN_SOURCE_OVERFLOW 2
#define HALFOPEN_SOURCE_PARENT 3
#define HALFOPEN_SUCCESS 0
#define HALFOPEN_FAILURE 1
#define HALFOPEN_IGNORED 2
#define HALFOPEN_STATE_CLOSED 0
#define HALFOPEN_STATE_OPEN 1
#define HALFOPEN_STATE_HALF_OPEN 2
#define HALFOPEN_STATE_FORCED_OPEN 3
#define HALFOPEN_STATE_FORCED_CLOSED 4
#define HALFOPEN_OK 0
#define HALFOPEN_REJECTED_OPEN 1
#define HALFOPEN_REJECTED_PROBING 2
#define HALFOPEN_REJECTED_RAMPING 3
#define HALFOPEN_REJECTED_FORCED 4
#define HALFOPEN_STEP_ATTEMPT 10
#define HALFOPEN_STEP_SLEEP 11
#define HALFOPEN_STEP_QUEUE 12
#define HALFOPEN_STEP_DONE 13
#define HALFOPEN_STEP_STOPPED 14
#define HALFOPEN_NONE 100
#define HALFOPEN_ERROR_NULL -1
#define HALFOPEN_ERROR_ARGUMENT -2
#define HALFOPEN_ERROR_UTF8 -3
#define HALFOPEN_ERROR_CONFIG -4
#define HALFOPEN_ERROR_PERMIT -5
#define HALFOPEN_ERROR_INTERNAL -6
#define HALFOPEN_ERROR_NAME -7
#define HALFOPEN_ERROR_FULL -8
#define HALFOPEN_VERDICT_SUCCESS 0
#define HALFOPEN_VERDICT_FAILURE 1
#define HALFOPEN_VERDICT_IGNORED 2
#define HALFOPEN_VERDICT_TIMEOUT 3
#define HALFOPEN_VERDICT_UNREACHABLE 4
#define HALFOPEN_VERDICT_BACK_OFF 5
#define HALFOPEN_VERDICT_CONFLICT 6
#define HALFOPEN_VERDICT_WITHOUT_RETRY 8
#define HALFOPEN_VERDICT_RETRIED 16
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
uint32_t halfopen_abi_version(void);
halfopen_status halfopen_policy_call(const struct halfopen_policy *policy,
                                     const struct halfopen_request *request,
                                     halfopen_attempt attempt,
                                     void *context,
                                     struct halfopen_stopped *stopped);
halfopen_status halfopen_breaker_new(const struct halfopen_config *config,
                                     const struct halfopen_clock *clock,
                                     struct halfopen_breaker **out,
                                     struct halfopen_error *error);
halfopen_status halfopen_breaker_reload(const struct halfopen_breaker *breaker,
                                        const struct halfopen_config *config,
                                        struct halfopen_error *error);
void halfopen_breaker_free(struct halfopen_breaker *breaker);
halfopen_status halfopen_trip(const struct halfopen_breaker *breaker, uint64_t wait_ns);
halfopen_status halfopen_force_open(const struct halfopen_breaker *breaker);
halfopen_status halfopen_force_closed(const struct halfopen_breaker *breaker);
halfopen_status halfopen_reset(const struct halfopen_breaker *breaker);
halfopen_status halfopen_call_begin(const struct halfopen_policy *policy,
                                    const struct halfopen_request *request,
                                    struct halfopen_call **out,
                                    uint64_t *span_ns);
halfopen_status halfopen_call_report(struct halfopen_call *call,
                                     halfopen_verdict verdict,
                                     uint64_t *span_ns);
halfopen_status halfopen_call_commit(struct halfopen_call *call);
halfopen_status halfopen_call_resume(struct halfopen_call *call, uint64_t *span_ns);
halfopen_status halfopen_call_wait(struct halfopen_call *call, uint64_t *span_ns);
halfopen_status halfopen_call_watch(const struct halfopen_call *call, uint64_t token);
halfopen_status halfopen_call_stopped(const struct halfopen_call *call,
                                      struct halfopen_stopped *out);
halfopen_status halfopen_call_cancel(struct halfopen_call *call);
halfopen_status halfopen_call_give_up(struct halfopen_call *call);
void halfopen_call_end(struct halfopen_call *call);
struct halfopen_clock *halfopen_clock_new(void);
halfopen_status halfopen_clock_advance(const struct halfopen_clock *clock, uint64_t span_ns);
uint64_t halfopen_clock_elapsed_ns(const struct halfopen_clock *clock);
void halfopen_clock_free(struct halfopen_clock *clock);
struct halfopen_config *halfopen_config_new(void);
halfopen_status halfopen_config_set(struct halfopen_config *config,
                                    const char *name,
                                    const char *value,
                                    struct halfopen_error *error);
void halfopen_config_free(struct halfopen_config *config);
const char *halfopen_cause_name(halfopen_cause cause);
halfopen_status halfopen_on_event(const struct halfopen_breaker *breaker,
                                  halfopen_listener listener,
                                  void *context);
halfopen_status halfopen_queue_events(const struct halfopen_breaker *breaker);
halfopen_status halfopen_next_event(const struct halfopen_breaker *breaker,
                                    struct halfopen_event *out);
halfopen_status halfopen_keyed_new(const struct halfopen_config *config,
                                   const struct halfopen_clock *clock,
                                   struct halfopen_keyed **out,
                                   struct halfopen_error *error);
halfopen_status halfopen_keyed_reload(const struct halfopen_keyed *keyed,
                                      const struct halfopen_config *config,
                                      struct halfopen_error *error);
void halfopen_keyed_free(struct halfopen_keyed *keyed);
halfopen_status halfopen_keyed_try_acquire(const struct halfopen_keyed *keyed,
                                           const char *key_data,
                                           size_t key_len,
                                           struct halfopen_keyed_permit *permit,
                                           uint64_t *retry_after_ns);
halfopen_status halfopen_keyed_try_acquire_known(const struct halfopen_keyed *keyed,
                                                 const char *key_data,
                                                 size_t key_len,
                                                 struct halfopen_keyed_permit *permit,
                                                 uint64_t *retry_after_ns);
halfopen_status halfopen_keyed_record(const struct halfopen_keyed *keyed,
                                      struct halfopen_keyed_permit *permit,
                                      halfopen_outcome outcome);
halfopen_status halfopen_keyed_control(const struct halfopen_keyed *keyed,
                                       const char *key_data,
                                       size_t key_len,
                                       halfopen_order order,
                                       uint64_t wait_ns);
halfopen_status halfopen_keyed_take_key_snapshot(const struct halfopen_keyed *keyed,
                                                 const char *key_data,
                                                 size_t key_len,
                                                 struct halfopen_snapshot *out);
halfopen_status halfopen_keyed_take_snapshot(const struct halfopen_keyed *keyed,
                                             struct halfopen_keyed_snapshot *out);
halfopen_status halfopen_keyed_queue_notices(const struct halfopen_keyed *keyed);
const uint64_t *halfopen_keyed_notices(const struct halfopen_keyed *keyed);
halfopen_status halfopen_keyed_next_notice(const struct halfopen_keyed *keyed,
                                           struct halfopen_notice *out);
halfopen_status halfopen_registry_metrics(const struct halfopen_registry *registry,
                                          struct halfopen_metrics **out);
void halfopen_metrics_free(struct halfopen_metrics *metrics);
halfopen_status halfopen_metrics_prometheus_text(const struct halfopen_metrics *metrics,
                                                 struct halfopen_text *out);
halfopen_status halfopen_metrics_family(const struct halfopen_metrics *metrics,
                                        size_t family,
                                        struct halfopen_metric_family *out);
halfopen_status halfopen_metrics_row(const struct halfopen_metrics *metrics,
                                     size_t family,
                                     size_t row,
                                     struct halfopen_row *out);
halfopen_status halfopen_registry_queue_notices(const struct halfopen_registry *registry);
halfopen_status halfopen_registry_next_notice(const struct halfopen_registry *registry,
                                              struct halfopen_notice *out);
halfopen_status halfopen_try_acquire(const struct halfopen_breaker *breaker,
                                     struct halfopen_permit *permit);
halfopen_status halfopen_record(const struct halfopen_breaker *breaker,
                                struct halfopen_permit *permit,
                                halfopen_outcome outcome);
uint64_t halfopen_retry_after_ns(const struct halfopen_breaker *breaker);
halfopen_status halfopen_policy_new(const struct halfopen_config *config,
                                    const struct halfopen_clock *clock,
                                    struct halfopen_policy **out,
                                    struct halfopen_error *error);
halfopen_status halfopen_policy_reload(const struct halfopen_policy *policy,
                                       const struct halfopen_config *config,
                                       struct halfopen_error *error);
void halfopen_policy_free(struct halfopen_policy *policy);
const struct halfopen_breaker *halfopen_policy_breaker(const struct halfopen_policy *policy);
const struct halfopen_keyed *halfopen_policy_keys(const struct halfopen_policy *policy);
halfopen_status halfopen_policy_take_snapshot(const struct halfopen_policy *policy,
                                              struct halfopen_policy_snapshot *out);
const uint64_t *halfopen_policy_wakes(const struct halfopen_policy *policy);
halfopen_status halfopen_policy_next_wake(const struct halfopen_policy *policy, uint64_t *token);
struct halfopen_registry *halfopen_registry_new(const struct halfopen_clock *clock);
void halfopen_registry_free(struct halfopen_registry *registry);
halfopen_status halfopen_registry_load(const struct halfopen_registry *registry,
                                       const char *path,
                                       struct halfopen_error *error);
halfopen_status halfopen_registry_load_text(const struct halfopen_registry *registry,
                                            const char *file,
                                            const char *toml,
                                            struct halfopen_error *error);
halfopen_status halfopen_registry_watch(const struct halfopen_registry *registry,
                                        const char *path,
                                        struct halfopen_error *error);
halfopen_status halfopen_registry_policy(const struct halfopen_registry *registry,
                                         const char *name,
                                         const struct halfopen_policy **out,
                                         struct halfopen_error *error);
halfopen_status halfopen_registry_add_policy(const struct halfopen_registry *registry,
                                             const char *name,
                                             const struct halfopen_policy *policy,
                                             struct halfopen_error *error);
halfopen_status halfopen_registry_add_breaker(const struct halfopen_registry *registry,
                                              const char *name,
                                              const struct halfopen_breaker *breaker,
                                              struct halfopen_error *error);
halfopen_status halfopen_registry_add_keyed(const struct halfopen_registry *registry,
                                            const char *name,
                                            const struct halfopen_keyed *keyed,
                                            struct halfopen_error *error);
halfopen_status halfopen_share(const struct halfopen_breaker *breaker, struct halfopen_shared *out);
halfopen_status halfopen_find_shortcut(const struct halfopen_breaker *breaker,
                                       struct halfopen_shortcut *out);
halfopen_status halfopen_keyed_find_shortcut(const struct halfopen_keyed *keyed,
                                             const char *key_data,
                                             size_t key_len,
                                             struct halfopen_keyed_shortcut *out);
uint64_t halfopen_footprint(const struct halfopen_breaker *breaker);
halfopen_status halfopen_take_snapshot(const struct halfopen_breaker *breaker,
                                       struct halfopen_snapshot *out);
halfopen_status halfopen_get_state(const struct halfopen_breaker *breaker, halfopen_state *out);
const char *halfopen_state_name(halfopen_state state);
const char *halfopen_status_text(halfopen_status status);
halfopen_verdict halfopen_verdict_http(uint16_t status,
                                       const char *retry_after,
                                       const char *shed,
                                       const char *retried);
halfopen_verdict halfopen_verdict_grpc(int32_t code,
                                       const char *pushback,
                                       const char *shed,
                                       const char *retried);
uint32_t halfopen_is_idempotent(const char *method, const char *key);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif

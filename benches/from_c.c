// Successful calls from C, through the shared library.

#include <halfopen.h>
#include <stdlib.h>

halfopen_breaker *bench_create_breaker(const char *name, const char *value) {
  halfopen_config *config = halfopen_config_new();
  halfopen_breaker *breaker;
  if (halfopen_config_set(config, name, value, nullptr) ||
      halfopen_breaker_new(config, nullptr, &breaker, nullptr)) {
    abort();
  }
  halfopen_config_free(config);
  return breaker;
}

// Returns the number of calls that were admitted and recorded.
uint64_t bench_run_breaker_calls(const halfopen_breaker *breaker, uint64_t call_count) {
  uint64_t recorded_count = 0;
  for (uint64_t index = 0; index < call_count; index++) {
    halfopen_permit permit;
    if (halfopen_try_acquire(breaker, &permit) == HALFOPEN_OK) {
      recorded_count += halfopen_record(breaker, &permit, HALFOPEN_SUCCESS) == HALFOPEN_OK;
    }
  }
  return recorded_count;
}

halfopen_policy *bench_create_policy() {
  halfopen_config *config = halfopen_config_new();
  halfopen_policy *policy;
  if (halfopen_policy_new(config, nullptr, &policy, nullptr)) abort();
  halfopen_config_free(config);
  return policy;
}

// Returns the number of calls that ended with HALFOPEN_STEP_DONE.
uint64_t bench_run_policy_calls(const halfopen_policy *policy, uint64_t call_count) {
  const halfopen_request request = {.size = sizeof request, .flags = HALFOPEN_IDEMPOTENT};
  uint64_t done_count = 0, timeout_ns;
  for (uint64_t index = 0; index < call_count; index++) {
    halfopen_call *call;
    if (halfopen_call_begin(policy, &request, &call, &timeout_ns) == HALFOPEN_STEP_ATTEMPT) {
      done_count +=
          halfopen_call_report(call, HALFOPEN_VERDICT_SUCCESS, nullptr) == HALFOPEN_STEP_DONE;
    }
    halfopen_call_end(call);
  }
  return done_count;
}

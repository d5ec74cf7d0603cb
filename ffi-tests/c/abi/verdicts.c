// Classification of responses, and the encoding and decoding of a verdict's bits.

#include "fixture.h"

#define WAIT_MS(ms) ((halfopen_verdict)(ms) << HALFOPEN_VERDICT_WAIT_SHIFT)

TEST(http_responses_are_encoded) {
  CHECK(halfopen_verdict_http(404, "5", "1", "1") == HALFOPEN_VERDICT_SUCCESS);
  CHECK(halfopen_verdict_http(409, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_CONFLICT);
  CHECK(halfopen_verdict_http(408, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_TIMEOUT);
  CHECK(halfopen_verdict_http(429, "5", nullptr, nullptr) ==
        (HALFOPEN_VERDICT_BACK_OFF | WAIT_MS(5000)));
  CHECK(halfopen_verdict_http(503, nullptr, "", nullptr) == HALFOPEN_VERDICT_BACK_OFF);
  CHECK(halfopen_verdict_http(500, nullptr, "1", "1") ==
        (HALFOPEN_VERDICT_FAILURE | HALFOPEN_VERDICT_RETRIED));
}

TEST(wait_saturates_at_the_maximum) {
  CHECK(halfopen_verdict_http(500, "99999999999999999999999", nullptr, nullptr) ==
        (HALFOPEN_VERDICT_FAILURE | WAIT_MS(UINT64_MAX)));
}

TEST(non_utf8_header_is_present_and_empty) {
  CHECK(halfopen_verdict_http(503, "\xff", "\xff", nullptr) == HALFOPEN_VERDICT_BACK_OFF);
  CHECK(!halfopen_is_idempotent("\xff", nullptr));
}

TEST(grpc_results_are_encoded) {
  CHECK(halfopen_verdict_grpc(5, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_SUCCESS);
  CHECK(halfopen_verdict_grpc(1, nullptr, nullptr, nullptr) == HALFOPEN_VERDICT_IGNORED);
  CHECK(halfopen_verdict_grpc(4, nullptr, nullptr, "1") ==
        (HALFOPEN_VERDICT_TIMEOUT | HALFOPEN_VERDICT_RETRIED));
  CHECK(halfopen_verdict_grpc(14, "250", "1", nullptr) ==
        (HALFOPEN_VERDICT_BACK_OFF | WAIT_MS(250)));
  CHECK(halfopen_verdict_grpc(14, "-1", nullptr, nullptr) ==
        (HALFOPEN_VERDICT_FAILURE | HALFOPEN_VERDICT_WITHOUT_RETRY));
}

TEST(post_is_idempotent_only_with_a_key) {
  CHECK(!halfopen_is_idempotent("POST", nullptr) && !halfopen_is_idempotent("POST", ""));
  CHECK(halfopen_is_idempotent("POST", "order-7") && halfopen_is_idempotent("PUT", nullptr));
}

TEST(each_kind_is_decoded) {
  struct {
    halfopen_verdict verdict;
    uint64_t successes, failures, answered, timeouts, never_sent;
  } kinds[] = {
      {HALFOPEN_VERDICT_SUCCESS, .successes = 1, .answered = 1},
      {HALFOPEN_VERDICT_FAILURE, .failures = 1},
      {HALFOPEN_VERDICT_IGNORED, .answered = 1},
      {HALFOPEN_VERDICT_TIMEOUT, .failures = 1, .timeouts = 1},
      {HALFOPEN_VERDICT_UNREACHABLE, .failures = 1, .never_sent = 1},
      {HALFOPEN_VERDICT_BACK_OFF, .failures = 0},
  };
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    POLICY("attempts", "1");
    CALL(call, 0, HALFOPEN_STEP_ATTEMPT);
    halfopen_status step = halfopen_call_report(call, kinds[i].verdict, nullptr);
    CHECK(step == (kinds[i].answered ? HALFOPEN_STEP_DONE : HALFOPEN_STEP_STOPPED));
    CHECK(kinds[i].answered || get_stop_reason(call).never_sent == kinds[i].never_sent);
    halfopen_snapshot breaker_snapshot = get_snapshot(halfopen_policy_breaker(policy));
    CHECK(breaker_snapshot.successes == kinds[i].successes &&
          breaker_snapshot.failures == kinds[i].failures);
    CHECK(get_counters(policy).timeouts == kinds[i].timeouts);
  }
}

TEST(each_modifier_is_decoded) {
  POLICY("attempts", "3");
  halfopen_verdict failure = HALFOPEN_VERDICT_FAILURE;
  uint64_t duration_ns;
  CALL(with_wait, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  CHECK(halfopen_call_report(with_wait, failure | WAIT_MS(1500), &duration_ns) ==
        HALFOPEN_STEP_SLEEP);
  CHECK(duration_ns == 1500 * MILLISECOND);
  CALL(with_max_wait, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  halfopen_call_report(with_max_wait, failure | WAIT_MS(UINT64_MAX), nullptr);
  CHECK(get_stop_reason(with_max_wait).retry_after_ns == UINT64_MAX);
  CALL(without_retry, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  halfopen_call_report(without_retry, failure | HALFOPEN_VERDICT_WITHOUT_RETRY, nullptr);
  CHECK(get_stop_reason(without_retry).attempts == 1 && !get_stop_reason(without_retry).retried);
  CALL(retried_downstream, HALFOPEN_IDEMPOTENT, HALFOPEN_STEP_ATTEMPT);
  halfopen_call_report(retried_downstream, failure | HALFOPEN_VERDICT_RETRIED, nullptr);
  CHECK(get_stop_reason(retried_downstream).attempts == 1 &&
        get_stop_reason(retried_downstream).retried);
}

// Looks up the header names as a binding does, and checks that both array formats agree.
// `headers` is a null-terminated array of alternating names and values.
static halfopen_verdict classify_response(halfopen_protocol protocol, int32_t status,
                                          const char **headers) {
  const char *values[16] = {};
  int32_t lengths[COUNT_OF(values)];
  char data[256], *end = data;
  size_t count = 0;
  for (const char *name; (name = halfopen_get_header_name(protocol, count)); count++) {
    CHECK(count < COUNT_OF(values));
    for (const char **header = headers; *header; header += 2) {
      if (strings_equal(header[0], name)) values[count] = header[1];
    }
    lengths[count] = values[count] ? (int32_t)strlen(values[count]) : -1;
    if (values[count]) end = stpcpy(end, values[count]);
  }
  halfopen_verdict verdict = halfopen_classify_response(protocol, status, values, count);
  CHECK(halfopen_classify_response_packed(protocol, status, data, lengths, count) == verdict);
  return verdict;
}

#define CLASSIFY(protocol, status, ...) \
  classify_response(HALFOPEN_PROTOCOL_##protocol, status, (const char *[]){__VA_ARGS__, nullptr})

TEST(generic_classification_reads_the_listed_headers) {
  CHECK(CLASSIFY(HTTP, 200, "retry-after", "5") == HALFOPEN_VERDICT_SUCCESS);
  CHECK(CLASSIFY(HTTP, 503, HALFOPEN_SHED_HEADER, "") == HALFOPEN_VERDICT_BACK_OFF);
  CHECK(CLASSIFY(HTTP, 503, "retry-after", "12", HALFOPEN_RETRIED_HEADER, "3") ==
        (HALFOPEN_VERDICT_FAILURE | HALFOPEN_VERDICT_RETRIED | WAIT_MS(12'000)));
  CHECK(CLASSIFY(HTTP, 500, "grpc-retry-pushback-ms", "5") == HALFOPEN_VERDICT_FAILURE);
  CHECK(CLASSIFY(GRPC, 14, "retry-after", "5") == HALFOPEN_VERDICT_FAILURE);
  CHECK(CLASSIFY(GRPC, 14, "grpc-retry-pushback-ms", "250", HALFOPEN_SHED_HEADER, "\xff") ==
        (HALFOPEN_VERDICT_BACK_OFF | WAIT_MS(250)));
}

TEST(http_status_outside_16_bits_is_a_failure) {
  CHECK(CLASSIFY(HTTP, 65'536 + 200, nullptr) == HALFOPEN_VERDICT_FAILURE);
  CHECK(CLASSIFY(HTTP, 200 - 65'536, nullptr) == HALFOPEN_VERDICT_FAILURE);
}

TEST(headers_from_count_onwards_are_absent) {
  const char *values[] = {"1", "1", "1"};
  const int32_t lengths[] = {1, 1, 1};
  CHECK(halfopen_classify_response(HALFOPEN_PROTOCOL_HTTP, 503, values, 0) ==
        HALFOPEN_VERDICT_FAILURE);
  CHECK(halfopen_classify_response_packed(HALFOPEN_PROTOCOL_HTTP, 503, "111", lengths, 0) ==
        HALFOPEN_VERDICT_FAILURE);
}

TEST(unknown_protocol_has_no_headers_and_no_verdict) {
  halfopen_protocol unknown = HALFOPEN_PROTOCOL_GRPC + 1;
  CHECK(halfopen_get_header_name(unknown, 0) == nullptr);
  CHECK(classify_response(unknown, 200, (const char *[]){nullptr}) == HALFOPEN_VERDICT_INVALID);
}

// Sends one HTTP request through a policy. Requires C23 and libcurl 7.83 or later.
//
//   curl [-t TIMEOUT] [-d BODY] [-k IDEMPOTENCY_KEY] URL
//
// Exits with 0 on a usable response, 1 if the request was never sent, and 2 if its outcome is
// unknown.

#define _POSIX_C_SOURCE 200809L

#include <curl/curl.h>
#include <halfopen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { EXIT_RESPONSE, EXIT_NEVER_SENT, EXIT_OUTCOME_UNKNOWN } exit_code;

static constexpr size_t MAX_KEY_LENGTH = 255;

// A request, and the result of its last attempt.
typedef struct {
  CURL *curl;
  CURLcode curl_code;
  bool was_sent;  // By any attempt.
  long http_status;
  char *body;
  size_t body_size;
} http_transfer;

// libcurl calls this after it connects, and before it sends the request.
static int mark_sent(void *was_sent, char *, char *, int, int) {
  *(bool *)was_sent = true;
  return CURL_PREREQFUNC_OK;
}

// Returns nullptr if the header is absent. Copies the value, which the next lookup invalidates.
static char *copy_header(CURL *curl, const char *name) {
  struct curl_header *header;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) ? nullptr
                                                                    : strdup(header->value);
}

// The library lists the headers that its rules read.
static halfopen_verdict classify_response(CURL *curl, long http_status) {
  size_t header_count = 0;
  while (halfopen_get_header_name(HALFOPEN_PROTOCOL_HTTP, header_count)) header_count++;
  char *values[header_count];
  for (size_t i = 0; i < header_count; i++) {
    values[i] = copy_header(curl, halfopen_get_header_name(HALFOPEN_PROTOCOL_HTTP, i));
  }
  halfopen_verdict verdict = halfopen_classify_response(
      HALFOPEN_PROTOCOL_HTTP, (int32_t)http_status, (const char *const *)values, header_count);
  for (size_t i = 0; i < header_count; i++) free(values[i]);
  return verdict;
}

static halfopen_verdict classify_error(CURLcode code, bool was_sent) {
  if (was_sent)
    return code == CURLE_OPERATION_TIMEDOUT ? HALFOPEN_VERDICT_TIMEOUT : HALFOPEN_VERDICT_FAILURE;
  bool is_invalid_url = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
  return is_invalid_url ? HALFOPEN_VERDICT_IGNORED : HALFOPEN_VERDICT_UNREACHABLE;
}

// Runs one attempt, and replaces the previous attempt's result.
static halfopen_verdict run_attempt(uint64_t timeout_ns, void *context) {
  http_transfer *transfer = context;
  CURL *curl = transfer->curl;
  free(transfer->body);
  *transfer = (http_transfer){
      .curl = curl, .curl_code = CURLE_OUT_OF_MEMORY, .was_sent = transfer->was_sent};
  FILE *body_stream = open_memstream(&transfer->body, &transfer->body_size);
  if (!body_stream) return HALFOPEN_VERDICT_IGNORED;
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, body_stream);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, mark_sent);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &transfer->was_sent);
  // Rounds up, because zero disables the timeout in both libraries.
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)((timeout_ns + 999'999) / 1'000'000));
  transfer->curl_code = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->http_status);
  fclose(body_stream);
  return transfer->curl_code == CURLE_OK ? classify_response(curl, transfer->http_status)
                                         : classify_error(transfer->curl_code, transfer->was_sent);
}

static exit_code send_request(const halfopen_policy *policy, CURL *curl, bool is_idempotent) {
  // libcurl resends a request if a reused connection is already closed. This option does not apply
  // to the connection of a redirect, so redirects are not followed.
  curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)!is_idempotent);
  halfopen_request request = {.size = sizeof request,
                              .flags = is_idempotent ? HALFOPEN_IDEMPOTENT : 0};
  http_transfer transfer = {.curl = curl};
  halfopen_stopped stopped = {.size = sizeof stopped};
  halfopen_status status = halfopen_policy_call(policy, &request, run_attempt, &transfer, &stopped);

  exit_code result = EXIT_OUTCOME_UNKNOWN;
  if (status == HALFOPEN_STEP_STOPPED) {
    fprintf(stderr, "%s\n", stopped.text);  // Run any fallback here.
    result = stopped.never_sent ? EXIT_NEVER_SENT : EXIT_OUTCOME_UNKNOWN;
  } else if (status != HALFOPEN_OK) {
    fprintf(stderr, "%s\n", halfopen_status_text(status));
  } else if (transfer.curl_code != CURLE_OK) {
    fprintf(stderr, "%s\n", curl_easy_strerror(transfer.curl_code));
    result = transfer.was_sent ? EXIT_OUTCOME_UNKNOWN : EXIT_NEVER_SENT;
  } else {
    printf("%ld\n", transfer.http_status);
    fwrite(transfer.body, 1, transfer.body_size, stdout);
    result = EXIT_RESPONSE;
  }
  free(transfer.body);
  return result;
}

// A service creates one policy per dependency, and keeps it for the lifetime of the process.
static halfopen_policy *create_policy(const char *timeout) {
  halfopen_error error;
  halfopen_policy *policy = nullptr;
  halfopen_config *config = halfopen_config_new();
  if (halfopen_config_set(config, "timeout", timeout, &error) != HALFOPEN_OK ||
      halfopen_policy_new(config, nullptr, &policy, &error) != HALFOPEN_OK) {
    fprintf(stderr, "%s\n", error.message);
  }
  halfopen_config_free(config);
  return policy;
}

int main(int argc, char **argv) {
  const char *timeout = "10s", *body = nullptr, *key = nullptr;
  int option;
  while ((option = getopt(argc, argv, "t:d:k:")) != -1 && option != '?') {
    if (option == 't') timeout = optarg;
    if (option == 'd') body = optarg;
    if (option == 'k') key = optarg;
  }
  bool is_invalid_key = key && (strlen(key) > MAX_KEY_LENGTH || strpbrk(key, "\r\n"));
  if (option == '?' || optind != argc - 1 || is_invalid_key) {
    fprintf(stderr, "usage: %s [-t TIMEOUT] [-d BODY] [-k IDEMPOTENCY_KEY] URL\n", argv[0]);
    fprintf(stderr, "IDEMPOTENCY_KEY must be one line of at most %zu bytes\n", MAX_KEY_LENGTH);
    return EXIT_NEVER_SENT;
  }

  char key_header[sizeof "Idempotency-Key: " + MAX_KEY_LENGTH];
  snprintf(key_header, sizeof key_header, "Idempotency-Key: %s", key ? key : "");
  struct curl_slist headers = {.data = key_header};
  halfopen_policy *policy = create_policy(timeout);
  CURL *curl = curl_easy_init();
  exit_code result = EXIT_NEVER_SENT;
  if (policy && curl) {
    curl_easy_setopt(curl, CURLOPT_URL, argv[optind]);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    if (body) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    if (key) curl_easy_setopt(curl, CURLOPT_HTTPHEADER, &headers);
    result = send_request(policy, curl, halfopen_is_idempotent(body ? "POST" : "GET", key));
  }
  curl_easy_cleanup(curl);
  halfopen_policy_free(policy);
  return result;
}

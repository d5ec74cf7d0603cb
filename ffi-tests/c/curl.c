// Runs examples/curl.c against a loopback HTTP server that sends scripted replies.

#include <arpa/inet.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define REPLY(status, headers, body) \
  "HTTP/1.1 " #status " X\r\nConnection: close\r\n" headers "\r\n" body
#define RUN(options, ...) run_example(options, (const char *[]){__VA_ARGS__, nullptr})

// Script entries other than replies. NO_RESPONSE is compared by address.
static const char NO_RESPONSE[] = "hang", DISCONNECT[] = "";

typedef struct {
  int status, request_count;
  double seconds;
  char output[512], last_request[1024];
} run_result;

static double get_time_seconds() {
  struct timespec time;
  CHECK(!clock_gettime(CLOCK_MONOTONIC, &time));
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Every POST here has the body "pay".
static void serve_request(int client, const char *reply, char request[static 1024]) {
  memset(request, 0, 1024);
  for (size_t size = 0; !strstr(request, *request == 'P' ? "\r\n\r\npay" : "\r\n\r\n");) {
    ssize_t read_count = read(client, request + size, 1023 - size);
    CHECK(read_count > 0);
    size += read_count;
  }
  if (reply == NO_RESPONSE) {
    CHECK(read(client, &(char){}, 1) <= 0);
  } else {
    CHECK(write(client, reply, strlen(reply)) == (ssize_t)strlen(reply));
  }
  close(client);
}

// With an empty script, the port is bound and then closed, so connections are refused.
static run_result run_example(const char *options, const char **script) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int server = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(!bind(server, (struct sockaddr *)&address, sizeof address));
  CHECK(!getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
  CHECK(*script ? !listen(server, 8) : !close(server));

  char command[256];
  snprintf(command, sizeof command, "no_proxy='*' target/c/curl %s127.0.0.1:%d 2>&1", options,
           ntohs(address.sin_port));
  run_result result = {.seconds = -get_time_seconds()};
  FILE *example = popen(command, "r");
  CHECK(example);
  struct pollfd descriptors[] = {{fileno(example), POLLIN, 0}, {*script ? server : -1, POLLIN, 0}};
  while (poll(descriptors, 2, -1) > 0 && descriptors[1].revents) {
    CHECK(script[result.request_count]);
    serve_request(accept(server, nullptr, nullptr), script[result.request_count++],
                  result.last_request);
  }
  CHECK(fread(result.output, 1, sizeof result.output - 1, example) > 0);
  int status = pclose(example);
  CHECK(WIFEXITED(status));
  result.status = WEXITSTATUS(status);
  result.seconds += get_time_seconds();
  if (*script) close(server);
  return result;
}

static bool matches_result(run_result result, int status, int request_count, const char *output) {
  bool is_match = result.status == status && result.request_count == request_count &&
                  !strcmp(result.output, output);
  if (!is_match)
    fprintf(stderr, "%d after %d: %s\n", result.status, result.request_count, result.output);
  return is_match;
}

static const char UNKNOWN_AFTER_ONE_ATTEMPT[] =
    "the dependency failed after 1 attempt; the outcome is unknown\n";

TEST(get_is_retried_and_only_the_last_body_is_printed) {
  run_result result = RUN("", REPLY(500, "", "oops"), DISCONNECT, REPLY(200, "", "fine"));
  CHECK(matches_result(result, 0, 3, "200\nfine"));
}

TEST(status_404_is_a_success) {
  CHECK(matches_result(RUN("", REPLY(404, "", "none")), 0, 1, "404\nnone"));
}

TEST(retry_after_delays_or_prevents_the_retry) {
  run_result result = RUN("", REPLY(429, "retry-after: 1\r\n", ""), REPLY(200, "", ""));
  CHECK(matches_result(result, 0, 2, "200\n") && result.seconds >= 1);
  CHECK(matches_result(RUN("", REPLY(503, "Retry-After: 3600\r\n", "")), 2, 1,
                       UNKNOWN_AFTER_ONE_ATTEMPT));
}

TEST(failure_retried_downstream_is_not_retried_again) {
  CHECK(matches_result(RUN("", REPLY(500, "Halfopen-Retried: 1\r\n", "")), 2, 1,
                       UNKNOWN_AFTER_ONE_ATTEMPT));
}

TEST(post_without_a_key_is_sent_once) {
  CHECK(matches_result(RUN("-d pay ", REPLY(503, "", "")), 2, 1, UNKNOWN_AFTER_ONE_ATTEMPT));
  CHECK(matches_result(RUN("-d pay ", DISCONNECT), 2, 1, UNKNOWN_AFTER_ONE_ATTEMPT));
}

TEST(redirect_is_not_followed) {
  CHECK(matches_result(RUN("-d pay ", REPLY(307, "Location: /again\r\n", "")), 0, 1, "307\n"));
}

TEST(truncated_response_leaves_the_outcome_unknown) {
  CHECK(matches_result(RUN("-d pay ", REPLY(200, "Content-Length: 9\r\n", "pai")), 2, 1,
                       UNKNOWN_AFTER_ONE_ATTEMPT));
}

TEST(post_with_a_key_is_retried_with_its_body) {
  run_result result = RUN("-d pay -k order-7 ", REPLY(503, "", ""), REPLY(201, "", ""));
  CHECK(matches_result(result, 0, 2, "201\n") &&
        strstr(result.last_request, "Idempotency-Key: order-7"));
}

TEST(unresponsive_server_times_out) {
  const char *output = "the call timed out after 1 attempt; the outcome is unknown\n";
  CHECK(matches_result(RUN("-t 2s -d pay ", NO_RESPONSE), 2, 1, output));
}

TEST(refused_connection_is_reported_as_never_sent) {
  const char *output = "the dependency failed after 3 attempts; the request was never sent\n";
  CHECK(matches_result(RUN("", nullptr), 1, 0, output));
}

TEST(usage_error_is_reported_and_not_retried) {
  CHECK(matches_result(RUN("htp://", nullptr), 1, 0, "Unsupported protocol\n"));
  CHECK(strstr(RUN("-t 5 ", nullptr).output, "timeout: expected a duration"));
}

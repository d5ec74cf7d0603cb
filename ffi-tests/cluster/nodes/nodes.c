// The node program in C. README.md defines the protocol.
#include <halfopen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  char name[64];
  halfopen_breaker *breaker;
} cluster_node;

static constexpr struct timespec CALL_INTERVAL = {.tv_nsec = 100'000'000};

static halfopen_error error;

static void require_ok(halfopen_status status) {
  if (status != HALFOPEN_OK) {
    fprintf(stderr, "status %d: %s\n", status, error.message);
    exit(EXIT_FAILURE);
  }
}

static void print_event(const halfopen_event *event, void *node_name) {
  const char *to = event->to == HALFOPEN_STATE_OPEN     ? "open"
                   : event->to == HALFOPEN_STATE_CLOSED ? "closed"
                                                        : "other";
  const char *cause = event->cause == HALFOPEN_CAUSE_PEER_PASSED   ? "peer_passed"
                      : event->cause == HALFOPEN_CAUSE_PEER_FAILED ? "peer_failed"
                      : event->cause == HALFOPEN_CAUSE_ORDERED     ? "ordered"
                                                                   : "own";
  printf("event %s %s %s\n", (char *)node_name, to, cause);
}

// Makes one call if the breaker admits it. Returns false at the end of standard input.
[[nodiscard]] static bool call_dependency(cluster_node *node) {
  halfopen_permit permit;
  char response[8];
  if (halfopen_try_acquire(node->breaker, &permit) != HALFOPEN_OK) return true;
  printf("call %s\n", node->name);
  if (!fgets(response, sizeof response, stdin)) return false;
  bool is_ok = strcmp(response, "ok\n") == 0;
  require_ok(halfopen_record(node->breaker, &permit, is_ok ? HALFOPEN_SUCCESS : HALFOPEN_FAILURE));
  return true;
}

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  halfopen_config *config = halfopen_config_new();
  for (int i = 3; i < argc; i++) {
    char *value = strchr(argv[i], '=');
    *value++ = '\0';
    require_ok(halfopen_config_set(config, argv[i], value, &error));
  }
  int node_count = atoi(argv[1]);
  cluster_node *nodes = calloc((size_t)node_count, sizeof *nodes);
  for (int i = 0; i < node_count; i++) {
    snprintf(nodes[i].name, sizeof nodes[i].name, "%s-%d", argv[2], i);
    require_ok(halfopen_config_set(config, "cluster_node", nodes[i].name, &error));
    require_ok(halfopen_breaker_new(config, nullptr, &nodes[i].breaker, &error));
    require_ok(halfopen_on_event(nodes[i].breaker, print_event, nodes[i].name));
  }
  for (bool has_input = true; has_input; nanosleep(&CALL_INTERVAL, nullptr)) {
    for (int i = 0; has_input && i < node_count; i++) has_input = call_dependency(&nodes[i]);
  }
  for (int i = 0; i < node_count; i++) halfopen_breaker_free(nodes[i].breaker);
  free(nodes);
  halfopen_config_free(config);
}

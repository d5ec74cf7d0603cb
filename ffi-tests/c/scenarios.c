// Runs scenario files through the C API. ffi-tests/README.md defines the format.

#include <errno.h>
#include <halfopen.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr uint64_t NS_PER_MS = 1000000;

typedef struct named_permit {
  struct named_permit *next;
  halfopen_permit permit;
  char id[];
} named_permit;

typedef struct {
  halfopen_clock *clock;
  halfopen_breaker *breaker;
  named_permit *permits;  // Newest first, so a reused id shadows the older permit.
} scenario_state;

typedef struct {
  const char *name;
  uint64_t value;
} named_value;

static char failure_message[1024];
static char *rest_of_line;

// Each step returns whether it passed, and on failure stores the reason in `failure_message`.
[[gnu::format(printf, 1, 2)]] static bool report_failure(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(failure_message, sizeof failure_message, format, arguments);
  va_end(arguments);
  return false;
}

static bool check_status(halfopen_status status) {
  return status == HALFOPEN_OK || report_failure("%s", halfopen_status_text(status));
}

static bool strings_equal(const char *word, const char *expected) {
  return strcmp(word, expected) == 0;
}

// Returns the line's next word, or "".
static char *read_word() {
  char *word = rest_of_line + strspn(rest_of_line, " \t");
  rest_of_line = word + strcspn(word, " \t");
  if (*rest_of_line) *rest_of_line++ = '\0';
  return word;
}

// Truncates NAME=VALUE to NAME, and returns VALUE.
static char *split_assignment(char *pair) {
  char *value = pair + strcspn(pair, "=");
  if (*value) *value++ = '\0';
  return value;
}

static bool parse_number(const char *word, uint64_t *out) {
  errno = 0;
  *out = strtoull(word, nullptr, 10);
  return (*word && !word[strspn(word, "0123456789")] && !errno) ||
         report_failure("expected a number");
}

static bool read_duration(uint64_t *duration_ns) {
  if (!parse_number(read_word(), duration_ns)) return false;
  return !ckd_mul(duration_ns, *duration_ns, NS_PER_MS) || report_failure("the duration overflows");
}

static bool read_outcome(halfopen_outcome *out) {
  const char *word = read_word();
  *out = strings_equal(word, "success")   ? HALFOPEN_SUCCESS
         : strings_equal(word, "failure") ? HALFOPEN_FAILURE
                                          : HALFOPEN_IGNORED;
  return *out != HALFOPEN_IGNORED || strings_equal(word, "ignore") ||
         report_failure("unknown outcome");
}

// Checks each remaining NAME=NUMBER against `values`, whose last entry has no name.
static bool check_values(const named_value *values) {
  for (char *name; *(name = read_word());) {
    uint64_t expected;
    if (!parse_number(split_assignment(name), &expected)) return false;
    const named_value *entry = values;
    while (entry->name && !strings_equal(name, entry->name)) entry++;
    if (!entry->name) return report_failure("%s is absent", name);
    if (entry->value != expected) return report_failure("%s is %" PRIu64, name, entry->value);
  }
  return true;
}

static void reset_scenario(scenario_state *scenario) {
  for (named_permit *next; scenario->permits; scenario->permits = next) {
    next = scenario->permits->next;
    free(scenario->permits);
  }
  halfopen_breaker_free(scenario->breaker);
  halfopen_clock_free(scenario->clock);
  *scenario = (scenario_state){};
}

static halfopen_status create_breaker(const halfopen_clock *clock, halfopen_breaker **out,
                                      halfopen_error *error) {
  halfopen_config *config = halfopen_config_new();
  halfopen_status status = HALFOPEN_OK;
  for (char *name; *(name = read_word());) {
    const char *value = split_assignment(name);
    if (status == HALFOPEN_OK) status = halfopen_config_set(config, name, value, error);
  }
  if (status == HALFOPEN_OK) status = halfopen_breaker_new(config, clock, out, error);
  halfopen_config_free(config);
  return status;
}

static bool run_config(scenario_state *scenario) {
  halfopen_error error;
  reset_scenario(scenario);
  scenario->clock = halfopen_clock_new();
  return create_breaker(scenario->clock, &scenario->breaker, &error) == HALFOPEN_OK ||
         report_failure("%s", error.message);
}

static bool run_invalid() {
  const char *word = read_word();
  halfopen_breaker *breaker = nullptr;
  halfopen_error error;
  halfopen_status status = create_breaker(nullptr, &breaker, &error);
  halfopen_breaker_free(breaker);
  if (status == HALFOPEN_OK) return report_failure("accepted");
  return strstr(error.message, word) || report_failure("the message was: %s", error.message);
}

static bool run_acquire(scenario_state *scenario) {
  const char *id = read_word();
  const char *expected = read_word();
  halfopen_permit permit;
  halfopen_status status = halfopen_try_acquire(scenario->breaker, &permit);
  if (strings_equal(expected, "rejected")) {
    if (status <= HALFOPEN_OK) return check_status(status) && report_failure("admitted");
    named_value wait[] = {{"retry_after", halfopen_retry_after_ns(scenario->breaker) / NS_PER_MS},
                          {}};
    return check_values(status == HALFOPEN_REJECTED_OPEN ? wait : wait + 1);
  }
  if (!strings_equal(expected, "admitted")) return report_failure("unknown line");
  named_permit *entry = malloc(sizeof *entry + strlen(id) + 1);
  if (!entry) return report_failure("out of memory");
  *entry = (named_permit){scenario->permits, permit};
  memcpy(entry->id, id, strlen(id) + 1);
  scenario->permits = entry;
  return check_status(status);
}

static bool run_record(scenario_state *scenario) {
  const char *id = read_word();
  named_permit *entry = scenario->permits;
  while (entry && !strings_equal(entry->id, id)) entry = entry->next;
  if (!entry) return report_failure("no such permit");
  halfopen_outcome outcome;
  return read_outcome(&outcome) &&
         check_status(halfopen_record(scenario->breaker, &entry->permit, outcome));
}

static bool run_call(scenario_state *scenario) {
  halfopen_outcome outcome;
  uint64_t count = 1;
  bool passed = read_outcome(&outcome);
  const char *word = read_word();
  if (passed && *word) passed = parse_number(word, &count);
  for (halfopen_permit permit; passed && count > 0; count--) {
    passed = check_status(halfopen_try_acquire(scenario->breaker, &permit)) &&
             check_status(halfopen_record(scenario->breaker, &permit, outcome));
  }
  return passed;
}

static bool run_expect(scenario_state *scenario) {
  halfopen_snapshot snapshot = {.size = sizeof snapshot};
  if (!check_status(halfopen_take_snapshot(scenario->breaker, &snapshot))) return false;
  const char *state = halfopen_state_name(snapshot.state);
  if (!strings_equal(read_word(), state)) return report_failure("the state is %s", state);
  named_value window[] = {{"calls", snapshot.window_calls},
                          {"failures", snapshot.window_failures},
                          {"slow", snapshot.window_slow},
                          {}};
  return check_values(window);
}

static bool run_step(scenario_state *scenario, const char *verb) {
  uint64_t duration_ns;
  if (strings_equal(verb, "config")) return run_config(scenario);
  if (strings_equal(verb, "invalid")) return run_invalid();
  if (!scenario->breaker) return report_failure("no config line yet");
  if (strings_equal(verb, "acquire")) return run_acquire(scenario);
  if (strings_equal(verb, "record")) return run_record(scenario);
  if (strings_equal(verb, "call")) return run_call(scenario);
  if (strings_equal(verb, "expect")) return run_expect(scenario);
  if (strings_equal(verb, "advance"))
    return read_duration(&duration_ns) &&
           check_status(halfopen_clock_advance(scenario->clock, duration_ns));
  if (strings_equal(verb, "trip"))
    return read_duration(&duration_ns) &&
           check_status(halfopen_trip(scenario->breaker, duration_ns));
  if (strings_equal(verb, "force_open"))
    return check_status(halfopen_force_open(scenario->breaker));
  if (strings_equal(verb, "force_closed"))
    return check_status(halfopen_force_closed(scenario->breaker));
  if (strings_equal(verb, "reset")) return check_status(halfopen_reset(scenario->breaker));
  return report_failure("unknown line");
}

static int passed_count, failed_count;

static void run_file(const char *path, FILE *file) {
  enum { NO_SCENARIO, PASSING, FAILED } progress = NO_SCENARIO;
  scenario_state scenario = {};
  char *line = nullptr;
  size_t capacity = 0;
  for (int line_number = 1; getline(&line, &capacity, file) >= 0; line_number++) {
    char *end = line + strcspn(line, "\r\n");
    if (end[strspn(end, "\r\n")]) {
      printf("%s:%d: lines must end in LF or CRLF\n", path, line_number);
      failed_count++;
      break;
    }
    *end = '\0';
    char *words =
        strdup(line_number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line);
    rest_of_line = words;
    const char *verb = read_word();
    if (strings_equal(verb, "scenario")) {
      reset_scenario(&scenario);
      progress = PASSING;
      passed_count++;
    } else if (*verb && *verb != '#' && progress != FAILED) {
      bool step_passed =
          progress == PASSING ? run_step(&scenario, verb) : report_failure("in no scenario");
      if (step_passed && *read_word()) step_passed = report_failure("unknown line");
      if (!step_passed) {
        printf("%s:%d: %s: %s\n", path, line_number, line, failure_message);
        passed_count -= progress == PASSING;
        failed_count++;
        progress = FAILED;
      }
    }
    free(words);
  }
  free(line);
  reset_scenario(&scenario);
}

int main(int count, char **paths) {
  for (int i = 1; i < count; i++) {
    FILE *file = fopen(paths[i], "r");
    if (file) run_file(paths[i], file);
    if (!file || ferror(file)) {
      printf("%s: %s\n", paths[i], strerror(errno));
      failed_count++;
    }
    if (file) fclose(file);
  }
  printf("%d passed, %d failed\n", passed_count, failed_count);
  return passed_count > 0 && failed_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

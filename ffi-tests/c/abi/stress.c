// 200 threads request a permit at once when the open wait ends. HALFOPEN_SOAK=1 runs more rounds.

#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

static constexpr int CALLER_COUNT = 200;

typedef struct {
  const halfopen_breaker *breaker;
  int round_count;
  pthread_barrier_t barrier;
  atomic_int admitted_count;
  halfopen_permit permits[CALLER_COUNT];
} race_state;

static void *run_caller(void *context) {
  race_state *race = context;
  for (int round = 0; round < race->round_count; round++) {
    halfopen_permit permit;
    pthread_barrier_wait(&race->barrier);
    halfopen_status status = halfopen_try_acquire(race->breaker, &permit);
    CHECK(status == HALFOPEN_OK || status == HALFOPEN_REJECTED_PROBING);
    if (status == HALFOPEN_OK) race->permits[race->admitted_count++] = permit;
    pthread_barrier_wait(&race->barrier);
  }
  return nullptr;
}

static void check_race(int probe_count) {
  char probes[16];
  snprintf(probes, sizeof probes, "%d", probe_count);
  BREAKER("probes", probes);
  bool is_soak = strings_equal(getenv("HALFOPEN_SOAK"), "1");
  race_state race = {.breaker = breaker, .round_count = is_soak ? 5000 : 200};
  CHECK(pthread_barrier_init(&race.barrier, nullptr, CALLER_COUNT + 1) == 0);
  pthread_t threads[CALLER_COUNT];
  for (int i = 0; i < CALLER_COUNT; i++)
    CHECK(pthread_create(&threads[i], nullptr, run_caller, &race) == 0);

  for (int round = 0; round < race.round_count; round++) {
    advance_to_half_open(breaker, clock);
    pthread_barrier_wait(&race.barrier);
    pthread_barrier_wait(&race.barrier);
    CHECK(race.admitted_count == probe_count);
    halfopen_outcome outcome = round % 2 ? HALFOPEN_FAILURE : HALFOPEN_SUCCESS;
    while (race.admitted_count > 0)
      CHECK_OK(halfopen_record(breaker, &race.permits[--race.admitted_count], outcome));
    CHECK(get_snapshot(breaker).state == (round % 2 ? HALFOPEN_STATE_OPEN : HALFOPEN_STATE_CLOSED));
  }

  for (int i = 0; i < CALLER_COUNT; i++) CHECK(pthread_join(threads[i], nullptr) == 0);
  CHECK(count_recorded_calls(breaker) + get_snapshot(breaker).rejected_probing ==
        (uint64_t)CALLER_COUNT * race.round_count);
  pthread_barrier_destroy(&race.barrier);
}

TEST(concurrent_callers_get_exactly_the_probe_limit) {
  check_race(1);
  check_race(7);
}

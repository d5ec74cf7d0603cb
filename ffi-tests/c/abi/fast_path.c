// A minimal binding that follows the header's rules for a halfopen_shortcut, and has no others.

#include "fixture.h"

typedef struct {
  const halfopen_breaker *breaker;
  halfopen_shared shared;
  halfopen_shortcut shortcut;
  bool has_shortcut;
  uint32_t next_stripe;
  int hit_count;
} fake_binding;

static uint64_t load_word(const uint64_t *word) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }

static fake_binding create_binding(const halfopen_breaker *breaker) {
  fake_binding binding = {.breaker = breaker, .shared.size = sizeof binding.shared};
  binding.shortcut.size = sizeof binding.shortcut;
  CHECK_OK(halfopen_share(breaker, &binding.shared));
  return binding;
}

// Keeps the cached decision while its conditions are true. Returns whether there is a valid one.
static bool refresh_shortcut(fake_binding *binding) {
  const halfopen_shortcut *shortcut = &binding->shortcut;
  if (binding->has_shortcut && load_word(binding->shared.state) == shortcut->state &&
      load_word(binding->shared.gate) == shortcut->gate &&
      (!shortcut->check_clock || load_word(binding->shared.clock) == shortcut->clock)) {
    return true;
  }
  binding->has_shortcut =
      halfopen_find_shortcut(binding->breaker, &binding->shortcut) == HALFOPEN_OK;
  return binding->has_shortcut;
}

static void increment_counter(fake_binding *binding, int32_t counter) {
  uint64_t offset =
      binding->next_stripe++ % binding->shared.lane_count * binding->shared.lane_stride;
  if (counter >= 0)
    __atomic_add_fetch(binding->shared.lanes + offset / 8 + counter, 1, __ATOMIC_SEQ_CST);
  binding->hit_count++;
}

static halfopen_status acquire_cached(fake_binding *binding, halfopen_permit *permit) {
  if (!refresh_shortcut(binding)) return halfopen_try_acquire(binding->breaker, permit);
  increment_counter(binding, binding->shortcut.on_arrival);
  *permit = (halfopen_permit){binding->shortcut.state, 0, 0, binding->shared.seal};
  return binding->shortcut.status;
}

static void record_cached(fake_binding *binding, halfopen_permit *permit,
                          halfopen_outcome outcome) {
  if (outcome == HALFOPEN_SUCCESS && refresh_shortcut(binding) &&
      binding->shortcut.on_success >= 0 && permit->state == binding->shortcut.state) {
    increment_counter(binding, binding->shortcut.on_success);
  } else {
    CHECK_OK(halfopen_record(binding->breaker, permit, outcome));
  }
}

// Runs one seeded sequence of overlapping calls on two breakers, one of them through the binding.
static void check_against_direct_calls(const char **settings) {
  halfopen_clock *clock = halfopen_clock_new();
  halfopen_breaker *direct = create_breaker(clock, settings),
                   *cached = create_breaker(clock, settings);
  fake_binding binding = create_binding(cached);
  struct {
    bool is_running;
    halfopen_permit direct, cached;
  } calls[4] = {};
  srand(1);
  for (int step = 0; step < 20000; step++) {
    size_t i = rand() % COUNT_OF(calls);
    int random_percent = rand() % 100, failure_percent = step % 2000 < 1500 ? 5 : 80;
    if (rand() % 10 == 0) CHECK_OK(halfopen_clock_advance(clock, SECOND / 5));
    if (calls[i].is_running) {
      halfopen_outcome outcome = random_percent < failure_percent ? HALFOPEN_FAILURE
                                 : random_percent < 97            ? HALFOPEN_SUCCESS
                                                                  : HALFOPEN_IGNORED;
      CHECK_OK(halfopen_record(direct, &calls[i].direct, outcome));
      record_cached(&binding, &calls[i].cached, outcome);
      calls[i].is_running = false;
    } else {
      halfopen_status status = halfopen_try_acquire(direct, &calls[i].direct);
      CHECK(acquire_cached(&binding, &calls[i].cached) == status);
      calls[i].is_running = status == HALFOPEN_OK;
    }
    halfopen_snapshot expected = get_snapshot(direct), actual = get_snapshot(cached);
    CHECK(!memcmp(&actual, &expected, sizeof actual));
  }
  CHECK(binding.hit_count > 5000 && get_snapshot(direct).transitions > 20);
  halfopen_breaker_free(direct);
  halfopen_breaker_free(cached);
  halfopen_clock_free(clock);
}

TEST(cached_decisions_match_direct_calls) {
  check_against_direct_calls(SETTINGS());
  check_against_direct_calls(SETTINGS("window", "30calls"));
  check_against_direct_calls(SETTINGS("consecutive_failures", "5", "probes", "2"));
}

TEST(half_open_state_has_no_cacheable_decision) {
  BREAKER("probes", "2");
  fake_binding binding = create_binding(breaker);
  advance_to_half_open(breaker, clock);
  CHECK(halfopen_find_shortcut(breaker, &binding.shortcut) == HALFOPEN_NONE);
  acquire_permit(breaker);
  CHECK(halfopen_find_shortcut(breaker, &binding.shortcut) == HALFOPEN_NONE);
}

TEST(cached_rejection_expires_before_the_open_wait) {
  halfopen_breaker *breaker = create_breaker(nullptr, SETTINGS());
  fake_binding binding = create_binding(breaker);
  CHECK_OK(halfopen_trip(breaker, 3600 * SECOND));
  uint64_t remaining_ns = halfopen_retry_after_ns(breaker);
  CHECK(refresh_shortcut(&binding) && binding.shortcut.status == HALFOPEN_REJECTED_OPEN);
  CHECK(binding.shared.clock == nullptr && !binding.shortcut.check_clock &&
        binding.shortcut.on_success == -1);
  CHECK(binding.shortcut.holds_for_ns < remaining_ns &&
        binding.shortcut.holds_for_ns > remaining_ns / 2);
  halfopen_breaker_free(breaker);
}

TEST(events_word_is_nonzero_while_an_event_is_queued) {
  BREAKER("probes", "1");
  fake_binding binding = create_binding(breaker);
  CHECK_OK(halfopen_queue_events(breaker));
  CHECK(load_word(binding.shared.events) == 0);
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(load_word(binding.shared.events) != 0);
  CHECK_OK(halfopen_next_event(breaker, SIZED(halfopen_event)));
  CHECK(load_word(binding.shared.events) == 0);
}

TEST(footprint_grows_with_the_bucket_count) {
  BREAKER("buckets", "1");
  halfopen_breaker *large = create_breaker(clock, SETTINGS("buckets", "3600"));
  CHECK(halfopen_footprint(breaker) > 0);
  CHECK(halfopen_footprint(large) > halfopen_footprint(breaker) + 3000 * sizeof(uint64_t));
  halfopen_breaker_free(large);
}

// Ending a subscription while another thread, such as the cluster worker, is running its callback.

#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

typedef struct {
  const halfopen_breaker *breaker;
  halfopen_subscription subscription;
  atomic_int started_count, finished_count, removed_count;
} callback_state;

static void run_slow_invocation(callback_state *state) {
  state->started_count++;
  sleep_ns(100 * MILLISECOND);
  state->finished_count++;
}

static void handle_event_slowly(const halfopen_event *, void *state) { run_slow_invocation(state); }

static void handle_notice_slowly(const halfopen_notice *, void *state) {
  run_slow_invocation(state);
}

static void unsubscribe_then_run_slowly(const halfopen_notice *, void *context) {
  callback_state *state = context;
  CHECK_OK(halfopen_breaker_unsubscribe(state->breaker, state->subscription));
  run_slow_invocation(state);
}

static void subscribe_callback(callback_state *state, halfopen_callback callback) {
  halfopen_subscriber subscriber = {
      .size = sizeof subscriber, .callback = callback, .context = state};
  CHECK_OK(halfopen_breaker_subscribe(state->breaker, &subscriber, &state->subscription));
}

static void *force_open(void *breaker) {
  CHECK_OK(halfopen_force_open(breaker));
  return nullptr;
}

// Causes a transition on a new thread, and returns once the callback has started there.
static pthread_t start_invocation(const halfopen_breaker *breaker, callback_state *state) {
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, force_open, (void *)breaker) == 0);
  WAIT_UNTIL(state->started_count > 0);
  return thread;
}

// Checks that the invocation has returned, and that a later transition starts no other.
static void check_callback_ended(const halfopen_breaker *breaker, callback_state *state,
                                 pthread_t thread) {
  CHECK(state->finished_count == 1);
  CHECK(pthread_join(thread, nullptr) == 0);
  CHECK_OK(halfopen_reset(breaker));
  CHECK(state->started_count == 1);
}

TEST(unsubscribe_waits_for_a_callback_on_another_thread) {
  for (int unsubscribes_itself = 0; unsubscribes_itself <= 1; unsubscribes_itself++) {
    BREAKER();
    callback_state state = {.breaker = breaker};
    subscribe_callback(&state,
                       unsubscribes_itself ? unsubscribe_then_run_slowly : handle_notice_slowly);
    pthread_t thread = start_invocation(breaker, &state);
    CHECK(halfopen_breaker_unsubscribe(breaker, state.subscription) ==
          (unsubscribes_itself ? HALFOPEN_NONE : HALFOPEN_OK));
    check_callback_ended(breaker, &state, thread);
  }
}

TEST(free_waits_for_a_callback_and_disables_it) {
  enum { ON_EVENT, SUBSCRIBED, UNSUBSCRIBES_ITSELF, ON_KEYS, ON_PARENT };
  for (int variant = ON_EVENT; variant <= ON_PARENT; variant++) {
    // The registry's handle causes the transition, so that the other handle can be freed.
    REGISTRY();
    halfopen_policy *policy = create_policy(clock, SETTINGS("parent_keys", "3"));
    CHECK_OK(halfopen_registry_add_policy(registry, "fraud", policy, nullptr));
    const halfopen_policy *alias = get_policy(registry, "fraud");
    const halfopen_breaker *trigger = halfopen_policy_breaker(alias);
    callback_state state = {.breaker = halfopen_policy_breaker(policy)};
    if (variant >= ON_KEYS) {
      trigger = halfopen_keyed_get_parent(halfopen_policy_keys(alias));
      state.breaker = halfopen_keyed_get_parent(halfopen_policy_keys(policy));
    }
    if (variant == ON_EVENT) {
      CHECK_OK(halfopen_on_event(state.breaker, handle_event_slowly, &state));
    } else if (variant == ON_KEYS) {
      CHECK_OK(halfopen_keyed_subscribe(
          halfopen_policy_keys(policy),
          SIZED(halfopen_subscriber, .callback = handle_notice_slowly, .context = &state),
          nullptr));
    } else {
      subscribe_callback(&state, variant == UNSUBSCRIBES_ITSELF ? unsubscribe_then_run_slowly
                                                                : handle_notice_slowly);
    }

    pthread_t thread = start_invocation(trigger, &state);
    halfopen_policy_free(policy);
    check_callback_ended(trigger, &state, thread);
  }
}

TEST(registry_free_waits_for_callbacks_on_itself_and_on_borrowed_handles) {
  for (int is_borrowed = 0; is_borrowed <= 1; is_borrowed++) {
    POLICY();
    halfopen_registry *registry = halfopen_registry_new(clock);
    CHECK_OK(halfopen_registry_add_policy(registry, "fraud", policy, nullptr));
    callback_state state = {.breaker = halfopen_policy_breaker(get_policy(registry, "fraud"))};
    if (is_borrowed) {
      subscribe_callback(&state, handle_notice_slowly);
    } else {
      CHECK_OK(halfopen_registry_subscribe(
          registry, SIZED(halfopen_subscriber, .callback = handle_notice_slowly, .context = &state),
          nullptr));
    }
    pthread_t thread = start_invocation(halfopen_policy_breaker(policy), &state);
    halfopen_registry_free(registry);
    check_callback_ended(halfopen_policy_breaker(policy), &state, thread);
  }
}

static void unsubscribe_in_nested_invocation(const halfopen_notice *notice, void *context) {
  callback_state *state = context;
  state->started_count++;
  CHECK_OK(notice->event.to == HALFOPEN_STATE_FORCED_OPEN
               ? halfopen_reset(state->breaker)
               : halfopen_breaker_unsubscribe(state->breaker, state->subscription));
}

TEST(nested_invocation_can_unsubscribe_itself) {
  BREAKER();
  callback_state state = {.breaker = breaker};
  subscribe_callback(&state, unsubscribe_in_nested_invocation);
  CHECK_OK(halfopen_force_open(breaker));
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(state.started_count == 2 && get_snapshot(breaker).transitions == 3);
}

static void unsubscribe_when_both_started(const halfopen_notice *, void *context) {
  callback_state *state = context;
  state->started_count++;
  WAIT_UNTIL(state->started_count == 2);
  if (halfopen_breaker_unsubscribe(state->breaker, state->subscription) == HALFOPEN_OK) {
    state->removed_count++;
  }
}

TEST(concurrent_invocations_can_both_unsubscribe) {
  BREAKER();
  callback_state state = {.breaker = breaker};
  subscribe_callback(&state, unsubscribe_when_both_started);
  pthread_t thread = start_invocation(breaker, &state);
  CHECK_OK(halfopen_reset(breaker));
  CHECK(pthread_join(thread, nullptr) == 0 && state.removed_count == 1);
}

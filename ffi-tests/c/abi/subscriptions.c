// Subscriptions on breakers, keyed breakers and registries, to callbacks and to queues.

#include "fixture.h"

#define QUEUE_SUBSCRIBER(value) SIZED(halfopen_subscriber, .queue = queue, .token = (value))

static void copy_notice(const halfopen_notice *notice, void *out) {
  *(halfopen_notice *)out = *notice;
}

TEST(one_queue_receives_each_subscription_under_its_token) {
  REGISTRY();
  CHECK_OK(halfopen_registry_load_text(registry, "a.toml", "[policies.fraud]", nullptr));
  const halfopen_breaker *breaker = halfopen_policy_breaker(get_policy(registry, "fraud"));
  const halfopen_keyed *keyed = halfopen_policy_keys(get_policy(registry, "fraud"));
  SCOPED(queue) queue = halfopen_queue_new();
  halfopen_subscription ids[3];
  CHECK_OK(halfopen_breaker_subscribe(breaker, QUEUE_SUBSCRIBER(0), &ids[0]));
  CHECK_OK(halfopen_keyed_subscribe(keyed, QUEUE_SUBSCRIBER(1), &ids[1]));
  CHECK(is_queue_empty(queue));

  CHECK_OK(halfopen_force_open(breaker));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("acme"), HALFOPEN_ORDER_FORCE_OPEN, 0));
  CHECK_OK(halfopen_breaker_unsubscribe(breaker, ids[0]));
  CHECK_OK(halfopen_keyed_unsubscribe(keyed, ids[1]));
  CHECK_OK(halfopen_registry_subscribe(registry, QUEUE_SUBSCRIBER(2), &ids[2]));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("globex"), HALFOPEN_ORDER_FORCE_OPEN, 0));
  CHECK_OK(halfopen_registry_unsubscribe(registry, ids[2]));
  CHECK_OK(halfopen_reset(breaker));

  const char *names[] = {"", "", "fraud"}, *keys[] = {"", "acme", "globex"};
  for (size_t i = 0; i < COUNT_OF(ids); i++) {
    halfopen_notice notice = pop_notice(queue);
    CHECK(notice.size == sizeof notice && notice.token == i &&
          notice.kind == HALFOPEN_NOTICE_EVENT);
    CHECK(strings_equal(notice.name, names[i]) && strings_equal(notice.key, keys[i]));
    CHECK(notice.source == (i == 0 ? HALFOPEN_SOURCE_BREAKER : HALFOPEN_SOURCE_KEY));
    CHECK(notice.event.to == HALFOPEN_STATE_FORCED_OPEN);
  }
  CHECK(is_queue_empty(queue));
}

TEST(callback_receives_notices_until_it_is_unsubscribed) {
  KEYED();
  halfopen_notice notice = {};
  halfopen_subscriber subscriber = {
      .size = sizeof subscriber, .callback = copy_notice, .context = &notice, .token = 7};
  halfopen_subscription id;
  CHECK_OK(halfopen_keyed_subscribe(keyed, &subscriber, &id));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("acme"), HALFOPEN_ORDER_TRIP, SECOND));
  CHECK(notice.size == sizeof notice && notice.token == 7 && strings_equal(notice.key, "acme"));
  CHECK_OK(halfopen_keyed_unsubscribe(keyed, id));
  CHECK_OK(halfopen_keyed_control(keyed, KEY("acme"), HALFOPEN_ORDER_RESET, 0));
  CHECK(notice.event.to == HALFOPEN_STATE_OPEN && notice.event.wait_ns == SECOND);
}

TEST(unsubscribe_ends_only_an_active_subscription_of_that_handle) {
  BREAKER();
  SCOPED(breaker) other_breaker = create_breaker(clock, SETTINGS());
  SCOPED(queue) queue = halfopen_queue_new();
  halfopen_subscription first, second, foreign;
  CHECK_OK(halfopen_breaker_subscribe(breaker, QUEUE_SUBSCRIBER(1), &first));
  CHECK_OK(halfopen_breaker_subscribe(other_breaker, QUEUE_SUBSCRIBER(0), &foreign));
  CHECK(halfopen_breaker_unsubscribe(breaker, foreign) == HALFOPEN_NONE);
  CHECK(halfopen_breaker_unsubscribe(breaker, 0) == HALFOPEN_NONE);
  CHECK_OK(halfopen_breaker_unsubscribe(breaker, first));
  CHECK_OK(halfopen_breaker_subscribe(breaker, QUEUE_SUBSCRIBER(2), &second));
  CHECK(halfopen_breaker_unsubscribe(breaker, first) == HALFOPEN_NONE);
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(pop_notice(queue).token == 2 && is_queue_empty(queue));
}

TEST(subscriber_needs_exactly_one_destination_and_its_size) {
  BREAKER();
  SCOPED(queue) queue = halfopen_queue_new();
  const halfopen_subscriber invalid[] = {
      {.size = sizeof *invalid},
      {.size = sizeof *invalid, .callback = copy_notice, .queue = queue},
      {.size = sizeof *invalid - 1, .queue = queue},
  };
  for (size_t i = 0; i < COUNT_OF(invalid); i++) {
    CHECK(halfopen_breaker_subscribe(breaker, &invalid[i], nullptr) == HALFOPEN_ERROR_ARGUMENT);
  }
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(is_queue_empty(queue));
}

TEST(freeing_a_handle_ends_its_subscriptions_and_keeps_queued_notices) {
  REGISTRY();
  halfopen_policy *policy = create_policy(clock, SETTINGS());
  CHECK_OK(halfopen_registry_add_policy(registry, "fraud", policy, nullptr));
  const halfopen_policy *alias = get_policy(registry, "fraud");
  SCOPED(queue) queue = halfopen_queue_new();
  CHECK_OK(
      halfopen_breaker_subscribe(halfopen_policy_breaker(policy), QUEUE_SUBSCRIBER(1), nullptr));
  CHECK_OK(halfopen_keyed_subscribe(halfopen_policy_keys(policy), QUEUE_SUBSCRIBER(2), nullptr));
  CHECK_OK(halfopen_force_open(halfopen_policy_breaker(alias)));
  halfopen_policy_free(policy);
  CHECK_OK(halfopen_reset(halfopen_policy_breaker(alias)));
  CHECK_OK(
      halfopen_keyed_control(halfopen_policy_keys(alias), KEY("a"), HALFOPEN_ORDER_TRIP, SECOND));
  CHECK(pop_notice(queue).token == 1 && is_queue_empty(queue));
}

TEST(queue_can_be_freed_before_its_subscription_ends) {
  BREAKER();
  halfopen_queue *queue = halfopen_queue_new();
  halfopen_subscription id;
  CHECK_OK(halfopen_breaker_subscribe(breaker, QUEUE_SUBSCRIBER(1), &id));
  CHECK_OK(halfopen_force_open(breaker));
  halfopen_queue_free(queue);
  CHECK_OK(halfopen_reset(breaker));
  CHECK_OK(halfopen_breaker_unsubscribe(breaker, id));
}

TEST(pop_with_an_undersized_struct_leaves_the_notice_queued) {
  BREAKER();
  SCOPED(queue) queue = halfopen_queue_new();
  CHECK_OK(halfopen_breaker_subscribe(breaker, QUEUE_SUBSCRIBER(1), nullptr));
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(halfopen_queue_pop(queue, &(halfopen_notice){.size = 8}) == HALFOPEN_ERROR_ARGUMENT);
  CHECK(pop_notice(queue).token == 1);
}

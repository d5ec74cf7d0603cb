// C can copy, reuse and corrupt a permit. No such permit may decide a probe round.

#include "fixture.h"

static void check_permit_invalid(const halfopen_breaker *breaker, halfopen_permit permit) {
  uint64_t before = count_recorded_calls(breaker);
  halfopen_state state = get_snapshot(breaker).state;
  for (halfopen_outcome outcome = HALFOPEN_SUCCESS; outcome <= HALFOPEN_IGNORED; outcome++) {
    CHECK(halfopen_record(breaker, &permit, outcome) == HALFOPEN_ERROR_PERMIT);
  }
  CHECK(count_recorded_calls(breaker) == before && get_snapshot(breaker).state == state);
}

TEST(permit_is_recorded_once) {
  BREAKER("probes", "2");
  for (int is_probe = 0; is_probe <= 1; is_probe++) {
    if (is_probe) advance_to_half_open(breaker, clock);
    halfopen_permit permit = acquire_permit(breaker);
    CHECK_OK(halfopen_record(breaker, &permit, HALFOPEN_SUCCESS));
    check_permit_invalid(breaker, permit);
  }
}

TEST(rejection_invalidates_the_output_permit) {
  BREAKER("probes", "1");
  halfopen_permit permit = acquire_permit(breaker);
  CHECK_OK(halfopen_force_open(breaker));
  CHECK(halfopen_try_acquire(breaker, &permit) == HALFOPEN_REJECTED_FORCED);
  check_permit_invalid(breaker, permit);
}

TEST(copy_of_a_recorded_probe_is_rejected) {
  for (halfopen_outcome outcome = HALFOPEN_SUCCESS; outcome <= HALFOPEN_IGNORED; outcome++) {
    BREAKER("probes", "3", "probe_failures", "1");
    advance_to_half_open(breaker, clock);
    halfopen_permit probe = acquire_permit(breaker), copy = probe;
    CHECK_OK(halfopen_record(breaker, &probe, outcome));
    acquire_permit(breaker);
    check_permit_invalid(breaker, copy);
  }
}

TEST(copies_do_not_decide_a_round_of_1000_probes) {
  BREAKER("probes", "1000");
  advance_to_half_open(breaker, clock);
  halfopen_permit copies[999];
  for (size_t i = 0; i < COUNT_OF(copies); i++) {
    halfopen_permit probe = copies[i] = acquire_permit(breaker);
    CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
  }
  halfopen_permit last = acquire_permit(breaker);
  for (size_t i = 0; i < COUNT_OF(copies); i++)
    halfopen_record(breaker, &copies[i], HALFOPEN_FAILURE);
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_HALF_OPEN);
  CHECK_OK(halfopen_record(breaker, &last, HALFOPEN_SUCCESS));
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_CLOSED);
}

// The clock does not advance, so these probes differ only in their tags.
TEST(successive_probes_in_one_slot_have_distinct_tags) {
  BREAKER("probes", "1");
  advance_to_half_open(breaker, clock);
  halfopen_permit first = acquire_permit(breaker), copy = first;
  CHECK_OK(halfopen_record(breaker, &first, HALFOPEN_IGNORED));
  for (int i = 0; i < 5000; i++) {
    halfopen_permit probe = acquire_permit(breaker);
    if (i < 255) check_permit_invalid(breaker, copy);
    CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_IGNORED));
  }
}

TEST(copy_of_a_non_probe_permit_counts_as_another_call) {
  BREAKER("probes", "1");
  halfopen_permit permit = acquire_permit(breaker), copy = permit;
  CHECK_OK(halfopen_record(breaker, &permit, HALFOPEN_SUCCESS));
  CHECK_OK(halfopen_record(breaker, &copy, HALFOPEN_SUCCESS));
  CHECK(get_snapshot(breaker).successes == 2);
}

TEST(permit_of_another_breaker_is_rejected) {
  BREAKER("probes", "1");
  halfopen_breaker *other_breaker = create_breaker(clock, SETTINGS());
  check_permit_invalid(breaker, acquire_permit(other_breaker));
  CHECK_OK(halfopen_trip(other_breaker, SECOND));
  advance_to_half_open(breaker, clock);
  halfopen_permit own = acquire_permit(breaker), foreign = acquire_permit(other_breaker);
  check_permit_invalid(breaker, foreign);
  halfopen_breaker_free(other_breaker);
  check_permit_invalid(breaker, foreign);
  CHECK_OK(halfopen_record(breaker, &own, HALFOPEN_SUCCESS));
}

TEST(probe_with_any_bit_flipped_is_rejected) {
  BREAKER("probes", "1");
  advance_to_half_open(breaker, clock);
  halfopen_permit probe = acquire_permit(breaker);
  for (size_t bit = 0; bit < 8 * sizeof probe; bit++) {
    halfopen_permit corrupted = probe;
    ((unsigned char *)&corrupted)[bit / 8] ^= 1 << bit % 8;
    check_permit_invalid(breaker, corrupted);
  }
  CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_CLOSED);
}

TEST(probe_with_the_common_tag_is_rejected) {
  BREAKER("probes", "1");
  uint64_t common_tag = acquire_permit(breaker).seal;
  advance_to_half_open(breaker, clock);
  halfopen_permit corrupted = acquire_permit(breaker);
  corrupted.seal = common_tag;
  check_permit_invalid(breaker, corrupted);
}

static uint64_t next_random() {
  static uint64_t seed = 1;
  seed ^= seed << 13;
  seed ^= seed >> 7;
  return seed ^= seed << 17;
}

TEST(random_permits_do_not_decide_a_round) {
  BREAKER("slow_rate", "50%", "slow_after", "1s");
  uint64_t common_tag = acquire_permit(breaker).seal;
  advance_to_half_open(breaker, clock);
  halfopen_permit probe = acquire_permit(breaker);
  check_permit_invalid(breaker, (halfopen_permit){});
  for (int i = 0; i < 10000; i++) {
    check_permit_invalid(
        breaker, (halfopen_permit){next_random(), next_random(), next_random(), next_random()});
    check_permit_invalid(breaker,
                         (halfopen_permit){probe.state, probe.started, probe.lease, next_random()});
    // With the common tag, random words are accepted as a permit of an earlier generation.
    halfopen_status status = halfopen_record(
        breaker, &(halfopen_permit){next_random(), next_random(), next_random(), common_tag},
        i % 3);
    CHECK(status == HALFOPEN_OK || status == HALFOPEN_ERROR_PERMIT);
  }
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_HALF_OPEN);
  CHECK_OK(halfopen_record(breaker, &probe, HALFOPEN_SUCCESS));
  CHECK(get_snapshot(breaker).state == HALFOPEN_STATE_CLOSED);
}

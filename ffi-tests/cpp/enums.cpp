// Compares each C++ enum with the library's names and numbers.

#include <cstdint>
#include <type_traits>

#include "fixture.hpp"

using namespace halfopen;
using namespace std::literals;

// -Wswitch fails the build if one of these functions omits an enumerator.
#define CASE(identifier) \
  case identifier:       \
    return #identifier

static const char *get_identifier(State value) {
  switch (value) {
    using enum State;
    CASE(closed);
    CASE(open);
    CASE(half_open);
    CASE(forced_open);
    CASE(forced_closed);
  }
  return nullptr;
}

static const char *get_identifier(Cause value) {
  switch (value) {
    using enum Cause;
    CASE(failure_rate);
    CASE(quiet_failure_rate);
    CASE(slow_rate);
    CASE(failure_count);
    CASE(consecutive_failures);
    CASE(wait_over);
    CASE(probes_passed);
    CASE(probes_failed);
    CASE(tripped);
    CASE(forced);
    CASE(reset);
    CASE(peer_passed);
    CASE(peer_failed);
    CASE(ordered);
  }
  return nullptr;
}

static const char *get_identifier(Source value) {
  switch (value) {
    using enum Source;
    CASE(breaker);
    CASE(key);
    CASE(overflow);
    CASE(parent);
  }
  return nullptr;
}

static const char *get_identifier(Outcome value) {
  switch (value) {
    using enum Outcome;
    CASE(success);
    CASE(failure);
    CASE(ignored);
  }
  return nullptr;
}

static const char *get_identifier(Reason value) {
  switch (value) {
    using enum Reason;
    CASE(open);
    CASE(probing);
    CASE(ramping);
    CASE(forced);
  }
  return nullptr;
}

static const char *get_identifier(Priority value) {
  switch (value) {
    using enum Priority;
    CASE(low);
    CASE(normal);
    CASE(high);
  }
  return nullptr;
}

static const char *get_identifier(Guard value) {
  switch (value) {
    using enum Guard;
    CASE(dependency);
    CASE(timeout);
    CASE(deadline);
    CASE(budget);
    CASE(breaker);
    CASE(bulkhead);
    CASE(shedding);
    CASE(cancelled);
  }
  return nullptr;
}

static const char *get_identifier(Verdict value) {
  switch (value) {
    using enum Verdict;
    CASE(success);
    CASE(failure);
    CASE(ignored);
    CASE(timeout);
    CASE(unreachable);
    CASE(back_off);
    CASE(conflict);
  }
  return nullptr;
}

// Checks that both sides define the same numbers, with the same names. The library's number 0 is
// `first_value` in C++.
template <class Enum>
static void check_enum(halfopen_enum enumeration, std::underlying_type_t<Enum> first_value = 0) {
  CHECK(halfopen_get_enum_name(enumeration, 0));
  for (std::uint8_t number = 0; number < UINT8_MAX; number++) {
    auto value = static_cast<Enum>(first_value + number);
    const char *expected = halfopen_get_enum_name(enumeration, number);
    const char *identifier = get_identifier(value);
    CHECK(!expected == !identifier);
    if (expected)
      CHECK(std::string_view(expected) == identifier &&
            std::string_view(expected) == get_name(value));
  }
}

TEST(enumerators_match_the_names_and_numbers_of_the_library) {
  check_enum<State>(HALFOPEN_ENUM_STATE);
  check_enum<Cause>(HALFOPEN_ENUM_CAUSE);
  check_enum<Source>(HALFOPEN_ENUM_SOURCE);
  check_enum<Outcome>(HALFOPEN_ENUM_OUTCOME);
  check_enum<Reason>(HALFOPEN_ENUM_REASON, HALFOPEN_REJECTED_OPEN);
  check_enum<Priority>(HALFOPEN_ENUM_PRIORITY);
  check_enum<Guard>(HALFOPEN_ENUM_GUARD);
  check_enum<Verdict>(HALFOPEN_ENUM_VERDICT);
}

TEST(get_name_ignores_verdict_modifiers_and_accepts_unknown_values) {
  CHECK(get_name(without_retry(http_verdict(429, "60"))) == "back_off"sv);
  CHECK(get_name(State{99}) == "unknown"sv && get_name(Reason{0}) == "unknown"sv);
}

TEST(policy_snapshot_has_a_count_for_every_guard) {
  auto stopped = Policy().snapshot().stopped;
  for (halfopen_guard guard = 0; halfopen_get_enum_name(HALFOPEN_ENUM_GUARD, guard); guard++) {
    CHECK(stopped.contains(Guard{guard}));
  }
}

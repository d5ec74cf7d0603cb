// The enums of the C API, and their names. Later releases may add values.

#ifndef HALFOPEN_ENUMS_HPP
#define HALFOPEN_ENUMS_HPP

#include <cstdint>
#include <utility>

#include "../halfopen.h"

namespace halfopen {

/// A breaker's state.
enum class State : halfopen_state {
  closed = HALFOPEN_STATE_CLOSED,
  open = HALFOPEN_STATE_OPEN,
  half_open = HALFOPEN_STATE_HALF_OPEN,
  forced_open = HALFOPEN_STATE_FORCED_OPEN,
  forced_closed = HALFOPEN_STATE_FORCED_CLOSED,
};

/// The cause of a state transition.
enum class Cause : halfopen_cause {
  failure_rate = HALFOPEN_CAUSE_FAILURE_RATE,
  quiet_failure_rate = HALFOPEN_CAUSE_QUIET_FAILURE_RATE,
  slow_rate = HALFOPEN_CAUSE_SLOW_RATE,
  failure_count = HALFOPEN_CAUSE_FAILURE_COUNT,
  consecutive_failures = HALFOPEN_CAUSE_CONSECUTIVE_FAILURES,
  wait_over = HALFOPEN_CAUSE_WAIT_OVER,
  probes_passed = HALFOPEN_CAUSE_PROBES_PASSED,
  probes_failed = HALFOPEN_CAUSE_PROBES_FAILED,
  tripped = HALFOPEN_CAUSE_TRIPPED,
  forced = HALFOPEN_CAUSE_FORCED,
  reset = HALFOPEN_CAUSE_RESET,
  peer_passed = HALFOPEN_CAUSE_PEER_PASSED,
  peer_failed = HALFOPEN_CAUSE_PEER_FAILED,
  ordered = HALFOPEN_CAUSE_ORDERED,
};

/// The breaker that an event comes from.
enum class Source : halfopen_source {
  breaker = HALFOPEN_SOURCE_BREAKER,
  key = HALFOPEN_SOURCE_KEY,
  overflow = HALFOPEN_SOURCE_OVERFLOW,
  parent = HALFOPEN_SOURCE_PARENT,
};

/// What a call's result indicates about the health of the dependency.
enum class Outcome : halfopen_outcome {
  success = HALFOPEN_SUCCESS,
  failure = HALFOPEN_FAILURE,
  ignored = HALFOPEN_IGNORED,
};

/// Why a breaker rejected a call.
enum class Reason : halfopen_status {
  open = HALFOPEN_REJECTED_OPEN,
  probing = HALFOPEN_REJECTED_PROBING,
  ramping = HALFOPEN_REJECTED_RAMPING,
  forced = HALFOPEN_REJECTED_FORCED,
};

/// A call's priority for load shedding and in the bulkhead's queue.
enum class Priority : halfopen_priority {
  low = HALFOPEN_PRIORITY_LOW,
  normal = HALFOPEN_PRIORITY_NORMAL,
  high = HALFOPEN_PRIORITY_HIGH,
};

/// The layer of a policy that stopped a call.
enum class Guard : halfopen_guard {
  dependency = HALFOPEN_GUARD_DEPENDENCY,
  timeout = HALFOPEN_GUARD_TIMEOUT,
  deadline = HALFOPEN_GUARD_DEADLINE,
  budget = HALFOPEN_GUARD_BUDGET,
  breaker = HALFOPEN_GUARD_BREAKER,
  bulkhead = HALFOPEN_GUARD_BULKHEAD,
  shedding = HALFOPEN_GUARD_SHEDDING,
  cancelled = HALFOPEN_GUARD_CANCELLED,
};

/// The classification of an attempt's result. A value may also contain modifier bits.
enum class Verdict : halfopen_verdict {
  success = HALFOPEN_VERDICT_SUCCESS,
  failure = HALFOPEN_VERDICT_FAILURE,
  ignored = HALFOPEN_VERDICT_IGNORED,
  timeout = HALFOPEN_VERDICT_TIMEOUT,
  unreachable = HALFOPEN_VERDICT_UNREACHABLE,
  back_off = HALFOPEN_VERDICT_BACK_OFF,
  conflict = HALFOPEN_VERDICT_CONFLICT,
};

namespace detail {

inline const char *get_enum_name(halfopen_enum enumeration, auto value) noexcept {
  const char *name = halfopen_get_enum_name(enumeration, static_cast<std::uint32_t>(value));
  return name ? name : "unknown";
}

}  // namespace detail

/// Returns the library's name for a value, such as "half_open", or "unknown". The string is static.
inline const char *get_name(State state) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_STATE, state);
}
inline const char *get_name(Cause cause) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_CAUSE, cause);
}
inline const char *get_name(Source source) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_SOURCE, source);
}
inline const char *get_name(Outcome outcome) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_OUTCOME, outcome);
}
inline const char *get_name(Priority priority) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_PRIORITY, priority);
}
inline const char *get_name(Guard guard) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_GUARD, guard);
}
inline const char *get_name(Reason reason) noexcept {
  return detail::get_enum_name(HALFOPEN_ENUM_REASON,
                               static_cast<std::uint32_t>(reason) - HALFOPEN_REJECTED_OPEN);
}
inline const char *get_name(Verdict verdict) noexcept {
  // The kind occupies the bits below the first modifier.
  constexpr halfopen_verdict kind_mask = HALFOPEN_VERDICT_WITHOUT_RETRY - 1;
  return detail::get_enum_name(HALFOPEN_ENUM_VERDICT, std::to_underlying(verdict) & kind_mask);
}

/// Aliases of get_name.
inline const char *name(State state) noexcept { return get_name(state); }
inline const char *name(Cause cause) noexcept { return get_name(cause); }

}  // namespace halfopen

#endif  // HALFOPEN_ENUMS_HPP

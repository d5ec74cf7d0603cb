// The state and counters of breakers and policies at one point in time.

#ifndef HALFOPEN_SNAPSHOT_HPP
#define HALFOPEN_SNAPSHOT_HPP

#include <bit>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "duration.hpp"
#include "enums.hpp"

namespace halfopen {

/// The counts in the sliding window, which the trip rules evaluate.
struct WindowCounts {
  std::uint64_t calls, failures, slow;
  /// The denominator of the rates: the greater of the recorded and the admitted calls.
  std::uint64_t traffic;
  /// From 0 to 1, or nullopt below `min_calls`.
  std::optional<double> failure_rate, slow_rate;
};

/// Total rejected calls, by Reason.
struct Rejections {
  std::uint64_t open, probing, ramping, forced;

  std::uint64_t total() const noexcept { return open + probing + ramping + forced; }
};

/// A breaker's lifetime totals.
struct Totals {
  std::uint64_t successes, failures, ignored;
  Rejections rejected;
  std::uint64_t transitions;
};

/// A breaker's state, window and totals.
struct Snapshot {
  State state;
  /// The remaining time until probing. Zero unless the breaker is open.
  std::chrono::nanoseconds retry_after;
  WindowCounts window;
  Totals totals;
};

/// The state and window of one key's breaker. Totals are not counted per key.
struct KeySnapshot {
  State state;
  std::chrono::nanoseconds retry_after;
  WindowCounts window;
};

/// The aggregate counts of a KeyedBreaker.
struct KeyedSnapshot {
  std::uint64_t keys, open_keys, evictions, overflow_calls;
  /// Closed if there is no parent.
  State parent;
  /// The breaker that new keys share while `max_keys` is reached.
  KeySnapshot overflow;
  Totals totals;
};

/// A policy's gauges and lifetime totals.
struct PolicySnapshot {
  /// The number of bulkhead slots, or nullopt if the bulkhead is off.
  std::optional<std::uint32_t> bulkhead_limit;
  std::uint64_t bulkhead_active, bulkhead_queued, in_flight;
  std::uint64_t first_attempts, retries, timeouts, answered;
  /// Total calls that ended without a usable result, by the layer that stopped them.
  std::map<Guard, std::uint64_t> stopped;
};

namespace detail {

// Maps NaN to nullopt. It tests the exponent bits, because -ffast-math makes std::isnan false.
inline std::optional<double> to_rate(double value) noexcept {
  bool is_finite = (std::bit_cast<std::uint64_t>(value) >> 52 & 0x7FF) != 0x7FF;
  return is_finite ? std::optional(value) : std::nullopt;
}

inline KeySnapshot to_key_snapshot(const halfopen_snapshot &raw) noexcept {
  return {.state = State{raw.state},
          .retry_after = to_duration(raw.retry_after_ns),
          .window = {raw.window_calls, raw.window_failures, raw.window_slow, raw.window_traffic,
                     to_rate(raw.failure_rate), to_rate(raw.slow_rate)}};
}

inline Totals to_totals(const halfopen_snapshot &raw) noexcept {
  return {.successes = raw.successes,
          .failures = raw.failures,
          .ignored = raw.ignored,
          .rejected = {raw.rejected_open, raw.rejected_probing, raw.rejected_ramping,
                       raw.rejected_forced},
          .transitions = raw.transitions};
}

inline Snapshot to_snapshot(const halfopen_snapshot &raw) noexcept {
  auto [state, retry_after, window] = to_key_snapshot(raw);
  return {state, retry_after, window, to_totals(raw)};
}

inline KeyedSnapshot to_keyed_snapshot(const halfopen_keyed_snapshot &raw) noexcept {
  return {.keys = raw.keys,
          .open_keys = raw.open_keys,
          .evictions = raw.evictions,
          .overflow_calls = raw.overflow_calls,
          .parent = State{raw.parent},
          .overflow = to_key_snapshot(raw.all),
          .totals = to_totals(raw.all)};
}

inline PolicySnapshot to_policy_snapshot(const halfopen_policy_snapshot &raw) {
  std::map<Guard, std::uint64_t> stopped;
  for (halfopen_guard guard = 0; guard < std::size(raw.stopped); guard++) {
    stopped[Guard{guard}] = raw.stopped[guard];
  }
  return {.bulkhead_limit = raw.bulkhead_limit ? std::optional(raw.bulkhead_limit) : std::nullopt,
          .bulkhead_active = raw.bulkhead_active,
          .bulkhead_queued = raw.bulkhead_queued,
          .in_flight = raw.in_flight,
          .first_attempts = raw.first_attempts,
          .retries = raw.retries,
          .timeouts = raw.timeouts,
          .answered = raw.answered,
          .stopped = std::move(stopped)};
}

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_SNAPSHOT_HPP

// Conversion between std::chrono durations and the C API's nanoseconds.

#ifndef HALFOPEN_DURATION_HPP
#define HALFOPEN_DURATION_HPP

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace halfopen {

/// Any std::chrono duration converts to this type without overflow.
using Duration = std::chrono::duration<long double, std::nano>;

namespace detail {

// Saturates. A negative duration is zero, as for std::this_thread::sleep_for.
inline std::uint64_t to_nanoseconds(Duration duration) noexcept {
  if (!(duration.count() > 0)) return 0;
  return duration.count() < 0x1p64L ? static_cast<std::uint64_t>(duration.count()) : UINT64_MAX;
}

// Saturates.
inline std::chrono::nanoseconds to_duration(std::uint64_t nanoseconds) noexcept {
  return std::chrono::nanoseconds(std::min<std::uint64_t>(nanoseconds, INT64_MAX));
}

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_DURATION_HPP

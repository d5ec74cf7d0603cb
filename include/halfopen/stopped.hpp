// The exception for a call that a policy ended without a usable result.

#ifndef HALFOPEN_STOPPED_HPP
#define HALFOPEN_STOPPED_HPP

#include <chrono>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <utility>

#include "duration.hpp"
#include "enums.hpp"

namespace halfopen {

/// Why a call ended without a usable result, and whether the dependency may have received it.
class Stopped : public std::runtime_error {
 public:
  Stopped(const halfopen_stopped &raw, std::exception_ptr cause)
      : runtime_error(raw.text), raw_(raw), cause_(std::move(cause)) {}

  /// The layer that stopped the call.
  Guard guard() const noexcept { return Guard{raw_.guard}; }
  /// True if no attempt reached the dependency. Otherwise the outcome is unknown.
  bool never_sent() const noexcept { return raw_.never_sent; }
  /// The number of attempts started.
  std::uint32_t attempts() const noexcept { return raw_.attempts; }
  /// Whether the last attempt timed out.
  bool timed_out() const noexcept { return raw_.timed_out; }
  /// Whether the call was retried here or downstream.
  bool retried() const noexcept { return raw_.retried; }
  /// The recommended wait before calling again, or zero if it is unknown.
  std::chrono::nanoseconds retry_after() const noexcept {
    return detail::to_duration(raw_.retry_after_ns);
  }
  /// The last exception that an attempt threw, or null.
  std::exception_ptr cause() const noexcept { return cause_; }

 private:
  halfopen_stopped raw_;
  std::exception_ptr cause_;
};

}  // namespace halfopen

#endif  // HALFOPEN_STOPPED_HPP

// The result of requesting a call from a breaker: a permit or a rejection.

#ifndef HALFOPEN_PERMIT_HPP
#define HALFOPEN_PERMIT_HPP

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "abi.hpp"
#include "duration.hpp"
#include "enums.hpp"

namespace halfopen {

/// Thrown by `call` when the breaker rejects it. The function was not invoked.
class Rejected : public std::runtime_error {
 public:
  Rejected(Reason reason, std::chrono::nanoseconds retry_after)
      : runtime_error(halfopen_status_text(std::to_underlying(reason))),
        reason_(reason),
        retry_after_(retry_after) {}

  Reason reason() const noexcept { return reason_; }
  /// The remaining time until probing, when it was thrown. Zero unless the breaker was open.
  std::chrono::nanoseconds retry_after() const noexcept { return retry_after_; }

 private:
  Reason reason_;
  std::chrono::nanoseconds retry_after_;
};

namespace detail {

struct BreakerPermitState {
  const halfopen_breaker *breaker;
  halfopen_permit permit{};

  halfopen_status acquire_permit() noexcept { return halfopen_try_acquire(breaker, &permit); }
  halfopen_status record_outcome(Outcome outcome) noexcept {
    return halfopen_record(breaker, &permit, std::to_underlying(outcome));
  }
  std::uint64_t get_retry_after_ns() const noexcept { return halfopen_retry_after_ns(breaker); }
};

struct KeyedPermitState {
  const halfopen_keyed *keyed;
  halfopen_keyed_permit permit{};
  std::uint64_t retry_after_ns = 0;

  halfopen_status acquire_permit(std::string_view key) noexcept {
    return halfopen_keyed_try_acquire(keyed, get_key_data(key), key.size(), &permit,
                                      &retry_after_ns);
  }
  halfopen_status record_outcome(Outcome outcome) noexcept {
    return halfopen_keyed_record(keyed, &permit, std::to_underlying(outcome));
  }
  std::uint64_t get_retry_after_ns() const noexcept { return retry_after_ns; }
};

}  // namespace detail

/// A permit for one call, or a rejection. It must not outlive its breaker.
///
/// Destroying an unrecorded permit records a failure, so an early return or an exception is
/// counted.
template <class PermitState>
class [[nodiscard]] BasicPermit {
 public:
  BasicPermit(BasicPermit &&other) noexcept { *this = std::move(other); }

  BasicPermit &operator=(BasicPermit &&other) noexcept {
    if (this != &other) {
      record(default_outcome_);
      state_ = other.state_;
      status_ = std::exchange(other.status_, HALFOPEN_NONE);
    }
    return *this;
  }

  ~BasicPermit() { record(default_outcome_); }

  /// Whether the call was admitted and its outcome is not yet recorded.
  explicit operator bool() const noexcept { return status_ == HALFOPEN_OK; }

  /// Records the call's outcome. Does nothing if the call was rejected or is already recorded.
  void record(Outcome outcome) noexcept {
    if (*this && state_.record_outcome(outcome) == HALFOPEN_OK) status_ = HALFOPEN_NONE;
  }

  /// The reason for the rejection, or nullopt if the call was admitted.
  std::optional<Reason> rejection() const noexcept {
    if (status_ <= HALFOPEN_OK || status_ == HALFOPEN_NONE) return std::nullopt;
    return Reason{status_};
  }

  /// The remaining time until probing if the reason is Reason::open, and otherwise zero.
  std::chrono::nanoseconds retry_after() const noexcept {
    return detail::to_duration(rejection() == Reason::open ? state_.get_retry_after_ns() : 0);
  }

 private:
  friend class Breaker;
  friend class KeyedBreaker;

  explicit BasicPermit(PermitState state, auto... key) noexcept
      : state_(state), status_(state_.acquire_permit(key...)) {}

  void throw_if_rejected() const {
    if (*this) return;
    detail::check_status(status_);
    throw Rejected(Reason{status_}, retry_after());
  }

  template <class Function>
  decltype(auto) run_call(Function &&function) {
    throw_if_rejected();
    // The destructor records the success, so the result may be void, a reference or immovable.
    default_outcome_ = Outcome::success;
    try {
      return std::invoke(std::forward<Function>(function));
    } catch (...) {
      record(Outcome::failure);
      throw;
    }
  }

  template <class Function, class Classify>
  auto run_call(Function &&function, Classify &&classify) {
    throw_if_rejected();
    auto result = std::invoke(std::forward<Function>(function));
    record(std::invoke(std::forward<Classify>(classify), std::as_const(result)));
    return result;
  }

  PermitState state_;
  halfopen_status status_ = HALFOPEN_NONE;
  Outcome default_outcome_ = Outcome::failure;
};

using Permit = BasicPermit<detail::BreakerPermitState>;
using KeyedPermit = BasicPermit<detail::KeyedPermitState>;

}  // namespace halfopen

#endif  // HALFOPEN_PERMIT_HPP

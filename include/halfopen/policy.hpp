// The resilience layers for one dependency.

#ifndef HALFOPEN_POLICY_HPP
#define HALFOPEN_POLICY_HPP

#include <memory>

#include "breaker.hpp"
#include "keyed.hpp"
#include "request.hpp"

namespace halfopen {

/// The resilience layers for one dependency: a deadline, load shedding, a bulkhead, a breaker, a
/// timeout, and retries under a budget. It is neither copyable nor movable: share it by reference.
class Policy {
 public:
  Policy() : Policy(Config()) {}
  /// Throws std::invalid_argument if settings conflict.
  explicit Policy(const Config &config) : handle_(create_handle(config, nullptr)) {}
  Policy(const Config &config, const ManualClock &clock)
      : handle_(create_handle(config, clock.handle_.get())) {}
  // Frees the handle before the listeners, which the cluster thread may be invoking.
  ~Policy() { handle_.reset(); }

  /// Returns a builder for one call.
  Request request() const noexcept {
    return {native_handle(), detail::create_struct<halfopen_request>(), {}};
  }

  /// The policy's breaker, for snapshots, events and manual control.
  Breaker &breaker() noexcept { return breaker_; }
  const Breaker &breaker() const noexcept { return breaker_; }

  /// The keyed breaker that calls with a key use.
  KeyedBreaker &keys() noexcept { return keys_; }
  const KeyedBreaker &keys() const noexcept { return keys_; }

  /// Replaces all settings, without blocking calls.
  void reload(const Config &config) {
    detail::call_checked(halfopen_policy_reload, native_handle(), config.handle_.get());
  }

  PolicySnapshot snapshot() const {
    return detail::to_policy_snapshot(*detail::read_struct<halfopen_policy_snapshot>(
        halfopen_policy_take_snapshot, native_handle()));
  }

  /// Returns a borrowed pointer for the functions in halfopen.h.
  const halfopen_policy *native_handle() const noexcept { return handle_.get(); }

 private:
  friend class Registry;

  explicit Policy(const halfopen_policy *borrowed) : handle_(detail::borrow_handle(borrowed)) {}

  static detail::Handle<halfopen_policy> create_handle(const Config &config,
                                                       const halfopen_clock *clock) {
    detail::Handle<halfopen_policy> handle(nullptr, halfopen_policy_free);
    detail::call_checked(halfopen_policy_new, config.handle_.get(), clock, std::out_ptr(handle));
    return handle;
  }

  detail::Handle<halfopen_policy> handle_;
  Breaker breaker_{halfopen_policy_breaker(handle_.get())};
  KeyedBreaker keys_{handle_.get()};
};

}  // namespace halfopen

#endif  // HALFOPEN_POLICY_HPP

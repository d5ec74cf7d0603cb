// A circuit breaker.

#ifndef HALFOPEN_BREAKER_HPP
#define HALFOPEN_BREAKER_HPP

#include <functional>
#include <memory>
#include <utility>

#include "clock.hpp"
#include "config.hpp"
#include "event.hpp"
#include "permit.hpp"
#include "snapshot.hpp"
#include "subscription.hpp"

namespace halfopen {

/// A circuit breaker. It is neither copyable nor movable: share it by reference.
class Breaker {
 public:
  Breaker() : Breaker(Config()) {}
  /// Throws std::invalid_argument if settings conflict.
  explicit Breaker(const Config &config) : Breaker(config, nullptr) {}
  Breaker(const Config &config, const ManualClock &clock) : Breaker(config, clock.handle_.get()) {}

  /// Requests a permit for one call. It is wait-free, and a rejection does not throw.
  Permit try_acquire() noexcept { return Permit({native_handle()}); }

  /// Returns `function()`, or throws Rejected. An exception is recorded as a failure and rethrown.
  template <class Function>
  decltype(auto) call(Function &&function) {
    return try_acquire().run_call(std::forward<Function>(function));
  }

  /// Like call(function), but records the Outcome `classify(result)` if `function` returns.
  template <class Function, class Classify>
  auto call(Function &&function, Classify &&classify) {
    return try_acquire().run_call(std::forward<Function>(function),
                                  std::forward<Classify>(classify));
  }

  /// Invokes `listener` on every later transition, on the thread that caused it. The listener may
  /// call the breaker, but must not destroy it. Its exceptions are discarded.
  Subscription on_event(std::function<void(const Event &)> listener) {
    return listeners_.add_listener(native_handle(), halfopen_breaker_subscribe,
                                   halfopen_breaker_unsubscribe,
                                   [listener = std::move(listener)](const halfopen_notice &notice) {
                                     listener(detail::to_event(notice.event));
                                   });
  }

  /// Replaces all settings without blocking calls. The state, totals and permits are preserved.
  void reload(const Config &config) {
    detail::call_checked(halfopen_breaker_reload, native_handle(), config.handle_.get());
  }

  /// Opens the breaker for `wait`. It never shortens the current wait or changes a forced state.
  void trip(Duration wait) {
    detail::check_status(halfopen_trip(native_handle(), detail::to_nanoseconds(wait)));
  }
  /// Rejects every call, until reset() or force_closed().
  void force_open() { detail::check_status(halfopen_force_open(native_handle())); }
  /// Admits every call and disables the trip rules, until reset() or force_open().
  void force_closed() { detail::check_status(halfopen_force_closed(native_handle())); }
  /// Closes the breaker, and clears its window and its count of failed probe rounds.
  void reset() { detail::check_status(halfopen_reset(native_handle())); }

  State state() const {
    halfopen_state raw;
    detail::check_status(halfopen_get_state(native_handle(), &raw));
    return State{raw};
  }

  Snapshot snapshot() const {
    return detail::to_snapshot(
        *detail::read_struct<halfopen_snapshot>(halfopen_take_snapshot, native_handle()));
  }

  /// Returns a borrowed pointer for the functions in halfopen.h.
  const halfopen_breaker *native_handle() const noexcept { return handle_.get(); }

 private:
  friend class KeyedBreaker;
  friend class Policy;

  explicit Breaker(const halfopen_breaker *borrowed) : handle_(detail::borrow_handle(borrowed)) {}

  Breaker(const Config &config, const halfopen_clock *clock) {
    detail::call_checked(halfopen_breaker_new, config.handle_.get(), clock, std::out_ptr(handle_));
  }

  detail::ListenerSet listeners_;
  // Declared last, so that it is freed before the listeners.
  detail::Handle<halfopen_breaker> handle_{nullptr, halfopen_breaker_free};
};

}  // namespace halfopen

#endif  // HALFOPEN_BREAKER_HPP

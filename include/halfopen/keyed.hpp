// One circuit breaker per key.

#ifndef HALFOPEN_KEYED_HPP
#define HALFOPEN_KEYED_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "breaker.hpp"
#include "list.hpp"

namespace halfopen {

/// A key and the snapshot of its breaker.
struct KeyEntry {
  std::string key;
  KeySnapshot snapshot;
};

/// One breaker per key, such as a tenant, host or route. A key is any byte string. It is neither
/// copyable nor movable.
class KeyedBreaker {
 public:
  KeyedBreaker() : KeyedBreaker(Config()) {}
  /// Throws std::invalid_argument if settings conflict.
  explicit KeyedBreaker(const Config &config) : KeyedBreaker(config, nullptr) {}
  KeyedBreaker(const Config &config, const ManualClock &clock)
      : KeyedBreaker(config, clock.handle_.get()) {}

  /// Breaker::try_acquire for `key`. It takes a lock only if the key has no breaker.
  KeyedPermit try_acquire(std::string_view key) noexcept {
    return KeyedPermit({native_handle()}, key);
  }

  /// Breaker::call for `key`: takes a function and, optionally, a classifier.
  template <class... Functions>
  decltype(auto) call(std::string_view key, Functions &&...functions) {
    return try_acquire(key).run_call(std::forward<Functions>(functions)...);
  }

  /// Replaces the settings of every key, without blocking calls.
  void reload(const Config &config) {
    detail::call_checked(halfopen_keyed_reload, native_handle(), config.handle_.get());
  }

  /// Manual control of one key, as for a Breaker. All but reset() throw std::length_error if the
  /// key has no breaker, `max_keys` is reached and no key is evictable.
  void trip(std::string_view key, Duration wait) { control_key(key, HALFOPEN_ORDER_TRIP, wait); }
  void force_open(std::string_view key) { control_key(key, HALFOPEN_ORDER_FORCE_OPEN); }
  void force_closed(std::string_view key) { control_key(key, HALFOPEN_ORDER_FORCE_CLOSED); }
  void reset(std::string_view key) { control_key(key, HALFOPEN_ORDER_RESET); }

  /// The state of the key's own breaker, or nullopt if it has none.
  std::optional<State> state(std::string_view key) const {
    return key_snapshot(key).transform([](const KeySnapshot &value) { return value.state; });
  }

  /// The state and window of the key's own breaker, or nullopt if it has none.
  std::optional<KeySnapshot> key_snapshot(std::string_view key) const {
    return detail::read_struct<halfopen_snapshot>(halfopen_keyed_take_key_snapshot, native_handle(),
                                                  detail::get_key_data(key), key.size())
        .transform(detail::to_key_snapshot);
  }

  /// Lists up to `limit` keys, non-closed keys first. A key of more than 200 bytes is truncated,
  /// and ends in a hash of the full key.
  std::vector<KeyEntry> list_keys(std::size_t limit = SIZE_MAX) const {
    auto to_entry = [](std::string key, const halfopen_list *list, std::size_t index) {
      auto raw = detail::read_struct<halfopen_snapshot>(halfopen_list_get_snapshot, list, index);
      return KeyEntry{std::move(key), detail::to_key_snapshot(*raw)};
    };
    return detail::read_list<KeyEntry>(to_entry, halfopen_keyed_list_keys, native_handle(), limit);
  }

  /// Reads the aggregate counts, in time proportional to the number of keys.
  KeyedSnapshot snapshot() const {
    return detail::to_keyed_snapshot(*detail::read_struct<halfopen_keyed_snapshot>(
        halfopen_keyed_take_snapshot, native_handle()));
  }

  /// Returns the parent breaker, for snapshots, events and manual control, or nullptr while
  /// `parent_keys` is off. The pointer is valid for the lifetime of this object.
  Breaker *get_parent() { return find_parent(); }
  const Breaker *get_parent() const { return find_parent(); }

  /// Breaker::on_event for every key, the overflow breaker and the parent.
  Subscription on_event(std::function<void(const Notice &)> listener) {
    return listeners_.add_listener(native_handle(), halfopen_keyed_subscribe,
                                   halfopen_keyed_unsubscribe,
                                   detail::adapt_listener(std::move(listener)));
  }

  /// Queues every later notice for next_notice(). The queue is unbounded.
  void queue_notices() { detail::check_status(halfopen_keyed_queue_notices(native_handle())); }

  /// Removes the oldest queued notice, or returns nullopt.
  std::optional<Notice> next_notice() {
    return detail::read_struct<halfopen_notice>(halfopen_keyed_next_notice, native_handle())
        .transform(detail::to_notice);
  }

  /// Returns a borrowed pointer for the functions in halfopen.h.
  const halfopen_keyed *native_handle() const noexcept {
    return handle_ ? handle_.get() : halfopen_policy_keys(owner_);
  }

 private:
  friend class Policy;

  // halfopen_policy_keys creates the keyed breaker, so it is not called until the first use.
  explicit KeyedBreaker(const halfopen_policy *owner) : owner_(owner) {}

  KeyedBreaker(const Config &config, const halfopen_clock *clock) {
    detail::call_checked(halfopen_keyed_new, config.handle_.get(), clock, std::out_ptr(handle_));
  }

  void control_key(std::string_view key, halfopen_order operation, Duration wait = {}) {
    detail::check_status(halfopen_keyed_control(native_handle(), detail::get_key_data(key),
                                                key.size(), operation,
                                                detail::to_nanoseconds(wait)));
  }

  Breaker *find_parent() const {
    const halfopen_breaker *borrowed = halfopen_keyed_get_parent(native_handle());
    if (!borrowed) return nullptr;
    std::scoped_lock lock(parent_mutex_);
    if (!parent_) parent_.reset(new Breaker(borrowed));
    return parent_.get();
  }

  const halfopen_policy *owner_ = nullptr;
  mutable std::mutex parent_mutex_;
  mutable std::unique_ptr<Breaker> parent_;
  detail::ListenerSet listeners_;
  // Declared last, so that it is freed before the listeners of the keys and of the parent.
  detail::Handle<halfopen_keyed> handle_{nullptr, halfopen_keyed_free};
};

}  // namespace halfopen

#endif  // HALFOPEN_KEYED_HPP

// Event listeners: the one mechanism behind every on_event.

#ifndef HALFOPEN_SUBSCRIPTION_HPP
#define HALFOPEN_SUBSCRIPTION_HPP

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "abi.hpp"

namespace halfopen {

namespace detail {

struct Listener : std::enable_shared_from_this<Listener> {
  std::function<void(const halfopen_notice &)> handle_notice;
  std::function<void()> unsubscribe;
};

class ListenerSet;

}  // namespace detail

/// Refers to a listener. Destroying or discarding it leaves the listener subscribed.
class Subscription {
 public:
  /// Refers to no listener.
  Subscription() = default;

  /// Removes the listener, and waits for its invocations on other threads. A listener may
  /// unsubscribe itself. Two listeners that unsubscribe each other concurrently deadlock.
  ///
  /// Only the first call has an effect or waits. It does nothing after the event source is
  /// destroyed. It must not be called while that destructor runs: neither on another thread, nor by
  /// the destructor of an object that another listener captured.
  void unsubscribe() const {
    if (auto listener = listener_.lock()) listener->unsubscribe();
  }

 private:
  friend class detail::ListenerSet;
  explicit Subscription(std::weak_ptr<detail::Listener> listener)
      : listener_(std::move(listener)) {}

  std::weak_ptr<detail::Listener> listener_;
};

namespace detail {

// Owns the listeners of one C handle. Free the handle first, which waits for their invocations.
class ListenerSet {
 public:
  // `subscribe` and `unsubscribe` are the C functions for the type of `handle`.
  Subscription add_listener(const auto *handle, auto subscribe, auto unsubscribe,
                            std::function<void(const halfopen_notice &)> handle_notice) {
    auto listener = std::make_shared<Listener>();
    listener->handle_notice = std::move(handle_notice);
    auto subscriber = create_struct<halfopen_subscriber>();
    subscriber.callback = dispatch_notice;
    subscriber.context = listener.get();

    std::scoped_lock lock(mutex_);
    listeners_.insert(listener);
    halfopen_subscription id;
    check_status(subscribe(handle, &subscriber, &id));
    // The C function waits for listeners, which may lock `mutex_`, so it runs without the lock.
    // Subscription::unsubscribe keeps the listener alive meanwhile.
    listener->unsubscribe = [this, handle, unsubscribe, id, self = listener.get()] {
      if (remove_listener(self->shared_from_this())) check_status(unsubscribe(handle, id));
    };
    return Subscription(listener);
  }

 private:
  bool remove_listener(const std::shared_ptr<Listener> &listener) {
    std::scoped_lock lock(mutex_);
    return listeners_.erase(listener) > 0;
  }

  static void dispatch_notice(const halfopen_notice *notice, void *context) noexcept {
    try {
      // The shared_ptr keeps a listener that unsubscribes itself alive until it returns.
      static_cast<Listener *>(context)->shared_from_this()->handle_notice(*notice);
    } catch (...) {
      // An exception must not cross the C ABI, or fail the call that caused the transition.
    }
  }

  std::mutex mutex_;
  std::set<std::shared_ptr<Listener>> listeners_;
};

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_SUBSCRIPTION_HPP

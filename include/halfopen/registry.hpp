// Policies by name, with their config file, events and metrics.

#ifndef HALFOPEN_REGISTRY_HPP
#define HALFOPEN_REGISTRY_HPP

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "list.hpp"
#include "metrics.hpp"
#include "policy.hpp"

namespace halfopen {

/// A service's policies by name, with their combined events and metrics. It is neither copyable nor
/// movable.
///
/// An invalid file or name throws std::invalid_argument, and changes nothing.
class Registry {
 public:
  Registry() : handle_(halfopen_registry_new(nullptr), halfopen_registry_free) {}
  explicit Registry(const ManualClock &clock)
      : handle_(halfopen_registry_new(clock.handle_.get()), halfopen_registry_free) {}

  /// Creates a registry, and loads the file at `path`.
  static Registry open(const std::string &path) { return Registry(path); }

  /// Applies a TOML file, without blocking calls.
  void load(const std::string &path) { call_checked(halfopen_registry_load, path); }
  /// Like load(), for the contents of a file. Error messages call it `file_name`.
  void load_text(const std::string &file_name, const std::string &toml) {
    call_checked(halfopen_registry_load_text, file_name, detail::to_c_string(toml));
  }
  /// Loads a file, and reloads it within a second of each change. It replaces any previous watch.
  void watch(const std::string &path) { call_checked(halfopen_registry_watch, path); }

  /// Looks up a policy, which is valid for the registry's lifetime. A reload updates it in place.
  Policy &policy(const std::string &name) {
    const halfopen_policy *borrowed;
    call_checked(halfopen_registry_policy, name, &borrowed);
    std::scoped_lock lock(policies_mutex_);
    auto &wrapper = policies_[borrowed];
    if (!wrapper) wrapper.reset(new Policy(borrowed));
    return *wrapper;
  }

  /// Lists the names of the policies, in sorted order.
  std::vector<std::string> list_policies() const {
    auto select_name = [](const std::string &name, auto...) { return name; };
    return detail::read_list<std::string>(select_name, halfopen_registry_list_policies,
                                          native_handle());
  }

  /// Registers an object that was created in code. Either it or the registry may be destroyed
  /// first.
  void add(const std::string &name, const Policy &policy) {
    call_checked(halfopen_registry_add_policy, name, policy.native_handle());
  }
  void add(const std::string &name, const Breaker &breaker) {
    call_checked(halfopen_registry_add_breaker, name, breaker.native_handle());
  }
  void add(const std::string &name, const KeyedBreaker &keyed) {
    call_checked(halfopen_registry_add_keyed, name, keyed.native_handle());
  }

  /// Formats every metric in the Prometheus text format.
  std::string prometheus_text() const {
    auto metrics_handle = read_metrics();
    halfopen_text text;
    detail::check_status(halfopen_metrics_prometheus_text(metrics_handle.get(), &text));
    return detail::to_string(text);
  }

  /// Reads every metric as rows, for any other exporter.
  std::vector<MetricFamily> metrics() const { return detail::read_families(read_metrics().get()); }

  /// Breaker::on_event for every breaker that is registered now or later. The listener also
  /// receives the result of each reload by watch(), on the watch thread.
  Subscription on_event(std::function<void(const Notice &)> listener) {
    return listeners_.add_listener(native_handle(), halfopen_registry_subscribe,
                                   halfopen_registry_unsubscribe,
                                   detail::adapt_listener(std::move(listener)));
  }

  /// Queues every later notice for next_notice(). The queue is unbounded.
  void queue_notices() { detail::check_status(halfopen_registry_queue_notices(native_handle())); }

  /// Removes the oldest queued notice, or returns nullopt.
  std::optional<Notice> next_notice() {
    return detail::read_struct<halfopen_notice>(halfopen_registry_next_notice, native_handle())
        .transform(detail::to_notice);
  }

  /// Returns a borrowed pointer for the functions in halfopen.h.
  const halfopen_registry *native_handle() const noexcept { return handle_.get(); }

 private:
  explicit Registry(const std::string &path) : Registry() { load(path); }

  void call_checked(auto function, const std::string &text, auto... arguments) {
    detail::call_checked(function, native_handle(), detail::to_c_string(text), arguments...);
  }

  detail::Handle<halfopen_metrics> read_metrics() const {
    detail::Handle<halfopen_metrics> handle(nullptr, halfopen_metrics_free);
    detail::check_status(halfopen_registry_metrics(native_handle(), std::out_ptr(handle)));
    return handle;
  }

  std::mutex policies_mutex_;
  std::map<const halfopen_policy *, std::unique_ptr<Policy>> policies_;
  detail::ListenerSet listeners_;
  // Declared last, so that it is freed before the listeners of the registry and of its policies.
  detail::Handle<halfopen_registry> handle_;
};

}  // namespace halfopen

#endif  // HALFOPEN_REGISTRY_HPP

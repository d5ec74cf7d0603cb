// The options of one call through a policy, and the function that runs it.

#ifndef HALFOPEN_REQUEST_HPP
#define HALFOPEN_REQUEST_HPP

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "call.hpp"
#include "stopped.hpp"

namespace halfopen {

namespace detail {

struct NoFallback {};

struct DefaultClassifier {
  static Verdict operator()(const auto &) noexcept { return Verdict::success; }
};

}  // namespace detail

/// A builder for one call. Each option returns a modified copy. It must not outlive its Policy.
template <class Fallback>
class [[nodiscard]] BasicRequest {
 public:
  /// Declares that the call is safe to repeat. Only such calls are retried.
  BasicRequest idempotent(this BasicRequest self, bool is_idempotent = true) {
    constexpr std::uint32_t flag = HALFOPEN_IDEMPOTENT;
    self.options_.flags = is_idempotent ? self.options_.flags | flag : self.options_.flags & ~flag;
    return self;
  }

  /// Marks a request that a server is handling. Only the bulkhead and shedding apply.
  BasicRequest inbound(this BasicRequest self) {
    self.options_.flags |= HALFOPEN_INBOUND;
    return self;
  }

  BasicRequest priority(this BasicRequest self, Priority priority) {
    self.options_.priority = std::to_underlying(priority);
    return self;
  }

  /// Uses the breaker of `key`, such as a tenant, host or route. The bytes must be valid until
  /// call().
  BasicRequest key(this BasicRequest self, std::string_view key) {
    self.options_.key_data = detail::get_key_data(key);
    self.options_.key_len = key.size();
    return self;
  }

  /// Sets the remaining time until the caller's deadline.
  BasicRequest within(this BasicRequest self, Duration remaining) {
    std::int64_t remaining_ns = detail::to_duration(detail::to_nanoseconds(remaining)).count();
    // In the C API, zero is no deadline and a negative value is an expired one.
    self.options_.within_ns = remaining_ns > 0 ? remaining_ns : -1;
    return self;
  }

  /// Makes call() return `function(stopped)` instead of throwing Stopped.
  template <class Function>
  BasicRequest<Function> fallback(Function function) const {
    return {policy_, options_, std::move(function)};
  }

  /// Runs `function(attempt)` for each attempt, and sleeps on this thread between attempts. Returns
  /// or rethrows the result that completes the call. Throws Stopped if no result does.
  ///
  /// By default an exception is a failure, and any return is a success, even of an error code.
  template <class Function>
  decltype(auto) call(Function &&function) const {
    return call(function, detail::DefaultClassifier());
  }

  /// Like call(function), but `classify(result)` gives the Verdict of an attempt that returns.
  template <class Function, class Classify>
  auto call(Function &&function, Classify &&classify) const
      -> std::invoke_result_t<Function &, Attempt &> {
    using Result = std::invoke_result_t<Function &, Attempt &>;
    static_assert(!std::is_void_v<Result> || std::same_as<Classify, detail::DefaultClassifier>,
                  "a classifier requires a non-void result: set attempt.verdict instead");
    detail::Call active_call(policy_, options_);
    std::exception_ptr last_exception;
    while (auto attempt = active_call.wait_for_attempt()) {
      try {
        if constexpr (std::is_void_v<Result>) {
          std::invoke(function, *attempt);
          if (active_call.report_attempt(*attempt, Verdict::success)) return;
        } else {
          Result result = std::invoke(function, *attempt);
          Verdict verdict = std::invoke(classify, std::as_const(result));
          if (active_call.report_attempt(*attempt, verdict)) return result;
        }
      } catch (...) {
        // It is null during pthread_exit or cancellation, whose unwinding must continue.
        last_exception = std::current_exception();
        if (!last_exception || active_call.report_attempt(*attempt, Verdict::failure)) throw;
      }
    }
    const Stopped stopped(active_call.get_stopped(), last_exception);
    if constexpr (std::same_as<Fallback, detail::NoFallback>) {
      throw stopped;
    } else {
      return std::invoke(fallback_, stopped);
    }
  }

 private:
  friend class Policy;
  template <class>
  friend class BasicRequest;

  BasicRequest(const halfopen_policy *policy, halfopen_request options, Fallback function)
      : policy_(policy), options_(options), fallback_(std::move(function)) {}

  const halfopen_policy *policy_;
  halfopen_request options_;
  Fallback fallback_;
};

using Request = BasicRequest<detail::NoFallback>;

}  // namespace halfopen

#endif  // HALFOPEN_REQUEST_HPP

// The attempts of one call through a policy.

#ifndef HALFOPEN_CALL_HPP
#define HALFOPEN_CALL_HPP

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "abi.hpp"
#include "duration.hpp"
#include "enums.hpp"

namespace halfopen {

/// One attempt of a call.
struct Attempt {
  /// Starts at 1.
  std::uint32_t number;
  /// Pass this to your client: the library cannot interrupt the attempt.
  std::optional<std::chrono::nanoseconds> timeout;
  /// Set this to classify an exception or a void result. It takes precedence over a classifier.
  std::optional<Verdict> verdict;
};

namespace detail {

// A call on the step API. The library makes every decision and performs every wait.
//
// halfopen_policy_call cannot replace it. Its callback must return, but pthread_exit and thread
// cancellation unwind and cannot be stopped. The callback also cannot tell whether its result is
// discarded, so that result would hold its resources during the backoff.
class Call {
 public:
  Call(const halfopen_policy *policy, const halfopen_request &request)
      : step_(halfopen_call_begin(policy, &request, std::out_ptr(handle_), &duration_ns_)) {}

  // Blocks through any backoff or queue wait. Returns nullopt if the call was stopped.
  std::optional<Attempt> wait_for_attempt() {
    while (step_ == HALFOPEN_STEP_SLEEP || step_ == HALFOPEN_STEP_QUEUE) {
      step_ = halfopen_call_wait(handle_.get(), &duration_ns_);
    }
    check_status(step_);
    if (step_ != HALFOPEN_STEP_ATTEMPT) return std::nullopt;
    auto timeout = duration_ns_ ? std::optional(to_duration(duration_ns_)) : std::nullopt;
    return Attempt{++attempt_count_, timeout, std::nullopt};
  }

  // Returns true if the attempt's result is the call's result. After an invalid verdict, the next
  // wait_for_attempt() throws.
  bool report_attempt(const Attempt &attempt, Verdict default_verdict) noexcept {
    auto verdict = std::to_underlying(attempt.verdict.value_or(default_verdict));
    step_ = halfopen_call_report(handle_.get(), verdict, &duration_ns_);
    return step_ == HALFOPEN_STEP_DONE;
  }

  halfopen_stopped get_stopped() const {
    return *read_struct<halfopen_stopped>(halfopen_call_stopped, handle_.get());
  }

 private:
  Handle<halfopen_call> handle_{nullptr, halfopen_call_end};
  std::uint64_t duration_ns_ = 0;
  std::uint32_t attempt_count_ = 0;
  halfopen_status step_;
};

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_CALL_HPP

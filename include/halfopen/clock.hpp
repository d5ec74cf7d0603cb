// A manual clock for tests.

#ifndef HALFOPEN_CLOCK_HPP
#define HALFOPEN_CLOCK_HPP

#include <chrono>

#include "abi.hpp"
#include "duration.hpp"

namespace halfopen {

/// A clock that advances only through advance(), so that tests need not sleep.
class ManualClock {
 public:
  void advance(Duration duration) {
    detail::check_status(halfopen_clock_advance(handle_.get(), detail::to_nanoseconds(duration)));
  }

  std::chrono::nanoseconds elapsed() const noexcept {
    return detail::to_duration(halfopen_clock_elapsed_ns(handle_.get()));
  }

 private:
  friend class Breaker;
  friend class KeyedBreaker;
  friend class Policy;
  friend class Registry;
  detail::Handle<halfopen_clock> handle_{halfopen_clock_new(), halfopen_clock_free};
};

}  // namespace halfopen

#endif  // HALFOPEN_CLOCK_HPP

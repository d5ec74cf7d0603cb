// Helpers for the C++ tests.
#ifndef FIXTURE_HPP
#define FIXTURE_HPP

#include <chrono>
#include <cstdint>
#include <halfopen.hpp>
#include <stdexcept>
#include <string_view>
#include <thread>

#include "../c/check.h"

// Returns the exception that `function` throws, and fails the test if it returns.
template <class Exception>
Exception expect_exception(auto function) {
  try {
    function();
  } catch (const Exception &exception) {
    return exception;
  }
  CHECK(!"expected an exception");
  abort();
}

halfopen::Stopped expect_stopped(halfopen::Request request, auto run_attempt) {
  return expect_exception<halfopen::Stopped>([&] { request.call(run_attempt); });
}

bool throws_invalid_argument(std::string_view expected_text, auto function) {
  return std::string_view(expect_exception<std::invalid_argument>(function).what())
      .contains(expected_text);
}

void wait_until(auto condition) {
  auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    CHECK(std::chrono::steady_clock::now() < deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

inline bool has_totals(const halfopen::Breaker &breaker, std::uint64_t successes,
                       std::uint64_t failures, std::uint64_t ignored) {
  auto totals = breaker.snapshot().totals;
  return totals.successes == successes && totals.failures == failures && totals.ignored == ignored;
}

// Attempt functions.
inline int throw_error(halfopen::Attempt &) { throw std::domain_error("connection reset"); }
inline int return_one(halfopen::Attempt &) { return 1; }

#endif

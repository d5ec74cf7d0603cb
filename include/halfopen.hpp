// halfopen for C++23: a wait-free circuit breaker. MIT OR Apache-2.0.
//
// Include this header, not those in halfopen/. Only one thread at a time may use a Config or a
// permit. The other types are thread-safe. halfopen.h documents the values that they wrap.

#ifndef HALFOPEN_HPP
#define HALFOPEN_HPP

#if __cplusplus < 202302L
#error "halfopen.hpp requires C++23: compile with -std=c++23 or later"
#else
#include "halfopen/breaker.hpp"
#include "halfopen/classify.hpp"
#include "halfopen/keyed.hpp"
#include "halfopen/policy.hpp"
#include "halfopen/registry.hpp"
#endif

#endif  // HALFOPEN_HPP

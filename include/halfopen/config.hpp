// Settings for a breaker, a keyed breaker or a policy.

#ifndef HALFOPEN_CONFIG_HPP
#define HALFOPEN_CONFIG_HPP

#include <chrono>
#include <concepts>
#include <initializer_list>
#include <string>
#include <utility>

#include "abi.hpp"
#include "duration.hpp"

namespace halfopen {

/// Settings by name. An invalid name or value throws std::invalid_argument, which names the
/// setting.
class Config {
 public:
  Config() = default;
  /// For example, `Config{{"window", "30s"}, {"probes", "3"}}`.
  Config(std::initializer_list<std::pair<std::string, std::string>> settings) {
    for (const auto &[setting, value] : settings) set(setting, value);
  }

  Config &set(const std::string &setting, const std::string &value) {
    detail::call_checked(halfopen_config_set, handle_.get(), detail::to_c_string(setting),
                         detail::to_c_string(value));
    return *this;
  }

  Config &set(const std::string &setting, std::integral auto value) {
    return set(setting, std::to_string(value));
  }

  Config &set(const std::string &setting, Duration value) {
    // The sign is preserved, so that the library rejects a negative duration.
    auto magnitude = std::to_string(detail::to_nanoseconds(std::chrono::abs(value)));
    return set(setting, (value.count() < 0 ? "-" : "") + magnitude + "ns");
  }

 private:
  friend class Breaker;
  friend class KeyedBreaker;
  friend class Policy;
  detail::Handle<halfopen_config> handle_{halfopen_config_new(), halfopen_config_free};
};

}  // namespace halfopen

#endif  // HALFOPEN_CONFIG_HPP

// Classification of HTTP and gRPC responses. The rules and header names are in the library.

#ifndef HALFOPEN_CLASSIFY_HPP
#define HALFOPEN_CLASSIFY_HPP

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "enums.hpp"

namespace halfopen {

/// A function from a lowercase header name to its value, such as a std::optional<std::string_view>
/// or a pointer to a std::string. The result is false if the header is absent.
template <class Function>
concept HeaderLookup = requires(Function &get_header, const char *name) {
  static_cast<bool>(get_header(name));
  { *get_header(name) } -> std::convertible_to<std::string_view>;
};

namespace detail {

Verdict classify_response(halfopen_protocol protocol, int status, HeaderLookup auto &get_header) {
  std::string data;
  std::vector<std::int32_t> lengths;
  while (const char *name = halfopen_get_header_name(protocol, lengths.size())) {
    if (auto &&value = get_header(name)) {
      auto text = std::string_view(*value).substr(0, INT32_MAX);
      data += text;
      lengths.push_back(static_cast<std::int32_t>(text.size()));
    } else {
      lengths.push_back(-1);
    }
  }
  return Verdict{halfopen_classify_response_packed(protocol, status, data.data(), lengths.data(),
                                                   lengths.size())};
}

}  // namespace detail

/// Classifies an HTTP response. For a repeated header, `get_header` returns the first value.
Verdict classify_http(int status, HeaderLookup auto &&get_header) {
  return detail::classify_response(HALFOPEN_PROTOCOL_HTTP, status, get_header);
}

/// Classifies a gRPC status. For a repeated key, `get_metadata` joins the values with commas.
Verdict classify_grpc(int code, HeaderLookup auto &&get_metadata) {
  return detail::classify_response(HALFOPEN_PROTOCOL_GRPC, code, get_metadata);
}

/// classify_http with only these three headers. Each value is nullptr if the header is absent.
inline Verdict http_verdict(std::uint16_t status, const char *retry_after = nullptr,
                            const char *shed = nullptr, const char *retried = nullptr) noexcept {
  return Verdict{halfopen_verdict_http(status, retry_after, shed, retried)};
}

/// Like http_verdict, for gRPC. `pushback` is the value of `grpc-retry-pushback-ms`.
inline Verdict grpc_verdict(int code, const char *pushback = nullptr, const char *shed = nullptr,
                            const char *retried = nullptr) noexcept {
  return Verdict{halfopen_verdict_grpc(code, pushback, shed, retried)};
}

/// Returns `verdict` with retries disabled.
constexpr Verdict without_retry(Verdict verdict) noexcept {
  return Verdict{std::to_underlying(verdict) | HALFOPEN_VERDICT_WITHOUT_RETRY};
}

/// Whether an HTTP request is safe to repeat. `idempotency_key` is the value of its
/// `Idempotency-Key` header, or nullptr.
inline bool is_idempotent(const char *method, const char *idempotency_key = nullptr) noexcept {
  return halfopen_is_idempotent(method, idempotency_key);
}

}  // namespace halfopen

#endif  // HALFOPEN_CLASSIFY_HPP

// Handle ownership, error checking and argument conversion for the C API.

#ifndef HALFOPEN_ABI_HPP
#define HALFOPEN_ABI_HPP

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "../halfopen.h"

namespace halfopen::detail {

template <class T>
using Handle = std::unique_ptr<T, void (*)(T *)>;

// Wraps a pointer that another object owns.
template <class T>
Handle<T> borrow_handle(const T *pointer) noexcept {
  return {const_cast<T *>(pointer), [](T *) {}};
}

// Throws the exception for a negative `status`.
inline void check_status(halfopen_status status, const halfopen_error *error = nullptr) {
  if (status >= 0) return;
  switch (status) {
    case HALFOPEN_ERROR_CONFIG:
    case HALFOPEN_ERROR_NAME:
    case HALFOPEN_ERROR_UTF8:
      throw std::invalid_argument(error ? error->message : halfopen_status_text(status));
    case HALFOPEN_ERROR_FULL:
      throw std::length_error(halfopen_status_text(status));
    default:
      throw std::logic_error(halfopen_status_text(status));
  }
}

// Calls `function(arguments..., &error)`, and throws any error with its message.
template <class... Arguments>
void call_checked(auto function, Arguments &&...arguments) {
  halfopen_error error;
  check_status(function(std::forward<Arguments>(arguments)..., &error), &error);
}

// Returns a zeroed C struct with its `size` set.
template <class T>
T create_struct() noexcept {
  T value{};
  value.size = sizeof value;
  return value;
}

// Returns the struct that `function(arguments..., &out)` writes, or nullopt for HALFOPEN_NONE.
template <class T>
std::optional<T> read_struct(auto function, auto... arguments) {
  T out = create_struct<T>();
  halfopen_status status = function(arguments..., &out);
  check_status(status);
  return status == HALFOPEN_OK ? std::optional(out) : std::nullopt;
}

// Rejects an embedded NUL, at which C would truncate the string.
inline const char *to_c_string(const std::string &text) {
  if (text.contains('\0')) throw std::invalid_argument("string argument contains a NUL byte");
  return text.c_str();
}

// An empty string_view may have a null data(), which the C API reads as no key.
inline const char *get_key_data(std::string_view key) noexcept {
  return key.empty() ? "" : key.data();
}

inline std::string to_string(halfopen_text text) { return {text.data, text.len}; }

}  // namespace halfopen::detail

#endif  // HALFOPEN_ABI_HPP

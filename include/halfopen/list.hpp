// Conversion of the C API's lists to vectors.

#ifndef HALFOPEN_LIST_HPP
#define HALFOPEN_LIST_HPP

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "abi.hpp"

namespace halfopen::detail {

// Creates a list with `function(arguments..., &list)`, and returns `convert(name, list, index)`
// for each entry.
template <class Entry>
std::vector<Entry> read_list(auto convert, auto function, auto... arguments) {
  Handle<halfopen_list> list(nullptr, halfopen_list_free);
  check_status(function(arguments..., std::out_ptr(list)));
  std::vector<Entry> entries;
  for (std::size_t index = 0; index < halfopen_list_get_count(list.get()); index++) {
    halfopen_text name;
    check_status(halfopen_list_get_name(list.get(), index, &name));
    entries.push_back(convert(to_string(name), list.get(), index));
  }
  return entries;
}

}  // namespace halfopen::detail

#endif  // HALFOPEN_LIST_HPP

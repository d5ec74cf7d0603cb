// State transitions, and the results of reloading a watched config file.

#ifndef HALFOPEN_EVENT_HPP
#define HALFOPEN_EVENT_HPP

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "duration.hpp"
#include "enums.hpp"

namespace halfopen {

/// One state transition.
struct Event {
  State from, to;
  Cause cause;
  /// Numbers a breaker's transitions from 1. Threads may deliver events out of this order.
  std::uint64_t sequence;
  /// The wait before probing. Zero unless the breaker opened.
  std::chrono::nanoseconds wait;
  /// The calls or probes that caused the transition: `count` of `total`.
  std::uint64_t count, total;
  /// The event as a log line.
  std::string text;
};

/// A message from a Registry or a KeyedBreaker to its listeners.
struct Notice {
  /// A state transition, or a watched file that was reloaded or is invalid.
  enum class Kind : halfopen_notice_kind {
    event = HALFOPEN_NOTICE_EVENT,
    loaded = HALFOPEN_NOTICE_LOADED,
    refused = HALFOPEN_NOTICE_REFUSED,
  };

  Kind kind;
  std::optional<Event> event;
  /// For an event: the breaker that changed state, its name in a registry, and its key.
  Source source;
  std::string name, key;
  /// The event's log line, the version of the reloaded file, or the error in the invalid file.
  std::string text;
};

namespace detail {

inline Event to_event(const halfopen_event &raw) {
  return {.from = State{raw.from},
          .to = State{raw.to},
          .cause = Cause{raw.cause},
          .sequence = raw.sequence,
          .wait = to_duration(raw.wait_ns),
          .count = raw.count,
          .total = raw.total,
          .text = raw.text};
}

inline Notice to_notice(const halfopen_notice &raw) {
  bool is_event = raw.kind == HALFOPEN_NOTICE_EVENT;
  return {.kind = Notice::Kind{raw.kind},
          .event = is_event ? std::optional(to_event(raw.event)) : std::nullopt,
          .source = Source{raw.source},
          .name = raw.name,
          .key = raw.key,
          .text = is_event ? raw.event.text : raw.text};
}

inline auto adapt_listener(std::function<void(const Notice &)> listener) {
  return [listener = std::move(listener)](const halfopen_notice &raw) { listener(to_notice(raw)); };
}

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_EVENT_HPP

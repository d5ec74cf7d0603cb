package dev.halfopen;

import dev.halfopen.Structs.NoticeStruct;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/**
 * An {@link Event} from a keyed breaker or a registry, with the breaker that it belongs to.
 *
 * @param name the policy's or breaker's name in a registry; empty from a keyed breaker
 * @param source the kind of breaker that changed
 * @param key the key, truncated if very long, if the source is {@link Source#KEY}
 * @param event the transition
 */
public record Notice(String name, Source source, Optional<String> key, Event event) {

  /** The kind of breaker that an event belongs to. */
  public enum Source {
    /** A standalone breaker, or a policy's own. */
    BREAKER,
    /** The breaker of one key. */
    KEY,
    /** The breaker that keys beyond {@code max_keys} share. */
    OVERFLOW,
    /** The parent breaker over all keys. */
    PARENT
  }

  /** Returns null for a {@code halfopen_notice} that is not an event. */
  static Notice decode(MemorySegment notice) {
    if (NoticeStruct.KIND.get(notice) != Abi.NOTICE_EVENT) {
      return null;
    }
    Source source = Source.values()[NoticeStruct.SOURCE.get(notice)];
    return new Notice(
        NoticeStruct.NAME.get(notice),
        source,
        source == Source.KEY ? Optional.of(NoticeStruct.KEY.get(notice)) : Optional.empty(),
        Event.decode(NoticeStruct.EVENT.get(notice)));
  }
}

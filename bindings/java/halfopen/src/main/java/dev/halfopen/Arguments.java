package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Converts Java values to their representation in the C ABI. */
final class Arguments {
  private Arguments() {}

  /** Copies {@code text} to {@code scratch} as NUL-terminated UTF-8, and returns its address. */
  static long toCString(Scratch scratch, String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "text must not contain a NUL character: \"" + text.replace("\0", "\\0") + '"');
    }
    return scratch.allocateFrom(text).address();
  }

  /** Copies {@code bytes} to {@code scratch}, and returns their address. */
  static long copyBytes(Scratch scratch, byte[] bytes) {
    return scratch.allocateFrom(JAVA_BYTE, bytes).address();
  }

  /** Encodes a key as UTF-8. Lone surrogates are escaped, or all would collide as "?". */
  static byte[] encodeKey(String key) {
    for (int index = 0; index < key.length(); index++) {
      if (Character.isSurrogate(key.charAt(index))) {
        return key.codePoints()
            .mapToObj(Arguments::escapeSurrogate)
            .collect(joining())
            .getBytes(UTF_8);
      }
    }
    return key.getBytes(UTF_8);
  }

  /** Converts a non-negative duration, saturating at 292 years. */
  static long toNanos(Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException("expected a duration of zero or more, not " + duration);
    }
    return TimeUnit.NANOSECONDS.convert(duration);
  }

  private static String escapeSurrogate(int codePoint) {
    return Character.getType(codePoint) == Character.SURROGATE
        ? "\\u" + Integer.toHexString(codePoint)
        : Character.toString(codePoint);
  }
}

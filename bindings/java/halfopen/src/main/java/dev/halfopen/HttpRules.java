package dev.halfopen;

import static dev.halfopen.Arguments.toCString;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Passes HTTP messages to the core, which defines the rules and the headers that they read. */
final class HttpRules {
  static final String IDEMPOTENCY_KEY_HEADER = "idempotency-key";

  private static final List<String> RESPONSE_HEADER_NAMES =
      LongStream.iterate(0, index -> index + 1)
          .map(index -> NativeFunction.GET_HEADER_NAME.invoke(Abi.PROTOCOL_HTTP, index))
          .takeWhile(name -> name != 0)
          .mapToObj(NativeMemory::readCString)
          .toList();

  private HttpRules() {}

  /** Returns a {@code halfopen_verdict}. */
  static long classifyResponse(int status, Function<String, String> getHeader) {
    try (var scratch = Scratch.open()) {
      int count = RESPONSE_HEADER_NAMES.size();
      MemorySegment values = scratch.allocate(JAVA_LONG, count);
      for (int index = 0; index < count; index++) {
        String value = getHeader.apply(RESPONSE_HEADER_NAMES.get(index));
        values.setAtIndex(JAVA_LONG, index, copyValue(scratch, value));
      }
      return NativeFunction.CLASSIFY_RESPONSE.invoke(
          Abi.PROTOCOL_HTTP, status, values.address(), count);
    }
  }

  static boolean isIdempotent(String method, Function<String, String> getHeader) {
    try (var scratch = Scratch.open()) {
      long key = copyValue(scratch, getHeader.apply(IDEMPOTENCY_KEY_HEADER));
      return (int) NativeFunction.IS_IDEMPOTENT.invoke(copyValue(scratch, method), key) != 0;
    }
  }

  /** A peer controls the value, so a NUL must not throw. RFC 9110 replaces it with a space. */
  private static long copyValue(Scratch scratch, String value) {
    return value == null ? 0 : toCString(scratch, value.replace('\0', ' '));
  }
}

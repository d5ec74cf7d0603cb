package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.halfopen.Structs.ErrorStruct;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/**
 * The functions of halfopen.h that are off the hot path, each with its parameter count. {@code
 * AbiTest} checks them against the header. They may block: garbage collection does not wait.
 *
 * <p>Pointers are passed as addresses, so the caller keeps their memory alive during the call.
 */
@SuppressWarnings("ImmutableEnumChecker") // A function's segment has no accessible bytes.
enum NativeFunction {
  STATUS_TEXT(1),
  GET_HEADER_NAME(2),
  CLASSIFY_RESPONSE(4),
  IS_IDEMPOTENT(2),

  CONFIG_NEW(0),
  CONFIG_SET(4),
  CONFIG_FREE(1),

  CLOCK_NEW(0),
  CLOCK_ADVANCE(2),
  CLOCK_ELAPSED_NS(1),
  CLOCK_FREE(1),

  QUEUE_NEW(0),
  QUEUE_GET_PENDING(1),
  QUEUE_POP(2),
  QUEUE_FREE(1),

  LIST_GET_COUNT(1),
  LIST_GET_NAME(3),
  LIST_GET_SNAPSHOT(3),
  LIST_FREE(1),

  BREAKER_NEW(4),
  BREAKER_RELOAD(3),
  BREAKER_SUBSCRIBE(3),
  BREAKER_UNSUBSCRIBE(2),
  BREAKER_FREE(1),
  FOOTPRINT(1),
  SHARE(2),
  FIND_SHORTCUT(2),
  RECORD(3),
  RETRY_AFTER_NS(1),
  GET_STATE(2),
  TAKE_SNAPSHOT(2),
  TRIP(2),
  FORCE_OPEN(1),
  FORCE_CLOSED(1),
  RESET(1),

  KEYED_NEW(4),
  KEYED_RELOAD(3),
  KEYED_SUBSCRIBE(3),
  KEYED_UNSUBSCRIBE(2),
  KEYED_TRY_ACQUIRE(5),
  KEYED_FIND_SHORTCUT(4),
  KEYED_CONTROL(5),
  KEYED_TAKE_KEY_SNAPSHOT(4),
  KEYED_TAKE_SNAPSHOT(2),
  KEYED_LIST_KEYS(3),
  KEYED_GET_PARENT(1),
  KEYED_FREE(1),

  POLICY_NEW(4),
  POLICY_RELOAD(3),
  POLICY_BREAKER(1),
  POLICY_KEYS(1),
  POLICY_TAKE_SNAPSHOT(2),
  POLICY_GET_STOPPED_COUNT(3),
  POLICY_FREE(1),

  CALL_WATCH_WITH_QUEUE(3),
  CALL_CANCEL(1),
  CALL_GIVE_UP(1),
  CALL_STOPPED(2),
  CALL_END(1),
  VALUE_CALL_REPORT(2),
  VALUE_CALL_RESUME(1),
  VALUE_FREE_WORDS(1),

  REGISTRY_NEW(1),
  REGISTRY_LOAD(3),
  REGISTRY_LOAD_TEXT(4),
  REGISTRY_WATCH(3),
  REGISTRY_POLICY(4),
  REGISTRY_LIST_POLICIES(2),
  REGISTRY_ADD_POLICY(4),
  REGISTRY_ADD_BREAKER(4),
  REGISTRY_ADD_KEYED(4),
  REGISTRY_SUBSCRIBE(3),
  REGISTRY_UNSUBSCRIBE(2),
  REGISTRY_METRICS(2),
  REGISTRY_FREE(1),

  METRICS_PROMETHEUS_TEXT(2),
  METRICS_FAMILY(3),
  METRICS_ROW(4),
  METRICS_GET_LABEL(6),
  METRICS_FREE(1);

  final String symbol = "halfopen_".concat(name().toLowerCase(Locale.ROOT));
  final int parameterCount;
  private final MemorySegment function = NativeLibrary.findFunction(symbol);

  NativeFunction(int parameterCount) {
    this.parameterCount = parameterCount;
  }

  /** Returns the raw result. The caller narrows one that has fewer than 64 bits. */
  long invoke(long... arguments) {
    if (arguments.length != parameterCount) {
      throw new AssertionError(
          "%s takes %d arguments, not %d".formatted(symbol, parameterCount, arguments.length));
    }
    return NativeLibrary.invoke(function, arguments);
  }

  /** Returns the function's {@code halfopen_status}, and throws if that is an error. */
  int call(long... arguments) {
    return checkStatus((int) invoke(arguments));
  }

  /** Appends a {@code halfopen_error} argument, and throws with its message on an error. */
  void callWithErrorOutput(long... arguments) {
    try (var scratch = Scratch.open()) {
      MemorySegment error = ErrorStruct.TYPE.allocate(scratch);
      int status = (int) invoke(appendArgument(arguments, error));
      if (status < 0) {
        throw createException(status, ErrorStruct.MESSAGE.get(error));
      }
    }
  }

  /** Appends a pointer output and a {@code halfopen_error}, and returns the pointer. */
  long callForHandle(long... arguments) {
    try (var scratch = Scratch.open()) {
      MemorySegment output = scratch.allocate(JAVA_LONG);
      callWithErrorOutput(appendArgument(arguments, output));
      return output.get(JAVA_LONG, 0);
    }
  }

  /** Appends a 64-bit output, and returns its value. */
  long callForLong(long... arguments) {
    try (var scratch = Scratch.open()) {
      MemorySegment output = scratch.allocate(JAVA_LONG);
      call(appendArgument(arguments, output));
      return output.get(JAVA_LONG, 0);
    }
  }

  /** Appends a struct output and decodes it. The result is empty for {@code HALFOPEN_NONE}. */
  <T> Optional<T> callForStruct(
      Struct type, Function<MemorySegment, T> decoder, long... arguments) {
    try (var scratch = Scratch.open()) {
      MemorySegment output = type.allocate(scratch);
      int status = call(appendArgument(arguments, output));
      return status == Abi.NONE ? Optional.empty() : Optional.of(decoder.apply(output));
    }
  }

  /** Returns {@code status}, and throws if it is an error. */
  static int checkStatus(int status) {
    if (status < 0) {
      throw createException(status, NativeMemory.readCString(STATUS_TEXT.invoke(status)));
    }
    return status;
  }

  private static RuntimeException createException(int status, String message) {
    return status == Abi.ERROR_CONFIG || status == Abi.ERROR_NAME
        ? new IllegalArgumentException(message)
        : new IllegalStateException(message);
  }

  private static long[] appendArgument(long[] arguments, MemorySegment pointer) {
    long[] extended = Arrays.copyOf(arguments, arguments.length + 1);
    extended[arguments.length] = pointer.address();
    return extended;
  }
}

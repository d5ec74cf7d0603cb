package dev.halfopen;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The native functions on the hot path, as constant method handles. halfopen.h documents them.
 *
 * <p>A critical downcall skips the thread state transition and can take heap arrays. Garbage
 * collection waits for it, so it must be short and must not block.
 *
 * <p>Each nested class links its functions when it is initialized. Constructors call {@code link},
 * so that no guarded call pays for linking, and no program links a group that it does not use.
 */
final class CriticalDowncalls {
  private static final Linker.Option CRITICAL = Linker.Option.critical(false);
  private static final Linker.Option CRITICAL_WITH_HEAP_ACCESS = Linker.Option.critical(true);

  private CriticalDowncalls() {}

  /** Copies and frees the words that a negative {@code halfopen_value_} result points to. */
  static long[] takeWords(long result) {
    if (result == Abi.VALUE_ERROR) {
      throw Exceptions.createInternalError();
    }
    try {
      return NativeMemory.readLongs(-result, Abi.VALUE_WORD_COUNT);
    } finally {
      NativeFunction.VALUE_FREE_WORDS.invoke(-result);
    }
  }

  static final class Breakers {
    private static final MethodHandle ACQUIRE =
        NativeLibrary.linkFunction(
            "halfopen_value_acquire",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            CRITICAL);
    private static final MethodHandle RECORD =
        NativeLibrary.linkFunction(
            "halfopen_value_record",
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT),
            CRITICAL);

    private Breakers() {}

    static void link() {}

    static long acquire(long breaker, long expectedState, long expectedTag) {
      try {
        return (long) ACQUIRE.invokeExact(breaker, expectedState, expectedTag);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }

    static int record(long breaker, long state, long startTime, long tag, int outcome) {
      try {
        return (int) RECORD.invokeExact(breaker, state, startTime, tag, outcome);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }
  }

  static final class KeyedBreakers {
    private static final MethodHandle TRY_ACQUIRE_KNOWN =
        NativeLibrary.linkFunction(
            "halfopen_keyed_try_acquire_known",
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS, ADDRESS),
            CRITICAL_WITH_HEAP_ACCESS);
    private static final MethodHandle RECORD =
        NativeLibrary.linkFunction(
            "halfopen_keyed_record",
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS, JAVA_INT),
            CRITICAL_WITH_HEAP_ACCESS);
    private static final MethodHandle GET_COARSE_TIME =
        NativeLibrary.linkFunction(
            "halfopen_value_get_coarse_time_ns", FunctionDescriptor.of(JAVA_LONG), CRITICAL);

    private KeyedBreakers() {}

    static void link() {}

    /** Writes the permit to {@code words}, or a rejection's retry delay to the last word. */
    static int tryAcquireKnown(long keyed, byte[] key, long[] words) {
      MemorySegment output = MemorySegment.ofArray(words);
      MemorySegment retryAfter = output.asSlice((words.length - 1L) * Long.BYTES);
      try {
        return (int)
            TRY_ACQUIRE_KNOWN.invokeExact(
                keyed, MemorySegment.ofArray(key), (long) key.length, output, retryAfter);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }

    /** Marks {@code permit} as recorded, in place. */
    static int record(long keyed, long[] permit, int outcome) {
      try {
        return (int) RECORD.invokeExact(keyed, MemorySegment.ofArray(permit), outcome);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }

    static long getCoarseTimeNanos() {
      try {
        return (long) GET_COARSE_TIME.invokeExact();
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }
  }

  static final class Policies {
    static final String BEGIN_SYMBOL = "halfopen_value_call_begin";
    static final FunctionDescriptor BEGIN_DESCRIPTOR =
        FunctionDescriptor.of(
            JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    private static final MethodHandle BEGIN =
        NativeLibrary.linkFunction(BEGIN_SYMBOL, BEGIN_DESCRIPTOR, CRITICAL);
    private static final MethodHandle REPORT =
        NativeLibrary.linkFunction(
            "halfopen_value_call_report",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG),
            CRITICAL);

    private Policies() {}

    static void link() {}

    /** Begins a call that has no key. */
    static long begin(long policy, int flags, int priority, long withinNanos, long expectedStep) {
      try {
        return (long) BEGIN.invokeExact(policy, flags, priority, withinNanos, expectedStep, 0L, 0L);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }

    static long report(long call, long verdict) {
      try {
        return (long) REPORT.invokeExact(call, verdict);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }
  }
}

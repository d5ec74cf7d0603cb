package dev.halfopen;

import static dev.halfopen.Arguments.encodeKey;
import static dev.halfopen.Arguments.toNanos;
import static java.util.Objects.requireNonNull;

import dev.halfopen.Structs.KeyedSnapshotStruct;
import dev.halfopen.Structs.SnapshotStruct;
import java.time.Duration;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One {@link Breaker} per key, such as a tenant, host or route, created on the key's first call.
 * Any string is a valid key.
 *
 * {@snippet :
 * KeyedBreaker tenants = KeyedBreaker.builder().maxKeys(50_000).build();
 * Receipt receipt = tenants.get(tenant, () -> bank.charge(card));
 * }
 *
 * <p>Its native memory is freed when it is unreachable.
 */
public final class KeyedBreaker {
  final NativeKeyedBreaker nativeBreaker;
  private final Classifier classifier;

  KeyedBreaker(NativeHandle handle, Classifier classifier) {
    this.nativeBreaker = new NativeKeyedBreaker(handle);
    this.classifier = classifier;
  }

  /** Returns a builder with the default settings. */
  public static KeyedBreakerBuilder builder() {
    return new KeyedBreakerBuilder();
  }

  /** Like {@link Breaker#get}, for one key. */
  public <T> T get(String key, Supplier<T> call) {
    return runGuarded(key, call, Supplier::get, true);
  }

  /** Like {@link Breaker#call}, for one key. */
  public <T> T call(String key, Callable<T> call) throws Exception {
    return runGuarded(key, call, Callable::call, true);
  }

  /** Like {@link Breaker#run}, for one key. */
  public void run(String key, Runnable call) {
    runGuarded(key, call, Invoker::invokeRunnable, false);
  }

  /** Like {@link Breaker#getAsync}, for one key. */
  public <T> CompletableFuture<T> getAsync(
      String key, Supplier<? extends CompletionStage<? extends T>> call) {
    requireNonNull(call, "call");
    return AsyncBreakerCall.start(tryAcquire(key), classifier, call);
  }

  /** Like {@link Breaker#acquire}. The permit stays valid if its key is evicted. */
  public Permit acquire(String key) {
    Permit permit = tryAcquire(key);
    if (!permit.isAdmitted()) {
      throw permit.createRejectedException();
    }
    return permit;
  }

  /** Like {@link Breaker#tryAcquire}. A rejection's {@code retryAfter} is fixed at this call. */
  public Permit tryAcquire(String key) {
    KeyFastPath fastPath = nativeBreaker.tryAcquireFast(key);
    long[] permitWords =
        fastPath == null ? new long[NativeKeyedBreaker.PERMIT_WORD_COUNT] : fastPath.permitWords;
    long acquireResult = fastPath == null ? nativeBreaker.acquire(key, permitWords) : 0;
    return new Permit(fastPath == null ? nativeBreaker : fastPath, 0, acquireResult, permitWords);
  }

  /** The state of {@code key}, if it has a breaker. */
  public Optional<State> state(String key) {
    return keySnapshot(key).map(Snapshot::state);
  }

  /**
   * The state and window of {@code key}, if it has a breaker. The totals are zero, because they are
   * kept only for all keys together.
   */
  public Optional<Snapshot> keySnapshot(String key) {
    byte[] keyBytes = encodeKey(key);
    try (var scratch = Scratch.open()) {
      long keyData = Arguments.copyBytes(scratch, keyBytes);
      return getHandle()
          .read(keyed ->
              NativeFunction.KEYED_TAKE_KEY_SNAPSHOT.callForStruct(
                  SnapshotStruct.TYPE, Snapshot::decode, keyed, keyData, keyBytes.length));
    }
  }

  /** Reads the counts for all keys, in time proportional to the number of keys. */
  public KeyedSnapshot snapshot() {
    return getHandle()
        .read(keyed ->
            NativeFunction.KEYED_TAKE_SNAPSHOT.callForStruct(
                KeyedSnapshotStruct.TYPE, KeyedSnapshot::decode, keyed))
        .orElseThrow();
  }

  /**
   * Lists up to {@code limit} keys, each with its {@link #keySnapshot}. Keys that are not closed
   * come first. The result is an unmodifiable copy.
   *
   * @throws IllegalArgumentException if {@code limit} is negative
   */
  public SequencedMap<String, Snapshot> listKeys(int limit) {
    if (limit < 0) {
      throw new IllegalArgumentException("expected a limit of zero or more, not " + limit);
    }
    return NativeList.takeSnapshots(
        getHandle().read(keyed -> NativeFunction.KEYED_LIST_KEYS.callForLong(keyed, limit)));
  }

  /**
   * Returns the parent breaker over all keys, if {@code parent_keys} is set. Use it to read,
   * subscribe to and control the parent. Calls and reloads go through this keyed breaker.
   */
  public Optional<Breaker> getParent() {
    long parent = getHandle().read(NativeFunction.KEYED_GET_PARENT::invoke);
    return parent == 0
        ? Optional.empty()
        : Optional.of(new Breaker(getHandle().borrowPart(parent), Classifier.DEFAULT));
  }

  /** Like {@link Breaker#onEvent}, for every key, the overflow breaker and the parent. */
  public EventSubscription onEvent(Consumer<? super Notice> listener) {
    return getHandle()
        .subscribe(
            NativeFunction.KEYED_SUBSCRIBE,
            NativeFunction.KEYED_UNSUBSCRIBE,
            Notice::decode,
            listener);
  }

  /**
   * Like {@link Breaker#trip}, for one key.
   *
   * @throws IllegalStateException if the key has no breaker and {@code max_keys} is reached
   */
  public void trip(String key, Duration wait) {
    controlKey(key, Abi.ORDER_TRIP, wait);
  }

  /** Like {@link Breaker#forceOpen}. It throws like {@link #trip}, and pins the key until reset. */
  public void forceOpen(String key) {
    controlKey(key, Abi.ORDER_FORCE_OPEN, Duration.ZERO);
  }

  /**
   * Like {@link Breaker#forceClosed}. It throws like {@link #trip}, and pins the key until reset.
   */
  public void forceClosed(String key) {
    controlKey(key, Abi.ORDER_FORCE_CLOSED, Duration.ZERO);
  }

  /** Like {@link Breaker#reset}, for one key. */
  public void reset(String key) {
    controlKey(key, Abi.ORDER_RESET, Duration.ZERO);
  }

  /** Like {@link Breaker#reload}, for every key. */
  public void reload(KeyedBreakerBuilder settings) {
    settings.reloadObject(NativeFunction.KEYED_RELOAD, getHandle());
    // The new settings may add a parent, and a fast path would bypass it.
    nativeBreaker.clearFastPaths();
  }

  NativeHandle getHandle() {
    return nativeBreaker.handle;
  }

  private void controlKey(String key, int command, Duration wait) {
    byte[] keyBytes = encodeKey(key);
    try (var scratch = Scratch.open()) {
      long keyData = Arguments.copyBytes(scratch, keyBytes);
      getHandle()
          .update(keyed ->
              NativeFunction.KEYED_CONTROL.call(
                  keyed, keyData, keyBytes.length, command, toNanos(wait)));
    }
  }

  /** Creates no {@link Permit}, so that the fast path allocates nothing regardless of inlining. */
  private <F, T, X extends Exception> T runGuarded(
      String key, F call, Invoker<F, T, X> invoker, boolean hasResult) throws X {
    requireNonNull(call, "call");
    KeyFastPath fastPath = nativeBreaker.tryAcquireFast(key);
    PermitSource source = fastPath == null ? nativeBreaker : fastPath;
    long[] permitWords = fastPath == null ? acquireOrThrow(key) : fastPath.permitWords;
    return classifier.invokeAndRecord(call, invoker, hasResult, source, 0, 0, permitWords);
  }

  private long[] acquireOrThrow(String key) {
    long[] permitWords = new long[NativeKeyedBreaker.PERMIT_WORD_COUNT];
    long acquireResult = nativeBreaker.acquire(key, permitWords);
    if (PermitSource.isRejection(acquireResult)) {
      throw new Permit(nativeBreaker, 0, acquireResult, permitWords).createRejectedException();
    }
    return permitWords;
  }
}

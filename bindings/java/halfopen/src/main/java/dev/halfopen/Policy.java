package dev.halfopen;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * All protection for one dependency: a deadline, load shedding, a bulkhead, a breaker, a timeout
 * and budgeted retries. Share one among all threads that call the dependency.
 *
 * {@snippet :
 * Policy bank = Policy.builder().timeout(Duration.ofSeconds(2)).bulkhead(50).build();
 * Receipt receipt = bank.get(() -> charge(card));
 * }
 *
 * <p>A call is retried only if its {@link #request} is idempotent. The policy's native memory is
 * freed when it is unreachable.
 */
public final class Policy {
  final NativeHandle handle;
  private final PolicyRequest defaultRequest;

  /** Guards the lazy creation of the two fields below. */
  private final Object lock = new Object();

  private Breaker breaker;
  private KeyedBreaker keys;

  Policy(NativeHandle handle) {
    this.handle = handle;
    defaultRequest = new PolicyRequest(new CallOptions(new NativePolicy(handle)));
  }

  /** Returns a builder with the default settings. */
  public static PolicyBuilder builder() {
    return new PolicyBuilder();
  }

  /** The default request, on which to set options, classifiers or a fallback. */
  public PolicyRequest request() {
    return defaultRequest;
  }

  /** Runs a call without retries. See {@link PolicyRequest#get(Supplier)}. */
  public <T> T get(Supplier<T> call) {
    return defaultRequest.get(call);
  }

  /** Runs a call without retries. See {@link PolicyRequest#call(Callable)}. */
  public <T> T call(Callable<T> call) throws Exception {
    return defaultRequest.call(call);
  }

  /** Runs a call without retries. See {@link PolicyRequest#run}. */
  public void run(Runnable call) {
    defaultRequest.run(call);
  }

  /** Starts a call without retries. See {@link PolicyRequest#getAsync(Supplier)}. */
  public <T> CompletableFuture<T> getAsync(Supplier<? extends CompletionStage<? extends T>> call) {
    return defaultRequest.getAsync(call);
  }

  /** The policy's breaker, for its state, its events and manual control. */
  public Breaker breaker() {
    synchronized (lock) {
      if (breaker == null) {
        breaker = new Breaker(borrowPart(NativeFunction.POLICY_BREAKER), Classifier.DEFAULT);
      }
      return breaker;
    }
  }

  /**
   * The breakers for calls that have a {@link PolicyRequest#key}. Forcing the policy's own {@link
   * #breaker} open or closed overrides all of them.
   */
  public KeyedBreaker keys() {
    synchronized (lock) {
      if (keys == null) {
        keys = new KeyedBreaker(borrowPart(NativeFunction.POLICY_KEYS), Classifier.DEFAULT);
      }
      return keys;
    }
  }

  /** Reads the policy's counters, without blocking any call. */
  public PolicySnapshot snapshot() {
    return handle.read(PolicySnapshot::read);
  }

  /**
   * Like {@link Breaker#reload}. A call in progress keeps its timeouts and its attempt limit.
   *
   * @throws IllegalArgumentException if a setting is invalid, in which case nothing changes
   */
  public void reload(PolicyBuilder settings) {
    settings.reloadObject(NativeFunction.POLICY_RELOAD, handle);
  }

  @Override
  public String toString() {
    return "Policy[" + breaker().state() + "]";
  }

  private NativeHandle borrowPart(NativeFunction getter) {
    return handle.read(policy -> handle.borrowPart(getter.invoke(policy)));
  }
}

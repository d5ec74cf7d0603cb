package dev.halfopen;

import static dev.halfopen.Arguments.toCString;
import static java.lang.ref.Reference.reachabilityFence;

import dev.halfopen.Structs.NoticeStruct;
import dev.halfopen.Structs.TextStruct;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;

/**
 * A thread-safe set of named policies, with their events and metrics.
 *
 * {@snippet :
 * Registry registry = new Registry();
 * registry.watch(Path.of("halfopen.toml"));
 * Policy fraud = registry.policy("fraud");
 * }
 *
 * <p>An invalid file or name throws {@link IllegalArgumentException} and changes nothing. A policy
 * stays usable after its registry is closed or discarded.
 */
public final class Registry implements AutoCloseable {
  /**
   * The result of reloading a watched file.
   *
   * @param accepted if false, the last valid file stays in effect
   * @param text the new version, or the file, line and setting of the error
   */
  public record Load(boolean accepted, String text) {}

  private interface Modification {
    void apply(long registry, Scratch scratch);
  }

  /** The approximate native size of a few dozen policies. */
  private static final long NATIVE_BYTES = 1 << 20;

  /** Only the poller drains its dispatcher, so all other access is through {@code read}. */
  final NativeHandle handle;

  /** One wrapper per native policy, because the wrapper's dispatcher wakes all of its waiters. */
  private final Map<String, Policy> policies = new ConcurrentHashMap<>();

  private final Set<EventSubscription> subscriptions = ConcurrentHashMap.newKeySet();

  /** Serializes modifications, so that none follows {@link #close}. It guards the fields below. */
  private final ReentrantLock lock = new ReentrantLock();

  private boolean isClosed;
  private Poller<Registry> poller;

  /** Creates an empty registry. */
  public Registry() {
    this(NativeFunction.REGISTRY_NEW.invoke(0));
  }

  /** Creates an empty registry in which policies from files use {@code clock}. */
  public Registry(ManualClock clock) {
    this(clock.handle.<Long>read(NativeFunction.REGISTRY_NEW::invoke));
  }

  private Registry(long address) {
    handle = NativeHandle.takeOwnership(address, NATIVE_BYTES, NativeFunction.REGISTRY_FREE);
  }

  /** Creates a registry with the policies in a TOML file. */
  public static Registry open(Path file) {
    var registry = new Registry();
    registry.load(file);
    return registry;
  }

  /**
   * Applies a TOML file without interrupting calls. An existing policy is reloaded in place. A
   * policy that the file no longer defines keeps its settings.
   */
  public void load(Path file) {
    modify((registry, scratch) ->
        NativeFunction.REGISTRY_LOAD.callWithErrorOutput(registry, toCPath(scratch, file)));
    drainPolicies();
  }

  /** Like {@link #load}, from a string. {@code name} is the file name in error messages. */
  public void loadText(String name, String toml) {
    modify((registry, scratch) ->
        NativeFunction.REGISTRY_LOAD_TEXT.callWithErrorOutput(
            registry, toCString(scratch, name), toCString(scratch, toml)));
    drainPolicies();
  }

  /**
   * Loads a file, and reloads it within a second of each change, including a change of a symlink.
   * It replaces any earlier watch. After a later error, the last valid settings stay in effect: see
   * {@link #onLoad}.
   */
  public void watch(Path file) {
    modify((registry, scratch) -> {
      NativeFunction.REGISTRY_WATCH.callWithErrorOutput(registry, toCPath(scratch, file));
      startPoller();
    });
    drainPolicies();
  }

  /** The policy with this name. It is always the same object, which a reload updates in place. */
  public Policy policy(String name) {
    Policy cached = policies.get(name);
    if (cached != null) {
      return cached;
    }
    lock.lock();
    try {
      return policies.computeIfAbsent(name, this::borrowPolicy);
    } finally {
      lock.unlock();
    }
  }

  /** Lists the names that {@link #policy} accepts, sorted. The result is an unmodifiable copy. */
  public List<String> listPolicies() {
    return NativeList.takeNames(handle.read(NativeFunction.REGISTRY_LIST_POLICIES::callForLong));
  }

  /** Adds a policy that was built in code. */
  public void add(String name, Policy policy) {
    modify((_, _) -> {
      addComponent(NativeFunction.REGISTRY_ADD_POLICY, name, policy.handle);
      policies.put(name, policy);
    });
  }

  /** Adds a standalone breaker, for its events and metrics. */
  public void add(String name, Breaker breaker) {
    addComponent(NativeFunction.REGISTRY_ADD_BREAKER, name, breaker.getHandle());
  }

  /** Adds a standalone keyed breaker, for its events and metrics. */
  public void add(String name, KeyedBreaker keyed) {
    addComponent(NativeFunction.REGISTRY_ADD_KEYED, name, keyed.getHandle());
  }

  /**
   * Subscribes to all later state transitions. Listeners run one at a time on the registry's
   * thread, which polls every 50 ms. Their exceptions are logged.
   */
  public EventSubscription onEvent(Consumer<? super Notice> listener) {
    return subscribe(Notice::decode, listener);
  }

  /** Like {@link #onEvent}, for the result of each later reload of a watched file. */
  public EventSubscription onLoad(Consumer<? super Load> listener) {
    return subscribe(Registry::decodeLoad, listener);
  }

  /** Reads all metrics without blocking any call, in time proportional to the policies and keys. */
  public List<MetricFamily> metrics() {
    return readMetrics(MetricFamily::readAll);
  }

  /** Reads all metrics in the Prometheus text format, version 0.0.4. */
  public String prometheusText() {
    return readMetrics(metrics ->
        NativeFunction.METRICS_PROMETHEUS_TEXT
            .callForStruct(TextStruct.TYPE, TextStruct::decode, metrics)
            .orElseThrow());
  }

  /**
   * Stops the watch and the registry's thread. It waits up to one second for listeners to receive
   * pending events, and then unsubscribes them. Policies and metrics remain usable. Methods that
   * modify the registry then throw {@link IllegalStateException}.
   */
  @Override
  public void close() {
    Poller<Registry> runningPoller;
    lock.lock();
    try {
      isClosed = true;
      runningPoller = poller;
      poller = null;
      // A null path stops the watch.
      handle.read(registry -> NativeFunction.REGISTRY_WATCH.call(registry, 0, 0));
    } finally {
      lock.unlock();
    }
    if (runningPoller != null) {
      runningPoller.stop();
      subscriptions.forEach(EventSubscription::close);
      subscriptions.clear();
    }
  }

  /** The policy's owner is this object, so that the poller runs while the policy is in use. */
  private Policy borrowPolicy(String name) {
    try (var scratch = Scratch.open()) {
      long address =
          NativeFunction.REGISTRY_POLICY.callForHandle(handle.address(), toCString(scratch, name));
      return new Policy(new NativeHandle(address, this, new NoticeDispatcher()));
    }
  }

  private void addComponent(NativeFunction addFunction, String name, NativeHandle component) {
    modify((registry, scratch) ->
        addFunction.callWithErrorOutput(registry, toCString(scratch, name), component.address()));
    reachabilityFence(component);
  }

  private <E> EventSubscription subscribe(
      Function<MemorySegment, E> decoder, Consumer<? super E> listener) {
    lock.lock();
    try {
      requireOpen();
      EventSubscription subscription =
          handle.subscribe(
              NativeFunction.REGISTRY_SUBSCRIBE,
              NativeFunction.REGISTRY_UNSUBSCRIBE,
              decoder,
              listener);
      subscriptions.add(subscription);
      startPoller();
      return () -> {
        subscription.close();
        subscriptions.remove(subscription);
      };
    } finally {
      lock.unlock();
    }
  }

  private void modify(Modification modification) {
    lock.lock();
    try (var scratch = Scratch.open()) {
      requireOpen();
      modification.apply(handle.address(), scratch);
    } finally {
      lock.unlock();
      reachabilityFence(this);
    }
  }

  private void requireOpen() {
    if (isClosed) {
      throw new IllegalStateException("the registry is closed");
    }
  }

  private <T> T readMetrics(LongFunction<T> reader) {
    long metrics = handle.read(NativeFunction.REGISTRY_METRICS::callForLong);
    try {
      return reader.apply(metrics);
    } finally {
      NativeFunction.METRICS_FREE.invoke(metrics);
    }
  }

  private void startPoller() {
    if (poller == null) {
      poller = new Poller<>("halfopen-registry", this, Registry::drainAll);
    }
  }

  private void drainAll() {
    drainPolicies();
    handle.finishUpdate();
  }

  /** A reload can enlarge a bulkhead, and its waiters must wake without another call. */
  private void drainPolicies() {
    policies.values().forEach(policy -> policy.handle.finishUpdate());
  }

  /** Returns null for a notice of another kind. */
  private static Load decodeLoad(MemorySegment notice) {
    return switch (NoticeStruct.KIND.get(notice)) {
      case Abi.NOTICE_LOADED -> new Load(true, NoticeStruct.TEXT.get(notice));
      case Abi.NOTICE_REFUSED -> new Load(false, NoticeStruct.TEXT.get(notice));
      default -> null;
    };
  }

  /**
   * {@code toFile} rejects a path outside the default file system, which native code cannot open.
   */
  private static long toCPath(Scratch scratch, Path file) {
    return toCString(scratch, file.toFile().getPath());
  }
}

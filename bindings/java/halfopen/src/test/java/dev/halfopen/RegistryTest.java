package dev.halfopen;

import static dev.halfopen.Fixtures.waitUntil;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class RegistryTest {
  @TempDir Path directory;

  private static String createBankConfig(int slots) {
    return """
    [defaults]
    bulkhead_queue = 9
    bulkhead_wait = "10m"
    timeout = "10m"
    [policies.bank]
    bulkhead = %d
    """
        .formatted(slots);
  }

  /** Replaces the file through a symlink, as Kubernetes does. */
  private Path publishConfig(String toml) throws IOException {
    Path version = Files.writeString(Files.createTempFile(directory, "version", ""), toml);
    Path link = Files.createSymbolicLink(directory.resolve("next"), version);
    return Files.move(link, directory.resolve("halfopen.toml"), ATOMIC_MOVE);
  }

  private static int getBulkheadLimit(Policy policy) {
    return policy.snapshot().bulkheadLimit().orElseThrow();
  }

  private static void assertRejected(Executable modification, String... expectedPhrases) {
    String message = assertThrows(IllegalArgumentException.class, modification).getMessage();
    List.of(expectedPhrases).forEach(phrase -> assertTrue(message.contains(phrase), message));
  }

  @Test
  void loadUpdatesPolicyInPlaceAndInvalidLoadChangesNothing() throws IOException {
    try (Registry registry =
        Registry.open(publishConfig("\uFEFF" + createBankConfig(1).replace("\n", "\r\n")))) {
      Policy bank = registry.policy("bank");
      bank.breaker().forceOpen();
      registry.loadText("next.toml", createBankConfig(2));
      assertRejected(
          () -> registry.loadText("bad.toml", createBankConfig(0)), "bad.toml:6", "bulkhead");
      assertRejected(() -> registry.load(directory.resolve("absent.toml")), "absent.toml");
      assertRejected(() -> registry.policy("bnak"), "bnak");
      assertRejected(() -> registry.policy("bank\0"), "NUL");
      assertRejected(() -> registry.add("bank", Breaker.builder().build()), "bank");
      assertSame(bank, registry.policy("bank"));
      assertEquals(2, getBulkheadLimit(bank));
      assertEquals(State.FORCED_OPEN, bank.breaker().state());
    }
  }

  @Test
  void watchFollowsSymlinkAndWakesQueuedCalls() throws Exception {
    try (var registry = new Registry()) {
      var loads = new LinkedBlockingQueue<Registry.Load>();
      registry.onLoad(loads::add);
      registry.watch(publishConfig(createBankConfig(1)));
      Policy bank = registry.policy("bank");
      bank.getAsync(CompletableFuture::new);
      Future<String> queuedCall = bank.getAsync(() -> completedFuture("paid"));

      publishConfig(createBankConfig(2));
      Registry.Load accepted = loads.take();
      assertTrue(accepted.accepted() && registry.prometheusText().contains(accepted.text()));
      assertEquals("paid", queuedCall.get());

      publishConfig(createBankConfig(0));
      Registry.Load rejected = loads.take();
      assertTrue(
          !rejected.accepted() && rejected.text().contains("halfopen.toml:6"), rejected.text());
      assertEquals(2, getBulkheadLimit(bank));
    }
  }

  @Test
  void listenersAndMetricsIncludeAddedComponents() throws InterruptedException {
    try (var registry = new Registry()) {
      Policy policy = Policy.builder().build();
      Breaker breaker = Breaker.builder().build();
      KeyedBreaker keyed = KeyedBreaker.builder().build();
      registry.add("policy", policy);
      registry.add("breaker", breaker);
      registry.add("keyed", keyed);
      assertSame(policy, registry.policy("policy"));
      var notices = new LinkedBlockingQueue<Notice>();
      registry.onEvent(notices::add);

      policy.breaker().forceOpen();
      breaker.forceOpen();
      keyed.forceOpen("a\"é");
      assertEquals(
          List.of("policy", "breaker"), List.of(notices.take().name(), notices.take().name()));
      Notice keyNotice = notices.take();
      assertEquals(
          new Notice("keyed", Notice.Source.KEY, Optional.of("a\"é"), keyNotice.event()),
          keyNotice);

      MetricFamily states =
          registry.metrics().stream()
              .filter(metric -> metric.name().equals("halfopen_key_state"))
              .findAny()
              .orElseThrow();
      var labels = Map.of("name", "keyed", "key", "a\"é", "state", "forced_open");
      assertEquals(List.of(new MetricFamily.Row("", labels, 1)), states.rows());
      assertEquals(MetricFamily.Kind.GAUGE, states.kind());
      assertTrue(registry.prometheusText().contains("key=\"a\\\"é\""));
    }
  }

  @Test
  void closeStopsWatchAndPoliciesRemainUsable() throws Exception {
    var registry = new Registry();
    registry.watch(publishConfig(createBankConfig(1)));
    Policy bank = registry.policy("bank");
    registry.close();
    registry.close();
    publishConfig(createBankConfig(2));
    Thread.sleep(1200);
    assertThrows(
        IllegalStateException.class, () -> registry.loadText("late.toml", createBankConfig(3)));
    assertEquals(1, bank.get(() -> getBulkheadLimit(bank)));
  }

  @Test
  void closeDeliversPendingEventsStopsThreadAndUnsubscribes() throws Exception {
    var listenerThreads = new LinkedBlockingQueue<Thread>();
    Breaker breaker = Breaker.builder().build();
    var registry = new Registry();
    registry.add("bank", breaker);
    registry.onEvent(_ -> listenerThreads.add(Thread.currentThread()));
    breaker.forceOpen();
    registry.close();
    Thread listenerThread = listenerThreads.remove();
    assertFalse(listenerThread.isAlive());

    breaker.reset();
    assertFalse(registry.handle.dispatcher().hasPendingNotices());
    assertEquals(List.of(), List.copyOf(listenerThreads));
  }

  @Test
  void listsPolicyNamesInSortedOrder() {
    try (var registry = new Registry()) {
      assertEquals(List.of(), registry.listPolicies());
      registry.loadText("test.toml", "[policies.fraud]\n[policies.bank]\n");
      registry.add("cart", Policy.builder().build());
      registry.add("standalone", Breaker.builder().build());
      assertEquals(List.of("bank", "cart", "fraud"), registry.listPolicies());
    }
  }

  @Test
  void subscriptionsReceiveOnlyTheirKindUntilClosed() throws Exception {
    try (var registry = new Registry()) {
      var unexpected = new LinkedBlockingQueue<Object>();
      registry.onEvent(unexpected::add).close();
      registry.onLoad(unexpected::add).close();
      var notices = new LinkedBlockingQueue<Notice>();
      var loads = new LinkedBlockingQueue<Registry.Load>();
      registry.onEvent(notices::add);
      registry.onLoad(loads::add);
      registry.watch(publishConfig(createBankConfig(1)));
      registry.policy("bank").breaker().forceOpen();
      publishConfig(createBankConfig(2));

      assertTrue(loads.take().accepted());
      assertEquals(List.of("bank"), notices.stream().map(Notice::name).toList());
      assertEquals(List.of(), List.copyOf(unexpected));
    }
  }

  @Test
  void listenerCanCloseRegistry() throws Exception {
    var listenerThread = new CompletableFuture<Thread>();
    var registry = new Registry();
    registry.loadText("bank.toml", createBankConfig(1));
    registry.onEvent(_ -> {
      registry.close();
      listenerThread.complete(Thread.currentThread());
    });
    registry.policy("bank").breaker().forceOpen();
    listenerThread.get().join();
  }

  /** Uses a closed registry's policy, and waits for the library's threads to end. */
  static final class ThreadShutdownProgram {
    public static void main(String[] args) throws Exception {
      Path file = Path.of(System.getProperty("file"));
      Policy bank;
      try (var registry = new Registry()) {
        registry.watch(file);
        registry.onEvent(_ -> {});
        bank = registry.policy("bank");
        bank.run(() -> assertDoesNotThrow(() -> waitUntil(() -> countThreads() == 2)));
      }
      waitUntil(() -> countThreads() == 0);
      assertEquals(1, getBulkheadLimit(bank));
    }

    private static long countThreads() {
      var threads = Thread.getAllStackTraces().keySet().stream();
      return threads.filter(thread -> thread.getName().startsWith("halfopen")).count();
    }
  }

  @Test
  void closedRegistryLeavesNoThreadWhilePoliciesAreReachable() throws Exception {
    ChildJvm.run(ThreadShutdownProgram.class, "-Dfile=" + publishConfig(createBankConfig(1)))
        .assertSuccess();
  }

  @Test
  void registryIsReachableExactlyAsLongAsItsPolicies() throws Exception {
    var notices = new LinkedBlockingQueue<Notice>();
    var registry = new Registry();
    registry.watch(publishConfig(createBankConfig(1)));
    registry.onEvent(notices::add);
    Policy bank = registry.policy("bank");
    var registryReference = new WeakReference<>(registry);
    registry = null;
    System.gc();
    bank.breaker().forceOpen();
    assertEquals("bank", notices.take().name());
    assertEquals(1, getBulkheadLimit(bank));

    bank = null;
    waitUntil(() -> {
      System.gc();
      return registryReference.refersTo(null);
    });
  }
}

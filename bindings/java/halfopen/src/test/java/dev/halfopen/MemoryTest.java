package dev.halfopen;

import static dev.halfopen.Fixtures.chooseCount;
import static dev.halfopen.Fixtures.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MemoryTest {
  /** Builds and discards objects whose total native size is many times the limit. */
  static final class AllocationChurn {
    private static final long LIMIT_MB = 500;
    private static final String TWENTY_POLICIES =
        IntStream.range(0, 20)
            .mapToObj(index -> "[policies.p" + index + "]\n")
            .collect(Collectors.joining());

    public static void main(String[] args) throws IOException {
      IntStream.range(0, chooseCount(150_000, 1_000_000))
          .parallel()
          .forEach(_ -> Breaker.builder().build().acquire());
      for (int index = 0; index < chooseCount(100, 2000); index++) {
        Breaker.builder()
            .windowCalls(1_000_000)
            .set("slow_rate", "5%")
            .set("slow_after", "1s")
            .build();
      }
      for (int index = 0; index < chooseCount(20_000, 200_000); index++) {
        Policy.builder()
            .build()
            .request()
            .key("acme")
            .getAsync(CompletableFuture::new)
            .cancel(true);
        KeyedBreaker.builder().build().acquire("acme");
      }
      for (int index = 0; index < chooseCount(1000, 20_000); index++) {
        var registry = new Registry();
        registry.loadText("churn.toml", TWENTY_POLICIES);
        registry.onEvent(_ -> registry.metrics());
      }
      long peakMegabytes = readStatusKilobytes("VmHWM") / 1024;
      assertTrue(
          peakMegabytes < LIMIT_MB,
          "peak RSS is " + peakMegabytes + " MB, limit is " + LIMIT_MB + " MB");
    }

    private static long readStatusKilobytes(String field) throws IOException {
      var lines = Files.readAllLines(Path.of("/proc/self/status")).stream();
      String line = lines.filter(entry -> entry.startsWith(field)).findAny().orElseThrow();
      return Long.parseLong(line.replaceAll("\\D", ""));
    }
  }

  /** Uses otherwise unreachable breakers and clocks during garbage collection. */
  static final class UnreachableHandles {
    public static void main(String[] args) {
      var eventCount = new AtomicInteger();
      int roundCount = chooseCount(10, 500);
      for (int round = 0; round < roundCount; round++) {
        Permit probe = acquireProbeOfUnreachableBreaker(eventCount);
        System.gc();
        probe.success();
        Breaker.builder().clock(new ManualClock()).build().run(System::gc);
        usePartsOfUnreachableRegistry();
        useParentOfUnreachableKeyedBreaker();
      }
      assertEquals(2 * roundCount, eventCount.get());
    }

    private static void usePartsOfUnreachableRegistry() {
      KeyedBreaker keys = borrowPolicyOfClosedRegistry().keys();
      Breaker breaker = borrowPolicyOfClosedRegistry().breaker();
      keys.onEvent(_ -> System.gc());
      borrowPolicyOfClosedRegistry()
          .request()
          .key("acme")
          .get(
              () -> {
                keys.forceOpen("acme");
                throw new IllegalStateException();
              },
              _ -> null);
      assertEquals(1, keys.snapshot().openKeys());
      assertEquals(State.CLOSED, breaker.snapshot().state());
    }

    private static void useParentOfUnreachableKeyedBreaker() {
      Breaker parent = KeyedBreaker.builder().parentKeys(3).build().getParent().orElseThrow();
      System.gc();
      parent.forceOpen();
      assertEquals(State.FORCED_OPEN, parent.state());
    }

    private static Policy borrowPolicyOfClosedRegistry() {
      try (var registry = new Registry()) {
        registry.loadText("bank.toml", "[policies.bank]");
        assertFalse(registry.metrics().isEmpty());
        return registry.policy("bank");
      }
    }

    private static Permit acquireProbeOfUnreachableBreaker(AtomicInteger eventCount) {
      Breaker breaker = Breaker.builder().clock(new ManualClock()).build();
      breaker.trip(Duration.ZERO);
      breaker.onEvent(_ -> eventCount.incrementAndGet());
      return breaker.acquire();
    }
  }

  @Test
  void unreachableObjectsAreFreedWithinMemoryLimit() throws Exception {
    ChildJvm.run(AllocationChurn.class, "-Xmx96m", "-XX:+DisableExplicitGC").assertSuccess();
  }

  @Test
  void callInFlightKeepsNativeObjectAllocated() throws Exception {
    assertEquals(new ChildJvm.Result(0, ""), ChildJvm.run(UnreachableHandles.class));
  }

  @Test
  void listenerThatReferencesBreakerDoesNotPreventCollection() throws InterruptedException {
    WeakReference<NativeOwner> owner = createUnreachableBreakerWithListener();
    for (int attempt = 0; attempt < 100 && !owner.refersTo(null); attempt++) {
      System.gc();
      Thread.sleep(10);
    }
    assertTrue(owner.refersTo(null));
  }

  private static WeakReference<NativeOwner> createUnreachableBreakerWithListener() {
    Breaker breaker = Breaker.builder().build();
    breaker.onEvent(_ -> breaker.snapshot());
    breaker.trip(Duration.ofDays(1));
    breaker.tryAcquire();
    return new WeakReference<>((NativeOwner) breaker.getHandle().owner());
  }

  @Test
  @Timeout(60)
  void successfulWrappedCallAllocatesNothingInInterpreter() throws Exception {
    ChildJvm.run(ZeroAllocation.class, "-Xint").assertSuccess();
  }

  /** Exits once it has observed each kind of call allocate nothing. */
  static final class ZeroAllocation {
    public static void main(String[] args) throws InterruptedException {
      for (String window : new String[] {"100calls", "10s"}) {
        Breaker breaker = Breaker.builder().set("window", window).build();
        KeyedBreaker keys = KeyedBreaker.builder().set("window", window).build();
        waitUntil(() -> measureAllocation(() -> breaker.get(() -> "paid")) < 1);
        waitUntil(() -> measureAllocation(() -> keys.get("acme", () -> "paid")) < 1);
      }
    }

    /** Returns the mean number of bytes that one call allocates. */
    private static double measureAllocation(Runnable call) {
      var threadBean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
      long initialBytes = threadBean.getCurrentThreadAllocatedBytes();
      for (int calls = 0; calls < 1000; calls++) {
        call.run();
      }
      return (threadBean.getCurrentThreadAllocatedBytes() - initialBytes) / 1000.0;
    }
  }
}

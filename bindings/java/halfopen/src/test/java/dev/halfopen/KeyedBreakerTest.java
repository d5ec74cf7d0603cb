package dev.halfopen;

import static dev.halfopen.Fixtures.chooseCount;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyedBreakerTest {
  private final ManualClock clock = new ManualClock();
  private final KeyedBreakerBuilder singleFailureBuilder =
      KeyedBreaker.builder().clock(clock).consecutiveFailures(1);

  @Test
  void keyOpensProbesAndClosesIndependently() throws Exception {
    KeyedBreaker keys = singleFailureBuilder.build();
    var receivedEvents = new ArrayList<String>();
    keys.onEvent(
        notice -> receivedEvents.add(notice.key().orElseThrow() + " " + notice.event().to()));
    assertThrows(NumberFormatException.class, () -> keys.get("acme", () -> Integer.valueOf("x")));
    assertEquals(
        Optional.of(ofSeconds(5)),
        assertThrows(RejectedException.class, () -> keys.run("acme", () -> {})).retryAfter());
    assertTrue(keys.getAsync("acme", CompletableFuture::new).isCompletedExceptionally());
    assertEquals(1, keys.call("globex", () -> 1));
    assertEquals(Optional.empty(), keys.state("initech"));

    clock.advance(ofSeconds(5));
    try (Permit probe = keys.acquire("acme")) {
      assertEquals(Optional.of(Reason.PROBING), keys.tryAcquire("acme").rejection());
      probe.success();
    }
    assertEquals(List.of("acme OPEN", "acme HALF_OPEN", "acme CLOSED"), receivedEvents);
    var expectedTotals = new Snapshot.Totals(2, 1, 0, new Snapshot.Rejections(2, 1, 0, 0), 3);
    assertEquals(
        new KeyedSnapshot(2, 0, 0, 0, State.CLOSED, State.CLOSED, expectedTotals), keys.snapshot());
  }

  @Test
  void distinctStringsAreDistinctKeys() {
    KeyedBreaker keys = singleFailureBuilder.build();
    for (String key :
        List.of(
            "",
            "a",
            "?",
            "\uD83D",
            "\uDE00",
            "a\0",
            "a\0b",
            "é😀",
            "k".repeat(1 << 20),
            "k".repeat(1 << 20) + "2")) {
      keys.acquire(key).failure();
      assertEquals(Optional.of(State.OPEN), keys.state(key));
    }
    assertThrows(NullPointerException.class, () -> keys.acquire(null));
  }

  @Test
  void excessKeysShareOverflowBreakerAndPermitSurvivesEviction() {
    KeyedBreaker keys = singleFailureBuilder.maxKeys(1).build();
    var sources = new ArrayList<Notice.Source>();
    keys.onEvent(notice -> sources.add(notice.source()));
    Permit evictedKeyPermit = keys.acquire("first");
    keys.acquire("second").failure();
    assertFalse(keys.tryAcquire("third").isAdmitted());
    assertThrows(IllegalStateException.class, () -> keys.forceOpen("third"));
    assertEquals(List.of(Notice.Source.OVERFLOW), sources);

    clock.advance(Duration.ofMinutes(2));
    keys.acquire("third").success();
    evictedKeyPermit.failure();
    assertEquals(Optional.of(State.CLOSED), keys.state("third"));
    assertEquals(
        List.of(1L, 2L), List.of(keys.snapshot().evictions(), keys.snapshot().totals().failures()));
  }

  @Test
  void parentOpensWhenEnoughKeysFail() {
    KeyedBreaker keys = singleFailureBuilder.parentKeys(3).build();
    List.of("a", "b", "c").forEach(key -> keys.acquire(key).failure());
    assertEquals(State.OPEN, keys.snapshot().parent());
    assertFalse(keys.tryAcquire("d").isAdmitted());
  }

  @Test
  void listsNonClosedKeysFirstUpToLimit() {
    KeyedBreaker keys = singleFailureBuilder.build();
    assertEquals(Map.of(), keys.listKeys(10));
    List.of("", "a\0b", "é😀").forEach(key -> keys.acquire(key).success());
    keys.acquire("failing").failure();

    SequencedMap<String, Snapshot> snapshots = keys.listKeys(Integer.MAX_VALUE);
    assertEquals(Set.of("", "a\0b", "é😀", "failing"), snapshots.keySet());
    snapshots.forEach(
        (key, snapshot) -> assertEquals(keys.keySnapshot(key), Optional.of(snapshot)));
    assertEquals(State.OPEN, snapshots.firstEntry().getValue().state());
    assertEquals(Set.of("failing"), keys.listKeys(1).keySet());
    assertEquals(Map.of(), keys.listKeys(0));
    assertThrows(IllegalArgumentException.class, () -> keys.listKeys(-1));
  }

  @Test
  void parentCanBeReadControlledAndSubscribedTo() {
    KeyedBreaker keys = singleFailureBuilder.build();
    assertEquals(Optional.empty(), keys.getParent());
    keys.reload(singleFailureBuilder.parentKeys(3));
    Breaker parent = keys.getParent().orElseThrow();
    var sources = new ArrayList<Notice.Source>();
    var parentStates = new ArrayList<State>();
    EventSubscription subscription = keys.onEvent(notice -> sources.add(notice.source()));
    parent.onEvent(event -> parentStates.add(event.to()));

    parent.forceOpen();
    assertEquals(List.of(Notice.Source.PARENT), sources);
    assertEquals(State.FORCED_OPEN, keys.snapshot().parent());
    assertFalse(keys.tryAcquire("acme").isAdmitted());

    subscription.close();
    parent.reset();
    List.of("a", "b", "c").forEach(key -> keys.acquire(key).failure());
    assertEquals(State.OPEN, parent.snapshot().state());
    assertEquals(List.of(State.FORCED_OPEN, State.CLOSED, State.OPEN), parentStates);
    assertEquals(List.of(Notice.Source.PARENT), sources);
  }

  @Test
  void manualControlClassifiersAndReloadApplyToKeys() {
    KeyedBreaker keys = singleFailureBuilder.classifyResults(_ -> Outcome.FAILURE).build();
    keys.trip("a", ofSeconds(9));
    keys.forceOpen("b");
    keys.forceClosed("c");
    keys.get("d", () -> 1);
    keys.get("e", () -> 1);
    keys.reset("e");
    keys.reload(KeyedBreaker.builder().consecutiveFailures(2));
    assertThrows(
        IllegalArgumentException.class, () -> keys.reload(KeyedBreaker.builder().maxKeys(0)));
    keys.get("e", () -> 1);
    assertEquals(Optional.of(ofSeconds(9)), keys.keySnapshot("a").orElseThrow().retryAfter());
    assertEquals(
        List.of(State.FORCED_OPEN, State.FORCED_CLOSED, State.OPEN, State.CLOSED),
        List.of("b", "c", "d", "e").stream().map(key -> keys.state(key).orElseThrow()).toList());
  }

  @Test
  void noCallIsLostWhenGarbageCollectionMovesPermits() {
    KeyedBreaker keys = singleFailureBuilder.build();
    int callCount = chooseCount(500_000, 20_000_000);
    IntStream.range(0, callCount)
        .parallel()
        .forEach(
            call -> keys.run("key" + call % 5000, call % 200_000 == 0 ? System::gc : () -> {}));
    assertEquals(
        List.of(5000L, (long) callCount),
        List.of(keys.snapshot().keys(), keys.snapshot().totals().successes()));
  }
}

package dev.halfopen;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.halfopen.Event.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class EventTest {
  private final ManualClock clock = new ManualClock();
  private final Breaker breaker = Breaker.builder().clock(clock).windowCalls(2).build();
  private final List<Event> receivedEvents = new ArrayList<>();

  private void assertAndClearCauses(Cause... causes) {
    assertEquals(List.of(causes), receivedEvents.stream().map(Event::cause).toList());
    receivedEvents.clear();
  }

  @Test
  void deliversEachEventBeforeItsCallReturns() {
    breaker.onEvent(receivedEvents::add);
    breaker.acquire().success();
    breaker.acquire().failure();
    var wait = Optional.of(ofSeconds(5));
    String text = "closed -> open for 5s: 1 of 2 calls failed";
    var expectedEvent =
        new Event(1, State.CLOSED, State.OPEN, Cause.FAILURE_RATE, 1, 2, wait, text);
    assertEquals(expectedEvent, receivedEvents.remove(0));

    clock.advance(ofSeconds(5));
    Permit probe = breaker.acquire();
    assertEquals(Optional.empty(), receivedEvents.get(0).openFor());
    assertAndClearCauses(Cause.WAIT_OVER);
    probe.success();
    assertAndClearCauses(Cause.PROBES_PASSED);
    breaker.trip(ofSeconds(1));
    assertAndClearCauses(Cause.TRIPPED);
    breaker.forceClosed();
    assertAndClearCauses(Cause.FORCED);
    breaker.reset();
    assertAndClearCauses(Cause.RESET);
  }

  @Test
  void listenerCanCallBreaker() {
    breaker.onEvent(receivedEvents::add);
    breaker.onEvent(_ -> {
      if (breaker.state() == State.OPEN) {
        breaker.reset();
      }
    });
    breaker.trip(ofSeconds(1));
    assertAndClearCauses(Cause.TRIPPED, Cause.RESET);
  }

  @Test
  void listenerExceptionIsLoggedAndOtherListenersRun() {
    var logRecords = new ArrayList<LogRecord>();
    Logger logger = Logger.getLogger("dev.halfopen");
    logger.setFilter(record -> !logRecords.add(record));
    try {
      breaker.onEvent(_ -> fail("listener"));
      breaker.onEvent(receivedEvents::add);
      breaker.forceOpen();
    } finally {
      logger.setFilter(null);
    }
    assertAndClearCauses(Cause.FORCED);
    assertEquals("listener", logRecords.get(0).getThrown().getMessage());
  }

  @Test
  void closingSubscriptionRemovesOnlyItsListener() {
    var otherEvents = new ArrayList<Event>();
    EventSubscription subscription = breaker.onEvent(receivedEvents::add);
    breaker.onEvent(otherEvents::add);
    breaker.forceOpen();
    subscription.close();
    subscription.close();
    breaker.reset();
    assertAndClearCauses(Cause.FORCED);
    assertEquals(2, otherEvents.size());
  }

  @Test
  void listenerCanCloseSubscriptionAndDiscardItsQueuedEvent() {
    var subscriptions = new ArrayList<EventSubscription>();
    Consumer<Event> listener =
        event -> {
          receivedEvents.add(event);
          subscriptions.forEach(EventSubscription::close);
        };
    subscriptions.add(breaker.onEvent(listener));
    subscriptions.add(breaker.onEvent(listener));
    breaker.forceOpen();
    breaker.reset();
    assertAndClearCauses(Cause.FORCED);
  }

  @Test
  void closedSubscriptionQueuesNoNativeNotice() {
    NativeHandle handle = breaker.getHandle();
    EventSubscription subscription = breaker.onEvent(receivedEvents::add);
    // `read` does not drain the queue.
    handle.read(NativeFunction.FORCE_OPEN::call);
    assertTrue(handle.dispatcher().hasPendingNotices());
    handle.finishUpdate();
    subscription.close();
    handle.read(NativeFunction.RESET::call);
    assertFalse(handle.dispatcher().hasPendingNotices());
  }

  @Test
  void discardedSubscriptionStaysActive() {
    breaker.onEvent(receivedEvents::add);
    System.gc();
    breaker.forceOpen();
    assertAndClearCauses(Cause.FORCED);
  }
}

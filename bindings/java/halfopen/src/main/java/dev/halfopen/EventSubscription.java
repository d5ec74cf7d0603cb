package dev.halfopen;

/**
 * The registration of one listener. Discarding it leaves the listener subscribed. While it is
 * reachable, so is the native memory of its breaker or registry.
 */
public interface EventSubscription extends AutoCloseable {
  /**
   * Unsubscribes the listener, and discards its undelivered events. It does not wait for an event
   * that another thread is delivering. It is idempotent, and the listener may call it.
   */
  @Override
  void close();
}

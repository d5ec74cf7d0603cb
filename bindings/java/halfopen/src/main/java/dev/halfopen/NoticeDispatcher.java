package dev.halfopen;

import static java.lang.ref.Reference.reachabilityFence;

import dev.halfopen.Structs.NoticeStruct;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Drains one native queue, and passes each notice (an event, a file load or a granted bulkhead
 * slot) to the handler that is registered under its token.
 *
 * <p>Native code holds no reference to a handler, so a listener does not prevent the garbage
 * collection of its breaker.
 */
final class NoticeDispatcher {
  private final Map<Long, Consumer<MemorySegment>> handlers = new ConcurrentHashMap<>();
  private final AtomicLong lastToken = new AtomicLong();

  /** Created on first use, so that an object with no listener and no waiter has no queue. */
  private NativeOwner queue;

  /** The address of the queue's "not empty" word, or 0. Writing it publishes {@code queue}. */
  private volatile long pendingAddress;

  /** Registers a handler of {@code halfopen_notice}, and returns its token, which is never 0. */
  long addHandler(Consumer<MemorySegment> handler) {
    long token = lastToken.incrementAndGet();
    handlers.put(token, handler);
    return token;
  }

  void removeHandler(long token) {
    handlers.remove(token);
  }

  long getQueueAddress() {
    if (pendingAddress == 0) {
      createQueue();
    }
    return queue.address;
  }

  boolean hasPendingNotices() {
    long address = pendingAddress;
    boolean isPending = address != 0 && NativeMemory.loadAcquire(address) != 0;
    reachabilityFence(this);
    return isPending;
  }

  /** Runs the handlers of all queued notices on this thread. It is reentrant and thread-safe. */
  void drain() {
    while (hasPendingNotices()) {
      dispatchNext();
    }
  }

  private synchronized void createQueue() {
    if (queue == null) {
      queue = new NativeOwner(NativeFunction.QUEUE_NEW.invoke(), 0, NativeFunction.QUEUE_FREE);
      pendingAddress = NativeFunction.QUEUE_GET_PENDING.invoke(queue.address);
    }
  }

  private void dispatchNext() {
    try (var scratch = Scratch.open()) {
      MemorySegment notice = NoticeStruct.TYPE.allocate(scratch);
      if (NativeFunction.QUEUE_POP.call(queue.address, notice.address()) == Abi.OK) {
        Consumer<MemorySegment> handler = handlers.get(NoticeStruct.TOKEN.get(notice));
        if (handler != null) {
          handler.accept(notice);
        }
      }
    }
  }
}

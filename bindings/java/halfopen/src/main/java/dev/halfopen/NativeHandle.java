package dev.halfopen;

import static java.lang.ref.Reference.reachabilityFence;
import static java.util.Objects.requireNonNull;

import dev.halfopen.Structs.SubscriberStruct;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/**
 * A pointer to a native object that is safe to use.
 *
 * @param owner keeps the object allocated while it is reachable
 * @param dispatcher receives the object's notices; a policy shares one with its breakers
 */
record NativeHandle(long address, Object owner, NoticeDispatcher dispatcher) {
  /** Takes ownership of a new native object of about {@code byteSize} bytes. */
  static NativeHandle takeOwnership(long address, long byteSize, NativeFunction destructor) {
    var owner = new NativeOwner(address, byteSize, destructor);
    return new NativeHandle(address, owner, new NoticeDispatcher());
  }

  /** Returns a handle to a part of this object, such as a policy's breaker. */
  NativeHandle borrowPart(long partAddress) {
    return new NativeHandle(partAddress, owner, dispatcher);
  }

  /** Passes the address to native calls that produce no notice for this thread to dispatch. */
  <T> T read(LongFunction<T> function) {
    try {
      return function.apply(address);
    } finally {
      reachabilityFence(owner);
    }
  }

  /** Passes the address to native calls that may change a state or release a bulkhead slot. */
  void update(LongConsumer function) {
    function.accept(address);
    finishUpdate();
  }

  /**
   * Dispatches the notices of the preceding native call, and keeps the object allocated until then.
   * Hot paths call this directly, because {@link #update} would allocate a lambda.
   */
  void finishUpdate() {
    dispatcher.drain();
    reachabilityFence(this);
  }

  /**
   * Subscribes {@code listener} to this object's notices.
   *
   * @param decoder converts a {@code halfopen_notice}, or returns null to skip it
   */
  <E> EventSubscription subscribe(
      NativeFunction subscribeFunction,
      NativeFunction unsubscribeFunction,
      Function<MemorySegment, E> decoder,
      Consumer<? super E> listener) {
    requireNonNull(listener, "listener");
    long token = dispatcher.addHandler(notice -> notifyListener(listener, decoder.apply(notice)));
    try (var scratch = Scratch.open()) {
      MemorySegment subscriber = SubscriberStruct.TYPE.allocate(scratch);
      SubscriberStruct.QUEUE.set(subscriber, dispatcher.getQueueAddress());
      SubscriberStruct.TOKEN.set(subscriber, token);
      long id = read(object -> subscribeFunction.callForLong(object, subscriber.address()));
      return () -> {
        dispatcher.removeHandler(token);
        read(object -> unsubscribeFunction.call(object, id));
      };
    }
  }

  private static <E> void notifyListener(Consumer<? super E> listener, E event) {
    if (event != null) {
      Exceptions.runAndLog(() -> listener.accept(event), () -> "A listener threw on: " + event);
    }
  }
}

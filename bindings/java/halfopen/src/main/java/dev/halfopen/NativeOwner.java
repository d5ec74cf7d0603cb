package dev.halfopen;

import static java.lang.ref.Reference.reachabilityFence;

import java.lang.ref.Cleaner;
import java.lang.ref.Cleaner.Cleanable;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;

/**
 * Owns a native object, and frees it once this owner is unreachable. There is no explicit close, so
 * no call can race with the release.
 */
final class NativeOwner {
  static final Cleaner CLEANER = Cleaner.create();

  private static final ReferenceQueue<NativeOwner> UNREACHABLE = new ReferenceQueue<>();

  final long address;

  /**
   * Heap of the same size as the native object. The garbage collector sees only the heap, so
   * without this, gigabytes of unreachable breakers would not trigger a collection.
   */
  @SuppressWarnings("UnusedVariable")
  private final byte[] memoryPressure;

  /** Takes ownership of {@code address}, even if it throws. */
  NativeOwner(long address, long byteSize, NativeFunction destructor) {
    this.address = address;
    try {
      memoryPressure = new byte[Math.toIntExact(byteSize)];
      var release = new Release(this, destructor);
      release.cleanable = CLEANER.register(this, release);
    } catch (RuntimeException | Error thrown) {
      destructor.invoke(address);
      throw thrown;
    }
    // Allocating threads help to free, or under load they would outpace the one cleaner thread.
    while (UNREACHABLE.poll() instanceof Release release) {
      release.cleanable.clean();
    }
    reachabilityFence(this);
  }

  /** Frees the native object. {@link Cleanable#clean} runs it at most once. */
  private static final class Release extends PhantomReference<NativeOwner> implements Runnable {
    private final long address;
    private final NativeFunction destructor;
    private volatile Cleanable cleanable;

    Release(NativeOwner owner, NativeFunction destructor) {
      super(owner, UNREACHABLE);
      this.address = owner.address;
      this.destructor = destructor;
    }

    @Override
    public void run() {
      destructor.invoke(address);
    }
  }
}

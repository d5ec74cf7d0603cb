package dev.halfopen;

/** Invokes one kind of functional interface, so that a call needs no adapter object. */
interface Invoker<F, T, X extends Exception> {
  T invoke(F function) throws X;

  static Void invokeRunnable(Runnable runnable) {
    runnable.run();
    return null;
  }
}

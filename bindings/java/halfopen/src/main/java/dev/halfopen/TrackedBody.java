package dev.halfopen;

import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One attempt's request body, which tracks whether the request was sent: a client cannot write the
 * headers without calling {@link #contentLength}.
 *
 * <p>The exception type is not sufficient. A {@code ConnectException} may follow a redirect, an
 * authentication challenge or the client's own retry.
 */
final class TrackedBody implements BodyPublisher {
  private enum SendState {
    SENT,
    ABORTED
  }

  private final AtomicReference<SendState> sendState = new AtomicReference<>();
  private final BodyPublisher delegate;

  TrackedBody(BodyPublisher delegate) {
    this.delegate = delegate;
  }

  /** Returns a copy of {@code request} with this body. */
  HttpRequest attachTo(HttpRequest request) {
    return HttpRequest.newBuilder(request, (_, _) -> true).method(request.method(), this).build();
  }

  /** Returns true if the request has not been sent, and then prevents it from being sent. */
  boolean tryAbort() {
    return trySetState(SendState.ABORTED);
  }

  @Override
  public long contentLength() {
    markSent();
    return delegate.contentLength();
  }

  @Override
  public void subscribe(Flow.Subscriber<? super ByteBuffer> subscriber) {
    markSent();
    delegate.subscribe(subscriber);
  }

  private void markSent() {
    if (!trySetState(SendState.SENT)) {
      throw new CancellationException("the attempt was aborted before its request was sent");
    }
  }

  private boolean trySetState(SendState state) {
    return sendState.compareAndSet(null, state) || sendState.get() == state;
  }
}

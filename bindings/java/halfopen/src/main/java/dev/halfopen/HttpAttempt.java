package dev.halfopen;

import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodySubscriber;
import java.net.http.HttpResponse.ResponseInfo;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Function;

/**
 * One HTTP attempt. It completes when the response headers arrive, and the policy then accepts or
 * closes it. Only an accepted response reaches the caller's body handler.
 */
final class HttpAttempt<T> implements AutoCloseable {
  private final CompletableFuture<HttpAttempt<T>> headersReceived = new CompletableFuture<>();
  private final CompletableFuture<Boolean> isAccepted = new CompletableFuture<>();
  private final CompletableFuture<HttpResponse<T>> response = new CompletableFuture<>();
  private final BodyHandler<T> handler;
  private ResponseInfo responseInfo;

  HttpAttempt(BodyHandler<T> handler) {
    this.handler = handler;
  }

  /**
   * Calls {@code send} on a worker thread. A client may invoke its body handler inside {@code
   * send}, and {@link #handleHeaders} would then deadlock on the current thread.
   */
  CompletableFuture<HttpAttempt<T>> start(
      Function<BodyHandler<T>, CompletableFuture<HttpResponse<T>>> send) {
    response.whenComplete((_, thrown) -> {
      if (thrown != null) {
        headersReceived.completeExceptionally(thrown);
      }
    });
    headersReceived.whenComplete((_, _) -> {
      if (headersReceived.isCancelled()) {
        response.cancel(true);
      }
    });
    Scheduler.WORKERS.execute(() -> {
      try {
        if (!response.isDone()) {
          linkFutures(send.apply(this::handleHeaders), response);
        }
      } catch (Throwable thrown) {
        response.completeExceptionally(thrown);
      }
    });
    return headersReceived;
  }

  ResponseInfo getResponseInfo() {
    return responseInfo;
  }

  /** Passes the body to the caller's handler, and returns the complete response. */
  CompletableFuture<HttpResponse<T>> acceptResponse() {
    isAccepted.complete(true);
    return response;
  }

  @Override
  public void close() {
    isAccepted.complete(false);
  }

  /** Completes {@code target} from {@code source}, or cancels {@code source} if it is second. */
  static <T> void linkFutures(CompletableFuture<T> source, CompletableFuture<T> target) {
    source.whenComplete((result, thrown) -> {
      if (thrown == null) {
        target.complete(result);
      } else {
        target.completeExceptionally(Exceptions.unwrapCompletion(thrown));
      }
    });
    target.whenComplete((_, _) -> {
      if (!source.isDone()) {
        source.cancel(true);
      }
    });
  }

  /** The join is short: the policy almost always decides inside {@code complete}. */
  private BodySubscriber<T> handleHeaders(ResponseInfo responseInfo) {
    this.responseInfo = responseInfo;
    return headersReceived.complete(this) && isAccepted.join()
        ? handler.apply(responseInfo)
        : new CancellingSubscriber<>();
  }

  /** Cancels a body without reading it, because it may be unbounded. */
  private static final class CancellingSubscriber<T> implements BodySubscriber<T> {
    @Override
    public CompletionStage<T> getBody() {
      return CompletableFuture.completedFuture(null);
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscription.cancel();
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {}

    @Override
    public void onError(Throwable thrown) {}

    @Override
    public void onComplete() {}
  }
}

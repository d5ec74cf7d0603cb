package dev.halfopen.okhttp;

import dev.halfopen.RejectedException;
import dev.halfopen.StoppedException;
import dev.halfopen.Verdict;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.ReentrantLock;
import okhttp3.Call;
import okhttp3.Connection;
import okhttp3.EventListener;
import okhttp3.Handshake;
import okhttp3.Interceptor.Chain;
import okhttp3.MediaType;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;

/**
 * Runs the attempts of one OkHttp call. It listens to the call's events to track whether the
 * request was sent, and to abort one attempt without cancelling the whole call.
 */
final class AttemptRunner extends EventListener implements AutoCloseable {
  private final Thread thread = Thread.currentThread();
  private final long startNanos = System.nanoTime();
  private final Chain chain;
  private final Request request;

  private volatile Connection connection;
  private volatile boolean hasStartedConnecting;
  private volatile boolean hasSentRequest;
  private volatile boolean mayResend = true;

  /** True during a TLS handshake or upload, where only cancelling reliably closes the socket. */
  private volatile boolean isInTlsIo;

  /** Guards the fields below. */
  private final ReentrantLock lock = new ReentrantLock();

  private boolean isRunning;
  private boolean isAborted;
  private boolean hasInterrupted;

  /** True once a cancellation has been handled, or the call has ended. */
  private boolean isCancellationHandled;

  private AttemptRunner(Chain chain, boolean isIdempotent) {
    Request original = chain.request();
    RequestBody body = original.body();
    this.chain = isIdempotent || body != null ? chain : chain.withRetryOnConnectionFailure(false);
    request =
        isIdempotent || body == null
            ? original
            : original.newBuilder().method(original.method(), new NonRepeatingBody(body)).build();
  }

  static AttemptRunner attachTo(Chain chain, boolean isIdempotent) {
    var runner = new AttemptRunner(chain, isIdempotent);
    chain.call().addEventListener(runner);
    return runner;
  }

  /** Runs one attempt, on the call's thread. */
  Response runAttempt() throws IOException {
    hasStartedConnecting = false;
    hasSentRequest = false;
    mayResend = true;
    isInTlsIo = false;
    runLocked(() -> {
      isRunning = true;
      isAborted = false;
    });
    Response response;
    try {
      response = chain.proceed(request);
    } catch (Exception exception) {
      if (chain.call().isCanceled()) {
        // The event may still be pending, or may have preceded this listener.
        canceled(chain.call());
      }
      if (hasInterrupted) {
        // OkHttp may have cleared the interrupt flag.
        thread.interrupt();
        throw (CancellationException) new CancellationException("Canceled").initCause(exception);
      }
      throw exception;
    } finally {
      runLocked(() -> isRunning = false);
    }
    if (isAborted) {
      response.close();
      throw new InterruptedIOException("timeout");
    }
    return response;
  }

  /** Returns the default verdict for the last attempt's exception. */
  Verdict classifyException(Throwable thrown) {
    // If OkHttp never connected, a later interceptor may have sent the request by other means.
    boolean neverSent = hasStartedConnecting && !hasSentRequest;
    Verdict verdict = neverSent ? Verdict.UNREACHABLE : Verdict.of(thrown);
    if (chain.call().isCanceled()) {
      // A timeout cancelled it: the policy receives any other cancellation as an interrupt.
      return (neverSent ? verdict : Verdict.TIMEOUT).withoutRetry();
    }
    if (thrown instanceof StoppedException || thrown instanceof RejectedException) {
      // From a nested call, such as a token refresh, whose neverSent does not apply to this
      // request.
      return Verdict.BACK_OFF.withoutRetry();
    }
    return thrown instanceof RuntimeException ? Verdict.IGNORED : verdict;
  }

  /**
   * Runs after the policy's interrupt, which ends a wait for a connection or an HTTP/2 stream, but
   * not a socket read. A second invocation for the same attempt cancels the whole call.
   */
  void abortAttempt() {
    runLocked(() -> {
      if (!isRunning) {
        return;
      }
      boolean wasAborted = isAborted;
      isAborted = true;
      Connection current = connection;
      if (wasAborted || isInTlsIo) {
        chain.call().cancel();
      } else if (current != null && isHttp1(current.protocol())) {
        closeSocket(current.socket());
      }
    });
  }

  /** Clears the interrupt that {@link #canceled} set. */
  @Override
  public void close() {
    runLocked(() -> {
      isCancellationHandled = true;
      if (hasInterrupted) {
        Thread.interrupted();
      }
    });
  }

  /**
   * Converts a cancellation to an interrupt, which the policy also detects during a backoff or in
   * the queue. A cancellation by a timeout is not converted, so that it counts as a failure.
   */
  @Override
  public void canceled(Call call) {
    runLocked(() -> {
      boolean timedOut = isRunning && (isAborted || hasCallTimedOut());
      if (!isCancellationHandled && !timedOut && !thread.isInterrupted()) {
        hasInterrupted = true;
        thread.interrupt();
      }
      isCancellationHandled = true;
    });
  }

  /** Compares with half the timeout, because its timer started before this object was created. */
  private boolean hasCallTimedOut() {
    long timeoutNanos = chain.call().timeout().timeoutNanos();
    return timeoutNanos != 0 && System.nanoTime() - startNanos > timeoutNanos / 2;
  }

  @Override
  public void dnsStart(Call call, String host) {
    hasStartedConnecting = true;
  }

  @Override
  public void connectStart(Call call, InetSocketAddress address, Proxy proxy) {
    hasStartedConnecting = true;
  }

  @Override
  public void secureConnectStart(Call call) {
    isInTlsIo = true;
  }

  @Override
  public void secureConnectEnd(Call call, Handshake handshake) {
    isInTlsIo = false;
  }

  @Override
  public void connectionAcquired(Call call, Connection acquired) {
    connection = acquired;
  }

  @Override
  public void connectionReleased(Call call, Connection released) {
    connection = null;
  }

  @Override
  public void requestHeadersStart(Call call) {
    hasSentRequest = true;
    mayResend = false;
  }

  @Override
  public void requestBodyStart(Call call) {
    Connection current = connection;
    isInTlsIo = current != null && current.handshake() != null;
  }

  @Override
  public void requestBodyEnd(Call call, long bytes) {
    isInTlsIo = false;
  }

  /** OkHttp would repeat any request after a 408 or 503. Redirects and challenges must proceed. */
  @Override
  public void responseHeadersEnd(Call call, Response response) {
    mayResend = response.code() >= 300 && response.code() != 408 && response.code() != 503;
  }

  private void runLocked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  private static boolean isHttp1(Protocol protocol) {
    return protocol == Protocol.HTTP_1_1 || protocol == Protocol.HTTP_1_0;
  }

  private static void closeSocket(Socket socket) {
    try {
      socket.close();
    } catch (IOException exception) {
      throw new UncheckedIOException(exception);
    }
  }

  /** Stops OkHttp from repeating a request, which it does even for a POST unless it is one-shot. */
  private final class NonRepeatingBody extends RequestBody {
    private final RequestBody body;

    NonRepeatingBody(RequestBody body) {
      this.body = body;
    }

    @Override
    public boolean isOneShot() {
      return body.isOneShot() || !mayResend;
    }

    @Override
    public boolean isDuplex() {
      return body.isDuplex();
    }

    @Override
    public MediaType contentType() {
      return body.contentType();
    }

    @Override
    public long contentLength() throws IOException {
      return body.contentLength();
    }

    @Override
    public void writeTo(BufferedSink sink) throws IOException {
      body.writeTo(sink);
    }
  }
}

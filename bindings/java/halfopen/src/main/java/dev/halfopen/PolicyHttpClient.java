package dev.halfopen;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.PushPromiseHandler;
import java.net.http.HttpResponse.ResponseInfo;
import java.net.http.HttpTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * An {@link HttpClient} that sends every request through a policy. It is immutable: each option
 * returns a new client.
 *
 * {@snippet :
 * HttpClient http = PolicyHttpClient.of(HttpClient.newHttpClient(), policy);
 * }
 *
 * <p>If the last attempt received a response, that response is returned, even if it is a failure.
 * Otherwise the call throws an {@link IOException} whose cause is the {@link StoppedException}. An
 * attempt's timeout and bulkhead slot end when the response headers arrive. The request's own
 * timeout is the deadline for all attempts. After an attempt has started, {@code neverSent} can be
 * true only for a request with a body.
 */
public final class PolicyHttpClient extends ForwardingHttpClient {
  private final Policy policy;
  private final BiFunction<HttpRequest, PolicyRequest, PolicyRequest> options;
  private final BiFunction<ResponseInfo, Verdict, Verdict> responses;
  private final BiFunction<Throwable, Verdict, Verdict> exceptions;

  private PolicyHttpClient(
      HttpClient client,
      Policy policy,
      BiFunction<HttpRequest, PolicyRequest, PolicyRequest> options,
      BiFunction<ResponseInfo, Verdict, Verdict> responses,
      BiFunction<Throwable, Verdict, Verdict> exceptions) {
    super(requireNonNull(client, "client"));
    this.policy = requireNonNull(policy, "policy");
    this.options = options;
    this.responses = requireNonNull(responses, "responses");
    this.exceptions = requireNonNull(exceptions, "exceptions");
  }

  /** Wraps {@code client}. WebSocket connections bypass the policy. */
  public static PolicyHttpClient of(HttpClient client, Policy policy) {
    return new PolicyHttpClient(
        client,
        policy,
        (_, policyRequest) -> policyRequest,
        (_, verdict) -> verdict,
        (_, verdict) -> verdict);
  }

  /** Selects each request's breaker by key. A null key selects the policy's own breaker. */
  public PolicyHttpClient key(Function<HttpRequest, String> keyExtractor) {
    requireNonNull(keyExtractor, "keyExtractor");
    return options((request, policyRequest) -> {
      String key = keyExtractor.apply(request);
      return key == null ? policyRequest : policyRequest.key(key);
    });
  }

  /** Customizes each request's priority, deadline, key or idempotency. */
  public PolicyHttpClient options(
      BiFunction<HttpRequest, PolicyRequest, PolicyRequest> customizer) {
    requireNonNull(customizer, "customizer");
    return new PolicyHttpClient(
        client,
        policy,
        (request, defaults) -> customizer.apply(request, options.apply(request, defaults)),
        responses,
        exceptions);
  }

  /** Overrides the verdict for a response. The function receives the default verdict. */
  public PolicyHttpClient classifyResponses(BiFunction<ResponseInfo, Verdict, Verdict> responses) {
    return new PolicyHttpClient(client, policy, options, responses, exceptions);
  }

  /** Overrides the verdict for an exception. The function receives the default verdict. */
  public PolicyHttpClient classifyExceptions(BiFunction<Throwable, Verdict, Verdict> exceptions) {
    return new PolicyHttpClient(client, policy, options, responses, exceptions);
  }

  @Override
  public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler)
      throws IOException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    CompletableFuture<HttpResponse<T>> response = sendAsync(request, handler);
    try {
      return response.get();
    } catch (InterruptedException interrupt) {
      response.completeExceptionally(interrupt);
      throw interrupt;
    } catch (ExecutionException failure) {
      throw switch (failure.getCause()) {
        // Recreated, so that it has this thread's stack trace.
        case IOException cause when cause.getCause() instanceof StoppedException stopped ->
            toIoException(stopped);
        case IOException cause -> cause;
        case IllegalArgumentException cause -> throw cause;
        case Error cause -> throw cause;
        case Throwable cause -> new IOException(cause.getMessage(), cause);
      };
    }
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler) {
    return sendAsync(request, handler, null);
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler, PushPromiseHandler<T> pushHandler) {
    requireNonNull(handler, "handler");
    var body = new AtomicReference<TrackedBody>();
    CompletableFuture<HttpAttempt<T>> lastAttempt =
        createPolicyRequest(request)
            .classifyResults(
                attempt -> classifyResponse(((HttpAttempt<?>) attempt).getResponseInfo()))
            .classifyExceptions(thrown -> classifyException(thrown, body.get()))
            .getAsync(() -> {
              TrackedBody trackedBody = request.bodyPublisher().map(TrackedBody::new).orElse(null);
              body.set(trackedBody);
              HttpRequest trackedRequest =
                  trackedBody == null ? request : trackedBody.attachTo(request);
              return new HttpAttempt<>(handler)
                  .start(attemptHandler ->
                      client.sendAsync(trackedRequest, attemptHandler, pushHandler));
            });
    var response = new CompletableFuture<HttpResponse<T>>();
    lastAttempt.whenComplete((attempt, thrown) -> {
      if (thrown == null) {
        HttpAttempt.linkFutures(attempt.acceptResponse(), response);
      } else {
        response.completeExceptionally(
            thrown instanceof StoppedException stopped ? toIoException(stopped) : thrown);
      }
    });
    // Forwards the cause, so that the policy can distinguish a cancellation from a caller's
    // timeout.
    response.whenComplete((_, thrown) -> {
      if (!lastAttempt.isDone()) {
        lastAttempt.completeExceptionally(
            thrown == null
                ? new HttpTimeoutException(
                    "the caller completed the future before the response arrived")
                : thrown);
      }
    });
    return response;
  }

  private PolicyRequest createPolicyRequest(HttpRequest request) {
    PolicyRequest defaults =
        policy
            .request()
            .idempotent(
                Verdict.isIdempotent(request.method(), createHeaderLookup(request.headers())));
    PolicyRequest policyRequest =
        options.apply(request, request.timeout().map(defaults::within).orElse(defaults));
    // A stream may be empty on a retry, which the client detects only if the length is known.
    boolean isReplayable =
        request.bodyPublisher().filter(body -> body.contentLength() < 0).isEmpty();
    return policyRequest.idempotent(policyRequest.isIdempotent() && isReplayable);
  }

  private Verdict classifyResponse(ResponseInfo responseInfo) {
    return responses.apply(
        responseInfo,
        Verdict.http(responseInfo.statusCode(), createHeaderLookup(responseInfo.headers())));
  }

  private Verdict classifyException(Throwable thrown, TrackedBody body) {
    Verdict verdict = thrown instanceof HttpTimeoutException ? Verdict.TIMEOUT : Verdict.of(thrown);
    if (thrown instanceof IllegalArgumentException) {
      verdict = Verdict.IGNORED;
    } else if (!verdict.equals(Verdict.IGNORED) && body != null && body.tryAbort()) {
      verdict = Verdict.UNREACHABLE;
    }
    return exceptions.apply(thrown, verdict);
  }

  private static IOException toIoException(StoppedException stopped) {
    boolean timedOut = stopped.timedOut() || stopped.guard() == Guard.DEADLINE;
    String message = stopped.getMessage();
    IOException exception = timedOut ? new HttpTimeoutException(message) : new IOException(message);
    exception.initCause(stopped);
    return exception;
  }

  private static Function<String, String> createHeaderLookup(HttpHeaders headers) {
    return name -> headers.firstValue(name).orElse(null);
  }
}

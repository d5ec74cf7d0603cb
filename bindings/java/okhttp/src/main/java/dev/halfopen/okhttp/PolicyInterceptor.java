package dev.halfopen.okhttp;

import static java.util.Objects.requireNonNull;

import dev.halfopen.Guard;
import dev.halfopen.Policy;
import dev.halfopen.PolicyRequest;
import dev.halfopen.StoppedException;
import dev.halfopen.Verdict;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Function;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/**
 * Sends every request through a policy. It is immutable: each option returns a new interceptor.
 *
 * {@snippet :
 * OkHttpClient http = new OkHttpClient.Builder().addInterceptor(PolicyInterceptor.of(policy)).build();
 * }
 *
 * <p>If the last attempt received a response, that response is returned, even if it is a failure.
 * Otherwise the call throws an {@link IOException} whose cause is the {@link StoppedException}. An
 * attempt's timeout and bulkhead slot end when the response headers arrive. OkHttp's {@code
 * callTimeout} is the deadline for all attempts.
 */
public final class PolicyInterceptor implements Interceptor {
  private final Policy policy;
  private final BiFunction<Request, PolicyRequest, PolicyRequest> options;
  private final BiFunction<Response, Verdict, Verdict> responses;
  private final BiFunction<Throwable, Verdict, Verdict> exceptions;

  private PolicyInterceptor(
      Policy policy,
      BiFunction<Request, PolicyRequest, PolicyRequest> options,
      BiFunction<Response, Verdict, Verdict> responses,
      BiFunction<Throwable, Verdict, Verdict> exceptions) {
    this.policy = requireNonNull(policy, "policy");
    this.options = options;
    this.responses = requireNonNull(responses, "responses");
    this.exceptions = requireNonNull(exceptions, "exceptions");
  }

  /** Creates an interceptor for {@code addInterceptor}. It cannot be a network interceptor. */
  public static PolicyInterceptor of(Policy policy) {
    return new PolicyInterceptor(
        policy,
        (_, policyRequest) -> policyRequest,
        (_, verdict) -> verdict,
        (_, verdict) -> verdict);
  }

  /** Selects each request's breaker by key. A null key selects the policy's own breaker. */
  public PolicyInterceptor key(Function<Request, String> keyExtractor) {
    requireNonNull(keyExtractor, "keyExtractor");
    return options((request, policyRequest) -> {
      String key = keyExtractor.apply(request);
      return key == null ? policyRequest : policyRequest.key(key);
    });
  }

  /** Customizes each request's priority, deadline, key or idempotency. */
  public PolicyInterceptor options(BiFunction<Request, PolicyRequest, PolicyRequest> customizer) {
    requireNonNull(customizer, "customizer");
    return new PolicyInterceptor(
        policy,
        (request, defaults) -> customizer.apply(request, options.apply(request, defaults)),
        responses,
        exceptions);
  }

  /** Overrides the verdict for a response. The function receives the default verdict. */
  public PolicyInterceptor classifyResponses(BiFunction<Response, Verdict, Verdict> responses) {
    return new PolicyInterceptor(policy, options, responses, exceptions);
  }

  /** Overrides the verdict for an exception. The function receives the default verdict. */
  public PolicyInterceptor classifyExceptions(BiFunction<Throwable, Verdict, Verdict> exceptions) {
    return new PolicyInterceptor(policy, options, responses, exceptions);
  }

  @Override
  public Response intercept(Chain chain) throws IOException {
    if (chain.connection() != null) {
      throw new IllegalStateException(
          "use addInterceptor, not addNetworkInterceptor, for a PolicyInterceptor");
    }
    PolicyRequest policyRequest = createPolicyRequest(chain);
    try (AttemptRunner runner = AttemptRunner.attachTo(chain, policyRequest.isIdempotent())) {
      return policyRequest
          .onTimeout(runner::abortAttempt)
          .classifyResults(response -> classifyResponse((Response) response))
          .classifyExceptions(thrown -> exceptions.apply(thrown, runner.classifyException(thrown)))
          .call(runner::runAttempt);
    } catch (StoppedException stopped) {
      throw toIoException(stopped);
    } catch (IOException | RuntimeException finalException) {
      throw finalException;
    } catch (Exception undeclared) {
      throw new IOException(undeclared);
    }
  }

  private PolicyRequest createPolicyRequest(Chain chain) {
    Request request = chain.request();
    PolicyRequest defaults =
        policy.request().idempotent(Verdict.isIdempotent(request.method(), request::header));
    long callTimeoutNanos = chain.call().timeout().timeoutNanos();
    PolicyRequest policyRequest =
        options.apply(
            request,
            callTimeoutNanos == 0 ? defaults : defaults.within(Duration.ofNanos(callTimeoutNanos)));
    RequestBody body = request.body();
    boolean isReplayable = body == null || !(body.isOneShot() || body.isDuplex());
    return policyRequest.idempotent(policyRequest.isIdempotent() && isReplayable);
  }

  private Verdict classifyResponse(Response response) {
    return responses.apply(response, Verdict.http(response.code(), response::header));
  }

  private static IOException toIoException(StoppedException stopped) {
    boolean timedOut = stopped.timedOut() || stopped.guard() == Guard.DEADLINE;
    String message = stopped.getMessage();
    IOException exception =
        timedOut ? new InterruptedIOException(message) : new IOException(message);
    exception.initCause(stopped);
    return exception;
  }
}

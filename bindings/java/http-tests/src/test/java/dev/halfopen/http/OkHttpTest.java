package dev.halfopen.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.halfopen.Guard;
import dev.halfopen.Policy;
import dev.halfopen.StoppedException;
import dev.halfopen.Verdict;
import dev.halfopen.okhttp.PolicyInterceptor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import okhttp3.Call;
import okhttp3.Headers;
import okhttp3.Interceptor;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;
import org.junit.jupiter.api.Test;

class OkHttpTest extends AbstractClientTest {
  private static final OkHttpClient SHARED_CLIENT =
      new OkHttpClient.Builder().readTimeout(Duration.ZERO).build();

  private static Call createCall(OkHttpClient baseClient, Policy policy, TestRequest testRequest) {
    var interceptor =
        PolicyInterceptor.of(policy)
            .key(request -> request.header("tenant"))
            .classifyResponses(
                (response, verdict) -> response.code() == 501 ? Verdict.SUCCESS : verdict);
    var client =
        baseClient
            .newBuilder()
            .callTimeout(testRequest.timeout() == null ? Duration.ZERO : testRequest.timeout());
    client.interceptors().add(0, interceptor);
    testRequest.findProxy().ifPresent(address -> client.proxy(new Proxy(Proxy.Type.HTTP, address)));
    if (testRequest.headers().contains("login")) {
      client.authenticator((_, challenge) -> challenge.request());
    }
    var request =
        new Request.Builder()
            .url(testRequest.url())
            .method(
                testRequest.method(), testRequest.body() == null ? null : createBody(testRequest));
    return client
        .build()
        .newCall(request.headers(Headers.of(testRequest.headers().toArray(String[]::new))).build());
  }

  private static RequestBody createBody(TestRequest testRequest) {
    return new RequestBody() {
      @Override
      public MediaType contentType() {
        return null;
      }

      @Override
      public boolean isOneShot() {
        return testRequest.isOneShot();
      }

      @Override
      public void writeTo(BufferedSink sink) throws IOException {
        sink.write(testRequest.body().getBytes(UTF_8));
      }
    };
  }

  @Override
  TestResponse send(Policy policy, TestRequest testRequest) throws IOException {
    try (Response response = createCall(SHARED_CLIENT, policy, testRequest).execute()) {
      return new TestResponse(response.code(), response.body().string());
    }
  }

  @Override
  Runnable sendAsync(Policy policy, TestRequest testRequest) {
    Call call = createCall(SHARED_CLIENT, policy, testRequest);
    new Thread(new FutureTask<>(call::execute)).start();
    return call::cancel;
  }

  @Test
  void postForwardedByLaterInterceptorMayHaveBeenSent() throws IOException {
    TestServer server = startServer((_, _) -> {});
    Interceptor forwardingInterceptor = chain -> SHARED_CLIENT.newCall(chain.request()).execute();
    OkHttpClient forwardingClient =
        SHARED_CLIENT.newBuilder().addInterceptor(forwardingInterceptor).build();
    assertFalse(
        expectStopped(
                createCall(
                        forwardingClient,
                        createPolicyBuilder().build(),
                        TestRequest.createPost(server.getUrl()))
                    ::execute)
            .neverSent());
    assertEquals("order", server.bodies.get(0));
  }

  @Test
  void rejectionByAnotherPolicyDoesNotSetNeverSent() throws IOException {
    TestServer server = startServer(TestServer.respondWith(401));
    Policy tokenPolicy = createPolicyBuilder().build();
    tokenPolicy.breaker().forceOpen();
    OkHttpClient authenticatingClient =
        SHARED_CLIENT
            .newBuilder()
            .authenticator((_, challenge) -> tokenPolicy.get(challenge::request))
            .build();
    Policy policy = createPolicyBuilder().build();
    assertFalse(
        expectStopped(
                createCall(authenticatingClient, policy, TestRequest.createPost(server.getUrl()))
                    ::execute)
            .neverSent());
    assertEquals(0, policy.breaker().snapshot().totals().failures());
  }

  @Test
  void timeoutAbortsHttp2StreamAndTlsHandshake() throws IOException {
    try (var unresponsiveSocket = new ServerSocket(0, 10, InetAddress.ofLiteral("127.0.0.1"))) {
      String urlSuffix = "://127.0.0.1:" + unresponsiveSocket.getLocalPort();
      Policy policy = createPolicyBuilder().timeout(ofMillis(300)).attempts(2).build();
      OkHttpClient http2 =
          SHARED_CLIENT.newBuilder().protocols(List.of(Protocol.H2_PRIOR_KNOWLEDGE)).build();
      StoppedException streamTimeout =
          expectStopped(
              createCall(http2, policy, TestRequest.createGet("http" + urlSuffix))::execute);
      assertEquals(
          List.of(Guard.TIMEOUT, 2), List.of(streamTimeout.guard(), streamTimeout.attempts()));

      StoppedException handshakeTimeout =
          expectStopped(
              createCall(SHARED_CLIENT, policy, TestRequest.createPost("https" + urlSuffix))
                  ::execute);
      assertEquals(
          List.of(Guard.TIMEOUT, true),
          List.of(handshakeTimeout.guard(), handshakeTimeout.neverSent()));
    }
  }
}

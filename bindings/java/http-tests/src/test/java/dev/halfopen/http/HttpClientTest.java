package dev.halfopen.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.halfopen.Policy;
import dev.halfopen.PolicyHttpClient;
import dev.halfopen.Verdict;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Authenticator;
import java.net.InetAddress;
import java.net.PasswordAuthentication;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpResponse.BodySubscribers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class HttpClientTest extends AbstractClientTest {
  private static final HttpClient DEFAULT_CLIENT = HttpClient.newHttpClient();
  private static final Authenticator AUTHENTICATOR =
      new Authenticator() {
        @Override
        protected PasswordAuthentication getPasswordAuthentication() {
          return new PasswordAuthentication("shop", new char[0]);
        }
      };

  private static HttpClient createBaseClient(TestRequest testRequest) {
    HttpClient.Builder builder = HttpClient.newBuilder();
    if (testRequest.headers().contains("follow")) {
      return builder.followRedirects(HttpClient.Redirect.NORMAL).build();
    }
    if (testRequest.headers().contains("login")) {
      return builder.authenticator(AUTHENTICATOR).build();
    }
    return testRequest
        .findProxy()
        .map(address -> builder.proxy(ProxySelector.of(address)).build())
        .orElse(DEFAULT_CLIENT);
  }

  private static HttpClient createClient(Policy policy, TestRequest testRequest) {
    return PolicyHttpClient.of(createBaseClient(testRequest), policy)
        .key(request -> request.headers().firstValue("tenant").orElse(null))
        .classifyResponses((responseInfo, verdict) ->
            responseInfo.statusCode() == 501 ? Verdict.SUCCESS : verdict);
  }

  private static HttpRequest createRequest(TestRequest testRequest) {
    var request = HttpRequest.newBuilder(URI.create(testRequest.url()));
    if (testRequest.body() != null) {
      request.method(testRequest.method(), createBody(testRequest));
    }
    for (int index = 0; index < testRequest.headers().size(); index += 2) {
      request.header(testRequest.headers().get(index), testRequest.headers().get(index + 1));
    }
    return (testRequest.timeout() == null ? request : request.timeout(testRequest.timeout()))
        .build();
  }

  private static BodyPublisher createBody(TestRequest testRequest) {
    if (testRequest.isOneShot()) {
      var stream = new ByteArrayInputStream(testRequest.body().getBytes(UTF_8));
      return BodyPublishers.ofInputStream(() -> stream);
    }
    return BodyPublishers.ofString(testRequest.body());
  }

  @Override
  TestResponse send(Policy policy, TestRequest testRequest)
      throws IOException, InterruptedException {
    var response =
        createClient(policy, testRequest).send(createRequest(testRequest), BodyHandlers.ofString());
    return new TestResponse(response.statusCode(), response.body());
  }

  @Override
  Runnable sendAsync(Policy policy, TestRequest testRequest) {
    var response =
        createClient(policy, testRequest)
            .sendAsync(createRequest(testRequest), BodyHandlers.ofString());
    return () -> response.cancel(true);
  }

  @Test
  void bodyHandlerReceivesOnlyFinalResponseWithDirectExecutor() throws Exception {
    TestServer server =
        startServer(
            TestServer.chainHandlers(TestServer.respondWith(500), TestServer.respondWith(200)));
    var handledStatuses = new CopyOnWriteArrayList<Integer>();
    HttpClient directExecutorClient = HttpClient.newBuilder().executor(Runnable::run).build();
    PolicyHttpClient.of(directExecutorClient, createPolicyBuilder().build())
        .send(
            createRequest(TestRequest.createGet(server.getUrl())),
            responseInfo -> {
              handledStatuses.add(responseInfo.statusCode());
              return BodySubscribers.discarding();
            });
    assertEquals(List.of(200), handledStatuses);
  }

  @Test
  void postThatTimesOutInTlsHandshakeIsNeverSent() throws Exception {
    try (var unresponsiveSocket = new ServerSocket(0, 10, InetAddress.ofLiteral("127.0.0.1"))) {
      Policy policy = createPolicyBuilder().timeout(Duration.ofMillis(300)).build();
      var stopped =
          expectStopped(() ->
              send(
                  policy,
                  TestRequest.createPost(
                      "https://127.0.0.1:" + unresponsiveSocket.getLocalPort())));
      assertEquals(List.of(true, true), List.of(stopped.timedOut(), stopped.neverSent()));
    }
  }

  @Test
  void shutdownIsForwardedToWrappedClient() throws Exception {
    var client = PolicyHttpClient.of(HttpClient.newHttpClient(), createPolicyBuilder().build());
    client.shutdownNow();
    assertTrue(client.awaitTermination(Duration.ofSeconds(60)));
    assertTrue(client.isTerminated());
    client.close();
  }
}

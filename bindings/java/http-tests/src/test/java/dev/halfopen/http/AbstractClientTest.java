package dev.halfopen.http;

import static dev.halfopen.http.TestServer.HANG;
import static dev.halfopen.http.TestServer.chainHandlers;
import static dev.halfopen.http.TestServer.respondWith;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.halfopen.Guard;
import dev.halfopen.ManualClock;
import dev.halfopen.Policy;
import dev.halfopen.PolicyBuilder;
import dev.halfopen.PolicyBuilder.Defence;
import dev.halfopen.State;
import dev.halfopen.StoppedException;
import dev.halfopen.Verdict;
import dev.halfopen.http.TestServer.Handler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/**
 * The contract of every HTTP integration. Each client under test takes its key from the header
 * "tenant", and classifies 501 as a success. The headers "follow", "login" and "proxy" select a
 * client that follows redirects, responds to authentication challenges, or uses the proxy on that
 * port.
 */
@Timeout(120)
abstract class AbstractClientTest {
  record TestResponse(int status, String body) {}

  /** A client-independent request. If {@code isOneShot}, its body can be read only once. */
  record TestRequest(
      String method,
      String url,
      String body,
      boolean isOneShot,
      Duration timeout,
      List<String> headers) {
    static TestRequest createGet(String url, String... headers) {
      return new TestRequest("GET", url, null, false, null, List.of(headers));
    }

    static TestRequest createPost(String url, String... headers) {
      return new TestRequest("POST", url, "order", false, null, List.of(headers));
    }

    Optional<InetSocketAddress> findProxy() {
      return Optional.of(headers.indexOf("proxy"))
          .filter(index -> index >= 0)
          .map(index ->
              new InetSocketAddress(
                  InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(headers.get(index + 1))));
    }
  }

  private final List<TestServer> servers = new ArrayList<>();

  abstract TestResponse send(Policy policy, TestRequest testRequest)
      throws IOException, InterruptedException;

  /** Returns an action that cancels the request. */
  abstract Runnable sendAsync(Policy policy, TestRequest testRequest);

  TestServer startServer(Handler handler) throws IOException {
    var server = new TestServer(handler);
    servers.add(server);
    return server;
  }

  @AfterEach
  void stopServers() {
    servers.forEach(TestServer::close);
    assertFalse(Thread.interrupted(), "the interrupt flag is still set");
  }

  static PolicyBuilder createPolicyBuilder() {
    return Policy.builder().retryBase(Duration.ZERO).timeout(ofSeconds(60));
  }

  static StoppedException expectStopped(Executable call) {
    return StoppedException.find(assertThrows(IOException.class, call)).orElseThrow();
  }

  static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }

  /** Returns the mean requests per call, with four attempts, no breaker and 80% failures. */
  private double measureAmplification(PolicyBuilder settings, int callCount) throws Exception {
    var random = new Random(1);
    TestServer server =
        startServer((number, exchange) ->
            respondWith(random.nextInt(5) == 0 ? 200 : 500).handleRequest(number, exchange));
    Policy policy = settings.only(Defence.RETRY).attempts(4).build();
    for (int call = 0; call < callCount; call++) {
      send(policy, TestRequest.createGet(server.getUrl()));
    }
    return server.getRequestCount() / (double) callCount;
  }

  @Test
  void retryBudgetLimitsLoadAmplification() throws Exception {
    double withoutBudget =
        measureAmplification(createPolicyBuilder().set("retry_budget", "off"), 200);
    double withBudget = measureAmplification(createPolicyBuilder().clock(new ManualClock()), 300);
    System.out.printf(
        "load: %.2fx with no budget, %.2fx with the default%n", withoutBudget, withBudget);
    assertEquals(2.95, withoutBudget, 0.2);
    assertTrue(withBudget > 1.05 && withBudget <= 1.15, withBudget + "x");
  }

  @Test
  void hungDependencyFillsOnlyItsBulkheadAndCancellationReleasesSlots() throws Exception {
    TestServer hungServer = startServer(HANG);
    Policy hungPolicy =
        createPolicyBuilder().bulkhead(2).bulkheadQueue(1).bulkheadWait(ofSeconds(100)).build();
    var cancelActions =
        new ArrayList<>(
            List.of(
                sendAsync(hungPolicy, TestRequest.createGet(hungServer.getUrl())),
                sendAsync(hungPolicy, TestRequest.createGet(hungServer.getUrl()))));
    waitUntil(() -> hungServer.getRequestCount() == 2);
    cancelActions.add(sendAsync(hungPolicy, TestRequest.createGet(hungServer.getUrl())));
    waitUntil(() -> hungPolicy.snapshot().bulkheadQueued() == 1);

    StoppedException bulkheadRejection =
        expectStopped(() -> send(hungPolicy, TestRequest.createGet(hungServer.getUrl())));
    assertEquals(Guard.BULKHEAD, bulkheadRejection.guard());
    assertTrue(bulkheadRejection.neverSent());
    assertEquals(
        200,
        send(
                createPolicyBuilder().bulkhead(2).build(),
                TestRequest.createGet(startServer(respondWith(200)).getUrl()))
            .status());

    cancelActions.remove(2).run();
    waitUntil(() -> hungPolicy.snapshot().bulkheadQueued() == 0);
    cancelActions.forEach(Runnable::run);
    waitUntil(() -> hungPolicy.snapshot().stopped().get(Guard.CANCELLED) == 3);
    assertEquals(0, hungPolicy.snapshot().bulkheadActive());
    assertEquals(0, hungPolicy.breaker().snapshot().totals().failures());
    assertEquals(2, hungServer.getRequestCount());
  }

  @Test
  void status404NeverTripsAndPassesProbe() throws Exception {
    var clock = new ManualClock();
    Policy policy = createPolicyBuilder().clock(clock).build();
    TestServer server = startServer(respondWith(404));
    for (int call = 0; call < 30; call++) {
      assertEquals(404, send(policy, TestRequest.createGet(server.getUrl())).status());
    }
    assertEquals(30, server.getRequestCount());
    server.handler = respondWith(500);
    while (policy.breaker().state() == State.CLOSED) {
      assertEquals(500, send(policy, TestRequest.createGet(server.getUrl())).status());
    }
    StoppedException breakerRejection =
        expectStopped(() -> send(policy, TestRequest.createGet(server.getUrl())));
    assertEquals(
        List.of(Guard.BREAKER, true, Optional.of(ofSeconds(5))),
        List.of(
            breakerRejection.guard(), breakerRejection.neverSent(), breakerRejection.retryAfter()));

    server.handler = respondWith(404);
    clock.advance(ofSeconds(5));
    assertEquals(404, send(policy, TestRequest.createGet(server.getUrl())).status());
    assertEquals(State.CLOSED, policy.breaker().state());
  }

  @Test
  void postIsSentOnceForAnyStatus() throws Exception {
    for (Handler handler :
        List.of(respondWith(500), respondWith(408), respondWith(503, "Retry-After", "0"))) {
      TestServer server = startServer(handler);
      assertEquals(
          "response 1",
          send(createPolicyBuilder().build(), TestRequest.createPost(server.getUrl())).body());
      assertEquals(1, server.getRequestCount());
    }
  }

  @Test
  void postIsSentOnceIfPooledConnectionCloses() throws Exception {
    TestServer server = startServer(chainHandlers(respondWith(200), (_, _) -> {}));
    Policy policy = createPolicyBuilder().build();
    send(policy, TestRequest.createGet(server.getUrl()));
    assertFalse(
        expectStopped(() -> send(policy, TestRequest.createPost(server.getUrl()))).neverSent());
    assertEquals(List.of("", "order"), server.bodies);
  }

  @Test
  void idempotencyKeyReplaysBodyAndLastResponseIsReturned() throws Exception {
    TestServer server = startServer(respondWith(500));
    assertEquals(
        new TestResponse(500, "response 3"),
        send(
            createPolicyBuilder().build(),
            TestRequest.createPost(server.getUrl(), "Idempotency-Key", "7")));
    assertEquals(List.of("order", "order", "order"), server.bodies);
  }

  @Test
  void oneShotBodyIsNotRetried() throws Exception {
    TestServer server = startServer(respondWith(500));
    assertEquals(
        500,
        send(
                createPolicyBuilder().build(),
                new TestRequest("PUT", server.getUrl(), "once", true, null, List.of()))
            .status());
    assertEquals(List.of("once"), server.bodies);
  }

  @Test
  void refusedConnectionIsNeverSent() throws Exception {
    int closedPort = bindAndClosePort();
    String url = "http://127.0.0.1:" + closedPort;
    Policy policy = createPolicyBuilder().build();
    assertTrue(expectStopped(() -> send(policy, TestRequest.createPost(url))).neverSent());
    assertEquals(3, expectStopped(() -> send(policy, TestRequest.createGet(url))).attempts());
    assertEquals(4, policy.breaker().snapshot().totals().failures());

    assertTrue(isNeverSent(TestRequest.createPost(url, "follow", "yes")));
    assertTrue(
        isNeverSent(
            TestRequest.createPost(
                startServer(respondWith(200)).getUrl(), "proxy", "" + closedPort)));
    for (int redirect : List.of(303, 307)) {
      String redirectingUrl = startServer(respondWith(redirect, "Location", url)).getUrl();
      assertFalse(isNeverSent(TestRequest.createPost(redirectingUrl, "follow", "yes")));
      assertFalse(isNeverSent(TestRequest.createGet(redirectingUrl, "follow", "yes")));
    }
  }

  private static int bindAndClosePort() throws IOException {
    try (var socket = new Socket()) {
      socket.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
      return socket.getLocalPort();
    }
  }

  private boolean isNeverSent(TestRequest testRequest) {
    return expectStopped(() -> send(createPolicyBuilder().attempts(1).build(), testRequest))
        .neverSent();
  }

  @Test
  void refusedConnectionAfterChallengeOrClientRetryMayHaveBeenSent() throws Exception {
    String challenge =
        """
        HTTP/1.1 401 X\r
        WWW-Authenticate: Basic realm="a"\r
        Connection: close\r
        Content-Length: 0\r
        \r
        """;
    assertFalse(
        isNeverSent(
            TestRequest.createPost(SingleConnectionServer.start(challenge), "login", "yes")));

    String keepAliveUrl =
        SingleConnectionServer.start("HTTP/1.1 200 X\r\nContent-Length: 0\r\n\r\n", "");
    assertEquals(
        200, send(createPolicyBuilder().build(), TestRequest.createGet(keepAliveUrl)).status());
    assertFalse(isNeverSent(TestRequest.createGet(keepAliveUrl)));
  }

  @Test
  void postReceivedByProxyMayHaveBeenSent() throws Exception {
    TestServer proxy = startServer((_, _) -> {});
    String port = "" + URI.create(proxy.getUrl()).getPort();
    assertFalse(
        isNeverSent(TestRequest.createPost(startServer(respondWith(200)).getUrl(), "proxy", port)));
    assertEquals(List.of("order"), proxy.bodies);
  }

  @Test
  void postFollowsRedirect() throws Exception {
    TestServer server =
        startServer(chainHandlers(respondWith(307, "Location", "/moved"), respondWith(200)));
    assertEquals(
        200,
        send(
                createPolicyBuilder().build(),
                TestRequest.createPost(server.getUrl(), "follow", "yes"))
            .status());
    assertEquals(List.of("order", "order"), server.bodies);
  }

  @Test
  void hungAttemptTimesOutAndIsRetried() throws Exception {
    TestServer server = startServer(chainHandlers(HANG, respondWith(200)));
    Policy policy = createPolicyBuilder().timeout(ofMillis(400)).attempts(10).build();
    assertEquals(200, send(policy, TestRequest.createGet(server.getUrl())).status());
    assertTrue(policy.snapshot().timeouts() >= 1);

    server.handler = HANG;
    StoppedException stopped =
        expectStopped(() -> send(policy, TestRequest.createPost(server.getUrl())));
    assertEquals(List.of(Guard.TIMEOUT, 1), List.of(stopped.guard(), stopped.attempts()));
    assertEquals(0, policy.snapshot().bulkheadActive());
  }

  @Test
  void clientTimeoutIsDeadlineAndRecordsFailure() throws Exception {
    TestServer server = startServer(HANG);
    Policy policy = createPolicyBuilder().build();
    send(policy, TestRequest.createGet(startServer(respondWith(200)).getUrl()));
    assertEquals(
        1,
        expectStopped(() ->
                send(
                    policy,
                    new TestRequest("GET", server.getUrl(), null, false, ofMillis(500), List.of())))
            .attempts());
    assertEquals(1, policy.breaker().snapshot().totals().failures());
  }

  @Test
  void streamedBodyHasNoTimeoutAndHoldsNoSlot() throws Exception {
    Policy policy = createPolicyBuilder().timeout(ofMillis(400)).attempts(10).build();
    TestServer server =
        startServer((_, exchange) -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write('a');
          exchange.getResponseBody().flush();
          Thread.sleep(700);
          exchange.getResponseBody().write('0' + (int) policy.snapshot().bulkheadActive());
        });
    assertEquals(new TestResponse(200, "a0"), send(policy, TestRequest.createGet(server.getUrl())));
  }

  @Test
  void closesDiscardedResponseWithUnboundedBody() throws Exception {
    var closed = new CountDownLatch(1);
    Handler unboundedBody =
        (_, exchange) -> {
          exchange.sendResponseHeaders(500, 0);
          try {
            while (true) {
              exchange.getResponseBody().write(new byte[8192]);
              Thread.sleep(5);
            }
          } catch (IOException _) {
            closed.countDown();
          }
        };
    assertEquals(
        200,
        send(
                createPolicyBuilder().build(),
                TestRequest.createGet(
                    startServer(chainHandlers(unboundedBody, respondWith(200))).getUrl()))
            .status());
    closed.await();
  }

  @Test
  void coreClassifiesHeadersAndUserClassifierOverridesIt() throws Exception {
    record Case(Handler handler, int requestCount, long failureCount) {}
    for (Case testCase :
        List.of(
            new Case(respondWith(429), 3, 0),
            new Case(respondWith(503, Verdict.SHED_HEADER, "1"), 3, 0),
            new Case(respondWith(500, Verdict.RETRIED_HEADER, "1"), 1, 1),
            new Case(respondWith(503, "Retry-After", "3600"), 1, 1),
            new Case(respondWith(501), 1, 0))) {
      TestServer server = startServer(testCase.handler);
      Policy policy = createPolicyBuilder().build();
      send(policy, TestRequest.createGet(server.getUrl()));
      assertEquals(
          testCase,
          new Case(
              testCase.handler,
              server.getRequestCount(),
              policy.breaker().snapshot().totals().failures()));
    }
  }

  @Test
  void failuresOfOneKeyDoNotOpenBreakerOfAnother() throws Exception {
    TestServer server = startServer(chainHandlers(respondWith(500), respondWith(200)));
    Policy policy = createPolicyBuilder().consecutiveFailures(1).clock(new ManualClock()).build();
    assertEquals(
        500, send(policy, TestRequest.createGet(server.getUrl(), "tenant", "acme")).status());
    assertEquals(
        Guard.BREAKER,
        expectStopped(() -> send(policy, TestRequest.createGet(server.getUrl(), "tenant", "acme")))
            .guard());
    assertEquals(
        200, send(policy, TestRequest.createGet(server.getUrl(), "tenant", "globex")).status());
    assertEquals(200, send(policy, TestRequest.createGet(server.getUrl())).status());
  }
}

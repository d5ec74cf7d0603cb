package dev.halfopen.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** An HTTP server on a loopback port. */
final class TestServer implements AutoCloseable {
  interface Handler {
    /** Requests are numbered from 1. Returning without a response closes the connection. */
    void handleRequest(int number, HttpExchange exchange) throws IOException, InterruptedException;
  }

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  static final Handler HANG = (_, _) -> Thread.sleep(Long.MAX_VALUE);

  /** The body of each received request. */
  final List<String> bodies = new CopyOnWriteArrayList<>();

  volatile Handler handler;
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final HttpServer server;

  TestServer(Handler handler) throws IOException {
    this.handler = handler;
    server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 100);
    server.setExecutor(executor);
    server.createContext("/", this::handleExchange);
    server.start();
  }

  /** Responds with the request number as the body. {@code headers} alternates names and values. */
  static Handler respondWith(int status, String... headers) {
    return (number, exchange) -> {
      for (int index = 0; index < headers.length; index += 2) {
        exchange.getResponseHeaders().add(headers[index], headers[index + 1]);
      }
      byte[] body = ("response " + number).getBytes(UTF_8);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    };
  }

  static Handler chainHandlers(Handler first, Handler subsequent) {
    return (number, exchange) -> (number == 1 ? first : subsequent).handleRequest(number, exchange);
  }

  String getUrl() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  int getRequestCount() {
    return bodies.size();
  }

  private void handleExchange(HttpExchange exchange) throws IOException {
    try (exchange) {
      handler.handleRequest(recordRequest(exchange.getRequestBody().readAllBytes()), exchange);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized int recordRequest(byte[] body) {
    bodies.add(new String(body, UTF_8));
    return bodies.size();
  }

  @Override
  public void close() {
    executor.shutdownNow();
    server.stop(0);
  }
}

package dev.halfopen.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.FutureTask;

/** A loopback server that accepts one connection, and refuses all later ones. */
final class SingleConnectionServer {
  private SingleConnectionServer() {}

  /**
   * Starts the server and returns its URL. It sends one response after the headers of each request,
   * and then closes the connection. Request bodies must not contain a blank line.
   */
  static String start(String... responses) throws IOException {
    var listener = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));
    Thread.ofVirtual().start(new FutureTask<>(() -> serveConnection(listener, responses)));
    return "http://127.0.0.1:" + listener.getLocalPort() + "/";
  }

  private static Void serveConnection(ServerSocket listener, String[] responses)
      throws IOException {
    try (Socket client = listener.accept()) {
      listener.close();
      var reader = new BufferedReader(new InputStreamReader(client.getInputStream(), US_ASCII));
      for (String response : responses) {
        var _ = reader.lines().filter(String::isEmpty).findFirst();
        client.getOutputStream().write(response.getBytes(US_ASCII));
      }
      // Closing with unread input would reset the connection, and could lose the response.
      client.shutdownOutput();
      reader.skip(Long.MAX_VALUE);
    }
    return null;
  }
}

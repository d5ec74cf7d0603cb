import dev.halfopen.Breaker;
import dev.halfopen.Event;
import dev.halfopen.Outcome;
import java.util.LinkedHashMap;

/** The Java node program, as specified in README.md. */
final class Nodes {
  private Nodes() {}

  private static void printEvent(String node, Event event) {
    String to =
        switch (event.to()) {
          case OPEN -> "open";
          case CLOSED -> "closed";
          default -> "other";
        };
    String cause =
        switch (event.cause()) {
          case PEER_PASSED -> "peer_passed";
          case PEER_FAILED -> "peer_failed";
          case ORDERED -> "ordered";
          default -> "own";
        };
    System.out.println("event " + node + " " + to + " " + cause);
  }

  static void main(String[] args) throws InterruptedException {
    var builder = Breaker.builder();
    for (int index = 2; index < args.length; index++) {
      String[] setting = args[index].split("=", 2);
      builder.set(setting[0], setting[1]);
    }
    var nodes = new LinkedHashMap<String, Breaker>();
    for (int index = 0; index < Integer.parseInt(args[0]); index++) {
      String node = args[1] + "-" + index;
      nodes.put(node, builder.set("cluster_node", node).build());
      nodes.get(node).onEvent(event -> printEvent(node, event));
    }

    for (; ; Thread.sleep(100)) {
      for (var node : nodes.entrySet()) {
        var permit = node.getValue().tryAcquire();
        if (permit.isAdmitted()) {
          System.out.println("call " + node.getKey());
          String response = IO.readln();
          if (response == null) {
            return;
          }
          permit.record(response.equals("ok") ? Outcome.SUCCESS : Outcome.FAILURE);
        }
      }
    }
  }
}

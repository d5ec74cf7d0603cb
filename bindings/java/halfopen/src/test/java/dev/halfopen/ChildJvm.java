package dev.halfopen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs a main class in a new JVM, with this JVM's class path and environment. */
final class ChildJvm {
  record Result(int exitStatus, String output) {
    void assertSuccess() {
      assertEquals(0, exitStatus, output);
    }

    void assertFailureMentions(String... expectedPhrases) {
      assertEquals(1, exitStatus, output);
      for (String phrase : expectedPhrases) {
        assertTrue(output.contains(phrase), output);
      }
    }
  }

  private ChildJvm() {}

  static Result run(Class<?> mainClass, String... jvmOptions) throws Exception {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(List.of(jvmOptions));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
    Path log = Files.createTempFile("halfopen", ".log");
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertTrue(child.waitFor(Duration.ofMinutes(10)), "timed out after 10m: " + mainClass);
      return new Result(child.exitValue(), Files.readString(log));
    } finally {
      child.destroyForcibly();
      Files.delete(log);
    }
  }
}

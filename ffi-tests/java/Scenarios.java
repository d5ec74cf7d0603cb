import dev.halfopen.Breaker;
import dev.halfopen.BreakerBuilder;
import dev.halfopen.ManualClock;
import dev.halfopen.Outcome;
import dev.halfopen.Permit;
import dev.halfopen.Snapshot;
import dev.halfopen.WindowCounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs scenario files through the Java API. {@code ffi-tests/README.md} gives the format. */
final class Scenarios {
  private final Map<String, Permit> permits = new HashMap<>();
  private ManualClock clock = new ManualClock();
  private Breaker breaker;

  static void main(String[] paths) {
    var results = new ArrayList<Boolean>();
    for (String path : paths) {
      try {
        results.addAll(runFile(path));
      } catch (IOException | IllegalStateException error) {
        System.out.println(path + ": " + error);
        results.add(false);
      }
    }
    int passedCount = Collections.frequency(results, true);
    System.out.println(passedCount + " passed, " + (results.size() - passedCount) + " failed");
    System.exit(passedCount == results.size() && passedCount > 0 ? 0 : 1);
  }

  /** Returns, for each scenario in the file, whether it passed. */
  private static List<Boolean> runFile(String path) throws IOException {
    var results = new ArrayList<Boolean>();
    Scenarios scenario = null;
    int lineNumber = 0;
    for (String line : Files.readString(Path.of(path)).replaceFirst("^\uFEFF", "").split("\\R")) {
      lineNumber++;
      List<String> words = List.of(line.replaceFirst("(?U)^\\s+", "").split("(?U)\\s+"));
      if (words.getFirst().isEmpty() || words.getFirst().startsWith("#")) {
        continue;
      }
      if (words.getFirst().equals("scenario")) {
        scenario = new Scenarios();
        results.add(true);
        continue;
      }
      require(scenario != null, "line " + lineNumber + " precedes the first scenario");
      try {
        if (results.getLast()) {
          scenario.runCommand(words.getFirst(), words.subList(1, words.size()));
        }
      } catch (RuntimeException error) {
        System.out.println(path + ":" + lineNumber + ": " + line + ": " + error.getMessage());
        results.set(results.size() - 1, false);
      }
    }
    return results;
  }

  private void runCommand(String command, List<String> words) {
    switch (command + "/" + words.size()) {
      case "record/2" -> {
        Permit permit = permits.remove(words.getFirst());
        require(permit != null, "no permit has the id " + words.getFirst());
        permit.record(parseOutcome(words.get(1)));
      }
      case "call/1" -> getBreaker().acquire().record(parseOutcome(words.getFirst()));
      case "call/2" -> {
        Outcome outcome = parseOutcome(words.getFirst());
        for (long remaining = Long.parseUnsignedLong(words.get(1)); remaining != 0; remaining--) {
          getBreaker().acquire().record(outcome);
        }
      }
      case "advance/1" -> clock.advance(parseMillis(words.getFirst()));
      case "trip/1" -> getBreaker().trip(parseMillis(words.getFirst()));
      case "force_open/0" -> getBreaker().forceOpen();
      case "force_closed/0" -> getBreaker().forceClosed();
      case "reset/0" -> getBreaker().reset();
      default -> runVariadicCommand(command, words);
    }
  }

  private void runVariadicCommand(String command, List<String> words) {
    int size = words.size();
    if (command.equals("config")) {
      clock = new ManualClock();
      breaker = buildBreaker(words);
    } else if (command.equals("invalid") && size >= 1) {
      expectConfigError(words.getFirst(), words.subList(1, size));
    } else if (command.equals("expect") && size >= 1) {
      expectState(words.getFirst(), words.subList(1, size));
    } else if (command.equals("acquire") && size == 2 && words.get(1).equals("admitted")) {
      permits.put(words.getFirst(), getBreaker().acquire());
    } else if (command.equals("acquire") && size >= 2 && words.get(1).equals("rejected")) {
      Permit permit = getBreaker().tryAcquire();
      require(!permit.isAdmitted(), "expected a rejection, but the call was admitted");
      var actual = permit.retryAfter().map(wait -> Map.of("retry_after", wait.toMillis()));
      compareValues(words.subList(2, size), actual.orElse(Map.of()));
    } else {
      throw new IllegalStateException("unknown command or wrong argument count");
    }
  }

  private void expectConfigError(String expectedWord, List<String> settings) {
    try {
      buildBreaker(settings);
    } catch (IllegalArgumentException error) {
      require(error.getMessage().contains(expectedWord), "the message was: " + error.getMessage());
      return;
    }
    throw new IllegalStateException("expected a config error, but the settings were accepted");
  }

  private void expectState(String state, List<String> checks) {
    Snapshot snapshot = getBreaker().snapshot();
    String actual = snapshot.state().name().toLowerCase(Locale.ROOT);
    require(actual.equals(state), "the state is " + actual);
    WindowCounts window = snapshot.window();
    compareValues(
        checks,
        Map.of("calls", window.calls(), "failures", window.failures(), "slow", window.slow()));
  }

  private Breaker buildBreaker(List<String> settings) {
    BreakerBuilder builder = Breaker.builder().clock(clock);
    for (String setting : settings) {
      String[] nameAndValue = setting.split("=", 2);
      builder.set(nameAndValue[0], nameAndValue.length == 2 ? nameAndValue[1] : "");
    }
    return builder.build();
  }

  private Breaker getBreaker() {
    require(breaker != null, "no config command precedes this line");
    return breaker;
  }

  /** Checks each {@code NAME=NUMBER} against {@code actual}. */
  private static void compareValues(List<String> checks, Map<String, Long> actual) {
    for (String check : checks) {
      String[] nameAndValue = check.split("=", 2);
      require(nameAndValue.length == 2, "expected NAME=NUMBER");
      Long value = actual.get(nameAndValue[0]);
      require(value != null, nameAndValue[0] + " is absent");
      require(value == Long.parseLong(nameAndValue[1]), nameAndValue[0] + " is " + value);
    }
  }

  private static Outcome parseOutcome(String word) {
    return switch (word) {
      case "success" -> Outcome.SUCCESS;
      case "failure" -> Outcome.FAILURE;
      case "ignore" -> Outcome.IGNORED;
      default -> throw new IllegalStateException("unknown outcome: " + word);
    };
  }

  private static Duration parseMillis(String text) {
    return Duration.ofMillis(Long.parseLong(text));
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalStateException(message);
    }
  }
}

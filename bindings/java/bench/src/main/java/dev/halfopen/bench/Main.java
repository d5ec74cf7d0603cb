package dev.halfopen.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Usage: CSV_FILE CASE_PATTERN. Runs each library on each case, and prints the ratios. */
public final class Main {
  /** Wall time per call in the median iteration, and heap bytes allocated per call. */
  private record Cost(String library, double nanos, double bytes) {}

  private static final String HALFOPEN = "halfopen";

  private Main() {}

  public static void main(String[] args) throws IOException, RunnerException {
    Locale.setDefault(Locale.ROOT);
    Pattern casePattern = Pattern.compile(args[1]);
    List<Case> cases =
        Case.listAll().stream()
            .filter(benchmarkCase -> casePattern.matcher(benchmarkCase.name()).find())
            .toList();
    if (cases.isEmpty()) {
      throw new IllegalArgumentException("no case matches " + casePattern);
    }
    System.out.printf(
        "JDK %s%n%-28s %7s %8s %7s  %-22s %8s %6s%n",
        Runtime.version(),
        "case",
        "threads",
        "ours ns",
        "B/call",
        "fastest peer",
        "peer ns",
        "ratio");
    var rows = new ArrayList<>(List.of("case,threads,ours_ns,peer,peer_ns"));
    for (Case benchmarkCase : cases) {
      for (int threads = 1; threads <= benchmarkCase.maxThreads(); threads++) {
        rows.add(compareLibraries(benchmarkCase, threads));
      }
    }
    Files.write(Path.of(args[0]), rows);
  }

  /** Prints one table row, and returns its CSV row. */
  private static String compareLibraries(Case benchmarkCase, int threads) throws RunnerException {
    Cost halfopen = measureCost(benchmarkCase, HALFOPEN, threads);
    var peers = new ArrayList<Cost>();
    for (String library : benchmarkCase.peers()) {
      peers.add(measureCost(benchmarkCase, library, threads));
    }
    Cost peer = Collections.min(peers, Comparator.comparingDouble(Cost::nanos));
    String name = benchmarkCase.name();
    System.out.printf(
        "%-28s %7d %8.1f %7.0f  %-22s %8.1f %5.1fx%n",
        name,
        threads,
        halfopen.nanos,
        halfopen.bytes,
        peer.library,
        peer.nanos,
        peer.nanos / halfopen.nanos);
    return "%s,%d,%.2f,%s,%.2f".formatted(name, threads, halfopen.nanos, peer.library, peer.nanos);
  }

  private static Cost measureCost(Case benchmarkCase, String library, int threads)
      throws RunnerException {
    var options = new OptionsBuilder();
    benchmarkCase.parameters().forEach(options::param);
    options
        .include(Pattern.quote(benchmarkCase.benchmark()) + "$")
        .param("library", library)
        .threads(threads)
        .forks(1)
        .jvmArgsAppend(getHeapOptions(benchmarkCase, library).split(" "))
        // A policy has the most code to compile, so it needs a longer warmup.
        .warmupIterations(benchmarkCase.name().startsWith("policy/") ? 10 : 4)
        .warmupTime(TimeValue.milliseconds(150))
        .measurementIterations(5)
        .measurementTime(TimeValue.milliseconds(60))
        .addProfiler(GCProfiler.class)
        .shouldFailOnError(true)
        .verbosity(VerboseMode.SILENT);
    RunResult run = new Runner(options.build()).runSingle();
    double callsPerSecond = run.getPrimaryResult().getStatistics().getPercentile(50);
    double bytes = run.getSecondaryResults().get("gc.alloc.rate.norm").getScore();
    return new Cost(library, 1e9 / callsPerSecond, bytes);
  }

  /**
   * Pre-touches the heap, so that a case that allocates does not measure page faults. A million
   * Resilience4j count windows need over 5 GB. Eden holds them all, because copying them in a
   * collection would dominate that library's cost.
   */
  private static String getHeapOptions(Case benchmarkCase, String library) {
    String preTouchOptions = "-XX:+AlwaysPreTouch -XX:+UseTransparentHugePages ";
    if (!benchmarkCase.name().endsWith("/1000000")) {
      return preTouchOptions + "-Xms256m -Xmx256m";
    }
    int gigabytes = library.equals(HALFOPEN) ? 2 : benchmarkCase.name().contains("count") ? 11 : 6;
    return preTouchOptions
        + "-XX:+UseParallelGC -XX:SurvivorRatio=30 -Xms%1$dg -Xmx%1$dg -Xmn%2$dg"
            .formatted(gigabytes, gigabytes - 1);
  }
}

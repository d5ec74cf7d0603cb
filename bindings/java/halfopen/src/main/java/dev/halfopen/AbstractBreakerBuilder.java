package dev.halfopen;

import static dev.halfopen.Arguments.toCString;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The settings that breakers, keyed breakers and policies share. docs/settings.md gives each
 * setting's default and range. {@code build} and {@code reload} validate them. A builder is
 * reusable, but not thread-safe.
 *
 * @param <B> the concrete builder type
 */
public abstract sealed class AbstractBreakerBuilder<B extends AbstractBreakerBuilder<B>>
    permits BreakerBuilder, AbstractKeyedBuilder {
  record Setting(String name, String text) {}

  /** In call order, so that the last value of a setting takes effect. */
  final List<Setting> settings = new ArrayList<>();

  private ManualClock clock;

  AbstractBreakerBuilder() {}

  /**
   * Sets a setting by the name and text syntax of the config file, such as {@code set("open_for",
   * "5s")} or {@code set("quiet_calls", "off")}.
   */
  public B set(String name, String text) {
    settings.add(new Setting(requireNonNull(name, "name"), requireNonNull(text, name)));
    return getSelf();
  }

  /** Trips when this percentage of the window's calls has failed. */
  public B failureRatePercent(double percent) {
    return setPercent("failure_rate", percent);
  }

  /** Trips when this percentage of the window's calls took longer than {@link #slowAfter}. */
  public B slowRatePercent(double percent) {
    return setPercent("slow_rate", percent);
  }

  /** The duration above which a call is slow. A slow probe counts as failed. */
  public B slowAfter(Duration threshold) {
    return setDuration("slow_after", threshold);
  }

  /** Trips on this many failures in the window, regardless of the number of successes. */
  public B failureCount(int failures) {
    return setCount("failure_count", failures);
  }

  /** Trips on this many consecutive failures. */
  public B consecutiveFailures(int failures) {
    return setCount("consecutive_failures", failures);
  }

  /** The maximum time between the first and the last of the {@link #consecutiveFailures}. */
  public B consecutiveWithin(Duration duration) {
    return setDuration("consecutive_within", duration);
  }

  /** Uses a time window: trip rules evaluate the calls recorded within {@code duration}. */
  public B window(Duration duration) {
    return setDuration("window", duration);
  }

  /**
   * Uses a count window: trip rules evaluate the last {@code calls} calls. It does not count calls
   * in flight, so failures that return sooner than successes inflate the rate after startup, an
   * idle period or a close.
   */
  public B windowCalls(int calls) {
    return set("window", calls + "calls");
  }

  /** The number of buckets in a time window. */
  public B buckets(int buckets) {
    return setCount("buckets", buckets);
  }

  /** The number of calls that the window must contain before a rate is evaluated. */
  public B minCalls(int calls) {
    return setCount("min_calls", calls);
  }

  /**
   * While a time window contains fewer than {@link #minCalls}, the failure rate is evaluated over
   * this many most recent calls.
   */
  public B quietCalls(int calls) {
    return setCount("quiet_calls", calls);
  }

  /** The wait between opening and probing. */
  public B openFor(Duration wait) {
    return setDuration("open_for", wait);
  }

  /** The factor by which each failed probe round multiplies the wait. */
  public B openBackoff(double factor) {
    return set("open_backoff", String.valueOf(factor));
  }

  /** The maximum wait. */
  public B openMax(Duration wait) {
    return setDuration("open_max", wait);
  }

  /** Shortens each wait by a random amount of up to this percentage. */
  public B openJitterPercent(double percent) {
    return setPercent("open_jitter", percent);
  }

  /** The number of probes in a half-open round. */
  public B probes(int probes) {
    return setCount("probes", probes);
  }

  /** The number of probes that may fail in a round that passes. */
  public B probeFailures(int failures) {
    return setCount("probe_failures", failures);
  }

  /** The time after which an unrecorded probe's slot is given to another caller. */
  public B probeTimeout(Duration timeout) {
    return setDuration("probe_timeout", timeout);
  }

  /** After probes close the breaker, the admitted share of calls rises linearly over this time. */
  public B ramp(Duration duration) {
    return setDuration("ramp", duration);
  }

  /** False selects a dry run: states and metrics are the same, but only forced open rejects. */
  public B enforce(boolean enforce) {
    return set("enforce", String.valueOf(enforce));
  }

  /** Uses {@code clock} instead of the system clock. */
  public B clock(ManualClock clock) {
    this.clock = requireNonNull(clock, "clock");
    return getSelf();
  }

  abstract B getSelf();

  B setCount(String name, int count) {
    return set(name, String.valueOf(count));
  }

  B setPercent(String name, double percent) {
    return set(name, percent + "%");
  }

  /** Formats {@code duration} as exact decimal seconds. */
  B setDuration(String name, Duration duration) {
    BigDecimal seconds =
        BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
    return set(name, seconds.stripTrailingZeros().toPlainString() + "s");
  }

  /** Calls a native constructor with these settings, and returns the new object's address. */
  long createObject(NativeFunction constructor) {
    long config = createConfig();
    try {
      return clock == null
          ? constructor.callForHandle(config, 0)
          : clock.handle.read(manualClock -> constructor.callForHandle(config, manualClock));
    } finally {
      NativeFunction.CONFIG_FREE.invoke(config);
    }
  }

  /** Calls a native reload function with these settings. */
  void reloadObject(NativeFunction reloadFunction, NativeHandle handle) {
    long config = createConfig();
    try {
      handle.update(object -> reloadFunction.callWithErrorOutput(object, config));
    } finally {
      NativeFunction.CONFIG_FREE.invoke(config);
    }
  }

  private long createConfig() {
    long config = NativeFunction.CONFIG_NEW.invoke();
    try (var scratch = Scratch.open()) {
      for (Setting setting : settings) {
        NativeFunction.CONFIG_SET.callWithErrorOutput(
            config, toCString(scratch, setting.name), toCString(scratch, setting.text));
      }
      return config;
    } catch (RuntimeException | Error thrown) {
      NativeFunction.CONFIG_FREE.invoke(config);
      throw thrown;
    }
  }
}

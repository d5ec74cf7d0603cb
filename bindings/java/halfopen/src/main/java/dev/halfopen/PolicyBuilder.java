package dev.halfopen;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Locale;
import java.util.stream.Stream;

/** Builds a {@link Policy}. To disable a setting, pass the text "off" to {@link #set}. */
public final class PolicyBuilder extends AbstractKeyedBuilder<PolicyBuilder> {
  /** A component of a policy that {@link #only} can select. */
  public enum Defence {
    BREAKER,
    TIMEOUT,
    RETRY,
    BULKHEAD
  }

  /** The randomized share of each retry backoff: all, half or none. */
  public enum Jitter {
    FULL,
    EQUAL,
    NONE
  }

  /** The approximate native size of a policy and its initial key table, without its breaker. */
  private static final long NATIVE_BYTES = 32 << 10;

  PolicyBuilder() {}

  /** Disables all other components, except those that one of their own settings enables. */
  public PolicyBuilder only(Defence... defences) {
    return set("only", Stream.of(defences).map(PolicyBuilder::formatEnum).collect(joining(",")));
  }

  /** The time limit of one attempt. */
  public PolicyBuilder timeout(Duration timeout) {
    return setDuration("timeout", timeout);
  }

  /** The time limit of a whole call, including queueing, attempts and backoff. */
  public PolicyBuilder deadline(Duration deadline) {
    return setDuration("deadline", deadline);
  }

  /** An externally interrupted attempt counts as a failure if it has run for this long. */
  public PolicyBuilder hungAfter(Duration threshold) {
    return setDuration("hung_after", threshold);
  }

  /** The maximum number of attempts for an idempotent call, including the first. */
  public PolicyBuilder attempts(int attempts) {
    return setCount("attempts", attempts);
  }

  /** The maximum backoff before the first retry. It doubles for each further retry. */
  public PolicyBuilder retryBase(Duration backoff) {
    return setDuration("retry_base", backoff);
  }

  /** The maximum backoff before any retry. A longer {@code Retry-After} prevents the retry. */
  public PolicyBuilder retryCap(Duration backoff) {
    return setDuration("retry_cap", backoff);
  }

  /** The randomized share of each backoff. */
  public PolicyBuilder retryJitter(Jitter jitter) {
    return set("retry_jitter", formatEnum(jitter));
  }

  /** The maximum number of retries, as a percentage of recent calls. */
  public PolicyBuilder retryBudgetPercent(double percent) {
    return setPercent("retry_budget", percent);
  }

  /** The number of retries allowed in addition to the budget, for low traffic. */
  public PolicyBuilder retryFloor(int retries) {
    return setCount("retry_floor", retries);
  }

  /** The maximum number of concurrent attempts. */
  public PolicyBuilder bulkhead(int slots) {
    return setCount("bulkhead", slots);
  }

  /** The maximum number of callers that wait for a bulkhead slot. */
  public PolicyBuilder bulkheadQueue(int callers) {
    return setCount("bulkhead_queue", callers);
  }

  /** The maximum wait for a bulkhead slot. */
  public PolicyBuilder bulkheadWait(Duration timeout) {
    return setDuration("bulkhead_wait", timeout);
  }

  /** The bulkhead utilization at which {@link Priority#LOW} calls are shed. */
  public PolicyBuilder shedLowPercent(double percent) {
    return setPercent("shed_low", percent);
  }

  /** The bulkhead utilization at which {@link Priority#NORMAL} calls are shed. */
  public PolicyBuilder shedNormalPercent(double percent) {
    return setPercent("shed_normal", percent);
  }

  /** Builds a policy. It throws like {@link BreakerBuilder#build}. */
  public Policy build() {
    long address = createObject(NativeFunction.POLICY_NEW);
    long breaker = NativeFunction.POLICY_BREAKER.invoke(address);
    long byteSize = NATIVE_BYTES + NativeFunction.FOOTPRINT.invoke(breaker);
    return new Policy(NativeHandle.takeOwnership(address, byteSize, NativeFunction.POLICY_FREE));
  }

  @Override
  PolicyBuilder getSelf() {
    return this;
  }

  private static String formatEnum(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}

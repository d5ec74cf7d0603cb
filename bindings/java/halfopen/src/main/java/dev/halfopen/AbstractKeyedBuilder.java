package dev.halfopen;

import java.time.Duration;

/**
 * The settings for keys, which keyed breakers and policies share.
 *
 * @param <B> the concrete builder type
 */
public abstract sealed class AbstractKeyedBuilder<B extends AbstractKeyedBuilder<B>>
    extends AbstractBreakerBuilder<B> permits KeyedBreakerBuilder, PolicyBuilder {
  AbstractKeyedBuilder() {}

  /** The maximum number of keys with their own breaker. Further keys share the overflow breaker. */
  public B maxKeys(int keys) {
    return setCount("max_keys", keys);
  }

  /** The idle time after which a closed key may be evicted. */
  public B keyIdle(Duration timeout) {
    return setDuration("key_idle", timeout);
  }

  /** Adds a parent breaker over all keys, which is evaluated once this many keys have reported. */
  public B parentKeys(int keys) {
    return setCount("parent_keys", keys);
  }

  /** The percentage of failing keys that opens the parent. */
  public B parentRatePercent(double percent) {
    return setPercent("parent_rate", percent);
  }
}

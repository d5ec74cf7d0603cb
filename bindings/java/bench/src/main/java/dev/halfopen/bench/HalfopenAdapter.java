package dev.halfopen.bench;

import dev.halfopen.Breaker;
import dev.halfopen.Permit;
import java.util.function.Supplier;
import org.openjdk.jmh.infra.Blackhole;

record HalfopenAdapter(Breaker breaker) implements BreakerAdapter {
  static Supplier<BreakerAdapter> createFactory(Settings settings) {
    var builder =
        Breaker.builder()
            .failureRatePercent(50)
            .minCalls(Settings.MIN_CALLS)
            .openFor(settings.openFor());
    Window window = settings.window();
    if (window.isTimeBased) {
      builder.window(window.getDuration()).buckets(window.size);
    } else {
      builder.windowCalls(window.size);
    }
    if (settings.timesCalls()) {
      builder.slowAfter(SLOW_AFTER).slowRatePercent(50);
    }
    return () -> {
      Breaker breaker = builder.build();
      if (settings.listener() != null) {
        breaker.onEvent(_ -> settings.listener().run());
      }
      return new HalfopenAdapter(breaker);
    };
  }

  @Override
  public boolean acquireAndRecord(boolean isFailure) {
    try (Permit permit = breaker.tryAcquire()) {
      if (!permit.isAdmitted()) {
        return false;
      }
      if (isFailure) {
        permit.failure();
      } else {
        permit.success();
      }
      return true;
    }
  }

  @Override
  public Object callWrapped() {
    return breaker.get(OPERATION);
  }

  @Override
  public void openBreaker() {
    breaker.trip(OPEN_DURATION);
  }

  @Override
  public void closeBreaker() {
    breaker.reset();
  }

  @Override
  public void readMetrics(Blackhole blackhole) {
    blackhole.consume(breaker.snapshot());
  }
}

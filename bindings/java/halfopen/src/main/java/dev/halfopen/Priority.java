package dev.halfopen;

/** A call's priority for load shedding and in the bulkhead queue. */
public enum Priority {
  /** Shed when the bulkhead's utilization reaches {@code shed_low}. */
  LOW(1),
  /** Shed when the bulkhead's utilization reaches {@code shed_normal}. */
  NORMAL(0),
  /** Never shed, and first in the queue. */
  HIGH(2);

  /** The {@code halfopen_priority}. */
  final int code;

  Priority(int code) {
    this.code = code;
  }
}

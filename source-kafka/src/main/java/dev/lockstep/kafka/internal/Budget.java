package dev.lockstep.kafka.internal;

/** The heap that events take while they wait. */
final class Budget {
  private final long limit;
  private long used;

  Budget(long limit) {
    this.limit = limit;
  }

  long limit() {
    return limit;
  }

  void take(Event event) {
    used += event.change().bytes();
  }

  void free(Event event) {
    used -= event.change().bytes();
  }

  /** Only the partitions that are needed should be read. Events that wait long leave the caches. */
  boolean isSpent() {
    return used > limit / 16;
  }

  /** Only the events that are needed should be kept. */
  boolean isOverdrawn() {
    return used > 2 * limit;
  }
}

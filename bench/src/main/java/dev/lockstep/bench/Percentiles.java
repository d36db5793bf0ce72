package dev.lockstep.bench;

final class Percentiles {
  private Percentiles() {}

  /** By nearest rank. */
  static long of(long[] sorted, int percent) {
    return sorted[(int) Math.ceil(sorted.length * percent / 100.0) - 1];
  }
}

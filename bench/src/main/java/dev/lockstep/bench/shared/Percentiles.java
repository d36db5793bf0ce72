package dev.lockstep.bench.shared;

import java.util.Locale;
import java.util.stream.DoubleStream;

/** Sums up repeated measurements. */
public final class Percentiles {
  private Percentiles() {}

  /** By nearest rank. */
  public static long of(long[] sorted, int percent) {
    return sorted[(int) Math.ceil(sorted.length * percent / 100.0) - 1];
  }

  /** The median and the range, each in a format. Empty if nothing was measured. */
  public static String spread(String format, DoubleStream figures) {
    double[] sorted = figures.filter(Double::isFinite).sorted().toArray();
    return sorted.length == 0
        ? ""
        : String.format(
            Locale.ROOT,
            "%1$s (%1$s to %1$s)".formatted(format),
            sorted[sorted.length / 2],
            sorted[0],
            sorted[sorted.length - 1]);
  }
}

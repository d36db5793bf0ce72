package dev.lockstep.bench.speed;

import dev.lockstep.bench.shared.Percentiles;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * What one trial measured.
 *
 * @param finished false if ingest was given up, so that the rate is an upper bound
 * @param readSeconds straight after ingest; NaN if there is nothing to read, negative if it gave up
 *     after so long
 * @param settledReadSeconds once Lockstep's maintenance has caught up; else NaN
 */
record Figures(
    boolean finished,
    double rowsPerSecond,
    double cpuSeconds,
    double megabytesWritten,
    double peakMegabytes,
    double readSeconds,
    double settledReadSeconds) {
  static final String HEADER =
      """
      | Sink | k rows/s | CPU, s | Written, MB | Peak memory, MB | Read, s | Read once maintained, s |
      |---|---|---|---|---|---|---|\
      """;

  static Figures median(List<Figures> trials) {
    return new Figures(
        trials.stream().allMatch(Figures::finished),
        median(trials, Figures::rowsPerSecond),
        median(trials, Figures::cpuSeconds),
        median(trials, Figures::megabytesWritten),
        median(trials, Figures::peakMegabytes),
        median(trials, Figures::readSeconds),
        median(trials, Figures::settledReadSeconds));
  }

  /** Of two engines' trials, round by round. */
  static String ratios(List<Figures> ours, List<Figures> theirs) {
    Function<ToDoubleFunction<Figures>, String> ratio =
        figure ->
            Percentiles.spread(
                "%.2f",
                IntStream.range(0, ours.size())
                    .mapToDouble(
                        i ->
                            figure.applyAsDouble(ours.get(i))
                                / figure.applyAsDouble(theirs.get(i))));
    return "rate %s, bytes written %s, time to read %s"
        .formatted(
            ratio.apply(Figures::rowsPerSecond),
            ratio.apply(Figures::megabytesWritten),
            ratio.apply(Figures::readSeconds));
  }

  String tableRow(String label) {
    return String.format(
        Locale.ROOT,
        "| %s | %s%,.0f | %.0f | %,.0f | %,.0f | %s | %s |",
        label,
        finished ? "" : "under ",
        rowsPerSecond / 1000,
        cpuSeconds,
        megabytesWritten,
        peakMegabytes,
        time(readSeconds),
        time(settledReadSeconds));
  }

  private static String time(double seconds) {
    if (Double.isNaN(seconds)) {
      return "";
    }
    return String.format(Locale.ROOT, seconds < 0 ? "over %.0f" : "%.1f", Math.abs(seconds));
  }

  private static double median(List<Figures> trials, ToDoubleFunction<Figures> figure) {
    return trials.stream()
        .map(figure::applyAsDouble)
        .sorted(Comparator.comparingDouble(Math::abs))
        .toList()
        .get(trials.size() / 2);
  }
}

package dev.lockstep.bench.speed;

import java.util.Locale;
import java.util.Map;

/** Draws ingest rates as bars. */
final class Chart {
  private static final int ROW = 30;
  private static final int LABELS = 270;
  private static final int BARS = 380;

  private Chart() {}

  static String of(Map<Engine, Figures> results) {
    double highest =
        results.values().stream().mapToDouble(Figures::rowsPerSecond).max().orElseThrow();
    StringBuilder bars = new StringBuilder();
    int y = ROW + 10;
    for (Map.Entry<Engine, Figures> result : results.entrySet()) {
      Engine engine = result.getKey();
      double rate = result.getValue().rowsPerSecond();
      long width = Math.round(BARS * rate / highest);
      String colour =
          engine.isLockstep() ? "#0b6bcb" : engine.catalog.isEmpty() ? "#d0d4d9" : "#7d8793";
      bars.append(
          String.format(
              Locale.ROOT,
              """
              <text x="%d" y="%d" text-anchor="end">%s</text>
              <rect x="%d" y="%d" width="%d" height="20" fill="%s"/>
              <text x="%d" y="%d">%,.0f</text>
              """,
              LABELS - 8,
              y + 15,
              engine.label,
              LABELS,
              y,
              width,
              colour,
              LABELS + width + 6,
              y + 15,
              rate / 1000));
      y += ROW;
    }
    return """
    <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
    <rect width="100%%" height="100%%" fill="white"/>
    <text x="%d" y="24" font-weight="bold">Thousand changes a second</text>
    %s</svg>
    """
        .formatted(LABELS + BARS + 60, y + 5, LABELS, bars);
  }
}

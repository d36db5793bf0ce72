package dev.lockstep.server.internal.status;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;

/** Draws the lanes and the latencies, over one axis of time. */
final class Charts {
  private static final int WIDTH = 1120;
  private static final double LEFT = 170;
  private static final double RIGHT = WIDTH - 10;
  private static final int LANE_HEIGHT = 28;
  private static final int PLOT_HEIGHT = 130;
  private static final int AXIS_HEIGHT = 24;
  private static final int TICKS = 5;
  private static final int LONGEST_LABEL = 22;

  private final Markup page;
  private final Activity activity;
  private final long from;
  private final long length;

  Charts(Markup page, Activity activity) {
    this.page = page;
    this.activity = activity;
    from = activity.all().stream().mapToLong(Activity.Span::start).min().orElse(0);
    length =
        Math.max(1, activity.all().stream().mapToLong(Activity.Span::end).max().orElse(0) - from);
  }

  void lanes() {
    chart(
        "The instants of each writer over time",
        LANE_HEIGHT * activity.lanes().size(),
        () -> {
          double top = 0;
          for (Map.Entry<String, List<Activity.Span>> lane : activity.lanes().entrySet()) {

            label(StringUtils.abbreviate(lane.getKey(), LONGEST_LABEL), top + 18);
            for (Activity.Span span : lane.getValue()) {
              page.element(
                  "rect",
                  () -> page.leaf("title", lane.getKey() + ": " + span),
                  "class",
                  classOf(span),
                  "x",
                  x(span.start()),
                  "y",
                  top + 5,
                  "width",
                  Math.max(2, x(span.end()) - x(span.start())),
                  "height",
                  LANE_HEIGHT - 10);
            }
            top += LANE_HEIGHT;
          }
        });
    page.element(
        "p",
        () ->
            activity.all().stream()
                .map(Charts::classOf)
                .distinct()
                .sorted()
                .forEach(kind -> page.leaf("span", kind, "class", "key " + kind)));
  }

  void latencies() {
    long slowest = Math.max(2, Activity.latency(activity.all(), 1));
    chart(
        "The latency of each commit over time",
        PLOT_HEIGHT,
        () -> {
          for (long millis : List.of(0L, slowest / 2, slowest)) {
            label(String.format(Locale.ROOT, "%,d ms", millis), y(millis, slowest) + 4);
            page.leaf(
                "line",
                "",
                "x1",
                LEFT,
                "x2",
                RIGHT,
                "y1",
                y(millis, slowest),
                "y2",
                y(millis, slowest));
          }
          activity.all().stream()
              .filter(Activity.Span::bringsRows)
              .forEach(
                  span ->
                      page.element(
                          "circle",
                          () -> page.leaf("title", span),
                          "class",
                          classOf(span),
                          "cx",
                          x(span.end()),
                          "cy",
                          y(span.millis(), slowest),
                          "r",
                          2.5));
        });
  }

  private void chart(String description, int height, Runnable marks) {
    DateTimeFormatter times =
        DateTimeFormatter.ofPattern(
                length > Duration.ofHours(12).toMillis() ? "MM-dd HH:mm" : "HH:mm:ss", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    page.element(
        "svg",
        () -> {
          for (int tick = 0; tick <= TICKS; tick++) {
            long time = from + length * tick / TICKS;
            page.leaf("line", "", "x1", x(time), "x2", x(time), "y1", 0, "y2", height);
            page.leaf(
                "text",
                times.format(Instant.ofEpochMilli(time)),
                "x",
                x(time),
                "y",
                height + 16,
                "text-anchor",
                tick == TICKS ? "end" : "middle");
          }
          marks.run();
        },
        "viewBox",
        "0 0 " + WIDTH + " " + (height + AXIS_HEIGHT),
        "role",
        "img",
        "aria-label",
        description);
  }

  private void label(String text, double y) {
    page.leaf("text", text, "x", LEFT - 10, "y", y, "text-anchor", "end");
  }

  private double x(long time) {
    return LEFT + (RIGHT - LEFT) * (time - from) / length;
  }

  private static double y(long millis, long slowest) {
    return PLOT_HEIGHT - (PLOT_HEIGHT - 10.0) * millis / slowest;
  }

  private static String classOf(Activity.Span span) {
    return span.commit() == null ? "undecided" : span.action().toString();
  }
}

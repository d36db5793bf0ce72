package dev.lockstep.server.internal.status;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.lockstep.table.internal.config.Count;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of a page that says whether the data is fresh, and if not, why. */
record Freshness(Markup page, List<StatusRow> rows, LagHistory history) {
  /** A live table that lags by more is behind. */
  private static final Duration FRESH = Duration.ofMinutes(1);

  private static final int SPARK_WIDTH = 160;
  private static final int SPARK_HEIGHT = 26;
  private static final List<String> WORST_FIRST =
      List.of("dead", "stopped", "skipped", "behind", "loading", "starting", "live");

  void verdict() {
    List<StatusRow> stale =
        worstFirst(rows).stream().filter(row -> !stateOf(row).equals("live")).toList();
    if (rows.isEmpty()) {
      page.leaf(
          "p",
          "No pipeline writes this warehouse, so its tables have no source to lag behind.",
          "class",
          "verdict");
    } else if (stale.isEmpty()) {
      page.leaf(
          "p",
          "Your data is fresh: no table is more than %s behind its source."
              .formatted(time(worstLag(rows))),
          "class",
          "verdict live");
    } else {
      StatusRow worst = stale.get(0);
      page.element(
          "p",
          () -> {
            page.leaf(
                "strong",
                String.format(
                    Locale.ROOT,
                    "%,d of %s %s not fresh.",
                    stale.size(),
                    Count.of(rows.size(), "table"),
                    stale.size() == 1 ? "is" : "are"));
            page.leaf(
                "span",
                "%s is %s. %s"
                    .formatted(
                        worst.table() == null || worst.state().equals("dead")
                            ? "Pipeline " + worst.pipeline()
                            : worst.table(),
                        stateOf(worst),
                        advice(worst)));
          },
          "class",
          "verdict " + stateOf(worst));
    }
  }

  void pipelines() {
    List<List<Object>> cells = new ArrayList<>();
    rows.stream()
        .collect(groupingBy(StatusRow::pipeline, TreeMap::new, Collectors.toList()))
        .forEach(
            (name, tables) -> {
              Map<String, Long> counts =
                  worstFirst(tables).stream()
                      .collect(
                          groupingBy(
                              Freshness::stateOf, LinkedHashMap::new, Collectors.counting()));
              Long kept = tables.get(0).retainedLogBytes();
              cells.add(
                  List.of(
                      name,
                      (Runnable)
                          () ->
                              counts.forEach(
                                  (state, count) ->
                                      page.leaf(
                                          "span",
                                          String.format(Locale.ROOT, "%,d %s", count, state),
                                          "class",
                                          "state " + state)),
                      time(worstLag(tables)),
                      spark(history.of(name, null, worstLag(tables))),
                      kept == null ? "" : kept >> 20));
            });
    page.table(List.of("Pipeline", "Tables", "Worst lag", "Lag over time", "Log kept, MB"), cells);
  }

  void tables(List<StatusRow> shown) {
    page.table(
        List.of("Table", "Pipeline", "State", "Lag", "Lag over time", "Reason and cure"),
        shown.stream().map(this::cells).toList());
  }

  static List<StatusRow> worstFirst(List<StatusRow> rows) {
    return rows.stream()
        .sorted(Comparator.comparing(row -> WORST_FIRST.indexOf(stateOf(row))))
        .toList();
  }

  private List<Object> cells(StatusRow row) {
    Runnable state =
        () -> {
          page.leaf("span", stateOf(row), "class", "state " + stateOf(row));
          if (row.percent() != null) {
            page.leaf("progress", "", "max", 100, "value", row.percent());
            page.leaf("span", row.percent() + "%");
          }
        };
    return List.of(
        requireNonNullElse(row.table(), ""),
        row.pipeline(),
        state,
        time(row.lagMillis()),
        row.table() == null ? "" : spark(history.of(row.pipeline(), row.table(), row.lagMillis())),
        advice(row));
  }

  /** A small chart without axes, whose top is the highest lag. */
  private Object spark(List<LagHistory.Point> points) {
    if (points.size() < 2) {
      return "";
    }
    long from = points.get(0).time();
    double length = Math.max(1, points.get(points.size() - 1).time() - from);
    long highest =
        Math.max(1, points.stream().mapToLong(LagHistory.Point::lag).max().orElseThrow());
    String line =
        points.stream()
            .map(
                point ->
                    Math.round(SPARK_WIDTH * (point.time() - from) / length)
                        + ","
                        + (SPARK_HEIGHT - 1 - (SPARK_HEIGHT - 2) * point.lag() / highest))
            .distinct()
            .collect(joining(" "));
    return (Runnable)
        () -> {
          page.element(
              "svg",
              () -> page.leaf("polyline", "", "points", line),
              "class",
              "spark",
              "viewBox",
              "0 0 " + SPARK_WIDTH + " " + SPARK_HEIGHT,
              "aria-hidden",
              true);
          page.leaf("small", "up to %s in %s".formatted(time(highest), time((long) length)));
        };
  }

  private static String stateOf(StatusRow row) {
    return row.state().equals("live")
            && row.lagMillis() != null
            && row.lagMillis() > FRESH.toMillis()
        ? "behind"
        : row.state();
  }

  private static String advice(StatusRow row) {
    return stateOf(row).equals("behind")
        ? "The pipeline runs, and has not caught up with its source. If the lag keeps growing, give"
            + " it more parallelism or memory."
        : (row.reason() + " " + row.cure()).strip();
  }

  private static @Nullable Long worstLag(List<StatusRow> rows) {
    return rows.stream()
        .flatMap(row -> Stream.ofNullable(row.lagMillis()))
        .max(Long::compare)
        .orElse(null);
  }

  /** In its largest fitting unit, with a space that does not break. */
  private static String time(@Nullable Long millis) {
    if (millis == null) {
      return "";
    }
    double seconds = millis / 1e3;
    return seconds < 120
        ? String.format(Locale.ROOT, "%.1f\u00a0s", seconds)
        : seconds < 7200
            ? Math.round(seconds / 60) + "\u00a0min"
            : Math.round(seconds / 3600) + "\u00a0h";
  }
}

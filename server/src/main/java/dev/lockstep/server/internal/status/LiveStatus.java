package dev.lockstep.server.internal.status;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableMap;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.server.internal.http.Request;
import dev.lockstep.server.internal.http.Response;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * The status page and the metrics of a warehouse. However many ask, it reads storage only now and
 * then. Thread-safe.
 */
public final class LiveStatus {
  private static final int LAST_COMMITS = 200;
  private static final int PAGE_SIZE = 25;

  /** A reading is used for so many times as long as it took, and for a second at least. */
  private static final int REST = 10;

  private final Timeline timeline;
  private final Reading<List<StatusRow>> rows;
  private final Reading<ReportPage.Past> past;

  public LiveStatus(Timeline timeline, Options options) {
    this.timeline = timeline;
    rows = new Reading<>(() -> StatusRow.readAll(timeline));
    past = new Reading<>(() -> ReportPage.Past.read(timeline, LAST_COMMITS, options));
  }

  public Response page(Request request) throws IOException {
    TableFilter filter =
        new TableFilter(
            request.query().getOrDefault("table", "").strip(),
            Math.max(0, NumberUtils.toInt(request.query().get("page"))),
            PAGE_SIZE);
    StringWriter text = new StringWriter();
    new ReportPage(
            timeline.storage().location(), rows.get(), past.get(), filter, new PrintWriter(text))
        .write(/* live= */ true);
    return Response.of("text/html; charset=utf-8", text.toString()).with("X-Frame-Options", "DENY");
  }

  public List<Gauge> gauges() throws IOException {
    List<Gauge> gauges =
        new ArrayList<>(
            List.of(
                new Gauge(
                    "lockstep_commit", Map.of(), (double) timeline.latest().head().number())));
    for (StatusRow row : rows.get()) {
      Map<String, String> table =
          Map.of("pipeline", row.pipeline(), "table", requireNonNullElse(row.table(), ""));
      gauges.add(
          new Gauge(
              "lockstep_table_state",
              ImmutableMap.<String, String>builder()
                  .putAll(table)
                  .put("state", row.state())
                  .buildOrThrow(),
              1));
      Optional.ofNullable(row.lagMillis())
          .ifPresent(lag -> gauges.add(new Gauge("lockstep_table_lag_seconds", table, lag / 1e3)));
      Optional.ofNullable(row.percent())
          .ifPresent(
              percent ->
                  gauges.add(new Gauge("lockstep_table_loaded_ratio", table, percent / 1e2)));
      Optional.ofNullable(row.retainedLogBytes())
          .ifPresent(
              bytes ->
                  gauges.add(
                      new Gauge(
                          "lockstep_pipeline_retained_log_bytes",
                          Map.of("pipeline", row.pipeline()),
                          bytes.doubleValue())));
    }
    return gauges;
  }

  private static final class Reading<T> {
    private final SupplierWithException<T, IOException> reader;
    private @Nullable T last;
    private long usableUntil;

    Reading(SupplierWithException<T, IOException> reader) {
      this.reader = reader;
    }

    synchronized T get() throws IOException {
      long start = System.nanoTime();
      if (last == null || start - usableUntil > 0) {
        last = reader.get();
        usableUntil =
            start + Math.max(TimeUnit.SECONDS.toNanos(1), REST * (System.nanoTime() - start));
      }
      return last;
    }
  }
}

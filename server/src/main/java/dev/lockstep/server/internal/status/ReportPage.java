package dev.lockstep.server.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Resources;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A page on a warehouse: first whether its data is fresh, then its timeline and its storage. All is
 * read before anything is written, so a failure leaves no half page.
 */
public final class ReportPage {
  private static final String STYLE = resource("page.css");
  private static final String SCRIPT = resource("live.js");
  private static final String POLICY = "default-src 'none'; style-src 'unsafe-inline'";
  private static final String LIVE_POLICY =
      POLICY
          + "; connect-src 'self'; form-action 'self'; script-src 'sha256-%s'"
              .formatted(Base64.getEncoder().encodeToString(DigestUtils.sha256(SCRIPT)));

  /** What is slow to read. */
  record Past(Activity activity, LagHistory lag, List<TableHealth> tables) {
    static Past read(Timeline timeline, int lastCommits, Options options) throws IOException {
      return new Past(
          Activity.read(timeline, lastCommits),
          new LagHistory(timeline, lastCommits),
          TableHealth.read(timeline, options));
    }
  }

  private final Markup page;
  private final String warehouse;
  private final List<StatusRow> rows;
  private final Past past;
  private final TableFilter filter;

  ReportPage(
      String warehouse, List<StatusRow> rows, Past past, TableFilter filter, PrintWriter out) {
    this.page = new Markup(out);
    this.warehouse = warehouse;
    this.rows = rows;
    this.past = past;
    this.filter = filter;
  }

  /** Writes a page that has all tables, loads nothing and runs no script. */
  public static void write(Timeline timeline, int lastCommits, Options options, PrintWriter out)
      throws IOException {
    new ReportPage(
            timeline.storage().location(),
            StatusRow.readAll(timeline),
            Past.read(timeline, lastCommits, options),
            TableFilter.ALL,
            out)
        .write(/* live= */ false);
  }

  /** A {@code live} page has a search box, and keeps itself current. */
  void write(boolean live) {
    page.verbatim("<!DOCTYPE html>\n");
    page.element(
        "html",
        () -> {
          page.element("head", () -> head(live));
          page.element("body", () -> body(live));
        },
        "lang",
        "en");
  }

  private void head(boolean live) {
    page.start("meta", "charset", "utf-8");
    page.start("meta", "name", "viewport", "content", "width=device-width, initial-scale=1");
    page.start(
        "meta", "http-equiv", "Content-Security-Policy", "content", live ? LIVE_POLICY : POLICY);
    page.leaf("title", "Lockstep: " + warehouse);
    page.element("style", () -> page.verbatim(STYLE));
  }

  private void body(boolean live) {
    Freshness freshness = new Freshness(page, rows, past.lag);
    page.leaf("h1", warehouse);
    if (live) {
      page.leaf(
          "p",
          "The server does not answer, so this page is out of date.",
          "id",
          "offline",
          "class",
          "verdict dead",
          "hidden",
          "");
    }
    page.element("section", () -> summary(freshness), "id", "summary");
    if (live) {
      page.element(
          "form",
          () ->
              page.start(
                  "input",
                  "type",
                  "search",
                  "name",
                  "table",
                  "value",
                  filter.text(),
                  "placeholder",
                  "Find a table",
                  "aria-label",
                  "Find a table"));
    }
    page.element("section", () -> details(freshness), "id", "details");
    if (live) {
      page.element("script", () -> page.verbatim(SCRIPT));
    }
  }

  private void summary(Freshness freshness) {
    page.leaf(
        "p",
        "At commit %d, as of %s. Times are UTC."
            .formatted(
                past.activity.head(),
                Instant.ofEpochMilli(Host.current().millis()).truncatedTo(ChronoUnit.SECONDS)));
    freshness.verdict();
    if (!rows.isEmpty()) {
      page.leaf("h2", "Pipelines");
      page.leaf("p", "Lag is the time since the source had the rows that readers see.");
      freshness.pipelines();
      page.leaf("h2", "Tables");
    }
  }

  private void details(Freshness freshness) {
    if (!rows.isEmpty()) {
      freshness.tables(
          filter.apply(
              Freshness.worstFirst(rows), row -> requireNonNullElse(row.table(), ""), page));
    }
    if (past.activity.lanes().isEmpty()) {
      page.leaf("p", "Nothing has been written yet.");
      return;
    }
    Charts charts = new Charts(page, past.activity);
    page.leaf("h2", "Timeline");
    charts.lanes();
    page.leaf("h2", "Commit latency");
    page.leaf("p", "From the start of each instant that brought rows to its commit.");
    charts.latencies();
    page.leaf("h2", "Writers and conflicts");
    page.leaf(
        "p",
        "A lost race costs one more attempt to publish. A conflict made an atomic transaction run"
            + " again.");
    page.table(
        List.of(
            "Writer",
            "Completed",
            "Undecided",
            "p50, ms",
            "p99, ms",
            "Lost races",
            "Conflicts",
            "Rolled back"),
        past.activity.lanes().entrySet().stream()
            .map(lane -> cells(lane.getKey(), lane.getValue()))
            .toList());
    page.leaf("h2", "Storage");
    page.table(
        TableHealth.HEADINGS,
        filter.apply(past.tables, table -> table.table().toString(), page).stream()
            .map(TableHealth::cells)
            .toList());
  }

  private static List<Object> cells(String writer, List<Activity.Span> spans) {
    long undecided = spans.stream().filter(span -> span.commit() == null).count();
    boolean timed = spans.stream().anyMatch(Activity.Span::bringsRows);
    return List.of(
        writer,
        spans.size() - undecided,
        undecided,
        timed ? Activity.latency(spans, 0.5) : "",
        timed ? Activity.latency(spans, 0.99) : "",
        spans.stream().mapToLong(Activity.Span::lostRaces).sum(),
        spans.stream().mapToLong(Activity.Span::conflicts).sum(),
        spans.stream().mapToLong(Activity.Span::rolledBack).sum());
  }

  /** A browser hashes a script after it has made each line break a line feed. */
  private static String resource(String name) {
    try {
      return Resources.toString(Resources.getResource(ReportPage.class, name), UTF_8)
          .replace("\r\n", "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

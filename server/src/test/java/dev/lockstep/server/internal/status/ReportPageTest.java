package dev.lockstep.server.internal.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReportPageTest extends LakeTest {
  @Test
  void amongThousandsOfTablesTheOnesInTroubleComeFirst() throws IOException {
    List<StatusRow> rows = live(5000);
    rows.add(new StatusRow("shop", "db.slow", "live", 90_000L, "", "", null, null));
    rows.add(new StatusRow("shop", "db.big", "loading", 5000L, "It is new.", "", 40, null));
    rows.add(
        new StatusRow(
            "shop", "db.<b>", "stopped", 7000L, "It has no key.", "Add one.", null, null));
    String page = page(rows, new TableFilter("", 0, 25));
    assertThat(page)
        .containsSubsequence(
            "3 of 5,003 tables are not fresh.",
            "db.&lt;b&gt; is stopped. It has no key. Add one.",
            "1 to 25 of 5,003.",
            "db.slow",
            "db.big",
            "40%",
            "db.t0<")
        .doesNotContain("<b>", "db.t30<")
        .hasSizeLessThan(30_000);
    assertThat(page(rows, new TableFilter("T49", 4, 25)))
        .contains("101 to 111 of 111.", "db.t4999<", "?table=T49&amp;page=3")
        .doesNotContain("Next");
  }

  @Test
  void freshDataIsSaidToBeSo() throws IOException {
    assertThat(page(live(3), TableFilter.ALL))
        .contains("Your data is fresh: no table is more than 1.2&nbsp;s behind");
  }

  private static List<StatusRow> live(int tables) {
    return new ArrayList<>(
        IntStream.range(0, tables)
            .mapToObj(
                table -> new StatusRow("shop", "db.t" + table, "live", 1200L, "", "", null, null))
            .toList());
  }

  private String page(List<StatusRow> rows, TableFilter filter) throws IOException {
    StringWriter page = new StringWriter();
    new ReportPage(
            "lake",
            rows,
            ReportPage.Past.read(Timeline.create(storage()), 10, Options.NONE),
            filter,
            new PrintWriter(page))
        .write(true);
    return page.toString();
  }
}

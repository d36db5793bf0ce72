package dev.lockstep.mirror.internal;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** What a long run of rounds leaves in Iceberg's metadata. */
class RoundsTest extends MirroredTest {
  private static final Options ICEBERG =
      Options.parse(Map.of("mirror.formats", "iceberg"), MirrorOptions.ALL);

  @Test
  void oneTagNamesARoundInEveryTable() throws IOException {
    TestWriter writer = writer("w");
    writer.write(ORDERS, insert(1L, "a")).write(LINES, insert(1L, "a")).commit();
    String first = "c" + mirror(storage()).commit();
    writer.write(ORDERS, insert(2L, "a")).commit();
    String second = "c" + mirror(storage()).commit();
    assertThat(
            List.of(
                rowsAt("db/orders", first),
                rowsAt("db/orders", second),
                rowsAt("db/lines", first),
                rowsAt("db/lines", second)))
        .containsExactly(1L, 2L, 1L, 1L);
    assertThat(iceberg(storage(), "_lockstep/iceberg_versions").refs())
        .containsOnlyKeys("main", first, second);
  }

  @Test
  void withManyTablesARoundWaitsForItsTag() throws IOException {
    TestWriter writer = writer("w");
    for (int table = 0; table < 40; table++) {
      writer.write(Lakes.keyValue("db.t" + table), insert(1L, "a"));
    }
    writer.commit();
    try (Mirror mirror = new Mirror(publisher(storage()), ICEBERG)) {
      mirror.round();
      long commit = 0;
      for (long key = 0; key < 20; key++) {
        writer.write(ORDERS, insert(key, "a")).commit();
        commit = mirror.round().commit();
      }
      String last = "c" + commit;
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  mirror.round().failures().isEmpty()
                      && iceberg(storage(), "db/t0").refs().containsKey(last));
    }
    assertThat(iceberg(storage(), "db/t0").refs()).hasSizeLessThan(20);
  }

  @Test
  void theMetadataStaysSmallAndTheCleanerStillFreesFiles() throws IOException {
    Lakes.configure(lake, Map.of("retention.min-commits", "560"));
    TestWriter writer = writer("w");
    try (Mirror mirror = new Mirror(publisher(storage()), ICEBERG)) {
      for (int round = 0; round < 330; round++) {
        writer.write(ORDERS, insert(1L, "v" + round)).commit();
        compactFully();
        mirror.round();
      }
    }
    assertThat(iceberg(storage(), "db/orders").snapshots()).hasSize(250);
    assertThat(iceberg(storage(), "db/orders").refs()).hasSizeLessThanOrEqualTo(101);
    clean(storage());
    assertThat(storage().list(TREE + "db/orders/metadata"))
        .filteredOn(name -> name.contains("-snap-"))
        .hasSizeBetween(280, 290);
    Table table = iceberg(storage(), "db/orders");
    for (Snapshot snapshot : table.snapshots()) {
      assertThat(rows(table, snapshot)).isOne();
    }
  }

  private long rowsAt(String folder, String tag) throws IOException {
    Table table = iceberg(storage(), folder);
    return rows(table, table.snapshot(tag));
  }
}

package dev.lockstep.e2e.mirror;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.mirror.internal.Mirror;
import dev.lockstep.mirror.internal.Mirroring;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorTest extends MirroredLakeTest {
  private static final TableDefinition WIDER =
      Lakes.keyValueBuilder("db.orders").column("n", type("INT")).build();

  private TestWriter writer;

  @BeforeEach
  void writeTwoTables() throws IOException {
    writer = writer("w");
    writer.write(ORDERS, rows(0, 20, "a")).write(LINES, rows(0, 20, "a")).commit();
  }

  @Test
  void aRoundTouchesOnlyWhatChangedAndRewritesNoData() throws IOException {
    writer.write(ORDERS, rows(0, 10, "b")).commit();
    List<FaultyStorage.Call> calls = new CopyOnWriteArrayList<>();
    try (Mirror mirror = new Mirror(publisher(), Options.parse(settings, SinkOptions.ALL))) {
      mirror.round();

      writer.write(ORDERS, insert(0L, "c")).commit();
      List<String> data = files("db/.*/data/.*");
      hook(FaultyStorage.recording(calls));

      assertThat(mirror.round().versions()).isEqualTo(4);

      List<PlacedRun> runs = latest().table(ORDERS.name()).runs();
      assertThat(calls).noneMatch(call -> call.path().startsWith("db/lines"));
      assertThat(calls)
          .filteredOn(call -> call.path().startsWith("_iceberg/db/lines"))
          .allMatch(call -> call.method().equals("size"));
      assertThat(
              calls.stream()
                  .map(FaultyStorage.Call::path)
                  .filter(path -> path.startsWith("db/orders/data")))
          .isNotEmpty()
          .isSubsetOf(
              runs.stream()
                  .filter(
                      placed ->
                          placed.run().bucket().equals(runs.get(runs.size() - 1).run().bucket()))
                  .map(placed -> placed.run().files().get(0).path())
                  .toList());
      assertThat(files("db/.*/data/.*")).isEqualTo(data);
    }
    assertThat(lockstep("mirror")).contains("with 0 new versions");
    assertShown(OutsideReader.JAVA, "db.orders");
  }

  @Test
  void aCrashAtAnyWriteLeavesAWholeCommitAndIsMadeUpFor() throws IOException {
    lockstep("mirror");
    for (int crashAt = 0; ; crashAt++) {
      Map<String, Shown> before = shown();
      writer
          .write(ORDERS, insert(1L, "v" + crashAt))
          .write(LINES, insert(1L, "v" + crashAt))
          .commit();
      AtomicInteger left = new AtomicInteger(crashAt);
      hook(
          new FaultyStorage.Hook() {
            @Override
            public void before(FaultyStorage.Call call) throws IOException {
              if (!call.method().matches("read|size|list") && left.getAndDecrement() <= 0) {
                throw new IOException("crashed");
              }
            }
          });
      boolean finished = attempt("mirror").code() == 0;
      hook(FaultyStorage.NONE);
      for (OutsideReader reader : OutsideReader.JAVA) {
        reader.assertShowsAll(
            lake, reader.commitShown(lake) == latest().commit() ? shown() : before);
      }
      lockstep("mirror");
      // Each round has one file for its snapshot, and one for its tag.
      assertThat(files("_iceberg/db/orders/metadata/v\\d+.*")).hasSize(2 * (crashAt + 2));
      assertThat(Files.readString(lake.resolve("_iceberg/db/orders/metadata/version-hint.text")))
          .isEqualTo(Integer.toString(2 * (crashAt + 2)));
      if (finished) {
        assertThat(crashAt).isGreaterThan(20);
        return;
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"iceberg", "delta"})
  void aSlowMirrorNeverTakesATableBack(String format) throws IOException {
    settings.put("mirror.formats", format);
    lockstep("mirror");
    writer.write(ORDERS, insert(1L, "slow")).commit();
    hook(
        new FaultyStorage.Hook() {
          @Override
          public void before(FaultyStorage.Call call) throws IOException {
            if (call.method().equals("createIfAbsent") && call.path().contains("db/orders")) {
              hook(FaultyStorage.NONE);
              for (int version = 0; version < 3; version++) {
                writer.write(ORDERS, insert(1L, "fast" + version)).commit();
                lockstep("mirror");
              }
              // Its pin lapses, and the number that it is about to take may be trimmed.
              for (String pin : files("_lockstep/pins/.*")) {
                Files.delete(lake.resolve(pin));
              }
              lockstep("clean");
            }
          }
        });
    lockstep("mirror");
    OutsideReader reader = format.equals("delta") ? OutsideReader.KERNEL : OutsideReader.ICEBERG;
    reader.assertShows(lake, "db.orders");
    reader.assertShowsAll(lake, shown());
  }

  @Test
  void twoMirrorsRaceACleanerAndIngest() throws Exception {
    settings.put("mirror.interval", "10ms");
    Options options = Options.parse(settings, SinkOptions.ALL);
    try (Mirroring first = new Mirroring(() -> Timeline.open(storage()), options);
        Mirroring second = new Mirroring(() -> Timeline.open(storage()), options)) {
      for (int version = 0; version < 60; version++) {
        writer
            .write(ORDERS, insert(version % 7L, "v" + version))
            .write(LINES, delete(version % 9L, null))
            .commit();
        lockstep(version % 10 == 9 ? "compact" : "clean");
      }
      assertThat(first.refusals() + second.refusals()).isZero();
    }
    for (OutsideReader reader : OutsideReader.JAVA) {
      reader.assertShowsAll(lake, shown());
    }
  }

  @Test
  void theCleanerSparesWhatALaggingMirrorShowsAndThenTrimsIt() throws IOException {
    for (int version = 0; version < 12; version++) {
      writer.write(ORDERS, insert((long) version, "v" + version)).commit();
      lockstep("mirror");
    }
    Map<String, Shown> mirrored = shown();
    for (int version = 0; version < 250; version++) {
      writer.write(LINES, insert(1L, "later")).commit();
    }
    lockstep("compact", "--full");
    writer.write(LINES, insert(1L, "last")).commit();
    lockstep("clean");
    lockstep("clean");
    for (OutsideReader reader : OutsideReader.JAVA) {
      reader.assertShowsAll(lake, mirrored);
    }

    lockstep("mirror");
    writer.write(Lakes.keyValue("db.other"), insert(1L, "moves the horizon")).commit();
    lockstep("clean");
    assertShown(List.of(OutsideReader.values()), "db.orders");
    assertThat(files("db/orders/data/.*")).hasSize(4);
    assertThat(files("db/orders/vectors/.*|_iceberg/db/orders/.*deletes.*|_lockstep/spared/.*"))
        .isEmpty();
    assertThat(files("db/orders/_delta_log/.*json")).hasSize(1);
    assertThat(files("_iceberg/db/orders/metadata/.*snap.*")).hasSize(1);
    assertThat(files(".*_lockstep/.*_versions/data/.*")).hasSize(2);
  }

  @Test
  void aDefaultCostsARewriteOnlyWhereAFormatCannotExpressIt() throws IOException {
    settings.putAll(Map.of("mirror.formats", "iceberg", "mirror.iceberg.format-version", "3"));
    writer.addColumn(ORDERS, WIDER, "7").commit();
    lockstep("mirror");
    assertThat(Lakes.completed(lake, Action.COMPACTION)).isEmpty();
    assertShown(
        List.of(OutsideReader.ICEBERG, OutsideReader.SPARK_ICEBERG, OutsideReader.PYICEBERG),
        "db.orders");
    assertThat(
            OutsideReader.spark(
                    "SELECT id FROM "
                        + OutsideReader.SPARK_ICEBERG.inSpark(lake, "db/orders")
                        + " WHERE n = 7")
                .rows())
        .hasSize(20);

    settings.put("mirror.formats", "delta");
    lockstep("mirror");
    assertThat(Lakes.completed(lake, Action.COMPACTION)).hasSize(4);
    assertShown(List.of(OutsideReader.KERNEL), "db.orders");
  }

  @Test
  void readersPruneByPartitionAndByStatistics() throws IOException {
    TableDefinition days =
        TableDefinition.builder("db.days")
            .column("day", type("DATE"))
            .column("id", type("BIGINT"))
            .partitionedBy("day")
            .build();
    writer
        .write(
            days,
            IntStream.range(0, 30).mapToObj(n -> insert(n / 10, (long) n)).toArray(RowData[]::new))
        .commit();
    lockstep("mirror");
    assertThat(files("db/days/data/.*")).hasSize(3);
    for (OutsideReader reader : OutsideReader.JAVA) {
      assertThat(reader.read(lake, "db/days", null).fewestFiles())
          .isEqualTo(Map.of("day", 1, "id", 1));
    }
    assertThat(
            OutsideReader.spark(
                    "SELECT * FROM "
                        + OutsideReader.SPARK_ICEBERG.inSpark(lake, "db/days")
                        + ".partitions")
                .rows())
        .hasSize(3);

    long before = latest().commit();
    statements().drop(latest().table(days.name()).layout());
    lockstep("mirror");
    for (OutsideReader reader : OutsideReader.JAVA) {
      assertThatThrownBy(() -> reader.read(lake, "db/days", null))
          .hasMessageContaining("failed on");
      reader.assertShowsAll(lake, shown());
    }
    lockstep("restore", "--to", before);
    lockstep("mirror");
    assertShown(OutsideReader.JAVA, "db.days");
  }

  @Test
  void aMovedWarehouseIsMirroredAtItsNewPlace(@TempDir Path elsewhere) throws IOException {
    writer.write(ORDERS, rows(0, 10, "b")).commit();
    lockstep("mirror");
    lake = Files.move(lake, elsewhere.resolve("the lake"));
    lockstep("clean");
    lockstep("mirror");
    assertShown(
        List.of(
            OutsideReader.ICEBERG,
            OutsideReader.PYICEBERG,
            OutsideReader.KERNEL,
            OutsideReader.DELTALAKE),
        "db.orders");
  }

  @Test
  void aDamagedMirrorIsNamedAndCanBeRemoved() throws IOException {
    writer.write(ORDERS, rows(0, 10, "b")).commit();
    List<String> own = files("db/.*");
    lockstep("mirror");
    Files.writeString(lake.resolve("_iceberg/db/orders/metadata/v2.metadata.json"), "{");
    assertThat(attempt("mirror").refusal())
        .contains("db.orders", "v2.metadata.json is damaged", "--remove");

    lockstep("mirror", "--remove");
    assertThat(files("db/(?!.*/masks/).*|_iceberg/.*|_lockstep/(.*_versions|mirrors)/.*"))
        .isEqualTo(own);
    lockstep("mirror");
    assertShown(OutsideReader.JAVA, "db.orders");
  }

  @Test
  void otherEnginesCannotChangeAMirror() throws IOException {
    writer.write(ORDERS, rows(0, 10, "b")).commit();
    lockstep("mirror");
    List<String> before = files(".*db/orders/.*");
    String delta = OutsideReader.SPARK_DELTA.inSpark(lake, "db/orders");
    for (String statement :
        List.of("INSERT INTO %s VALUES (99, 'x')", "DELETE FROM %s", "VACUUM %s")) {
      assertThatThrownBy(() -> OutsideReader.spark(statement.formatted(delta)))
          .hasMessageContaining("lockstepReadOnlyMirror");
    }
    String iceberg = OutsideReader.SPARK_ICEBERG.inSpark(lake, "db/orders");
    String catalog = iceberg.substring(0, iceberg.indexOf('.'));
    Map.of(
            "INSERT INTO " + iceberg + " VALUES (99, 'x')",
            "read-only-lockstep-mirror",
            "DELETE FROM " + iceberg,
            "cannot relocate metadata",
            "CALL " + catalog + ".system.remove_orphan_files('db.orders')",
            "GC is disabled",
            "CALL " + catalog + ".system.expire_snapshots('db.orders')",
            "GC is disabled")
        .forEach(
            (statement, refusal) ->
                assertThatThrownBy(() -> OutsideReader.spark(statement))
                    .hasMessageContaining(refusal));
    assertThat(
            ReaderProcess.python("deltalake")
                .ask("vacuum", lake.resolve("db/orders").toString(), null)
                .get("rows"))
        .isEmpty();
    assertThat(files(".*db/orders/.*")).containsAll(before);
    assertThat(files(".*db/orders/.*json")).as("one version in each format, and a tag").hasSize(3);
  }

  @Test
  void badOptionsAreNamed() {
    settings.put("mirror.formats", "hudi");
    assertThat(attempt("mirror").refusal()).contains("mirror.formats", "iceberg, delta", "hudi");
    settings.putAll(Map.of("mirror.formats", " Delta ", "mirror.iceberg.catalog.uri", "x"));
    assertThat(attempt("mirror").refusal()).contains("Add iceberg");
    settings.put("mirror.formats", "ICEBERG, delta");
    assertThat(attempt("mirror").refusal()).contains("mirror.iceberg.catalog.type");
  }

  private static RowData[] rows(long from, long to, String value) {
    return LongStream.range(from, to).mapToObj(id -> insert(id, value)).toArray(RowData[]::new);
  }
}

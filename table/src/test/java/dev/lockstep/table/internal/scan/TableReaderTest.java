package dev.lockstep.table.internal.scan;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.testing.FaultyStorage;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.Seeds;
import dev.lockstep.table.testing.TableFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

class TableReaderTest {
  private static final TableDefinition NOTES =
      TableDefinition.builder("db.t")
          .column("id", type("BIGINT"))
          .column("note", type("STRING"))
          .primaryKey("id")
          .option("buckets", "1")
          .build();

  @TempDir Path folder;
  private TableFixture table;

  @BeforeEach
  void createTable() {
    table = new TableFixture(folder);
  }

  @Test
  void aLookupByKeyOpensOnlyTheFilesThatCanHoldIt() throws IOException {
    TableDefinition wide =
        TableDefinition.builder("db.t")
            .column("id", type("BIGINT"))
            .primaryKey("id")
            .option("buckets", "8")
            .build();
    table.write(wide, LongStream.range(0, 1000).mapToObj(id -> insert(id)).toList());
    table.write(wide, LongStream.range(1000, 2000).mapToObj(id -> insert(id)).toList());
    table.calls.clear();

    assertThat(table.scan(Filter.equalTo("id", 1500))).containsExactly(values(1500L));
    assertThat(table.files()).hasSize(16);
    assertThat(filesRead()).hasSize(1);
  }

  @Test
  void onRemoteStorageAScanReadsTheSameRowsInFewerCalls() throws IOException {
    Random random = new Random(Seeds.one());
    for (int run = 1; run <= 2; run++) {
      int step = run;
      table.write(
          NOTES,
          LongStream.range(0, 200_000)
              .mapToObj(id -> insert(id * step, Long.toHexString(random.nextLong())))
              .toList());
    }
    table.calls.clear();
    List<List<Object>> local = table.scan();
    int localCalls = table.calls.size();
    table.calls.clear();
    table.remote = true;

    assertThat(table.scan().equals(local)).isTrue();
    assertThat(table.files()).allMatch(file -> file.bytes() > 1 << 20);
    assertThat(table.calls).hasSizeLessThan(localCalls / 3);
    assertThat(table.scan(Filter.equalTo("id", 150_001))).containsExactly(local.get(150_001));
  }

  @Test
  void onRemoteStorageNoFolderGetsMoreThanAFewPercentOfTheFiles() throws IOException {
    table.remote = true;
    table.write(
        TableDefinition.builder("db.t")
            .column("id", type("BIGINT"))
            .primaryKey("id")
            .option("buckets", "256")
            .build(),
        LongStream.range(0, 5000).mapToObj(id -> insert(id)).toList());

    assertThat(
            table.files().stream()
                .collect(Collectors.groupingBy(file -> Path.of(file.path()).getParent()))
                .values())
        .allMatch(files -> files.size() < 12);
    assertThat(table.scan()).hasSize(5000);
  }

  @Test
  void aFilterOnAPartitionColumnOpensOnlyItsPartitions() throws IOException {
    TableDefinition events =
        TableDefinition.builder("db.t")
            .column("region", type("STRING"))
            .column("day", type("INT"))
            .partitionedBy("region", "day")
            .build();
    table.write(
        events,
        insert("eu", 1),
        insert("e\0u", 2),
        insert("us", 3),
        insert(null, 4),
        insert("us", null));
    table.calls.clear();

    assertThat(table.scan(Filter.atLeast("day", 3)))
        .containsExactlyInAnyOrder(values("us", 3), values(null, 4));
    assertThat(filesRead()).hasSize(2);
  }

  @Test
  void aFilterReadsOnlyThePagesThatCanMatchOnAnyColumn() throws IOException {
    Random random = new Random(Seeds.one());
    List<RowData> rows =
        LongStream.range(0, 200_000)
            .mapToObj(
                id -> insert(id, id % 7 == 0 ? null : "%06d %s".formatted(id, noise(random, 60))))
            .toList();
    table.write(NOTES, rows);
    table.calls.clear();
    List<List<Object>> all = table.scan();
    int callsForAll = table.calls.size();

    for (int query = 0; query < 10; query++) {
      int from = random.nextInt(199_000);
      List<List<Object>> range = all.subList(from, from + 1000);
      table.calls.clear();
      assertThat(table.scan(Filter.atLeast("id", from), Filter.lessThan("id", from + 1000)))
          .isEqualTo(range);
      assertThat(table.calls).hasSizeLessThan(callsForAll / 4);

      table.calls.clear();
      assertThat(
              table.scan(
                  Filter.atLeast("note", "%06d".formatted(from)),
                  Filter.lessThan("note", "%06d".formatted(from + 1000))))
          .isEqualTo(range.stream().filter(row -> row.get(1) != null).toList());
      assertThat(table.calls).hasSizeLessThan(callsForAll / 4);
    }
  }

  @Test
  void theRowsOfOneRunAreCountedWithoutOpeningAFile() throws IOException {
    table.write(NOTES, insert(1L, "a"), insert(2L, "b"), delete(3L, null));
    table.calls.clear();
    assertThat(table.scan(List.of(), List.of())).hasSize(2);
    assertThat(table.calls).isEmpty();

    table.write(NOTES, insert(1L, "again"), insert(3L, "c"));
    assertThat(table.scan(List.of(), List.of())).hasSize(3);
  }

  @Test
  void masksThatAreExtendedRunByRunEqualThoseMadeAtOnce() throws IOException {
    Random random = new Random(Seeds.one());
    table
        .withLimits(1L << 30, 100_000)
        .write(
            NOTES,
            LongStream.range(0, 50_000).mapToObj(id -> insert(2 * id, noise(random, 20))).toList());
    Map<String, RoaringBitmap> masks = Map.of();
    for (int round = 0; round < 20; round++) {
      for (int run = random.nextInt(1, 3); run > 0; run--) {
        table.write(
            NOTES,
            random
                .longs(100, 0, random.nextBoolean() ? 300 : 101_000)
                .mapToObj(id -> random.nextBoolean() ? insert(id, "new") : delete(id, null))
                .toList());
      }
      masks = Masks.extend(table.storage, table.schema(), table.runs, masks);
      assertThat(masks).isEqualTo(Masks.compute(table.storage, table.schema(), table.runs));
    }

    table.write(NOTES, insert(77_000L, "last"));
    table.calls.clear();
    Masks.extend(table.storage, table.schema(), table.runs, masks);
    assertThat(table.runs.get(0).files())
        .hasSizeGreaterThan(3)
        .filteredOn(file -> filesRead().contains(file.path()))
        .hasSizeLessThan(2);
  }

  @Test
  void aFilterOnAnotherColumnDoesNotBringBackAnOlderVersion() throws IOException {
    table.write(NOTES, insert(1L, "old"));
    table.write(NOTES, insert(1L, "new"));

    assertThat(table.scan(Filter.equalTo("note", "old"))).isEmpty();
  }

  @Test
  void aLargeRunSpansFilesAndRowGroupsAndIsPrunedByThem() throws IOException {
    Random random = new Random(Seeds.one());
    List<RowData> rows =
        LongStream.range(0, 70_000).mapToObj(id -> insert(id, noise(random, 1000))).toList();
    table.withLimits(1L << 30, 40 << 20).write(NOTES, rows);
    assertThat(table.runs).hasSize(1);
    assertThat(table.files()).hasSize(2);

    table.calls.clear();
    assertThat(table.scan())
        .containsExactlyElementsOf(
            rows.stream().map(row -> PlainRows.of(row, NOTES.rowType())).toList());
    int callsForAll = table.calls.size();

    table.calls.clear();
    long lastOfFirstFile = table.files().get(0).rows() - 1;
    assertThat(table.scan(Filter.equalTo("id", lastOfFirstFile))).hasSize(1);
    assertThat(table.calls).hasSizeLessThan(callsForAll / 4);

    table.calls.clear();
    assertThat(table.scan(List.of("id"), List.of())).hasSize(70_000);
    assertThat(table.calls).hasSizeLessThan(callsForAll / 10);
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 3000})
  void aFlippedBitIsNamedOrHarmlessButNeverMisread(int rows) throws IOException {
    Random random = new Random(Seeds.one());
    table.write(
        NOTES, LongStream.range(0, rows).mapToObj(id -> insert(id, noise(random, 50))).toList());
    List<List<Object>> expected = table.scan();
    String path = table.files().get(0).path();
    byte[] sound = Files.readAllBytes(folder.resolve(path));

    int named = 0;
    for (int trial = 0; trial < 300; trial++) {
      byte[] damaged = sound.clone();
      // The first page's header is where no checksum helps.
      damaged[random.nextInt(trial % 2 == 0 ? 40 : sound.length)] ^=
          (byte) (1 << random.nextInt(8));
      Files.write(folder.resolve(path), damaged);
      assertThat(table.faults()).singleElement().asString().contains(path, "checksum");
      try {
        assertThat(table.scan()).isEqualTo(expected);
      } catch (LockstepException e) {
        assertThat(e).hasMessageContainingAll(path, "corrupt");
        named++;
      }
    }
    assertThat(named).isGreaterThan(150);
  }

  @Test
  void aMissingOrCutFileIsNamed() throws IOException {
    table.write(NOTES, insert(1L, "a"));
    String path = table.files().get(0).path();

    Files.write(folder.resolve(path), new byte[10]);
    assertThatThrownBy(table::scan).hasMessageContainingAll(path, "shorter");
    assertThat(table.faults()).singleElement().asString().contains(path, "has 10 bytes");

    Files.delete(folder.resolve(path));
    assertThatThrownBy(table::scan).hasMessageContainingAll(path, "is missing");
    assertThat(table.faults()).singleElement().asString().contains(path, "is missing");
  }

  @Test
  void verifyingFindsKeysOutOfOrderAndInTheWrongBucket() throws IOException {
    table.write(NOTES, LongStream.range(100, 200).mapToObj(id -> insert(id, "a")).toList());
    table.write(NOTES, insert(1L, "a"));
    List<DataFile> files = table.files();

    table.runs.clear();
    table.runs.add(new Run(new Bucket("", 0, 1), files));
    table.runs.add(new Run(new Bucket("", 0, 2), files.subList(0, 1)));
    assertThat(table.faults())
        .satisfiesExactly(
            fault -> assertThat(fault).contains(files.get(1).path(), "out of order"),
            fault -> assertThat(fault).contains(files.get(0).path(), "another bucket"));
  }

  @Test
  void aBadColumnOrConstantIsRefused() throws IOException {
    table.write(NOTES, insert(1L, "a"));

    assertThatThrownBy(() -> table.scan(List.of("nota"), List.of()))
        .hasMessageContaining("Did you mean 'note'?");
    assertThatThrownBy(() -> table.scan(Filter.equalTo("id", 1.5)))
        .hasMessageContaining("Column 'id' of type BIGINT");
    assertThatThrownBy(() -> table.scan(Filter.equalTo("note", 1)))
        .hasMessageContaining("Column 'note'");
  }

  private Set<String> filesRead() {
    return table.calls.stream().map(FaultyStorage.Call::path).collect(Collectors.toSet());
  }

  private static String noise(Random random, int letters) {
    byte[] bytes = new byte[letters * 3 / 4];
    random.nextBytes(bytes);
    return Base64.getEncoder().encodeToString(bytes);
  }
}

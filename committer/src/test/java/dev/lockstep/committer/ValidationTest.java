package dev.lockstep.committer;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static dev.lockstep.table.testing.RandomValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is checked before a commit is published. */
class ValidationTest extends LakeTest {
  @Test
  void aMissingStagedFileStopsTheCommitAndNamesTheWayOut() throws IOException {
    TestWriter writer = writer("w");
    Ingest ingest = writer.write(ORDERS, insert(1L, "a")).write(LINES, insert(1L, "a")).stage();
    String lost = ingest.files().get(1).path();
    Files.delete(lake.resolve(lost));

    assertThatThrownBy(() -> writer.commit(ingest))
        .hasMessageContainingAll(
            lost, "is missing", "lockstep rollback -w " + lake + " " + ingest.instant());
    assertThat(rows(ORDERS)).isEmpty();
    assertThat(Lakes.dataFiles(lake)).hasSize(1);
  }

  @Test
  void aUsersCheckSeesTheCommitAndCanRefuseItWithNothingLost() throws IOException {
    TestWriter writer = writer("w");
    writer.checks.add(
        (before, after) -> {
          assertThat(after.commit()).isEqualTo(before.commit() + 1);
          if (Lakes.rows(after, "db.orders").size() != Lakes.rows(after, "db.lines").size()) {
            throw new IllegalStateException("an order has no line");
          }
        });
    writer.write(ORDERS, insert(1L, "a")).write(LINES, insert(1L, "a")).commit();
    Ingest lopsided = writer.write(ORDERS, insert(2L, "b")).stage();

    assertThatThrownBy(() -> writer.commit(lopsided))
        .isInstanceOf(LockstepException.class)
        .hasMessageContainingAll("an order has no line", "files are kept");
    assertThat(rows(ORDERS)).hasSize(1);

    writer.restored().commit(lopsided);
    assertThat(rows(ORDERS)).hasSize(2);
  }

  @Test
  void aCheckRunsAgainAfterALostRaceAndNotForHiddenLoads() throws IOException {
    List<Integer> rowsBefore = new ArrayList<>();
    TestWriter writer = writer("w");
    writer.checks.add((before, after) -> rowsBefore.add(Lakes.rows(before, "db.orders").size()));
    writer.hold(LINES, true).commit();
    writer.write(ORDERS, insert(1L, "ours"));
    beforeNextCommit(() -> writer("rival").write(ORDERS, insert(1L, "theirs")).commit());
    writer.commit();

    assertThat(rowsBefore).containsExactly(0, 1);
    assertThat(rows(ORDERS)).containsExactly(values(1L, "ours"));
  }

  @Test
  void writersThatRaceToEvolveATableBothLand() throws IOException {
    TestWriter first = writer("first");
    TestWriter second = writer("second");
    beforeNextCommit(
        () ->
            second.write(
                Lakes.keyValueBuilder("db.orders").column("b", type("INT")).build(),
                insert(2L, "y", 7)));
    first
        .write(
            Lakes.keyValueBuilder("db.orders").column("a", type("STRING")).build(),
            insert(1L, "x", "A"))
        .commit();
    second.commit();

    assertThat(rows(ORDERS))
        .containsExactlyInAnyOrder(values(1L, "x", "A", null), values(2L, "y", null, 7));
  }

  @Test
  void aSchemaThatTheTableCannotTakeIsRefused() throws IOException {
    writer("first").write(ORDERS, insert(1L, "a")).commit();
    TableDefinition numeric =
        TableDefinition.builder("db.orders")
            .column("id", type("BIGINT"))
            .column("value", type("INT"))
            .primaryKey("id")
            .build();

    assertThatThrownBy(() -> writer("second").write(numeric, insert(1L, 5)).commit())
        .hasMessageContaining("its column 'value' is STRING, and the writer's is INT");
    assertThat(rows(ORDERS)).containsExactly(values(1L, "a"));
  }

  @Test
  void noNameLeadsOutOfTheWarehouseOrIntoAnotherTablesFolder() throws IOException {
    List<TableName> names =
        List.of(
            new TableName("..", ".."),
            new TableName("/", "/x"),
            new TableName("_lockstep", "commits"),
            new TableName("db", "a/b"),
            new TableName("db", "a\\b"),
            new TableName("DB", "A_B"),
            new TableName("db", "表".repeat(300)));
    TestWriter writer = writer("w");
    List<String> folders = new ArrayList<>();
    for (TableName name : names) {
      TableDefinition table = Lakes.keyValue(name.toString());
      writer.write(table, insert(1L, name.table())).commit();
      folders.add(writer.reserve(table).folder());
      assertThat(rows(table)).containsExactly(values(1L, name.table()));
    }
    assertThat(folders)
        .containsExactly(
            "__/__",
            "_/_x",
            "_lockstep_/commits",
            "db/a_b",
            "db/a_b_5",
            "DB/A_B_6",
            "db/" + "_".repeat(64));
  }

  @Test
  void writersAdoptTheBucketCountUnlessTheyAskForMore() throws IOException {
    TestWriter writer = writer("w");
    writer.write(Lakes.keyValueBuilder("db.orders").option("buckets", "2").build()).commit();
    assertThat(writer.reserve(ORDERS).schema().buckets()).isEqualTo(2);
    assertThat(
            writer
                .reserve(Lakes.keyValueBuilder("db.orders").option("buckets", "1").build())
                .schema()
                .buckets())
        .isEqualTo(2);
    assertThat(
            writer
                .reserve(Lakes.keyValueBuilder("db.orders").option("buckets", "8").build())
                .schema()
                .buckets())
        .isEqualTo(8);
  }
}

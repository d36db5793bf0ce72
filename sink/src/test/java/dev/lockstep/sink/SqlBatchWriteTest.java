package dev.lockstep.sink;

import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlBatchWriteTest extends SqlTest {
  @BeforeEach
  void createOrders() throws IOException {
    writer("first").write(ORDERS, insert(1L, "a"), insert(2L, "b"), insert(3L, "c")).commit();
  }

  @Test
  void aStatementSetIsOneCommitThoughATaskFails() throws IOException {
    sql(
        "CREATE TABLE copied LIKE orders",
        "CREATE TABLE log (n BIGINT)",
        "INSERT INTO log VALUES (0)");
    long before = head();
    Trap.FAILURES_DUE.set(1);

    sql(
        """
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO copied SELECT * FROM orders;
          INSERT OVERWRITE log SELECT trap(id) FROM orders;
          INSERT INTO orders VALUES (4, 'd');
        END\
        """);

    assertThat(Trap.FAILED).hasValue(1);
    assertThat(head()).isEqualTo(before + 1);
    assertThat(Lakes.rows(lake, "db.copied")).hasSize(3);
    assertThat(Lakes.rows(lake, "db.log"))
        .containsExactlyInAnyOrder(values(1L), values(2L), values(3L));
    assertThat(rows(ORDERS)).hasSize(4);
  }

  @Test
  void aStatementSetThatCannotShareASinkIsRefused() {
    assertThat(
            refusal(
                """
                EXECUTE STATEMENT SET BEGIN
                  INSERT OVERWRITE orders VALUES (5, 'e');
                  INSERT INTO orders VALUES (4, 'd');
                END\
                """))
        .contains("both overwrite db.orders and insert");
    assertThat(
            refusal(
                """
                EXECUTE STATEMENT SET BEGIN
                  INSERT INTO orders /*+ OPTIONS('writer.name' = 'x') */ VALUES (5, 'e');
                  INSERT INTO orders /*+ OPTIONS('writer.name' = 'y') */ VALUES (4, 'd');
                END\
                """))
        .contains("differ in the option 'writer.name'");
  }

  @Test
  void overwriteAndTruncateEmptyTheTableEvenWithNoRows() throws IOException {
    sql("INSERT OVERWRITE orders SELECT id + 10, `value` FROM orders WHERE id = 1");
    assertThat(rows(ORDERS)).containsExactly(values(11L, "a"));
    sql("INSERT OVERWRITE orders SELECT * FROM orders WHERE id < 0");
    assertThat(rows(ORDERS)).isEmpty();
    sql("INSERT INTO orders VALUES (1, 'a')", "TRUNCATE TABLE orders");
    assertThat(rows(ORDERS)).isEmpty();
  }

  @Test
  void anOverwriteReplacesThePartitionsThatItWritesOrNames() {
    sql(
        "CREATE TABLE p (n INT, part INT, PRIMARY KEY (n, part) NOT ENFORCED) PARTITIONED BY"
            + " (part)",
        "INSERT INTO p VALUES (1, 1), (2, 2), (3, 3), (4, 4)",
        "INSERT OVERWRITE p VALUES (10, 1), (50, 5)",
        "INSERT OVERWRITE p PARTITION (part = 2) VALUES (20)",
        "INSERT OVERWRITE p PARTITION (part = 3) SELECT n FROM p WHERE n < 0");
    assertThat(query("SELECT * FROM p"))
        .containsExactlyInAnyOrder("10, 1", "20, 2", "4, 4", "50, 5");
  }

  @Test
  void updateAndDeleteChangeTheMatchingRows() throws IOException {
    sql(
        "UPDATE orders SET `value` = UPPER(`value`) WHERE id >= 2",
        "DELETE FROM orders WHERE `value` = 'C'");
    assertThat(rows(ORDERS)).containsExactlyInAnyOrder(values(1L, "a"), values(2L, "B"));
    assertThat(Lakes.completed(lake, Action.TRANSACTION)).hasSize(2);

    long before = head();
    sql("DELETE FROM orders WHERE id = 99");
    assertThat(head()).isEqualTo(before);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "a row that it changes, 2, x, true",
    "a row that no longer matches, 2, z, true",
    "a row that comes to match, 9, b, true",
    "another row, 1, z, false"
  })
  void anUpdateConflictsWithALaterChangeOfWhatItRead(
      String what, long key, String value, boolean conflicts) throws IOException {
    TestWriter rival = new TestWriter(new LocalStorage(lake), "rival");
    beforeNextCommit(() -> rival.write(ORDERS, insert(key, value)).commit());
    String update = "UPDATE orders SET `value` = 'ours' WHERE `value` >= 'b' AND `value` < 'y'";

    if (conflicts) {
      assertThat(refusal(update)).contains("has changed rows of db.orders", "Run it again");
      assertThat(rows(ORDERS)).noneMatch(row -> row.contains("ours"));
      assertThat(Lakes.undecided(lake)).isEmpty();
      assertThat(Lakes.dataFiles(lake)).hasSameSizeAs(query("SELECT path FROM sys.files"));
    } else {
      sql(update);
      assertThat(rows(ORDERS)).contains(values(2L, "ours"), values(3L, "ours"));
    }
    assertThat(rows(ORDERS)).contains(values(key, value));
  }

  @Test
  void aDeleteConflictsWithAChangeOfAnotherTableThatItRead() throws IOException {
    TestWriter rival = new TestWriter(new LocalStorage(lake), "rival");
    rival.write(LINES, insert(1L, "of order 1")).commit();
    beforeNextCommit(() -> rival.write(LINES, insert(2L, "of order 2")).commit());

    assertThat(refusal("DELETE FROM orders WHERE id NOT IN (SELECT id FROM lines)"))
        .contains("has changed rows of db.lines");
    assertThat(rows(ORDERS)).hasSize(3);
  }

  @Test
  void aBoundedInsertNeedsNoCheckpointsInStreamingMode() throws IOException {
    changes(session(), "INSERT INTO db.orders VALUES (4, 'd')");
    assertThat(rows(ORDERS)).contains(values(4L, "d"));
    assertThat(refusal(() -> session().executeSql("INSERT INTO db.orders SELECT * FROM db.orders")))
        .contains("without checkpoints");
  }
}

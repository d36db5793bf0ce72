package dev.lockstep.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.internal.publish.Expiry;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.committer.testing.TestWriter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TransactionRulesTest extends SqlTest {
  @BeforeEach
  void open() throws SQLException {
    openWallets();
  }

  @Test
  void whatHasNoSnapshotIsRefusedAndTheTransactionGoesOn() throws SQLException {
    sql("BEGIN TRANSACTION; DELETE FROM wallets WHERE owner > 1");
    for (String statement :
        List.of(
            "CREATE TABLE t (x INT)",
            "SHOW TABLES",
            "DESCRIBE wallets",
            "SELECT * FROM sys.files",
            "SELECT * FROM wallets VERSION AS OF 2",
            "BEGIN",
            "BEGIN ATOMIC END")) {
      assertThat(failure(statement)).contains("25000", "inside a transaction");
    }
    sql("COMMIT");
    assertThat(query("SELECT owner FROM wallets")).containsExactly("1");
    assertThat(failure("BEGIN ATOMIC DROP TABLE wallets; END"))
        .contains("DROP cannot run inside a transaction");
    assertThat(failure("BEGIN ATOMIC SELECT * FROM sys.files; END")).contains("system table");
  }

  @Test
  void aFalseAssertRollsEverythingBack() throws SQLException {
    sql(
        "BEGIN; UPDATE wallets SET cents = 0 WHERE owner = 1; ASSERT ((SELECT SUM(cents) FROM"
            + " wallets) = 3000)");
    assertThat(failure("ASSERT (SELECT SUM(cents) = 4000 FROM wallets) AS 'money is lost'"))
        .contains("money is lost");
    assertThat(failure("DELETE FROM wallets")).contains("25000", "money is lost");
    assertThat(failure("COMMIT")).contains("25000");
    assertThat(query("SELECT SUM(cents) FROM wallets")).containsExactly("4000");
  }

  @Test
  void eachLimitIsNamed() throws SQLException {
    sql("CREATE VIEW v AS SELECT * FROM wallets; CREATE VIEW w AS SELECT * FROM v");
    assertThat(
            failure(
                connect("transaction.max-tables=1"), "BEGIN ATOMIC SELECT * FROM v, moves; END"))
        .contains("54000", "transaction.max-tables");
    assertThat(failure(connect("transaction.max-views=1"), "BEGIN; SELECT * FROM w"))
        .contains("54000", "transaction.max-views");
    assertThat(
            failure("BEGIN ATOMIC " + "INSERT INTO moves (payer) VALUES (1);".repeat(101) + "END"))
        .contains("up to 100 statements that write default.moves");
    Connection brief = connect("transaction.max-duration=1s");
    sql(brief, "BEGIN");
    await()
        .untilAsserted(
            () ->
                assertThat(catchThrowable(() -> query(brief, "SELECT 1")))
                    .isNotNull()
                    .hasMessageContaining("transaction.max-duration"));
  }

  @Test
  void aBatchIsOneStatement() throws SQLException {
    Connection strict = connect("transaction.max-writes-per-table=1");
    strict.setAutoCommit(false);
    try (PreparedStatement insert = strict.prepareStatement("INSERT INTO wallets VALUES (?, 1)")) {
      for (int owner = 100; owner < 400; owner++) {
        insert.setInt(1, owner);
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).hasSize(300).containsOnly(1);
    }
    assertThat(failure(strict, "DELETE FROM wallets")).contains("transaction.max-writes-per-table");
    strict.commit();
    assertThat(query("SELECT COUNT(*) FROM wallets")).containsExactly("304");
  }

  @Test
  void aTransactionOutlastsTheRetention() throws Exception {
    Connection slow = connect("transaction.conflicts=row");
    sql(slow, "BEGIN; UPDATE wallets SET cents = 1 WHERE owner = 1");
    sql(
        "UPDATE wallets SET cents = 2 WHERE owner = 2; UPDATE wallets SET cents = 3 WHERE owner ="
            + " 17");
    Publisher publisher = new Publisher(Timeline.open(storage()), TestWriter.HASTY);
    new Expiry(publisher).expireBefore(Long.MAX_VALUE);
    assertThat(new Pins(storage()).list()).hasSize(1);
    sql(slow, "COMMIT");
    assertThat(query("SELECT SUM(cents) FROM wallets")).containsExactly("1006");
  }
}

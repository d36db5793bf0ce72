package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.internal.timeline.Pins;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireTest extends ServerTest {
  private static final String ENDLESS =
      "WITH d AS (SELECT owner FROM wallets UNION ALL VALUES (3), (4), (5), (6), (7), (8), (9),"
          + " (10)), k AS (SELECT 1 FROM d a, d b, d c) SELECT %s FROM k a, k b, k c, k d";

  @ParameterizedTest
  @ValueSource(strings = {"prepareThreshold=0", "prepareThreshold=-1", "preferQueryMode=simple"})
  void valuesComeBackAsTheyWereSent(String mode) throws SQLException {
    Connection db = connect(mode);
    run(
        db,
        "CREATE TABLE t (id INT PRIMARY KEY, b BOOLEAN, h SMALLINT, n BIGINT, d DECIMAL(30, 10), r"
            + " FLOAT, f DOUBLE, s STRING, y BYTES, day DATE, t TIME, ts TIMESTAMP, tz"
            + " TIMESTAMPTZ)");
    List<Object> values =
        List.of(
            1,
            true,
            (short) -2,
            Long.MIN_VALUE,
            new BigDecimal("-12345678901234567890.0000000001"),
            0.1f,
            1e-300,
            "é '\\ 😀; END; $1",
            new byte[] {0, -1, '\\'},
            LocalDate.of(1999, 12, 31),
            LocalTime.of(23, 59, 59, 123_000_000),
            LocalDateTime.of(1969, 12, 31, 23, 59, 59, 999_999_000),
            OffsetDateTime.parse("2026-01-31T12:00:00.000001Z"));
    PreparedStatement insert =
        db.prepareStatement("INSERT INTO t VALUES (?" + ", ?".repeat(values.size() - 1) + ")");
    for (int i = 0; i < values.size(); i++) {
      insert.setObject(i + 1, values.get(i));
    }
    assertThat(insert.executeUpdate()).isOne();
    PreparedStatement select = db.prepareStatement("SELECT * FROM t WHERE id = ?");
    select.setInt(1, 1);
    ResultSet row = select.executeQuery();
    assertThat(row.next()).isTrue();
    for (int i = 0; i < values.size(); i++) {
      assertThat(row.getObject(i + 1, values.get(i).getClass())).isEqualTo(values.get(i));
    }
    assertThat(row.getMetaData().getScale(5)).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepareThreshold=0", "prepareThreshold=-1"})
  void nestedValuesAreArraysOrJson(String mode) throws SQLException {
    Connection db = connect(mode);
    PreparedStatement query =
        db.prepareStatement(
            "SELECT ARRAY['a,\"b', NULL, 'null', ''], MAP['k', ARRAY[1.50]], ARRAY[ARRAY[1]],"
                + " count(*) FROM wallets WHERE owner = ANY (?)");
    query.setArray(1, db.createArrayOf("int8", new Long[] {2L, 3L}));
    ResultSet row = query.executeQuery();
    assertThat(row.next()).isTrue();
    assertThat((String[]) row.getArray(1).getArray()).containsExactly("a,\"b", null, "null", "");
    assertThat(List.of(row.getString(2), row.getString(3), row.getString(4)))
        .containsExactly("{\"k\":[1.50]}", "[[1]]", "1");
  }

  @Test
  void aBlockThatTheDriverCutsIntoPiecesIsStillAtomic() throws SQLException {
    Connection db = connect();
    PreparedStatement block =
        db.prepareStatement(
            "BEGIN ATOMIC UPDATE wallets SET cents = cents + ? WHERE owner = 2; IF ? > 0 THEN"
                + " UPDATE wallets SET cents = cents - ? WHERE owner = 1; END IF; END");
    for (int round = 0; round < 8; round++) {
      for (int parameter = 1; parameter <= 3; parameter++) {
        block.setLong(parameter, 150);
      }
      if (round < 6) {
        block.execute();
      } else {
        assertThat(failure(block::execute)).startsWith("23514");
      }
    }
    assertThat(run(db, "BEGIN ATOMIC SELECT cents FROM wallets ORDER BY owner; END"))
        .containsExactly("100", "1900");
  }

  @ParameterizedTest
  @ValueSource(strings = {"preferQueryMode=extended", "preferQueryMode=simple"})
  void thePiecesOfABlockNeverCommitOneByOne(String mode) throws SQLException {
    Connection db = connect(mode);
    assertThat(failure(() -> run(db, "BEGIN ATOMIC DELETE FROM wallets WHERE owner = 1")))
        .contains("no END");
    assertThat(failure(() -> run(db, "DELETE FROM wallets WHERE owner = 2")))
        .contains("Send END or ROLLBACK");
    assertThat(failure(() -> run(db, "END"))).contains("Nothing of this atomic block");
    assertThat(run(db, "SELECT count(*) FROM wallets")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"preferQueryMode=extended", "preferQueryMode=simple"})
  void statementsThatComeTogetherFailTogether(String mode) throws SQLException {
    Connection db = connect(mode);
    assertThat(
            failure(() -> run(db, "UPDATE wallets SET cents = 5; UPDATE wallets SET cents = -1")))
        .startsWith("23514");
    assertThat(embedded("SELECT sum(cents) FROM wallets")).containsExactly("2000");
    run(db, "UPDATE wallets SET cents = 5; UPDATE wallets SET cents = cents + 1");
    assertThat(embedded("SELECT sum(cents) FROM wallets")).containsExactly("12");
  }

  @Test
  void aTransactionThatLosesAConflictCanRunAgain() throws SQLException {
    Connection db = connect();
    db.setAutoCommit(false);
    run(db, "UPDATE wallets SET cents = cents + 1 WHERE owner = 1");
    run(connect(), "UPDATE wallets SET cents = cents + 10 WHERE owner = 1");
    assertThat(failure(db::commit)).startsWith("40001");
    run(db, "UPDATE wallets SET cents = cents + 1 WHERE owner = 1");
    db.commit();
    assertThat(embedded("SELECT cents FROM wallets WHERE owner = 1")).containsExactly("1011");
  }

  @Test
  void aSavepointUndoesOnlyWhatItCan() throws SQLException {
    Connection db = connect();
    run(
        db,
        "BEGIN; SAVEPOINT first; DELETE FROM wallets; ROLLBACK TO first; DELETE FROM wallets WHERE"
            + " owner = 1; SAVEPOINT s");
    assertThat(failure(() -> run(db, "SELECT nothing"))).startsWith("42000");
    assertThat(failure(() -> run(db, "SELECT 1"))).startsWith("25P02");
    assertThat(run(db, "ROLLBACK TO s; SELECT owner FROM wallets")).containsExactly("2");
    assertThat(failure(() -> run(db, "DELETE FROM wallets; ROLLBACK TO s"))).startsWith("0A000");
    run(db, "COMMIT");
    assertThat(embedded("SELECT count(*) FROM wallets")).containsExactly("2");
  }

  @Test
  void onlyDdlThatCanLoseNothingRunsInATransaction() throws SQLException {
    Connection db = connect();
    db.setAutoCommit(false);
    Statement create = db.createStatement();
    create.execute("CREATE TABLE t (x INT)");
    assertThat(create.getWarnings().getMessage()).contains("ROLLBACK does not undo it");
    assertThat(failure(() -> run(db, "DROP TABLE wallets"))).startsWith("25000");
    db.rollback();
    assertThat(failure(() -> run(db, "DELETE FROM wallets; CREATE TABLE u (x INT)")))
        .startsWith("25000");
    db.rollback();
    db.setReadOnly(true);
    assertThat(failure(() -> run(db, "DELETE FROM wallets"))).startsWith("25006");
    assertThat(embedded("SELECT count(*) FROM wallets")).containsExactly("2");
  }

  @Test
  void settingsOfBothKindsHold() throws SQLException {
    embedded("CREATE SCHEMA bank; CREATE TABLE bank.t (x INT)");
    Connection db = connect("currentSchema=bank", "options=-c%20TimeZone=Asia/Kolkata");
    assertThat(
            run(
                db,
                "SELECT current_schema(), TIMESTAMPTZ '2026-01-01 00:00:00Z', count(*) FROM t; SET"
                    + " TIME ZONE 'UTC'; SHOW timezone; SET transaction.conflicts = row"))
        .containsExactly("bank|2026-01-01 05:30:00+05:30|0", "UTC");
    assertThat(failure(() -> run(db, "SET datestyle = 'German'"))).startsWith("22023");
    assertThat(failure(() -> run(db, "SET role = admin"))).startsWith("42704");
  }

  @Test
  void whatIsRespeltForDriversLeavesUsersQueriesAlone() throws SQLException {
    embedded("CREATE TABLE pg_policy AS SELECT 1 AS pg_enum");
    assertThat(
            run(
                connect(),
                "SELECT 1 / 2::numeric = 0.5, '-1.25'::numeric, 'a\\b' LIKE 'a\\b', pg_enum FROM"
                    + " pg_policy"))
        .containsExactly("t|-1.25|t|1");
  }

  @Test
  void aPreparedStatementNoticesThatItsColumnsHaveChanged() throws SQLException {
    PreparedStatement query =
        connect("prepareThreshold=1").prepareStatement("SELECT * FROM wallets");
    for (int use = 0; use < 3; use++) {
      assertThat(lines(query.executeQuery())).hasSize(2);
    }
    embedded("ALTER TABLE wallets ADD COLUMN note STRING");
    assertThat(failure(query::executeQuery)).startsWith("0A000");
  }

  @Test
  void rowsStreamFromAResultThatNeverEnds() throws SQLException {
    Connection db = connect();
    db.setAutoCommit(false);
    Statement statement = db.createStatement();
    statement.setFetchSize(100);
    ResultSet rows = statement.executeQuery(ENDLESS.formatted("1"));
    for (int row = 0; row < 1000; row++) {
      assertThat(rows.next()).isTrue();
    }
    db.rollback();
  }

  @Test
  void aStatementStopsWhenItIsCancelledOrOverdue() throws SQLException {
    Connection db = connect();
    Statement statement = db.createStatement();
    statement.setQueryTimeout(1);
    assertThat(failure(() -> statement.execute(ENDLESS.formatted("count(*)"))))
        .startsWith("57014")
        .contains("cancelled");
    assertThat(
            failure(() -> run(db, "SET statement_timeout = 50; " + ENDLESS.formatted("count(*)"))))
        .startsWith("57014")
        .contains("statement_timeout");
  }

  @Test
  void aConnectionThatDiesFreesItsPinsAndItsSession() throws Exception {
    try (RawClient client = RawClient.loggedIn(server.sqlPort())) {
      client.query("BEGIN; DELETE FROM wallets WHERE owner = 1; " + ENDLESS.formatted("count(*)"));
      await().until(() -> !new Pins(storage()).list().isEmpty());
    }
    await().until(() -> metric("lockstep_sql_connections") == 0);
    assertThat(new Pins(storage()).list()).isEmpty();
    assertThat(embedded("SELECT count(*) FROM wallets")).containsExactly("2");
  }

  @Test
  void theDriverListsTablesColumnsAndKeys() throws SQLException {
    embedded(
        "CREATE TABLE t (a VARCHAR(5) COMMENT 'why', b DECIMAL(7, 2) DEFAULT 1, c ARRAY<INT>,"
            + " PRIMARY KEY (b, a)); CREATE VIEW v AS SELECT 1 AS one");
    DatabaseMetaData catalog = connect().getMetaData();
    assertThat(lines(catalog.getSchemas(), "TABLE_SCHEM")).contains("default", "sys");
    assertThat(
            lines(
                catalog.getTables(null, "default", "%", new String[] {"TABLE", "VIEW"}),
                "TABLE_NAME",
                "TABLE_TYPE"))
        .containsExactly("t|TABLE", "wallets|TABLE", "v|VIEW");
    assertThat(
            lines(
                catalog.getColumns(null, "default", "t", "%"),
                "COLUMN_NAME",
                "TYPE_NAME",
                "COLUMN_SIZE",
                "IS_NULLABLE",
                "COLUMN_DEF",
                "REMARKS"))
        .containsExactly(
            "a|varchar|5|NO|null|why", "b|numeric|7|NO|1|null", "c|_int4|10|YES|null|null");
    assertThat(lines(catalog.getPrimaryKeys(null, "default", "t"), "COLUMN_NAME", "KEY_SEQ"))
        .containsExactly("b|1", "a|2");
  }
}

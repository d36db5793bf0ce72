package dev.lockstep.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.util.Calendar;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JdbcTest extends SqlTest {
  @Test
  void parametersAndResultsKeepEveryDigit() throws SQLException {
    sql(
        "CREATE TABLE t (at TIMESTAMP(9) PRIMARY KEY, zoned TIMESTAMP_LTZ, n DECIMAL(38, 10), b"
            + " BYTES, day DATE, big BIGINT)");
    Timestamp at = Timestamp.valueOf("2026-01-31 12:00:00.123456789");
    Calendar tokyo = Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo"));
    Timestamp zoned = Timestamp.from(Instant.parse("2026-01-31T12:00:00.000001Z"));
    BigDecimal n = new BigDecimal("1234567890123456789012345678.0123456789");
    try (PreparedStatement insert =
            db.prepareStatement("INSERT INTO t VALUES (?, ?, ?, ?, ?, ? + 1)");
        PreparedStatement select =
            db.prepareStatement("SELECT * FROM t WHERE at = ? AND zoned = ? LIMIT ?")) {
      insert.setTimestamp(1, at, tokyo);
      insert.setTimestamp(2, zoned, tokyo);
      insert.setBigDecimal(3, n);
      insert.setBytes(4, new byte[] {0, -1});
      insert.setNull(5, Types.DATE);
      assertThatThrownBy(insert::execute).hasMessageContaining("Parameter 6");
      insert.setLong(6, 1L << 40);
      assertThat(insert.executeUpdate()).isEqualTo(1);

      select.setTimestamp(1, at, tokyo);
      select.setTimestamp(2, zoned, tokyo);
      select.setInt(3, 1);
      ResultSet rows = select.executeQuery();
      assertThat(rows.next()).isTrue();
      assertThat(
              List.of(
                  rows.getTimestamp("AT", tokyo),
                  rows.getObject(2),
                  rows.getObject(3),
                  rows.getObject(6, Long.class)))
          .containsExactly(at, zoned, n, (1L << 40) + 1);
      assertThat(rows.getBytes(4)).containsExactly(0, -1);
      assertThat(rows.getDate(5)).isNull();
      assertThat(rows.wasNull()).isTrue();
      assertThatThrownBy(() -> rows.getInt(6)).hasMessageContaining("out of range");
      assertThat(rows.getMetaData().getScale(3)).isEqualTo(10);
    }
  }

  @Test
  void withoutAutoCommitNothingShowsBeforeTheCommit() throws SQLException {
    openWallets();
    Connection manual = connect();
    manual.setAutoCommit(false);
    try (Statement reading = manual.createStatement();
        PreparedStatement raise =
            manual.prepareStatement("UPDATE wallets SET cents = cents + ? WHERE owner = ?")) {
      for (ResultSet rows = reading.executeQuery("SELECT owner FROM wallets"); rows.next(); ) {
        raise.setInt(1, 1);
        raise.setLong(2, rows.getLong(1));
        assertThat(raise.executeUpdate()).isEqualTo(1);
      }
    }
    assertThat(query("SELECT SUM(cents) FROM wallets")).containsExactly("4000");
    manual.commit();
    sql(manual, "DELETE FROM wallets");
    manual.rollback();
    sql(manual, "DELETE FROM wallets");
    manual.close();
    assertThat(query("SELECT SUM(cents) FROM wallets")).containsExactly("4004");
  }

  @Test
  void aBatchTakesEffectWholeOrNotAtAll() throws SQLException {
    openWallets();
    try (Statement batch = db.createStatement();
        PreparedStatement withdraw =
            db.prepareStatement("UPDATE wallets SET cents = cents - ? WHERE owner = 1")) {
      batch.addBatch("DELETE FROM wallets WHERE owner > 2");
      batch.addBatch("INSERT INTO wallets VALUES (17, 5)");
      assertThat(batch.executeBatch()).containsExactly(2, 1);
      for (int cents : List.of(600, 600)) {
        withdraw.setInt(1, cents);
        withdraw.addBatch();
      }
      assertThatThrownBy(withdraw::executeBatch)
          .isInstanceOfSatisfying(
              BatchUpdateException.class, e -> assertThat(e.getSQLState()).isEqualTo("23514"));
    }
    assertThat(query("SELECT SUM(cents) FROM wallets")).containsExactly("2005");
  }

  @Test
  void toolsCanBrowse() throws SQLException {
    openWallets();
    sql("CREATE VIEW v AS SELECT owner FROM wallets");
    DatabaseMetaData metadata = db.getMetaData();
    assertThat(lines(metadata.getSchemas())).containsExactly("default|null", "sys|null");
    assertThat(lines(metadata.getTables(null, "default", "%", new String[] {"TABLE", "VIEW"})))
        .map(line -> line.split("\\|")[2])
        .containsExactly("moves", "wallets", "v");
    assertThat(lines(metadata.getColumns(null, null, "WALL_TS", "c%")))
        .singleElement()
        .asString()
        .startsWith("null|default|wallets|cents|-5|BIGINT|19|");
    assertThat(lines(metadata.getPrimaryKeys(null, "default", "wallets")))
        .containsExactly("null|default|wallets|owner|1|wallets_pkey");
    assertThat(lines(metadata.getTypeInfo())).anyMatch(line -> line.startsWith("DECIMAL|3|38|"));
    assertThat(lines(metadata.getImportedKeys(null, "default", "wallets"))).isEmpty();
    assertThat(metadata.supportsTransactions()).isTrue();
  }

  @Test
  void aQueryStopsAtItsTimeout() throws SQLException {
    openWallets();
    try (Statement endless = db.createStatement()) {
      endless.setQueryTimeout(1);
      String tables = IntStream.range(0, 24).mapToObj(i -> "wallets w" + i).collect(joining(", "));
      assertThatThrownBy(() -> endless.executeQuery("SELECT COUNT(*) FROM " + tables))
          .hasMessageContaining("query timeout");
    }
  }

  @Test
  void aBadOptionIsNamed() {
    assertThatThrownBy(() -> connect("transaction.conflict=row"))
        .isInstanceOf(SQLException.class)
        .hasMessageContaining("Did you mean 'transaction.conflicts'?");
  }
}

package dev.lockstep.e2e.soak;

import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** Books transfers in two lake tables, through the server's SQL. */
final class Tellers {
  static final TableName DEBIT = TableName.parse("ledger.debit");
  static final TableName CREDIT = TableName.parse("ledger.credit");
  static final String TABLES =
      """
      CREATE SCHEMA ledger;
      CREATE TABLE ledger.debit (id INT PRIMARY KEY, cents BIGINT);
      CREATE TABLE ledger.credit (id INT PRIMARY KEY, cents BIGINT);
      INSERT INTO ledger.debit VALUES (0, 0), (1, 0), (2, 0);
      INSERT INTO ledger.credit VALUES (0, 0), (1, 0), (2, 0)
      """;

  /** Each transfer is of one cent. One whose answer was lost may have landed. */
  final AtomicLong sent = new AtomicLong();

  final AtomicLong acknowledged = new AtomicLong();
  volatile String lastFailure = "";

  private final int port;

  Tellers(int port) {
    this.port = port;
  }

  void transfer(Random random) {
    try (Connection connection = connect()) {
      sent.incrementAndGet();
      Sql.execute(
          connection,
          "BEGIN ATOMIC UPDATE ledger.debit SET cents = cents + 1 WHERE id = %d; UPDATE ledger.credit SET cents = cents + 1 WHERE id = %d; END"
              .formatted(random.nextInt(3), random.nextInt(3)));
      acknowledged.incrementAndGet();
    } catch (SQLException e) {
      lastFailure = e.toString();
    }
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:%d/lockstep?user=teller&preferQueryMode=simple"
            .formatted(port));
  }
}

package dev.lockstep.mysql.internal;

import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * The prepared XA transactions of one moment, on MariaDB and MySQL 5.7. There one loses its table
 * locks with its session, and its commit is counted a moment before it is visible. No query tells
 * whether one is committing, so that is ruled out by watching it stay prepared.
 */
record InDoubt(Set<String> xids) {
  private static final int LOOKS = 50;
  private static final Duration PAUSE = Duration.ofMillis(10);

  /** None on MySQL 8, where they keep their locks and only an administrator may list them. */
  static InDoubt on(Connection connection, Flavor flavor) throws SQLException {
    return new InDoubt(flavor.isMySql(80_000) ? Set.of() : list(connection));
  }

  /** Waits half a second at most for them to end, and returns those that have not. */
  InDoubt lingering(Connection connection) throws SQLException {
    Set<String> left = new HashSet<>(xids);
    for (int look = 0; look < LOOKS && !left.isEmpty(); look++) {
      LockSupport.parkNanos(PAUSE.toNanos());
      left.retainAll(list(connection));
    }
    return new InDoubt(left);
  }

  /** Whether none of them has been committing so far. */
  boolean allLinger(Connection connection) throws SQLException {
    return lingering(connection).equals(this);
  }

  private static Set<String> list(Connection connection) throws SQLException {
    return Set.copyOf(
        Sql.query(connection, "XA RECOVER", row -> HexFormat.of().formatHex(row.getBytes("data"))));
  }
}

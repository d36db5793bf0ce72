package dev.lockstep.mysql.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Opens a snapshot, and finds out which of a table's transactions it has, since MySQL does not say.
 * That takes a moment in which either nobody writes the table, or nobody commits at all.
 */
record ConsistentSnapshot(MySqlServer server, Flavor flavor, Connection reader) {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration TURN = Duration.ofSeconds(1);
  private static final int LOCK_WAIT_TIMEOUT = 1205;

  /** A pipeline that is paused or cut off must not keep the application's writers waiting. */
  private static final int LONGEST_HOLD_SECONDS = 2;

  /** Begins the reader's transaction, and returns the GTIDs. */
  String begin(SourceTable table) throws SQLException {
    boolean lockable = flavor.cascadesTakeLocks() || table.fingerprint().foreignKeys().isEmpty();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted()) {
      Optional<String> gtids = lockable ? underLock(table) : Optional.empty();
      if (gtids.isEmpty()) {
        gtids = flavor.mariaDb() ? Optional.of(atReportedPosition()) : betweenCommits();
      }
      if (gtids.isPresent()) {
        return gtids.get();
      }
    }
    throw new SQLException(
        ("A load of %s needs a moment with no commit on the server, or no writer in the table, and"
                + " found none in %d seconds. It goes on trying; a replica may be quieter")
            .formatted(table.name(), PATIENCE.toSeconds()));
  }

  /**
   * Writers overtake a read lock that waits, so it delays none, and may never be granted. Holding
   * one while waiting for a second could deadlock, which the server ends by failing the writer.
   */
  private Optional<String> underLock(SourceTable table) throws SQLException {
    try (Connection locker = server.connect()) {
      Sql.execute(
          locker,
          "SET lock_wait_timeout = %d, wait_timeout = %d"
              .formatted(TURN.toSeconds(), LONGEST_HOLD_SECONDS));
      Sql.execute(locker, "LOCK TABLES %s READ".formatted(Sql.identifier(table.name())));
      String gtids = flavor.mark(locker);
      open();
      // This fails if the server has ended the session, and the lock with it.
      Sql.execute(locker, "UNLOCK TABLES");
      return Optional.of(gtids);
    } catch (SQLException e) {
      if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** A transaction owns its GTID from before it is visible until the GTID counts as executed. */
  private Optional<String> betweenCommits() throws SQLException {
    long end = System.nanoTime() + TURN.toNanos();
    while (System.nanoTime() - end < 0) {
      String before = global("gtid_executed");
      open();
      if (global("gtid_owned").isEmpty() && global("gtid_executed").equals(before)) {
        return Optional.of(new Gtids(before).toString());
      }
    }
    return Optional.empty();
  }

  /** The second choice, since MariaDB counts an XA COMMIT a moment before that is visible. */
  private String atReportedPosition() throws SQLException {
    open();
    List<String> position = Flavor.snapshotPosition(reader);
    return requireNonNull(
        Sql.value(
            reader,
            "SELECT BINLOG_GTID_POS(?, ?)",
            position.get(0),
            Long.valueOf(position.get(1))));
  }

  private void open() throws SQLException {
    Sql.execute(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  private String global(String variable) throws SQLException {
    return Sql.firstRow(reader, "SELECT @@global." + variable).get(0);
  }
}

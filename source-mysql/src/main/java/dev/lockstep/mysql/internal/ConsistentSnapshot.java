package dev.lockstep.mysql.internal;

import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/**
 * Opens a snapshot, and finds out which of a table's transactions it has, since MySQL does not say.
 * That takes a moment in which either nobody writes the table, or nobody commits at all.
 *
 * <p>MariaDB's {@code binlog_snapshot_position} would say, but a session may be given that of
 * another that asks at the same time.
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
        gtids = betweenCommits();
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
      InDoubt unlocked = InDoubt.on(locker, flavor).lingering(locker);
      String gtids = flavor.mark(locker);
      open();
      // This fails if the server has ended the session, and the lock with it.
      Sql.execute(locker, "UNLOCK TABLES");
      return keepIf(unlocked.allLinger(locker), gtids);
    } catch (SQLException e) {
      if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private Optional<String> betweenCommits() throws SQLException {
    long end = System.nanoTime() + TURN.toNanos();
    Optional<String> found = Optional.empty();
    while (found.isEmpty() && System.nanoTime() - end < 0) {
      String gtids = flavor.mark(reader);
      InDoubt prepared = InDoubt.on(reader, flavor);
      open();
      found = keepIf(flavor.hasShownNoMoreThan(reader, gtids) && prepared.allLinger(reader), gtids);
    }
    return found;
  }

  /** Ends the open snapshot unless it is known to have exactly these transactions. */
  private Optional<String> keepIf(boolean exact, String gtids) throws SQLException {
    if (!exact) {
      Sql.execute(reader, "COMMIT");
    }
    return exact ? Optional.of(gtids) : Optional.empty();
  }

  private void open() throws SQLException {
    Sql.execute(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }
}

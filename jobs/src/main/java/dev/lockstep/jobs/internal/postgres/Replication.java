package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.postgresql.replication.LogSequenceNumber;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server's side of a pipeline: its settings, the slot and the publication. */
public final class Replication {
  private static final Logger LOG = LoggerFactory.getLogger(Replication.class);
  private static final int OLDEST_SERVER = 12;

  /** How long the sender of a pipeline that just died may take to let go of the slot. */
  private static final Duration SLOT_PATIENCE = Duration.ofSeconds(3);

  private record Slot(boolean fits, boolean lost, int activePid, long confirmed) {}

  /**
   * Where a load begins.
   *
   * @param tables as they were once published
   */
  public record Start(List<SourceTable> tables, long position) {}

  private final Connection connection;
  private final PostgresSettings settings;
  private final Publication publication;

  public Replication(Connection connection, PostgresSettings settings) {
    this.connection = connection;
    this.settings = settings;
    this.publication = new Publication(connection, settings);
  }

  /** Checks all that a pipeline needs, and returns its tables. Changes nothing. */
  public List<SourceTable> check() throws SQLException, IOException {
    checkServer();
    List<SourceTable> tables = new Catalog(connection, settings).tables();
    checkSlot();
    publication.check(tables);
    return tables;
  }

  /**
   * Makes the publication and the slot, and returns where to start in the log. Every transaction is
   * then either visible to reads that begin afterwards, or sent from that position on, or both.
   */
  public Start prepare() throws SQLException, IOException {
    publication.ensure(check());
    List<SourceTable> tables = new Catalog(connection, settings).tables();
    // Creating a slot waits for running transactions, however long they take.
    Sql.execute(connection, "SET lock_timeout = 0");
    connection.setNetworkTimeout(Runnable::run, 0);
    if (slot().filter(Slot::lost).isPresent()) {
      Sql.value(connection, "SELECT pg_drop_replication_slot(?)::text", settings.slot());
    }
    if (slot().isEmpty()) {
      Sql.value(
          connection, "SELECT pg_create_logical_replication_slot(?, 'pgoutput')", settings.slot());
    }
    // A change that was made before its table was published would not be sent.
    outwaitRunningTransactions();
    long start = mark();
    // A commit reaches the log a moment before other sessions see it.
    outwaitRunningTransactions();
    return new Start(tables, start);
  }

  /** Writes to the log, and returns a position that is past every commit that was visible. */
  public long mark() throws SQLException {
    return LogSequenceNumber.valueOf(
            Sql.value(connection, "SELECT pg_logical_emit_message(true, 'lockstep', '')"))
        .asLong();
  }

  /** The server would start later than asked without a word, so this is checked first. */
  void requireLogFrom(long position) throws SQLException {
    Slot slot =
        slot()
            .filter(found -> !found.lost)
            .orElseThrow(
                () ->
                    new LockstepException(
                        "The replication slot '%s' is gone or was invalidated, and with it the changes since the last checkpoint. To go on, %s"
                            .formatted(settings.slot(), Cures.RELOAD)));
    long end =
        LogSequenceNumber.valueOf(Sql.value(connection, "SELECT pg_current_wal_lsn()")).asLong();
    if (slot.confirmed > position || position > end) {
      throw new LockstepException(
          "The replication slot '%s' cannot go on from %s, where this job's state stands: something else has read from it, or the state or the server was set back. To go on, %s"
              .formatted(
                  settings.slot(), LogSequenceNumber.valueOf(position).asString(), Cures.RELOAD));
    }
  }

  private void checkServer() throws SQLException {
    int version = connection.getMetaData().getDatabaseMajorVersion();
    require(
        version >= OLDEST_SERVER,
        "is version %d. Upgrade it to %d or later.".formatted(version, OLDEST_SERVER));
    String level = Sql.value(connection, "SHOW wal_level");
    require(
        level.equals("logical"),
        "has wal_level = %s. Run ALTER SYSTEM SET wal_level = logical, and restart the server."
            .formatted(level));
    require(
        Sql.value(connection, "SELECT pg_is_in_recovery()").equals("f"),
        "is a standby. Point the pipeline at the primary.");
    try {
      settings.database().connectForReplication().close();
    } catch (SQLException e) {
      require(
          !"42501".equals(e.getSQLState()),
          "does not let this user replicate. Run ALTER ROLE %s REPLICATION."
              .formatted(Sql.identifier(settings.database().user())));
      throw e;
    }
  }

  private void checkSlot() throws SQLException, IOException {
    long deadline = System.nanoTime() + SLOT_PATIENCE.toNanos();
    Optional<Slot> slot = slot();
    while (slot.isPresent() && slot.get().activePid != 0 && System.nanoTime() - deadline < 0) {
      pause();
      slot = slot();
    }
    if (slot.isEmpty()) {
      require(
          Sql.value(
                  connection,
                  "SELECT count(*) < current_setting('max_replication_slots')::int FROM"
                      + " pg_replication_slots")
              .equals("t"),
          "has no free replication slot. Drop one that is unused, or raise max_replication_slots.");
      return;
    }
    require(
        slot.get().fits,
        "has a slot '%s' for another database or plugin. Choose another slot.name."
            .formatted(settings.slot()));
    require(
        slot.get().activePid == 0,
        "has the slot '%s' in use by its process %d. Stop what reads from it, or choose another slot.name."
            .formatted(settings.slot(), slot.get().activePid));
  }

  private Optional<Slot> slot() throws SQLException {
    return Sql.query(
            connection,
            """
            SELECT plugin = 'pgoutput' AND database = current_database(),
                   to_jsonb(s) ->> 'wal_status' = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' <> '',
                   active_pid, coalesce(confirmed_flush_lsn, '0/0')
            FROM pg_replication_slots s WHERE slot_name = ?
            """,
            row ->
                new Slot(
                    row.getBoolean(1),
                    row.getBoolean(2),
                    row.getInt(3),
                    LogSequenceNumber.valueOf(row.getString(4)).asLong()),
            settings.slot())
        .stream()
        .findFirst();
  }

  private void outwaitRunningTransactions() throws SQLException, IOException {
    long fence = Long.parseLong(Sql.value(connection, "SELECT txid_current()"));
    LOG.info("Waiting for the source's transactions before {} to end.", fence);
    while (Long.parseLong(
            Sql.value(connection, "SELECT txid_snapshot_xmin(txid_current_snapshot())"))
        <= fence) {
      pause();
    }
  }

  private static void pause() throws InterruptedIOException {
    try {
      Thread.sleep(20);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for PostgreSQL");
    }
  }

  private void require(boolean met, String otherwise) {
    if (!met) {
      throw new LockstepException("PostgreSQL at %s %s".formatted(settings.database(), otherwise));
    }
  }
}

package dev.lockstep.jobs.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.lockstep.jobs.internal.database.ChangeLog;
import dev.lockstep.jobs.internal.database.Subscriber;
import dev.lockstep.sink.internal.Failures;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The transactions of a replication slot, in commit order. The server sends one only once it has
 * committed, so it is passed on as it arrives, and its size does not matter.
 */
final class LogStream implements ChangeLog {
  private static final long POSTGRES_EPOCH_MILLIS =
      Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
  private static final long LOOK_IF_MOVED_MILLIS = 50;
  private static final long LOOK_ANYWAY_MILLIS = 1000;

  /** A transaction's first message: where its commit record starts, its time, and its id. */
  private record Begin(long commit, long micros, int id) {}

  private final Connection connection;
  private final PGReplicationStream stream;
  private final CatalogWatch watch;
  private final LogDecoder decoder;
  private final Map<String, Boolean> within = new HashMap<>();
  private @Nullable Begin begun;
  private long position;
  private long time;

  private LogStream(
      Connection connection,
      PGReplicationStream stream,
      CatalogWatch watch,
      LogDecoder decoder,
      long position) {
    this.connection = connection;
    this.stream = stream;
    this.watch = watch;
    this.decoder = decoder;
    this.position = position;
  }

  /** Starts with the first transaction that commits at or after a position. */
  static LogStream open(Postgres source, long position, Subscriber subscriber)
      throws SQLException, IOException {
    Connection plain = source.server().connect();
    Connection connection = null;
    try {
      new Replication(plain, source).requireLogFrom(position);
      CatalogWatch watch = new CatalogWatch(source, subscriber, plain);
      watch.look();
      connection = source.server().connectForReplication();
      PGReplicationStream stream =
          connection
              .unwrap(PGConnection.class)
              .getReplicationAPI()
              .replicationStream()
              .logical()
              .withSlotName(source.slot())
              .withStartPosition(LogSequenceNumber.valueOf(position))
              .withSlotOption("proto_version", 1)
              .withSlotOption("publication_names", new Publications(plain, source).names())
              .withStatusInterval(1, TimeUnit.SECONDS)
              // Left on, the driver would confirm positions that no checkpoint holds.
              .withAutomaticFlush(false)
              .start();
      return new LogStream(connection, stream, watch, new LogDecoder(subscriber, watch), position);
    } catch (SQLException | IOException | RuntimeException e) {
      Failures.closeAll(plain, connection);
      throw e;
    }
  }

  @Override
  public boolean poll() throws SQLException, IOException, InterruptedException {
    if (begun == null) {
      // Waits for up to a millisecond, where a blocking read could not be interrupted.
      ByteBuffer message = stream.readPending();
      if (message == null) {
        idle();
        return false;
      }
      message.get();
      begun = new Begin(message.getLong(), message.getLong(), message.getInt());
      within.clear();
    }
    if (!watch.hasSeen(begun.id)) {
      return false;
    }
    watch.reach(begun.commit);
    position = Math.max(position, passOn(begun.id));
    watch.reach(position);
    time = POSTGRES_EPOCH_MILLIS + begun.micros / 1000;
    begun = null;
    return true;
  }

  @Override
  public String position() {
    return Lsn.text(position);
  }

  @Override
  public long time() {
    return time;
  }

  @Override
  public boolean hasReached(String wanted) {
    return position >= Lsn.parse(wanted);
  }

  @Override
  public boolean isWithin(String seen) {
    Begin current = requireNonNull(begun);
    return within.computeIfAbsent(
        seen,
        text ->
            text.contains(":")
                ? Visibility.parse(text).sees(current.id)
                : current.commit < Lsn.parse(text));
  }

  @Override
  public void confirm(String durable) throws SQLException {
    stream.setFlushedLSN(LogSequenceNumber.valueOf(durable));
    stream.setAppliedLSN(LogSequenceNumber.valueOf(durable));
    stream.forceUpdateStatus();
  }

  /**
   * Drops the connection, since ending the stream in good order would read all that is under way.
   */
  @Override
  public void close() throws SQLException {
    try (watch) {
      connection.abort(Runnable::run);
    }
  }

  /**
   * Between transactions, a keepalive tells how far the server has looked. DDL may lie before that.
   */
  private void idle() throws SQLException, IOException {
    long scanned = Math.max(position, stream.getLastReceiveLSN().asLong());
    if (watch.lookAfter(scanned > position ? LOOK_IF_MOVED_MILLIS : LOOK_ANYWAY_MILLIS)) {
      position = scanned;
      watch.reach(position);
    }
  }

  /** Returns where the log goes on after the transaction. */
  private long passOn(int transaction) throws SQLException, IOException, InterruptedException {
    while (true) {
      ByteBuffer message = stream.readPending();
      if (message != null) {
        char kind = (char) message.get();
        if (kind == 'C') {
          return message.getLong(message.position() + Byte.BYTES + Long.BYTES);
        }
        decoder.decode(kind, message, transaction);
      } else if (Thread.interrupted()) {
        throw new InterruptedException();
      } else if (stream.isClosed()) {
        throw new SQLException("The log ended inside a transaction", "08006");
      }
    }
  }
}

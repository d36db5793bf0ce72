package dev.lockstep.postgres.internal;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Subscriptions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The transactions of a replication slot, in commit order. The server sends one only once it has
 * committed, so it is passed on as it arrives, and its size does not matter.
 */
final class LogStream implements LogReader {
  private static final long POSTGRES_EPOCH_MILLIS =
      Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
  private static final long LOOK_IF_MOVED_MILLIS = 50;
  private static final long LOOK_ANYWAY_MILLIS = 1000;

  private final PostgresServer server;
  private final String slot;
  private final String publications;
  private final Subscriptions subscriptions;
  private final CatalogWatch watch;
  private final SenderWatch sender;
  private final LogDecoder decoder;
  private volatile Connection connection;
  private PGReplicationStream stream;
  private History history;
  private History.@Nullable Transaction begun;

  /** The oldest look whose end of the log has not been reached. */
  private CatalogWatch.@Nullable Look probe;

  private long position;
  private long time;

  private LogStream(
      Postgres source,
      long position,
      History history,
      Subscriptions subscriptions,
      Connection plain,
      Connection replication)
      throws SQLException {
    this.server = source.server();
    this.position = position;
    this.history = history;
    this.subscriptions = subscriptions;
    this.connection = replication;
    slot = source.slot();
    publications = new Publications(plain, source).names();
    watch = new CatalogWatch(source, subscriptions, plain, publications);
    decoder = new LogDecoder(subscriptions, watch);
    sender = new SenderWatch(plain);
    stream = startAt(history.last().commit());
  }

  /** Starts with the first transaction that commits at or after a position. */
  static LogStream open(
      Postgres source, long position, @Nullable History read, Subscriptions subscriptions)
      throws SQLException, IOException {
    Connection plain = source.server().connect();
    Connection replication = null;
    try {
      replication = source.server().connectForReplication();
      History history =
          History.of(
              replication, read == null ? new History.Transaction(position, 0, 0) : read.last());
      if (read != null) {
        read.requireIn(history, replication, position, source);
      }
      Slots slots = new Slots(plain, source);
      long confirmed = slots.requireLogFrom(position);
      slots.allowFailover(replication);
      LogStream log = new LogStream(source, position, history, subscriptions, plain, replication);
      if (!log.readsAgain(confirmed)) {
        throw History.forked(source);
      }
      if (read != null && read.timeline() != history.timeline()) {
        subscriptions.reloadCopies();
      }
      return log;
    } catch (SQLException | IOException | RuntimeException e) {
      Connection opened = replication;
      IOUtils.closeAllQuietly(plain, opened == null ? null : () -> opened.abort(Runnable::run));
      throw e;
    }
  }

  @Override
  public boolean poll() throws IOException, InterruptedException {
    try {
      watch.lookAtNewTables();
      return next();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public String position() {
    return Lsn.text(position);
  }

  @Override
  public String witness() {
    return history.toString();
  }

  @Override
  public long time() {
    return time;
  }

  @Override
  public void confirm(String durable) throws IOException {
    stream.setFlushedLSN(LogSequenceNumber.valueOf(durable));
    stream.setAppliedLSN(LogSequenceNumber.valueOf(durable));
    try {
      stream.forceUpdateStatus();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public OptionalLong retainedBytes() {
    return OptionalLong.of(watch.last().retainedBytes());
  }

  /**
   * Drops the connection, since ending the stream in good order would read all that is under way.
   */
  @Override
  public void close() {
    IOUtils.closeAllQuietly(() -> connection.abort(Runnable::run), watch);
  }

  /**
   * Reads up to the position what the slot still has of the log before it. Returns whether that is
   * just the last transaction of the history: a restored server has none there, or others.
   */
  private boolean readsAgain(long confirmed) throws SQLException, InterruptedIOException {
    History.Transaction last = history.last();
    boolean awaited = last.id() != 0 && last.commit() >= confirmed;
    try {
      while (begun == null
          && confirmed < position
          && stream.getLastReceiveLSN().asLong() < position) {
        ByteBuffer message = stream.readPending();
        if (message == null) {
          requireSender();
          continue;
        }
        History.Transaction next = transactionOf(message);
        if (next.commit() >= position) {
          begun = next;
        } else if (awaited && next.equals(last)) {
          // The decoder follows no table yet, and only learns how the log describes them.
          passOn(next.id());
          awaited = false;
        } else {
          return false;
        }
      }
      return !awaited;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for PostgreSQL");
    }
  }

  private PGReplicationStream startAt(long commit) throws SQLException {
    PGConnection replication = connection.unwrap(PGConnection.class);
    sender.watch(replication.getBackendPID());
    return replication
        .getReplicationAPI()
        .replicationStream()
        .logical()
        .withSlotName(slot)
        .withStartPosition(LogSequenceNumber.valueOf(commit))
        .withSlotOption("proto_version", 1)
        .withSlotOption("publication_names", publications)
        .withStatusInterval(1, TimeUnit.SECONDS)
        // Left on, the driver would confirm positions that no commit holds.
        .withAutomaticFlush(false)
        .start();
  }

  /** Has a new sender begin the same transaction. */
  private void renewSender(History.Transaction transaction)
      throws SQLException, InterruptedException {
    connection.abort(Runnable::run);
    sender.end();
    connection = server.connectForReplication();
    stream = startAt(transaction.commit());
    ByteBuffer message;
    while ((message = stream.readPending()) == null) {
      requireSender();
    }
    if (!transactionOf(message).equals(transaction)) {
      throw new SQLException("The log has gone on with another transaction", "57000");
    }
  }

  private static History.Transaction transactionOf(ByteBuffer begin) {
    begin.get();
    return new History.Transaction(begin.getLong(), begin.getLong(), begin.getInt());
  }

  private void requireSender() throws SQLException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    if (stream.isClosed()) {
      throw new SQLException("The log has ended early", "08006");
    }
    sender.requireAlive();
  }

  private boolean next() throws SQLException, InterruptedException {
    if (begun == null) {
      // Waits for up to a millisecond, where a blocking read could not be interrupted.
      ByteBuffer message = stream.readPending();
      if (message == null) {
        idle();
        return false;
      }
      begun = transactionOf(message);
    }
    History.Transaction transaction = begun;
    if (!watch.hasSeen(transaction)) {
      return false;
    }
    if (watch.cache.renewsAt(transaction.commit())) {
      renewSender(transaction);
    }
    watch.reach(transaction.commit());
    subscriptions.begin(
        new LogEvent.Begin(
            transaction::isWithin,
            1000 * POSTGRES_EPOCH_MILLIS + transaction.micros(),
            () -> Integer.toUnsignedString(transaction.id())));
    decoder.begin();
    position = Math.max(position, passOn(transaction.id()));
    watch.reach(position);
    time = Math.max(time, POSTGRES_EPOCH_MILLIS + transaction.micros() / 1000);
    history = history.after(transaction);
    begun = null;
    sender.heard();
    return true;
  }

  /**
   * Between transactions, a keepalive tells how far the server has looked. DDL may lie before that.
   */
  private void idle() throws SQLException {
    long scanned = Math.max(position, stream.getLastReceiveLSN().asLong());
    if (watch.lookAfter(scanned > position ? LOOK_IF_MOVED_MILLIS : LOOK_ANYWAY_MILLIS)) {
      if (scanned > position) {
        sender.heard();
      }
      position = scanned;
      watch.reach(position);
    }
    if (probe != null && position >= probe.end()) {
      time = Math.max(time, probe.time());
      probe = null;
    }
    if (position >= watch.last().end()) {
      time = Math.max(time, watch.last().time());
      sender.heard();
    } else {
      probe = probe != null ? probe : watch.last();
      sender.requireAlive();
    }
  }

  /** Returns where the log goes on after the transaction. */
  private long passOn(int transaction) throws SQLException, InterruptedException {
    for (boolean heard = true; ; ) {
      ByteBuffer message = stream.readPending();
      if (message != null) {
        heard = true;
        char kind = (char) message.get();
        if (kind == 'C') {
          return message.getLong(message.position() + Byte.BYTES + Long.BYTES);
        }
        decoder.decode(kind, message, transaction);
      } else if (heard) {
        heard = false;
        sender.heard();
      } else {
        requireSender();
      }
    }
  }
}

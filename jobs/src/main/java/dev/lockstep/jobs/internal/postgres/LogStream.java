package dev.lockstep.jobs.internal.postgres;

import dev.lockstep.sink.Change;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The transactions of a replication slot, in commit order. The server sends one only once it has
 * committed, so it is passed on as it arrives, and its size does not matter.
 */
public final class LogStream implements AutoCloseable {
  private final Connection connection;
  private final PGReplicationStream stream;
  private final LogDecoder decoder;
  private long position;

  private LogStream(
      Connection connection, PGReplicationStream stream, LogDecoder decoder, long position) {
    this.connection = connection;
    this.stream = stream;
    this.decoder = decoder;
    this.position = position;
  }

  /** Starts with the first transaction that commits at or after a position. */
  public static LogStream open(PostgresSettings settings, List<SourceTable> tables, long position)
      throws SQLException {
    Connection connection = settings.database().connectForReplication();
    try (Connection plain = settings.database().connect()) {
      new Replication(plain, settings).requireLogFrom(position);
      PGReplicationStream stream =
          connection
              .unwrap(PGConnection.class)
              .getReplicationAPI()
              .replicationStream()
              .logical()
              .withSlotName(settings.slot())
              .withStartPosition(LogSequenceNumber.valueOf(position))
              .withSlotOption("proto_version", 1)
              .withSlotOption("publication_names", Sql.identifier(settings.publication()))
              .withStatusInterval(1, TimeUnit.SECONDS)
              // Left on, the driver would confirm positions that no checkpoint holds.
              .withAutomaticFlush(false)
              .start();
      return new LogStream(
          connection, stream, new LogDecoder(tables, settings.tableOptions()), position);
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  /** Every transaction that committed before this position has been emitted, and no other. */
  public long position() {
    return position;
  }

  /** Emits one whole transaction if one has begun to arrive. Returns whether it did. */
  public boolean emitTransaction(Consumer<Change> out) throws SQLException, InterruptedException {
    do {
      // Waits for up to a millisecond, where a blocking read could not be interrupted.
      ByteBuffer message = stream.readPending();
      if (message != null) {
        decoder.decode(message, out);
      } else if (!decoder.inTransaction()) {
        // Between transactions, a keepalive tells how far the server has looked.
        position = Math.max(position, stream.getLastReceiveLSN().asLong());
        return false;
      } else if (Thread.interrupted()) {
        throw new InterruptedException();
      } else if (stream.isClosed()) {
        throw new SQLException("The log ended inside a transaction", "08006");
      }
    } while (decoder.inTransaction());
    position = Math.max(position, decoder.lastCommitEnd());
    return true;
  }

  /** Lets the server forget the log before a position. */
  public void confirm(long durable) throws SQLException {
    stream.setFlushedLSN(LogSequenceNumber.valueOf(durable));
    stream.setAppliedLSN(LogSequenceNumber.valueOf(durable));
    stream.forceUpdateStatus();
  }

  /**
   * Drops the connection, since ending the stream in good order would read all that is under way.
   */
  @Override
  public void close() throws SQLException {
    connection.abort(Runnable::run);
  }
}

package dev.lockstep.mysql.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.lockstep.table.internal.parquet.ZstdLibrary;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The events of a replication connection. The library logs in and asks for the log, on a thread of
 * its own. Events are taken from it undecoded, since it cannot tell all dates and times apart.
 */
final class BinlogStream implements AutoCloseable {
  private static final int MOST_QUEUED_BYTES = 4 << 20;
  private static final int BYTES_PER_EVENT = 64;
  private static final int HEARTBEAT_MILLIS = 5_000;
  private static final int SILENCE_MILLIS = 60_000;
  private static final int LONGEST_STALL_SECONDS = 3600;
  private static final int COMPRESSION_FIELD = 2;
  private static final BinlogEvent END = new BinlogEvent(EventType.STOP, new byte[0]);

  /** Kept, since a logger that nothing refers to forgets its level. */
  private static final java.util.logging.Logger LIBRARY_LOG =
      java.util.logging.Logger.getLogger("com.github.shyiko.mysql");

  private final BlockingQueue<BinlogEvent> queue = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(MOST_QUEUED_BYTES);
  private final Socket socket = new Socket();
  private final Thread thread;
  private volatile @Nullable Exception failure;

  /** Room that is given back in one piece, since each piece wakes the receiving thread. */
  private int freed;

  /** {@code start} tells the client where to begin. */
  BinlogStream(MySql source, Connection session, Consumer<BinaryLogClient> start)
      throws SQLException, IOException {
    LIBRARY_LOG.setLevel(java.util.logging.Level.SEVERE);
    MySqlServer server = source.server();
    BinaryLogClient client =
        new BinaryLogClient(
            server.host(),
            server.port(),
            server.user(),
            server.driver().getOrDefault("password", ""));
    socket.setSoTimeout(SILENCE_MILLIS);
    client.setSocketFactory(() -> socket);
    client.setServerId(source.serverId());
    client.setKeepAlive(false);
    client.setConnectTimeout(SILENCE_MILLIS);
    client.setHeartbeatInterval(HEARTBEAT_MILLIS);
    client.setNetWriteTimeout(LONGEST_STALL_SECONDS);
    client.setEventDeserializer(new Intake());
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient failed, Exception cause) {
            fail(cause);
          }
        });
    Tls.configure(client, server, session);
    start.accept(client);
    thread = new Thread(() -> receive(client), "lockstep-binlog");
    thread.setDaemon(true);
    thread.start();
  }

  /** From the start of one file to the log's present end. */
  static BinlogStream ofFile(MySql source, Connection session, String name)
      throws SQLException, IOException {
    return new BinlogStream(
        source,
        session,
        client -> {
          client.setBlocking(false);
          client.setBinlogFilename(name);
        });
  }

  /** Null if none has come. */
  @Nullable BinlogEvent poll() throws SQLException {
    BinlogEvent event = queue.poll();
    return event == null ? null : accept(event);
  }

  BinlogEvent take() throws SQLException, InterruptedException {
    return accept(queue.take());
  }

  /** For a client that does not wait for new events. Null after the last. */
  @Nullable BinlogEvent next() throws SQLException, InterruptedException {
    BinlogEvent event = queue.take();
    return event.equals(END) && failure == null ? null : accept(event);
  }

  @Override
  public void close() throws IOException {
    thread.interrupt();
    socket.close();
  }

  private BinlogEvent accept(BinlogEvent event) throws SQLException {
    if (event.equals(END)) {
      Exception cause =
          requireNonNullElse(failure, new EOFException("The server closed the connection"));
      throw cause instanceof ServerException reply
          ? new SQLException(reply.getMessage(), reply.getSqlState(), reply.getErrorCode(), reply)
          : new SQLException(cause.getMessage(), "08006", cause);
    }
    freed += weightOf(event);
    if (freed >= MOST_QUEUED_BYTES / 2 || queue.isEmpty()) {
      room.release(freed);
      freed = 0;
    }
    return event;
  }

  private void receive(BinaryLogClient client) {
    try {
      client.connect();
    } catch (IOException | RuntimeException e) {
      fail(e);
    } finally {
      queue.add(END);
    }
  }

  private void fail(Exception cause) {
    if (failure == null) {
      failure = cause;
    }
  }

  private static int weightOf(BinlogEvent event) {
    return Math.min(MOST_QUEUED_BYTES, BYTES_PER_EVENT + event.body().length);
  }

  /** Queues each event, and gives the library a blank in its place. */
  private final class Intake extends EventDeserializer {
    private final BinlogEvent.Reader reader = new BinlogEvent.Reader();

    @Override
    public Event nextEvent(com.github.shyiko.mysql.binlog.io.ByteArrayInputStream in)
        throws EOFException {
      try {
        BinlogEvent event = requireNonNull(reader.next(in));
        if (event.type() == EventType.TRANSACTION_PAYLOAD) {
          unpack(event.body(), event.end());
        } else {
          put(event);
        }
      } catch (IOException | InterruptedException | RuntimeException e) {
        fail(e);
        // After any other exception the library would go on with the next event.
        throw new EOFException();
      }
      EventHeaderV4 blank = new EventHeaderV4();
      blank.setEventType(EventType.HEARTBEAT);
      return new Event(blank, null);
    }

    /** A compressed transaction: fields of a type, a length and a value, then its events. */
    private void unpack(byte[] payload, long end) throws IOException, InterruptedException {
      Bytes fields = new Bytes(payload);
      boolean compressed = true;
      for (long type = fields.packed(); type != 0; type = fields.packed()) {
        Bytes value = new Bytes(fields.take((int) fields.packed()));
        compressed = type == COMPRESSION_FIELD ? value.packed() == 0 : compressed;
      }
      InputStream rest =
          new java.io.ByteArrayInputStream(payload, fields.position(), payload.length);
      ZstdLibrary.load();
      BinlogEvent.Reader inner = new BinlogEvent.Reader();
      try (InputStream events = compressed ? new ZstdInputStream(rest) : rest) {
        for (BinlogEvent event = inner.next(events); event != null; event = inner.next(events)) {
          put(
              new BinlogEvent(
                  event.type(), event.body(), event.time(), event.server(), end, event.flags()));
        }
      }
    }

    private void put(BinlogEvent event) throws InterruptedException {
      room.acquire(weightOf(event));
      queue.add(event);
    }
  }
}

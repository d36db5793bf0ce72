package dev.lockstep.mysql.internal;

import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.zip.InflaterInputStream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * An event of the binary log, without its checksum.
 *
 * @param time in seconds since 1970
 * @param end where its file goes on after it, if that is known
 */
record BinlogEvent(EventType type, byte[] body, long time, long server, long end, int flags) {
  private static final int HEADER_BYTES = 19;
  private static final int CRC32 = 1;
  private static final int THREAD_SPECIFIC = 0x4;

  // The flags of MariaDB's GTID event.
  private static final int STANDALONE = 1;
  private static final int GROUP_COMMIT = 2;
  private static final int XA_PREPARED = 64;
  private static final int XA_COMPLETED = 128;

  /** By their codes, the kinds that MariaDB may compress. */
  private static final Map<Integer, EventType> COMPRESSED =
      Map.of(
          165,
          EventType.QUERY,
          166,
          EventType.WRITE_ROWS,
          167,
          EventType.UPDATE_ROWS,
          168,
          EventType.DELETE_ROWS);

  BinlogEvent(EventType type, byte[] body) {
    this(type, body, 0, 0, 0, 0);
  }

  /** Reads events one after another. A log's first event tells whether they end in a checksum. */
  static final class Reader {
    private boolean checksums;

    /** Null at the end. */
    @Nullable BinlogEvent next(InputStream in) throws IOException {
      byte[] header = in.readNBytes(HEADER_BYTES);
      if (header.length == 0) {
        return null;
      }
      Bytes fields = new Bytes(requireAll(header, HEADER_BYTES));
      long time = fields.little(Integer.BYTES);
      int code = fields.integer(1);
      long server = fields.little(Integer.BYTES);
      int length = fields.integer(Integer.BYTES) - HEADER_BYTES;
      EventType plain = COMPRESSED.get(code);
      EventType type =
          plain != null
              ? plain
              : requireNonNullElse(EventType.byEventNumber(code), EventType.UNKNOWN);
      byte[] body = requireAll(in.readNBytes(length), length);
      if (type == EventType.FORMAT_DESCRIPTION) {
        checksums = body[length - Integer.BYTES - 1] == CRC32;
      }
      // The server makes these up as it sends, and may do so before it has told of checksums.
      boolean madeUp =
          type == EventType.FORMAT_DESCRIPTION
              || type == EventType.ROTATE
              || type == EventType.HEARTBEAT
              || type == EventType.HEARTBEAT_V2;
      if ((checksums || madeUp) && hasChecksum(header, body)) {
        body = Arrays.copyOf(body, length - Integer.BYTES);
      } else if (checksums && !madeUp) {
        throw new IOException("An event of the binary log fails its checksum");
      }
      return new BinlogEvent(
          type,
          plain == null ? body : inflated(plain, body),
          time,
          server,
          fields.little(Integer.BYTES),
          fields.integer(Short.BYTES));
    }

    private static boolean hasChecksum(byte[] header, byte[] body) {
      int length = body.length - Integer.BYTES;
      java.util.zip.CRC32 crc = new java.util.zip.CRC32();
      crc.update(header);
      crc.update(body, 0, Math.max(0, length));
      return length >= 0 && crc.getValue() == new Bytes(body, length).little(Integer.BYTES);
    }

    /**
     * Only the statement or the rows are compressed. A byte before them tells how long their length
     * is.
     */
    private static byte[] inflated(EventType type, byte[] body) throws IOException {
      Bytes in = new Bytes(body, Long.BYTES);
      if (type == EventType.QUERY) {
        int database = in.integer(1);
        in.skip(Short.BYTES);
        in.skip(in.integer(Short.BYTES) + database + 1);
      } else {
        int bitmap = ((int) in.packed() + 7) / Byte.SIZE;
        in.skip(type == EventType.UPDATE_ROWS ? 2 * bitmap : bitmap);
      }
      byte[] head = Arrays.copyOf(body, in.position());
      in.skip(in.integer(1) & 7);
      try (InputStream rest =
          new InflaterInputStream(new java.io.ByteArrayInputStream(in.rest()))) {
        return ArrayUtils.addAll(head, rest.readAllBytes());
      }
    }

    private static byte[] requireAll(byte[] read, int length) throws EOFException {
      if (read.length < length) {
        throw new EOFException("The binary log ended inside an event");
      }
      return read;
    }
  }

  /** Whether its statement may have been about a temporary table. */
  boolean isThreadSpecific() {
    return (flags & THREAD_SPECIFIC) != 0;
  }

  /** The transaction that this event begins, if it does. */
  @Nullable Start start() throws IOException {
    var in = new com.github.shyiko.mysql.binlog.io.ByteArrayInputStream(body);
    if (type == EventType.GTID) {
      GtidEventData data = new GtidEventDataDeserializer().deserialize(in);
      return startOf(data.getMySqlGtid(), data.getImmediateCommitTimestamp());
    }
    if (type == EventType.GTID_TAGGED) {
      GtidTaggedEventData data = new GtidTaggedEventDataDeserializer().deserialize(in);
      return startOf(data.getMySqlGtid(), data.getImmediateCommitTimestamp());
    }
    return type == EventType.MARIADB_GTID ? mariaDbStart() : null;
  }

  /**
   * The start of a transaction.
   *
   * @param gtid absent on MariaDB
   * @param micros when it committed, in microseconds since 1970
   * @param begins whether it stands for BEGIN
   * @param xa the id of the XA transaction that it starts, if it does
   */
  record Start(
      Gtids alone, @Nullable MySqlGtid gtid, long micros, boolean begins, @Nullable String xa) {}

  /** MySQL 5.7 has only the header's time. */
  private Start startOf(MySqlGtid gtid, long micros) {
    return new Start(Gtids.of(gtid), gtid, micros > 0 ? micros : time * 1_000_000, false, null);
  }

  private Start mariaDbStart() {
    Bytes in = new Bytes(body);
    long sequence = in.little(Long.BYTES);
    Gtids alone = new Gtids(in.little(Integer.BYTES) + "-" + server + "-" + sequence);
    int kind = in.integer(1);
    String xa = null;
    if ((kind & XA_PREPARED) != 0) {
      in.skip((kind & GROUP_COMMIT) != 0 ? Long.BYTES : 0);
      long format = in.little(Integer.BYTES);
      int global = in.integer(1);
      int branch = in.integer(1);
      xa =
          "X'"
              + HexFormat.of().formatHex(in.take(global))
              + "',X'"
              + HexFormat.of().formatHex(in.take(branch))
              + "',"
              + format;
    }
    return new Start(alone, null, time * 1_000_000, (kind & (STANDALONE | XA_COMPLETED)) == 0, xa);
  }
}

package dev.lockstep.source.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.index.DiskQueue;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.table.TableName;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * One table's changes that cannot be applied yet, in their order: row events and {@link Action}s.
 */
final class Spool {
  /** Of its transaction, only the time is kept. */
  record Entry(LogEvent.Begin transaction, Object change) {}

  private enum Kind {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE,
    ACTION
  }

  private final TableName table;
  private final DiskQueue queue;

  Spool(TableName table, Store store) {
    this.table = table;
    this.queue = new DiskQueue(store);
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  void add(LogEvent.Begin transaction, Object change) {
    byte[] time = ByteBuffer.allocate(Long.BYTES).putLong(transaction.micros()).array();
    if (change instanceof LogEvent.Insert insert) {
      add(time, Kind.INSERT, null, insert.row(), null);
    } else if (change instanceof LogEvent.Update update) {
      BitSet omitted = update.omitted();
      add(
          time,
          Kind.UPDATE,
          update.before(),
          update.after(),
          omitted == null ? null : omitted.toByteArray());
    } else if (change instanceof LogEvent.Delete delete) {
      add(time, Kind.DELETE, delete.row(), null, null);
    } else if (change instanceof Action action) {
      add(time, Kind.ACTION, action.before(), action.after(), new byte[] {(byte) action.key()});
    } else {
      add(time, Kind.TRUNCATE, null, null, null);
    }
  }

  Entry remove() {
    byte[] @Nullable [] parts = Tuples.unpack(queue.remove());
    return new Entry(
        LogEvent.Begin.at(ByteBuffer.wrap(requireNonNull(parts[4])).getLong()), changeOf(parts));
  }

  private Object changeOf(byte[] @Nullable [] parts) {
    byte[] @Nullable [] before = parts[1] == null ? null : Tuples.unpack(parts[1]);
    byte[] @Nullable [] after = parts[2] == null ? null : Tuples.unpack(parts[2]);
    byte[] detail = parts[3];
    return switch (Kind.valueOf(new String(requireNonNull(parts[0]), UTF_8))) {
      case INSERT -> new LogEvent.Insert(table, requireNonNull(after));
      case UPDATE ->
          new LogEvent.Update(
              table, before, requireNonNull(after), detail == null ? null : BitSet.valueOf(detail));
      case DELETE -> new LogEvent.Delete(table, requireNonNull(before));
      case TRUNCATE -> new LogEvent.Truncated(table);
      case ACTION ->
          new Action(Byte.toUnsignedInt(requireNonNull(detail)[0]), requireNonNull(before), after);
    };
  }

  void drop() {
    queue.drop();
  }

  private void add(
      byte[] time,
      Kind kind,
      byte @Nullable [] @Nullable [] before,
      byte @Nullable [] @Nullable [] after,
      byte @Nullable [] detail) {
    queue.add(
        Tuples.pack(
            kind.name().getBytes(UTF_8),
            before == null ? null : Tuples.pack(before),
            after == null ? null : Tuples.pack(after),
            detail,
            time));
  }
}

package dev.lockstep.jobs.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.sink.Change;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.row.ByteSink;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/** Turns the messages of pgoutput, protocol version 1, into changes. */
final class LogDecoder {
  private static final Instant POSTGRES_EPOCH = Instant.parse("2000-01-01T00:00:00Z");

  /** By oid. A publication that a user made may send other tables too. */
  private final Map<Long, RowEmitter> tables;

  private boolean inTransaction;
  private long lastCommitEnd;

  LogDecoder(List<SourceTable> tables, Options tableOptions) {
    this.tables =
        tables.stream()
            .collect(toMap(SourceTable::oid, table -> new RowEmitter(table, tableOptions)));
  }

  boolean inTransaction() {
    return inTransaction;
  }

  /** Where the log goes on after the last transaction that was decoded. */
  long lastCommitEnd() {
    return lastCommitEnd;
  }

  void decode(ByteBuffer message, Consumer<Change> out) {
    char kind = (char) message.get();
    switch (kind) {
      case 'B' -> inTransaction = true;
      case 'C' -> commit(message, out);
      case 'R' -> table(message).ifPresent(table -> checkRelation(table.table(), message));
      case 'I', 'U', 'D' -> table(message).ifPresent(table -> change(table, message, out));
      case 'T' -> truncate(message, out);
      case 'O', 'Y' -> {
        // An origin's name, or a type's: neither changes a row.
      }
      default ->
          throw new LockstepException(
              "PostgreSQL sent a log message of the unknown kind '%s'. Upgrade Lockstep."
                  .formatted(kind));
    }
  }

  private Optional<RowEmitter> table(ByteBuffer message) {
    return Optional.ofNullable(tables.get(Integer.toUnsignedLong(message.getInt())));
  }

  private void commit(ByteBuffer message, Consumer<Change> out) {
    message.get(); // flags
    message.getLong(); // where the commit record starts
    lastCommitEnd = message.getLong();
    out.accept(
        Change.position(
            LogSequenceNumber.valueOf(lastCommitEnd).asString(),
            POSTGRES_EPOCH.plus(message.getLong(), ChronoUnit.MICROS)));
    inTransaction = false;
  }

  private void truncate(ByteBuffer message, Consumer<Change> out) {
    int count = message.getInt();
    message.get(); // whether it cascaded or restarted sequences
    for (int i = 0; i < count; i++) {
      table(message).ifPresent(table -> table.emitTruncate(out));
    }
  }

  /** An old row (K: its key, O: all of it), a new one (N), or both. */
  private static void change(RowEmitter table, ByteBuffer message, Consumer<Change> out) {
    byte[] @Nullable [] nothing = new byte[table.table().columns().size()][];
    if (message.get() == 'N') {
      table.emit(RowKind.INSERT, tuple(table.table(), message, nothing), out);
      return;
    }
    byte[] @Nullable [] before = tuple(table.table(), message, nothing);
    if (!message.hasRemaining()) {
      table.emit(RowKind.DELETE, before, out);
      return;
    }
    message.get();
    byte[] @Nullable [] after = tuple(table.table(), message, before);
    if (!table.haveSameKey(before, after)) {
      table.emit(RowKind.DELETE, before, out);
    }
    table.emit(RowKind.INSERT, after, out);
  }

  /** A large value that an update left alone (u) is not sent again, but the old row may have it. */
  private static byte[] @Nullable [] tuple(
      SourceTable table, ByteBuffer message, byte[] @Nullable [] before) {
    byte[] @Nullable [] values = new byte[message.getShort()][];
    for (int i = 0; i < values.length; i++) {
      byte kind = message.get();
      if (kind == 't') {
        byte[] text = new byte[message.getInt()];
        message.get(text);
        values[i] = text;
      } else if (kind == 'u') {
        values[i] = before[i];
        if (values[i] == null) {
          throw new LockstepException(
              "An update of source table %s left the large value of column '%s' out of the log. Run ALTER TABLE %s REPLICA IDENTITY FULL, then %s"
                  .formatted(
                      table.name(),
                      table.columns().get(i).name(),
                      Sql.identifier(table.name()),
                      Cures.RELOAD));
        }
      }
    }
    return values;
  }

  /** The server describes a table before its first row, and again after each change to it. */
  private static void checkRelation(SourceTable table, ByteBuffer message) {
    if (!table.name().equals(new TableName(string(message), string(message)))) {
      throw CatalogWatch.changed(table.name(), "was renamed");
    }
    boolean logsWholeRows = message.get() == 'f';
    if (message.getShort() != table.columns().size()) {
      throw CatalogWatch.changed(table.name(), "has gained or lost a column");
    }
    for (SourceTable.Column column : table.columns()) {
      boolean inKey = (message.get() & 1) != 0;
      if (!string(message).equals(column.name())
          || Integer.toUnsignedLong(message.getInt()) != column.typeOid()
          || message.getInt() != column.typeModifier()
          || (!logsWholeRows && inKey != table.key().contains(column.name()))) {
        throw CatalogWatch.changed(
            table.name(),
            "has changed the name, type or key of its column '%s'".formatted(column.name()));
      }
    }
  }

  private static String string(ByteBuffer message) {
    ByteSink text = new ByteSink();
    for (byte next = message.get(); next != 0; next = message.get()) {
      text.putByte(next);
    }
    return new String(text.array(), 0, text.length(), UTF_8);
  }
}

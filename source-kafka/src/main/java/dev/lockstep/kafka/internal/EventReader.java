package dev.lockstep.kafka.internal;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads the records that are laid out like one example. */
final class EventReader {
  /** Debezium puts it on the insert that ends a change of key. */
  private static final String OLD_KEY = "__debezium.oldkey";

  private static final Set<String> PARTS = Set.of("before", "after", "source", "transaction");

  /** The fields of {@code source} that tell whose event it is. */
  private static final Set<String> OWNER = Set.of("connector", "name", "db", "schema", "table");

  final Layout layout;
  private final @Nullable Placeholders placeholders;
  private final Stencil value;
  private final @Nullable Stencil key;

  // The gaps of the value. A row's is that of its first cell.
  private final int before;
  private final int after;
  private final int op;
  private final int snapshot;
  private final int file;
  private final int change;
  private final int offset;
  private final int row;
  private final int sourceMillis;
  private final int sourceMicros;
  private final int millis;
  private final int nanos;
  private final int transaction;
  private final int ordinal;

  /**
   * @throws IllegalArgumentException if the example's rows are not those of the layout
   */
  EventReader(ConsumerRecord<byte[], byte[]> example, Layout layout, Placeholders placeholders)
      throws IOException {
    this.layout = layout;
    this.placeholders = Layout.MYSQL.contains(layout.connector()) ? null : placeholders;
    value = new Stencil(example.value(), EventReader::varies);
    key = example.key() == null ? null : new Stencil(example.key(), path -> true);
    before = gapOfRow("before");
    after = gapOfRow("after");
    op = value.gap("op");
    snapshot = value.firstGap("source", "snapshot");
    file = value.firstGap("source", "file", "rs_id", "commit_lsn");
    change = value.firstGap("source", "change_lsn");
    offset = value.firstGap("source", "lsn", "pos", "scn");
    row = value.firstGap("source", "row", "event_serial_no", "ssn");
    sourceMillis = value.firstGap("source", "ts_ms");
    sourceMicros = value.firstGap("source", "ts_us");
    millis = value.gap("ts_ms");
    nanos = value.gap("ts_ns");
    transaction = value.firstGap("transaction", "id");
    ordinal = value.firstGap("transaction", "data_collection_order");
  }

  /** Null if the record is laid out otherwise. */
  @Nullable Event read(ConsumerRecord<byte[], byte[]> record) throws IOException {
    if (!value.fits(record.value())
        || !(key == null ? record.key() == null : record.key() != null && key.fits(record.key()))) {
      return null;
    }
    String marker = value.text(snapshot);
    byte[] @Nullable [] next = rowAt(after);
    Event.Op kind = opOf(record, marker, next);
    if ((kind == Event.Op.DELETE ? before : after) == Stencil.ABSENT && kind != Event.Op.TRUNCATE) {
      throw Envelope.refusal(
          record,
          "lacks its row. Have the database log the keys of deleted rows, and take transforms that"
              + " drop fields off the connector.");
    }
    boolean mayOmit = kind == Event.Op.UPDATE || kind == Event.Op.REKEY;
    boolean isRead = kind == Event.Op.SNAPSHOT || kind == Event.Op.INCREMENTAL;
    return new Event(
        layout.table(),
        new Event.Change(
            kind,
            layout,
            rowAt(before),
            next,
            mayOmit && placeholders != null ? placeholders.remove(next) : null),
        new Event.Origin(
            new Place(
                change == Stencil.ABSENT ? value.text(file) : value.text(file) + value.text(change),
                value.count(offset),
                value.count(row)),
            value.isNull(sourceMicros)
                ? value.count(sourceMillis) * 1000
                : value.count(sourceMicros),
            value.isNull(nanos) ? value.count(millis) * 1_000_000 : value.count(nanos),
            markerOf(marker)),
        isRead || value.isNull(transaction) ? null : Transaction.idOf(value.text(transaction)),
        value.count(ordinal),
        new Event.Slot(record.partition(), record.offset(), record.timestamp()));
  }

  private static boolean varies(List<String> path) {
    return path.size() == 1
        ? !PARTS.contains(path.get(0))
        : !(path.get(0).equals("source") && OWNER.contains(path.get(1)));
  }

  private int gapOfRow(String part) {
    List<String> names = value.namesIn(part);
    checkArgument(
        names.isEmpty() || names.equals(Lists.transform(layout.fields(), Layout.Field::name)));
    return names.isEmpty() ? Stencil.ABSENT : value.gap(part, names.get(0));
  }

  private byte[] @Nullable [] rowAt(int gap) throws IOException {
    if (gap == Stencil.ABSENT) {
      return Event.Change.NO_ROW;
    }
    List<Layout.Field> fields = layout.fields();
    byte[] @Nullable [] cells = new byte[fields.size()][];
    for (int i = 0; i < cells.length; i++) {
      cells[i] = value.cell(gap + i, fields.get(i).encoding());
    }
    return cells;
  }

  private Event.Op opOf(
      ConsumerRecord<byte[], byte[]> record, String marker, byte[] @Nullable [] next)
      throws IOException {
    return switch (value.text(op)) {
      case "c" ->
          placeholders != null
                  && placeholders.areIn(next)
                  && record.headers().lastHeader(OLD_KEY) != null
              ? Event.Op.REKEY
              : Event.Op.CREATE;
      case "u" -> Event.Op.UPDATE;
      case "d" -> Event.Op.DELETE;
      case "t" -> Event.Op.TRUNCATE;
      case "r" -> marker.equals("incremental") ? Event.Op.INCREMENTAL : Event.Op.SNAPSHOT;
      default ->
          throw Envelope.refusal(
              record, "has an 'op' that is not known. Leave its table out with tables.exclude.");
    };
  }

  private static Event.Marker markerOf(String snapshot) {
    return switch (snapshot) {
      case "first", "first_in_data_collection" -> Event.Marker.FIRST_OF_TABLE;
      case "last_in_data_collection" -> Event.Marker.LAST_OF_TABLE;
      case "last" -> Event.Marker.LAST;
      default -> Event.Marker.NONE;
    };
  }
}

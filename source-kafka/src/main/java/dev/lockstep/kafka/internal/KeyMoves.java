package dev.lockstep.kafka.internal;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Passes on one table's changes in a transaction where a row gets another key and Debezium leaves a
 * large value out. That value is the one which the transaction gave the row earlier, or else the
 * one which the lake has under the row's first key.
 */
final class KeyMoves {
  /** Each may cost a read of the lake. */
  static final int MOST = 2000;

  /**
   * A row that will move.
   *
   * @param origin its key before the transaction
   * @param values by column, those that the transaction has set
   */
  private record Row(List<ByteBuffer> origin, Map<String, byte @Nullable []> values) {
    Row(List<ByteBuffer> origin) {
      this(origin, new HashMap<>());
    }
  }

  private final Set<List<ByteBuffer>> leaving = new HashSet<>();
  private final Map<List<ByteBuffer>, Row> rows = new HashMap<>();
  private @Nullable Row deleted;

  KeyMoves(Iterable<Event> events) {
    Event previous = null;
    for (Event event : events) {
      if (event.op() == Event.Op.REKEY
          && previous != null
          && previous.op() == Event.Op.DELETE
          && leaving.size() <= MOST) {
        leaving.add(keyOf(previous.change(), previous.change().before()));
      }
      previous = event;
    }
  }

  boolean areTooMany() {
    return leaving.size() > MOST;
  }

  void pass(Event.Change change, Outlet outlet) {
    Row left = deleted;
    deleted = null;
    if (change.op() == Event.Op.TRUNCATE) {
      rows.clear();
    } else if (change.op() == Event.Op.DELETE) {
      List<ByteBuffer> key = keyOf(change, change.before());
      deleted = Objects.requireNonNullElseGet(rows.remove(key), () -> new Row(key));
    } else {
      List<ByteBuffer> key = keyOf(change, change.after());
      boolean moves = change.op() == Event.Op.REKEY && left != null;
      Row row = moves ? requireNonNull(left) : rows.getOrDefault(key, new Row(key));
      BitSet omitted = Objects.requireNonNullElseGet(change.omitted(), BitSet::new);
      remember(row, change, omitted);
      if (leaving.contains(key)) {
        rows.put(key, row);
      }
      if (moves) {
        move(row, change, outlet);
        return;
      }
    }
    outlet.change(change);
  }

  private static void remember(Row row, Event.Change change, BitSet omitted) {
    for (int i = omitted.nextClearBit(0);
        i < change.after().length;
        i = omitted.nextClearBit(i + 1)) {
      row.values.put(change.layout().fields().get(i).name(), change.after()[i]);
    }
  }

  private static void move(Row row, Event.Change change, Outlet outlet) {
    Layout layout = change.layout();
    byte[] @Nullable [] after = new byte[change.after().length][];
    BitSet unknown = new BitSet();
    for (int i = 0; i < after.length; i++) {
      String column = layout.fields().get(i).name();
      after[i] = row.values.get(column);
      unknown.set(i, !row.values.containsKey(column));
    }
    if (unknown.isEmpty()) {
      outlet.change(new Event.Change(Event.Op.CREATE, layout, change.before(), after, null));
      return;
    }
    byte[] @Nullable [] origin = new byte[after.length][];
    Iterator<ByteBuffer> cells = row.origin.iterator();
    layout.keyPositions().forEach(position -> origin[position] = cells.next().array());
    outlet.move(new Event.Change(Event.Op.REKEY, layout, change.before(), after, unknown), origin);
  }

  private static List<ByteBuffer> keyOf(Event.Change change, byte[] @Nullable [] row) {
    return change.layout().keyPositions().stream()
        .map(position -> ByteBuffer.wrap(ArrayUtils.nullToEmpty(row[position])))
        .toList();
  }
}

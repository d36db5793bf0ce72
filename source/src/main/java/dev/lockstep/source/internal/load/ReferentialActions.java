package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.index.ChildIndex;
import dev.lockstep.source.internal.index.Tuples;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Does to one table's rows what its foreign keys do in the source, and passes that on to its
 * children.
 */
final class ReferentialActions {
  private record Cause(ForeignKey key, boolean delete) {}

  private final Context context;
  private final TableStream stream;
  private final TableLifecycle table;
  private final List<ForeignKey> keys;

  /** The columns whose new values the table's expressions would have to see. */
  private final Set<String> inputs;

  private final Map<Cause, Set<ForeignKey>> onward = new HashMap<>();

  /** It is for the table's present description. */
  ReferentialActions(Context context, TableStream stream) {
    this.context = context;
    this.stream = stream;
    table = stream.table;
    keys = stream.index.keys();
    inputs = table.replica().mapping().project(table.replica().table()).inputs();
  }

  /**
   * What a logged change of a parent does to the table's own rows; null if another table passes it
   * on.
   */
  @Nullable Action resolve(LogEvent.ParentChanged event) {
    ForeignKey key = event.key();
    byte @Nullable [] @Nullable [] after = event.after();
    Set<ForeignKey> steps =
        onward.computeIfAbsent(
            new Cause(key, after == null), cause -> Cascades.onward(table, key, cause.delete));
    // The table's own spool keeps the order of actions that stay within it.
    if (!key.child().equals(table.name)
        || table.replica().isFiltered()
        || !steps.stream().allMatch(step -> step.parent().equals(table.name))) {
      for (ForeignKey step : steps) {
        if (!context.cascades.passesOn(step)) {
          throw new TableWriter.Lost(Cascades.through(step.parent()));
        }
      }
    }
    if (!key.child().equals(table.name)) {
      return null;
    }
    int place = placeOf(key, after == null);
    return new Action(
        place, valuesOf(key, event.before()), after == null ? null : valuesOf(key, after));
  }

  /** The same for a change that an action has made to a parent. */
  Action resolve(ForeignKey key, byte[] @Nullable [] before, byte @Nullable [] @Nullable [] after) {
    return new Action(placeOf(key, after == null), before, after);
  }

  /**
   * Whether the action comes out right on copied rows that are newer than it. One that gives rows
   * new values may catch others later, and one that goes on within the table needs rows that have
   * gone.
   */
  boolean isSafeOnNewerRows(Action action) {
    ForeignKey key = keys.get(action.key());
    boolean delete = action.after() == null;
    return (delete || key.onUpdate() == ForeignKey.Action.SET_NULL)
        && Cascades.onward(table, key, delete).isEmpty();
  }

  /**
   * {@code transaction} is null for an action from the spool, which goes on only within the table.
   */
  void apply(Action action, LogEvent.@Nullable Begin transaction) throws IOException {
    ForeignKey key = keys.get(action.key());
    byte @Nullable [] @Nullable [] after = action.after();
    boolean cascades = key.on(after == null) == ForeignKey.Action.CASCADE;
    ChildIndex index = requireNonNull(stream.index.children());
    RowType type = table.replica().rowType();
    int[] positions = Tuples.positionsOf(key.columns(), type);
    byte[] @Nullable [] values = cascades && after != null ? after : new byte[positions.length][];
    BitSet gaps = new BitSet();
    gaps.set(0, type.getFieldCount());
    Arrays.stream(Tuples.positionsOf(index.columns(), type)).forEach(gaps::clear);
    index.visit(
        action.key(),
        action.before(),
        context::collate,
        row -> {
          if (cascades && after == null) {
            stream.writer.write(copy(row, RowKind.DELETE));
            passOn(row, null, transaction);
          } else if (!Arrays.deepEquals(Tuples.of(row, type, positions), values)) {
            GenericRowData next = Tuples.fill(copy(row, RowKind.INSERT), type, positions, values);
            if (gaps.isEmpty()) {
              if (table.replica().isMultiset()
                  || !Collections.disjoint(key.columns(), table.replica().lake().primaryKey())) {
                stream.writer.write(copy(row, RowKind.DELETE));
              }
              stream.writer.insert(next);
            } else {
              stream.writer.write(next, gaps, /* mayBeGone= */ true);
            }
            passOn(row, next, transaction);
          }
        });
  }

  private void passOn(
      GenericRowData row, @Nullable GenericRowData next, LogEvent.@Nullable Begin transaction)
      throws IOException {
    RowType type = table.replica().rowType();
    for (Cascades.Child child : context.cascades.childrenOf(table.name)) {
      ForeignKey key = child.key();
      boolean own = child.stream().equals(stream);
      if (key.on(next == null) == ForeignKey.Action.NONE
          || (!own && (transaction == null || !stream.isExact()))) {
        continue;
      }
      if (!stream.index.has(key.referenced())) {
        if (own) {
          throw new TableWriter.Lost(Cascades.through(table.name));
        }
        // That child has seen this coming.
        continue;
      }
      int[] positions = Tuples.positionsOf(key.referenced(), type);
      byte[] @Nullable [] before = Tuples.of(row, type, positions);
      byte[] @Nullable [] after = next == null ? null : Tuples.of(next, type, positions);
      if (Arrays.deepEquals(before, after)) {
        continue;
      }
      if (own) {
        apply(resolve(key, before, after), transaction);
      } else {
        child.stream()
            .inherit(requireNonNull(transaction), key, typesOf(key.referenced()), before, after);
        requireOpen();
      }
    }
  }

  /** The lake's types of some columns. */
  List<LogicalType> typesOf(List<String> columns) {
    RowType type = table.replica().rowType();
    return Arrays.stream(Tuples.positionsOf(columns, type)).mapToObj(type::getTypeAt).toList();
  }

  /** Through a cycle of foreign keys, a child's failure can end this table's stream too. */
  private void requireOpen() {
    if (!stream.isOpen()) {
      throw new TableWriter.Lost(Cascades.through(table.name));
    }
  }

  private int placeOf(ForeignKey key, boolean delete) {
    int place = keys.indexOf(key);
    boolean deletes = delete && key.onDelete() == ForeignKey.Action.CASCADE;
    if (place < 0
        || key.on(delete) == ForeignKey.Action.UNKNOWN
        || (!deletes && !Collections.disjoint(key.columns(), inputs))) {
      throw unknown(key);
    }
    return place;
  }

  private byte[] @Nullable [] valuesOf(ForeignKey key, byte[] @Nullable [] cells) {
    RowType type = table.replica().rowType();
    int[] positions = Tuples.positionsOf(key.columns(), type);
    byte[] @Nullable [] values = new byte[cells.length][];
    for (int i = 0; i < cells.length; i++) {
      if (cells[i] != null) {
        Object value = stream.writer.prepare().value(positions[i], cells[i]);
        if (value == null) {
          throw unknown(key);
        }
        values[i] = Tuples.of(value, type.getTypeAt(positions[i]));
      }
    }
    return values;
  }

  static TableWriter.Lost unknown(ForeignKey key) {
    return new TableWriter.Lost(
        "may have changed through its foreign key '%s', which the lake cannot follow"
            .formatted(key.name()));
  }

  private static GenericRowData copy(GenericRowData row, RowKind kind) {
    GenericRowData copy = new GenericRowData(kind, row.getArity());
    for (int i = 0; i < row.getArity(); i++) {
      copy.setField(i, row.getField(i));
    }
    return copy;
  }
}

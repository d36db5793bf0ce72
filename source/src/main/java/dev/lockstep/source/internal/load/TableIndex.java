package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.index.ChildIndex;
import dev.lockstep.source.internal.index.KeyIndex;
import dev.lockstep.source.internal.index.Ordinals;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What one table keeps on local disk: the {@link Ordinals} of a multiset, the {@link ChildIndex} of
 * a table that foreign keys change, and the {@link KeyIndex} of a table that {@linkplain #needsKeys
 * needs it}, or is filtered and has updates that leave values out. All are built from the lake, and
 * then changed in log order.
 */
final class TableIndex {
  private final Context context;
  private final TableLifecycle table;
  private @Nullable Ordinals ordinals;
  private @Nullable ChildIndex children;
  private @Nullable KeyIndex members;
  private boolean keepsMembers;
  private boolean ready;

  /** The serial whose landing a build waits for; negative while none does. */
  private long awaited = -1;

  /** Stands for the build that is under way. Its task ends once this is false. */
  private @Nullable AtomicBoolean wanted;

  /** With {@code empty}, the lake has nothing of the table that counts. */
  TableIndex(Context context, TableLifecycle table, boolean empty) {
    this.context = context;
    this.table = table;
    boolean multiset = table.replica().isMultiset();
    ordinals = multiset && empty ? new Ordinals(context.store) : null;
    // A later build would have the table spool its changes.
    keepsMembers = !context.copies() && table.replica().isFiltered() && table.replica().isKeyed();
    ready = keys().isEmpty() && (empty || !multiset) && !needsKeys() && !keepsMembers;
  }

  /** The table's own foreign keys whose columns the lake has. */
  List<ForeignKey> keys() {
    Replica replica = table.replica();
    return replica.table().fingerprint().foreignKeys().stream()
        .filter(
            key ->
                key.child().equals(table.name)
                    && !replica.isAppendOnly()
                    && replica.copies(key.columns()))
        .toList();
  }

  boolean isReady() {
    return ready;
  }

  /** Whether it knows some columns of each of the source's rows. */
  boolean has(List<String> columns) {
    return ready
        && children != null
        && children.columns().containsAll(columns)
        && !table.replica().isFiltered()
        && Collections.disjoint(columns, table.replica().mapping().shaping().computed().keySet());
  }

  /** Whether it is only there to spare lookups. */
  boolean isOptional() {
    return keys().isEmpty() && !table.replica().isMultiset() && !needsKeys();
  }

  /**
   * Whether no row can be written without the index of keys: it may have to leave a partition that
   * the log does not name, or stay as deleted. A foreign key's index has one row for a key, and so
   * cannot name it either while a load has left several.
   */
  boolean needsKeys() {
    Replica replica = table.replica();
    return replica.mode() == Mode.SOFT_DELETE
        || (replica.rowsMove()
            && (!replica.table().logsWholeRows()
                || !replica.table().fingerprint().foreignKeys().isEmpty()));
  }

  @Nullable KeyIndex members() {
    return members;
  }

  /** Has itself built again with the table's keys, unless it has them. */
  void keepMembers() {
    if (!keepsMembers && !needsKeys()) {
      keepsMembers = true;
      outdate();
    }
  }

  Ordinals ordinals() {
    return requireNonNull(ordinals);
  }

  @Nullable ChildIndex children() {
    return children;
  }

  /**
   * Whether a row that a foreign key changes may get another key in the lake or a version, and so
   * must be known whole.
   */
  boolean needsWholeRows() {
    Replica replica = table.replica();
    return keys().stream()
        .anyMatch(
            key ->
                (key.onUpdate() != ForeignKey.Action.NONE
                        || key.onDelete() == ForeignKey.Action.SET_NULL)
                    && (replica.isMultiset()
                        || replica.mode() == Mode.HISTORY
                        || !Collections.disjoint(key.columns(), replica.decidingColumns())));
  }

  void followReplica() {
    if (members != null) {
      members.follow(table.replica());
    }
  }

  /** Goes on with the table's present description, or else has itself built again. */
  void review() {
    followReplica();
    if (ready
        && ((members == null && needsKeys())
            || (children == null
                ? !keys().isEmpty()
                : !children.follow(table.replica(), keys(), columns())))) {
      outdate();
    }
  }

  void outdate() {
    requireNonNull(table.stream()).recorder.cancel();
    drop();
    ready = isOptional() && !keepsMembers;
    context.busy.add(requireNonNull(table.stream()));
  }

  /** The table has lost all its rows. */
  void clear() {
    if (members != null) {
      members.drop();
      members = new KeyIndex(context.store, table.replica());
    }
    if (ordinals != null) {
      ordinals.drop();
      ordinals = new Ordinals(context.store);
    }
    if (children != null) {
      children.drop();
      children = new ChildIndex(context.store, table.replica(), keys(), columns());
    }
  }

  /**
   * Takes a step towards being ready. The table must emit no row from the first call until it is.
   */
  void build() {
    if (ready || wanted != null) {
      return;
    }
    if (awaited < 0) {
      awaited = context.journal.record(table);
      context.wantsCommit = true;
    } else if (context.journal.hasLanded(awaited)) {
      awaited = -1;
      start();
    }
  }

  /** All the table's rows have landed, so a build need not wait. */
  void landed() {
    awaited = 0;
  }

  private void start() {
    drop();
    Replica replica = table.replica();
    Ordinals numbered = replica.isMultiset() ? new Ordinals(context.store) : null;
    ChildIndex linked =
        keys().isEmpty() ? null : new ChildIndex(context.store, replica, keys(), columns());
    KeyIndex kept = keepsMembers || needsKeys() ? new KeyIndex(context.store, replica) : null;
    List<String> columns =
        Stream.concat(
                KeyIndex.columnsOf(replica).stream(),
                linked == null ? Stream.empty() : linked.columns().stream())
            .distinct()
            .toList();
    LakeRows.Source lake = context.rowsOf(replica.mapping().targets().get(0));
    AtomicBoolean mine = new AtomicBoolean(true);
    wanted = mine;
    context.effects.run(
        means -> {
          RowType type = replica.rowType();
          int rowKey = type.getFieldIndex(Replica.ROW);
          int deletedAt =
              replica.mode() == Mode.SOFT_DELETE ? type.getFieldIndex(Replica.DELETED_AT) : -1;
          ChildIndex.Collator collator =
              (collation, text) -> means.source().copier().collate(collation, text);
          try (LakeRows rows = lake.open(means, type, columns, List.of())) {
            for (GenericRowData row = rows.next(); row != null && mine.get(); row = rows.next()) {
              if (numbered != null) {
                numbered.learn(row.getBinary(rowKey));
              }
              if (kept != null) {
                kept.learn(row);
              }
              if (linked == null || (deletedAt >= 0 && !row.isNullAt(deletedAt))) {
                continue;
              }
              if (replica.rowsMove()) {
                linked.apply(row, collator);
              } else {
                linked.add(row, collator);
              }
            }
          }
        },
        failure -> {
          if (!mine.get()) {
            drop(numbered, linked, kept);
            return;
          }
          wanted = null;
          ordinals = numbered;
          children = linked;
          members = kept;
          if (failure == null) {
            ready = true;
            review();
          } else if (failure instanceof IOException passing) {
            throw new UncheckedIOException(passing);
          } else {
            table.fail(String.valueOf(failure.getMessage()));
          }
        });
  }

  void drop() {
    if (wanted != null) {
      wanted.set(false);
    }
    drop(ordinals, children, members);
    members = null;
    wanted = null;
    awaited = -1;
    ordinals = null;
    children = null;
  }

  private static void drop(
      @Nullable Ordinals numbered, @Nullable ChildIndex linked, @Nullable KeyIndex kept) {
    if (kept != null) {
      kept.drop();
    }
    if (numbered != null) {
      numbered.drop();
    }
    if (linked != null) {
      linked.drop();
    }
  }

  private List<String> columns() {
    Replica replica = table.replica();
    List<String> all = replica.rowType().getFieldNames();
    if (needsWholeRows()) {
      return all;
    }
    Set<String> needed = new TreeSet<>(replica.decidingColumns());
    keys().forEach(key -> needed.addAll(key.columns()));
    context
        .cascades
        .childrenOf(table.name)
        .forEach(child -> needed.addAll(child.key().referenced()));
    needed.retainAll(all);
    return List.copyOf(needed);
  }
}

package dev.lockstep.source.internal.load;

import static java.util.stream.Collectors.groupingBy;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.table.TableName;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the actions of foreign keys pass from table to table. The log has only the row that sets them
 * off, so a table between that and another must know its own rows exactly. If it does not, the
 * other is loaded again.
 */
final class Cascades {
  /** A table that follows the log, and one of its own foreign keys. */
  record Child(TableStream stream, ForeignKey key) {}

  private final Set<TableStream> streams = new LinkedHashSet<>();
  private Function<TableName, @Nullable TableLifecycle> tables = name -> null;
  private @Nullable Map<TableName, List<Child>> byParent;
  private boolean changed;

  void attach(Function<TableName, @Nullable TableLifecycle> byName) {
    tables = byName;
  }

  /** A stream has begun, or has a new description. */
  void add(TableStream stream) {
    if (keysOf(stream.table).isEmpty()) {
      remove(stream);
    } else {
      streams.add(stream);
      byParent = null;
      changed = true;
    }
  }

  void remove(TableStream stream) {
    if (streams.remove(stream)) {
      byParent = null;
    }
  }

  /** Has each index take in the columns that its table's children refer to. */
  void review() {
    if (changed) {
      changed = false;
      List.copyOf(streams).forEach(stream -> stream.index.review());
    }
  }

  /** In the order in which the source runs their actions. */
  List<Child> childrenOf(TableName parent) {
    if (byParent == null) {
      byParent =
          streams.stream()
              .flatMap(
                  stream ->
                      keysOf(stream.table).stream()
                          .filter(key -> key.child().equals(stream.table.name))
                          .map(key -> new Child(stream, key)))
              .sorted(Comparator.comparing(Child::key, ForeignKey.IN_ORDER))
              .collect(groupingBy(child -> child.key.parent()));
    }
    return byParent.getOrDefault(parent, List.of());
  }

  /**
   * The keys by which an action of {@code first} goes on, from the rows that it changes, towards a
   * table.
   */
  static Set<ForeignKey> onward(TableLifecycle table, ForeignKey first, boolean delete) {
    Set<ForeignKey> found = new LinkedHashSet<>();
    collect(table, first, delete, new HashSet<>(), found);
    return found;
  }

  /** Whether a key's parent tells of each of its rows that an action changes. */
  boolean passesOn(ForeignKey key) {
    TableLifecycle parent = tables.apply(key.parent());
    TableStream stream = parent == null ? null : parent.stream();
    return stream != null && stream.isExact() && stream.index.has(key.referenced());
  }

  /** Whether a load of a table would be in vain as long as another is still being loaded. */
  boolean awaitsParent(TableLifecycle table) {
    for (ForeignKey key : onward(table)) {
      TableLifecycle parent = tables.apply(key.parent());
      if (parent != null
          && isOnItsWay(parent)
          && onward(parent).stream().noneMatch(back -> back.parent().equals(table.name))) {
        return true;
      }
    }
    return false;
  }

  /**
   * An action could not be applied to a table, so all that it may have gone on to are loaded again.
   */
  void lost(TableName table) {
    for (TableStream stream : List.copyOf(streams)) {
      if (stream.isOpen()
          && onward(stream.table).stream().anyMatch(key -> key.parent().equals(table))) {
        stream.table.reload(through(table));
      }
    }
  }

  static String through(TableName table) {
    return "may have changed with rows of %s that a foreign key has changed, and the pipeline does not have those"
        .formatted(table);
  }

  private static boolean isOnItsWay(TableLifecycle table) {
    TableStream stream = table.stream();
    return stream == null
        ? table.phase() == Phase.WAITING
        : table.replica().whole() && !stream.isExact();
  }

  private static Set<ForeignKey> onward(TableLifecycle table) {
    Set<ForeignKey> found = new LinkedHashSet<>();
    for (ForeignKey first : keysOf(table)) {
      found.addAll(onward(table, first, true));
      found.addAll(onward(table, first, false));
    }
    return found;
  }

  /** Returns whether the action reaches the table. One that is met again is taken to. */
  private static boolean collect(
      TableLifecycle table,
      ForeignKey key,
      boolean delete,
      Set<List<Object>> met,
      Set<ForeignKey> found) {
    ForeignKey.Action action = key.on(delete);
    if (action == ForeignKey.Action.NONE || !met.add(List.of(key, delete))) {
      return action != ForeignKey.Action.NONE;
    }
    boolean deletes = delete && action == ForeignKey.Action.CASCADE;
    boolean reaches = key.child().equals(table.name);
    for (ForeignKey next : keysOf(table)) {
      if (next.parent().equals(key.child())
          && (deletes || !Collections.disjoint(next.referenced(), key.columns()))
          && collect(table, next, deletes, met, found)) {
        found.add(next);
        reaches = true;
      }
    }
    return reaches;
  }

  private static List<ForeignKey> keysOf(TableLifecycle table) {
    SourceTable known = table.description();
    return known == null || table.is(Flag.GONE) ? List.of() : known.fingerprint().foreignKeys();
  }
}

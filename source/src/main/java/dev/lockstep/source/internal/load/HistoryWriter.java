package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.Filter;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Writes the versions of one table's rows into one history table. It keeps the current ones on
 * local disk, since ending a version writes all of it again. A transaction makes one version of a
 * row at most, and none if the lake's values stay as they were.
 */
final class HistoryWriter {
  private static final StringData INSERT = StringData.fromString("insert");
  private static final StringData UPDATE = StringData.fromString("update");
  private static final StringData DELETE = StringData.fromString("delete");
  private static final StringData LOAD = StringData.fromString("load");
  private static final BitSet NO_GAPS = new BitSet();

  private final Context context;
  private final TableLifecycle table;

  /** By the table's key. */
  private final Store.Space current;

  private Versions versions;
  private long nextVersion = 1;
  private LogEvent.@Nullable Begin transaction;

  /** The versions from this one on are the present transaction's, and may be written over. */
  private long firstOfTransaction;

  /**
   * Whether its first load has yet to be released. All that happens meanwhile goes into the first
   * versions, which so are one state with those of the tables released with it.
   */
  private boolean beginning;

  private long begunAt;
  private boolean ready;
  private boolean building;
  private long awaited;
  private volatile boolean dropped;

  /**
   * The lake has the layout and all earlier versions once the serial {@code awaited} has landed.
   */
  HistoryWriter(Context context, TableLifecycle table, HistoryLayout layout, long awaited) {
    this.context = context;
    this.table = table;
    this.awaited = awaited;
    current = context.store.create();
    begunAt = context.present().micros();
    versions = new Versions(layout, table.replica());
  }

  Versions versions() {
    return versions;
  }

  Store.Space current() {
    return current;
  }

  boolean isReady() {
    return ready;
  }

  boolean isBeginning() {
    return beginning;
  }

  /** For a table that the lake lacks. */
  void beginEmpty() {
    ready = true;
    beginning = true;
  }

  void released() {
    beginning = false;
    transaction = null;
  }

  /**
   * Takes a step towards being ready. With {@code first}, the table has not been released with a
   * history.
   */
  void build(boolean first) {
    if (ready || building || !context.journal.hasLanded(awaited)) {
      return;
    }
    building = true;
    TableName target = versions.layout.name();
    Scan scan = new Scan(versions, context.rowsOf(target));
    boolean unseen = first && context.effects.describe(Shard.lakeTableOf(target)).shown() == null;
    context.effects.run(
        scan,
        failure -> {
          if (dropped) {
            current.drop();
          } else if (failure instanceof IOException passing) {
            throw new UncheckedIOException(passing);
          } else if (failure != null) {
            building = false;
            table.histories.drop(target);
            if (table.stream() != null) {
              table.fail(String.valueOf(failure.getMessage()));
            }
          } else {
            building = false;
            ready = true;
            nextVersion = scan.last + 1;
            beginning = first && (scan.last == 0 || (unseen && scan.onlyLoaded));
            begunAt = scan.last > 0 ? scan.latest : begunAt;
          }
        });
  }

  /** The table has the same key, and the history has all its columns in their places. */
  void follow(HistoryLayout layout, Replica replica) {
    versions = new Versions(layout, replica);
  }

  /** Takes an upsert or a tombstone of the table. */
  void apply(LogEvent.Begin by, GenericRowData row) {
    apply(by, row, NO_GAPS);
  }

  /**
   * The same with gaps. Without a current version to fill them from, the row is left to a {@link
   * Reconciliation}.
   */
  void apply(LogEvent.Begin by, GenericRowData row, BitSet gaps) {
    byte[] key = versions.keyOf(row);
    if (row.getRowKind() == RowKind.DELETE) {
      remove(by, key);
      return;
    }
    byte[] stored = current.get(key);
    GenericRowData old = stored == null ? null : versions.decode(stored);
    if (old == null && !gaps.isEmpty()) {
      return;
    }
    GenericRowData next = versions.of(row, gaps, old);
    if (old != null && versions.areAlike(old, next)) {
      return;
    }
    long time = begin(by, old);
    if (old != null && versions.numberOf(old) >= firstOfTransaction) {
      versions.copyStamp(old, next);
    } else {
      if (old != null) {
        end(old, time);
      }
      String id = beginning ? null : by.id().get();
      versions.stamp(
          next, id == null ? LOAD : old == null ? INSERT : UPDATE, time, id, nextVersion++);
    }
    current.put(key, versions.encode(next));
    emit(next);
  }

  /** A deleted row gets a last version that is valid for no time. */
  void remove(LogEvent.Begin by, byte[] key) {
    byte[] stored = current.get(key);
    if (stored == null) {
      return;
    }
    current.delete(key);
    GenericRowData old = versions.decode(stored);
    long time = begin(by, old);
    if (versions.numberOf(old) < firstOfTransaction) {
      end(old, time);
    } else {
      emit(versions.tombstoneOf(old));
      if (!versions.opOf(old).equals(UPDATE)) {
        return;
      }
    }
    GenericRowData last = versions.decode(stored);
    versions.stamp(last, DELETE, time, by.id().get(), nextVersion++);
    emit(versions.end(last, time));
  }

  void removeAll(LogEvent.Begin by) {
    current.entries().forEach(entry -> remove(by, entry.getKey()));
  }

  void drop() {
    dropped = true;
    if (!building) {
      current.drop();
    }
  }

  /**
   * Returns the time of a change. A clock that was set back must not end a version before it began.
   */
  @SuppressWarnings("ReferenceEquality") // Each transaction has an event of its own.
  private long begin(LogEvent.Begin by, @Nullable GenericRowData old) {
    if (beginning) {
      firstOfTransaction = 0;

      return begunAt;
    }
    if (by != transaction) {
      transaction = by;
      firstOfTransaction = nextVersion;
    }
    return old == null ? by.micros() : Math.max(by.micros(), versions.startOf(old));
  }

  private void end(GenericRowData version, long time) {
    emit(versions.tombstoneOf(version));
    emit(versions.end(version, time));
  }

  private void emit(GenericRowData row) {
    context.journal.emit(Change.row(versions.definition, row));
  }

  /** Reads the current versions, and the number of the last. */
  private final class Scan implements Work.Task {
    long last;
    long latest;
    boolean onlyLoaded = true;

    private final Versions then;
    private final LakeRows.Source lake;

    Scan(Versions then, LakeRows.Source lake) {
      this.then = then;
      this.lake = lake;
    }

    @Override
    public void run(Work.Means means) throws IOException {
      RowType type = then.definition.rowType();
      try (LakeRows rows =
          lake.open(
              means,
              type,
              type.getFieldNames(),
              List.of(Filter.equalTo(HistoryLayout.CURRENT, true)))) {
        for (GenericRowData version = rows.next();
            version != null && !dropped;
            version = rows.next()) {
          byte[] key = then.keyOfVersion(version);
          byte[] stored = then.encode(version);
          // Versions that share a key are from before the table got that key. No row finds the
          // second, so it is ended.
          current.put(current.get(key) == null ? key : Tuples.pack(key, stored, null), stored);
          last = Math.max(last, then.numberOf(version));
          latest = Math.max(latest, then.startOf(version));
          onlyLoaded &= then.opOf(version).equals(LOAD);
        }
      }
      try (LakeRows rows =
          lake.open(
              means,
              type,
              List.of(HistoryLayout.VERSION),
              List.of(Filter.greaterThan(HistoryLayout.VERSION, last)))) {
        for (GenericRowData version = rows.next();
            version != null && !dropped;
            version = rows.next()) {
          last = Math.max(last, then.numberOf(version));
          onlyLoaded = false;
        }
      }
    }
  }
}

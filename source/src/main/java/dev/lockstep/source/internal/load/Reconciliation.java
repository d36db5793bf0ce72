package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.index.DiskQueue;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.Mode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Makes up for what the log has not told, once a table has its right rows: it compares them with
 * each history, or with the rows that readers see, of which those that are gone must stay as
 * deleted. The log goes on meanwhile.
 */
final class Reconciliation {
  private static final int DIFFERENCES_IN_A_STEP = 4096;

  /** One comparison. */
  interface Differences {
    /** On another thread, once the table's rows so far have landed. */
    void find(Work.Means means, Consumer<byte[]> found, BooleanSupplier cancelled)
        throws IOException;

    void apply(byte[] difference) throws IOException;
  }

  private enum Step {
    LANDING,
    SCANNING,
    APPLYING
  }

  private final Context context;
  private final TableStream stream;
  private final Deque<Differences> comparisons = new ArrayDeque<>();

  /**
   * The keys that the log has changed since the start, whose versions are right whatever a scan
   * finds.
   */
  private final Store.Space changed;

  private final long awaited;
  private DiskQueue found;
  private Step step = Step.LANDING;
  private volatile boolean cancelled;

  Reconciliation(Context context, TableStream stream) {
    this.context = context;
    this.stream = stream;
    TableLifecycle table = stream.table;
    changed = context.store.create();
    found = new DiskQueue(context.store);
    LakeRows.Source lake = context.rowsOf(table.replica().mapping().targets().get(0));
    if (table.replica().mode() == Mode.SOFT_DELETE) {
      comparisons.add(new DeletedRows(context, stream, lake));
    }
    table
        .histories
        .all()
        .forEach(
            history ->
                comparisons.add(new VersionDifferences(history, table.replica().rowType(), lake)));
    awaited = context.journal.record(table);
    context.wantsCommit = true;
  }

  boolean isApplying() {
    return step == Step.APPLYING;
  }

  /** The histories have got a whole row, or a tombstone. */
  void noteChange(byte[] key) {
    changed.put(key, new byte[0]);
  }

  /** Returns whether it is over. */
  boolean advance() throws IOException {
    if (step == Step.LANDING && context.journal.hasLanded(awaited)) {
      scan(comparisons.element());
    }
    for (int left = DIFFERENCES_IN_A_STEP; isApplying() && !cancelled && left > 0; left--) {
      if (!found.isEmpty()) {
        comparisons.element().apply(found.remove());
        continue;
      }
      comparisons.remove();
      if (comparisons.isEmpty()) {
        return true;
      }
      found.drop();
      found = new DiskQueue(context.store);
      step = Step.LANDING;
    }
    return false;
  }

  void drop() {
    cancelled = true;
    changed.drop();
    if (step != Step.SCANNING) {
      found.drop();
    }
  }

  private void scan(Differences comparison) {
    step = Step.SCANNING;
    DiskQueue queue = found;
    context.effects.run(
        means -> {
          if (!cancelled) {
            comparison.find(means, queue::add, () -> cancelled);
          }
        },
        failure -> {
          step = Step.APPLYING;
          if (cancelled) {
            queue.drop();
          } else if (failure instanceof IOException passing) {
            throw new UncheckedIOException(passing);
          } else if (failure != null) {
            stream.table.fail(String.valueOf(failure.getMessage()));
          }
        });
  }

  /** The rows that differ from their current versions, and the versions that have no row. */
  private final class VersionDifferences implements Differences {
    private final HistoryWriter history;
    private final Versions versions;
    private final RowType type;
    private final LakeRows.Source lake;
    private final int[] all;

    VersionDifferences(HistoryWriter history, RowType type, LakeRows.Source lake) {
      this.history = history;
      this.type = type;
      this.lake = lake;
      versions = history.versions();
      all = IntStream.range(0, type.getFieldCount()).toArray();
    }

    @Override
    public void find(Work.Means means, Consumer<byte[]> differences, BooleanSupplier unwanted)
        throws IOException {
      Store.Space matched = context.store.create();
      try (LakeRows rows = lake.open(means, type, type.getFieldNames(), List.of())) {
        for (GenericRowData row = rows.next();
            row != null && !unwanted.getAsBoolean();
            row = rows.next()) {
          byte[] key = versions.keyOf(row);
          byte[] stored = history.current().get(key);
          if (stored != null) {
            matched.put(key, new byte[0]);
          }
          if (stored == null
              || !versions.areAlike(
                  versions.decode(stored), versions.of(row, new BitSet(), null))) {
            differences.accept(Tuples.pack(key, Tuples.pack(Tuples.of(row, type, all))));
          }
        }
        for (Iterator<Map.Entry<byte[], byte[]>> entries = history.current().entries().iterator();
            !unwanted.getAsBoolean() && entries.hasNext(); ) {
          byte[] key = entries.next().getKey();
          if (matched.get(key) == null) {
            differences.accept(Tuples.pack(key, null));
          }
        }
      } finally {
        matched.drop();
      }
    }

    @Override
    public void apply(byte[] difference) {
      byte[] @Nullable [] parts = Tuples.unpack(difference);
      byte[] key = requireNonNull(parts[0]);
      if (changed.get(key) != null) {
        return;
      }
      if (parts[1] == null) {
        history.remove(stream.writer.transaction(), key);
      } else {
        history.apply(
            stream.writer.transaction(),
            Tuples.fill(new GenericRowData(all.length), type, all, Tuples.unpack(parts[1])));
      }
    }
  }
}

package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Region;
import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.connector.TextValues;
import dev.lockstep.source.internal.index.DiskQueue;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the rows of some {@link Scope}s, while the table goes on with the log. It copies the
 * source's rows to local disk, lets the log pass that copy, finds the lake's rows, and then swaps
 * the two.
 *
 * <p>The changes that the copy may lack come last. A table with a key has applied them already, and
 * applies them again, so a crash loses nothing. A multiset holds them back.
 */
final class ScopedLoad {
  private static final int ROWS_IN_A_STEP = 4096;

  private enum Step {
    COPYING,
    CATCHING_UP,
    LANDING,
    SCANNING,
    SWAPPING
  }

  final List<Scope> scopes;

  private final Context context;
  private final TableLifecycle table;
  private final Replica replica;
  private final DiskQueue copied;
  private final DiskQueue stale;
  private Step step = Step.COPYING;
  private long awaited;
  private volatile @Nullable String frozen;
  private volatile boolean cancelled;

  /** The copy sees all transactions up to {@code position}. */
  ScopedLoad(Context context, TableStream stream, List<Scope> scopes, String position) {
    this.context = context;
    this.scopes = scopes;
    table = stream.table;
    replica = table.replica();
    copied = new DiskQueue(context.store);
    stale = new DiskQueue(context.store);
    int[] positions = stream.writer.prepare().positions();
    run(
        stream,
        means -> copy(means.source().copier(), positions, position),
        () -> {
          table.settlement.reset();
          step = Step.CATCHING_UP;
        });
  }

  /** The state that a multiset's copy reads, once that is known. */
  @Nullable String frozen() {
    return frozen;
  }

  boolean isSwapping() {
    return step == Step.SWAPPING;
  }

  /** Returns whether the swap is over. */
  boolean advance(TableStream stream) throws IOException {
    if (step == Step.CATCHING_UP && table.settlement.isReached()) {
      awaited = context.journal.record(table);
      step = Step.LANDING;
    } else if (step == Step.LANDING && context.journal.hasLanded(awaited)) {
      step = Step.SCANNING;
      Set<Integer> rescued = Set.copyOf(stream.writer.rescued.keySet());
      LakeRows.Source lake = context.rowsOf(replica.mapping().targets().get(0));
      run(stream, means -> findStale(means, lake, rescued), () -> step = Step.SWAPPING);
    }
    for (int left = ROWS_IN_A_STEP; isSwapping() && left > 0; left--) {
      if (!stale.isEmpty()) {
        RowType type = table.replica().rowType();
        stream.writer.write(
            Tuples.fill(
                new GenericRowData(RowKind.DELETE, type.getFieldCount()),
                type,
                Tuples.positionsOf(replica.decidingColumns(), type),
                Tuples.unpack(stale.remove())));
      } else if (!copied.isEmpty()) {
        stream.writer.apply(new LogEvent.Insert(table.name, Tuples.unpack(copied.remove())));
      } else {
        return true;
      }
    }
    return false;
  }

  void drop() {
    cancelled = true;
    if (step != Step.COPYING && step != Step.SCANNING) {
      dropQueues();
    }
  }

  private void dropQueues() {
    copied.drop();
    stale.drop();
  }

  private void run(TableStream stream, Work.Task task, Runnable then) {
    context.effects.run(
        task,
        failure -> {
          if (cancelled) {
            dropQueues();
          } else if (failure == null) {
            then.run();
          } else {
            dropQueues();
            stream.scopes.failed(failure);
          }
        });
  }

  private void copy(TableCopier source, int[] positions, String position) throws IOException {
    source.awaitVisible(position);
    Region region = source.region(replica.table(), scopes);
    if (replica.isMultiset()) {
      frozen = source.freeze(replica.table());
    }
    TableCopier.Rows rows = region.read(positions);
    for (byte @Nullable [] @Nullable [] cells = rows.next();
        cells != null && !cancelled;
        cells = rows.next()) {
      copied.add(Tuples.pack(cells));
    }
  }

  /** The source says which rows are inside, since only it knows its expressions and collations. */
  private void findStale(Work.Means means, LakeRows.Source lake, Set<Integer> rescuedColumns)
      throws IOException {
    Region region = means.source().copier().region(replica.table(), scopes);
    RowType type = replica.rowType();
    if (!replica.copies(region.columns())
        || !Collections.disjoint(replica.table().numbers(region.columns()), rescuedColumns)) {
      throw new LockstepException("The lake lacks values that it is partitioned by.");
    }
    int[] deciding = Tuples.positionsOf(replica.decidingColumns(), type);
    int[] tested = Tuples.positionsOf(region.columns(), type);
    List<String> columns =
        Stream.concat(replica.decidingColumns().stream(), region.columns().stream())
            .distinct()
            .toList();
    Map<List<@Nullable String>, List<byte[]>> keysByValues = new LinkedHashMap<>();
    try (LakeRows rows =
        lake.open(
            means,
            type,
            columns,
            region.filters().stream()
                .filter(filter -> !replica.mapping().asText().contains(filter.column()))
                .toList())) {
      long count = 0;
      for (GenericRowData row = rows.next(); row != null && !cancelled; row = rows.next()) {
        List<@Nullable String> values = new ArrayList<>();
        for (int position : tested) {
          Object value = row.getField(position);
          values.add(value == null ? null : TextValues.print(value, type.getTypeAt(position)));
        }
        keysByValues
            .computeIfAbsent(values, unused -> new ArrayList<>())
            .add(Tuples.pack(Tuples.of(row, type, deciding)));
        if (++count % ROWS_IN_A_STEP == 0) {
          test(region, keysByValues);
        }
      }
    }
    test(region, keysByValues);
  }

  private void test(Region region, Map<List<@Nullable String>, List<byte[]>> keysByValues)
      throws IOException {
    if (!keysByValues.isEmpty()) {
      List<List<byte[]>> keys = List.copyOf(keysByValues.values());
      region.test(List.copyOf(keysByValues.keySet())).stream()
          .forEach(inside -> keys.get(inside).forEach(stale::add));
      keysByValues.clear();
    }
  }
}

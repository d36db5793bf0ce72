package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.read.TableStep;
import dev.lockstep.table.internal.scan.Diff;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Walks what a commit changed, in an order that it can resume at any key. */
final class DiffWalk implements Walk {
  private final Storage storage;
  private final Schema schema;
  private final int[] chosen;
  private final Cursor start;
  private final Iterator<TableStep.Part> parts;
  private @Nullable Diff diff;
  private String part;
  private Set<RowKind> kinds = Set.of();
  private long keys;

  /** How many keys of the current part an earlier walk has done. */
  private long done;

  /** The view has the plan's columns first. */
  DiffWalk(Storage storage, TableStep step, TableLayout view, ScanPlan plan, Cursor start) {
    this.storage = storage;
    this.schema = view.schema();
    this.chosen = IntStream.range(0, plan.columns().size()).toArray();
    this.start = start;
    Predicate<String> wanted = Partitions.matching(plan.view(), plan.filters());
    parts =
        step.partsOf(start.slice()).stream()
            .filter(next -> next.name().compareTo(start.part()) >= 0)
            .filter(next -> wanted.test(next.bucket().partition()))
            .iterator();
    part = start.part();
    done = start.keys();
  }

  @Override
  public @Nullable List<? extends RowData> next() throws IOException {
    while (diff == null || !diff.advance()) {
      if (!parts.hasNext()) {
        return null;
      }
      TableStep.Part next = parts.next();
      diff = new Diff(storage, schema, next.bucket(), next.before(), next.after());
      done = next.name().equals(start.part()) ? start.keys() : 0;
      part = next.name();
      kinds = next.kinds();
      keys = 0;
    }
    if (++keys <= done) {
      return List.of();
    }
    List<BinaryRowData> changes = diff.changes();
    if (!changes.isEmpty() && !kinds.contains(changes.get(0).getRowKind())) {
      return List.of();
    }
    return chosen.length == schema.fields().size()
        ? changes
        : changes.stream().map(row -> ProjectedRowData.from(chosen).replaceRow(row)).toList();
  }

  @Override
  public Cursor position() {
    return new Cursor(start.slice(), start.commit(), start.allRows(), part, Math.max(keys, done));
  }
}

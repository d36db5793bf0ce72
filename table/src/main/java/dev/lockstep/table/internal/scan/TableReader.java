package dev.lockstep.table.internal.scan;

import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads a table's live rows, one split after another. Memory grows with one bucket's runs. */
public final class TableReader implements RowReader {
  private static final RowData NO_COLUMNS = new GenericRowData(0);

  private final Storage storage;
  private final RowType rowType;

  /** The chosen fields, then those that only filters and the merge need. */
  private final Schema read;

  private final List<Condition> conditions;
  private final int[] conditionPositions;
  private final Pruner pruner;
  private final ProjectedRowData projected;
  private final KeyEncoder keys;
  private final ByteSink key = new ByteSink();
  private @Nullable Consumer<ByteSink> keyListener;
  private Iterator<Split> splits;
  private final Deque<Winners.Opener> parts = new ArrayDeque<>();
  private Masks masks = Masks.NONE;
  private @Nullable Winners current;

  /** Rows that are to be returned without any column, and that no file had to be read for. */
  private long counted;

  /**
   * Plans a scan. No file is opened before the first row is asked for.
   *
   * @param runs all runs of the table, oldest first
   * @param columns the names of the columns to return
   * @param filters what every returned row must match
   */
  public TableReader(
      Storage storage,
      TableLayout table,
      List<Run> runs,
      List<String> columns,
      List<Filter> filters) {
    this.storage = storage;
    Schema schema = table.schema();
    List<Field> chosen = columns.stream().map(table::field).toList();
    if (Set.copyOf(columns).size() < columns.size()) {
      throw new LockstepException(
          "The columns %s name one twice. Choose each once.".formatted(columns));
    }
    rowType =
        new RowType(
            false,
            chosen.stream()
                .map(field -> new RowType.RowField(field.name(), field.type()))
                .toList());
    conditions = Condition.bind(table, filters);

    Set<Field> needed = new LinkedHashSet<>(chosen);
    conditions.forEach(condition -> needed.add(condition.field()));
    schema.fields().stream().filter(schema::decidesWinner).forEach(needed::add);
    read = schema.withFields(List.copyOf(needed));
    conditionPositions =
        conditions.stream()
            .mapToInt(condition -> read.positionOf(condition.field().id()))
            .toArray();
    projected = ProjectedRowData.from(IntStream.range(0, chosen.size()).toArray());
    pruner = new Pruner(schema, conditions);
    keys = KeyEncoder.ofKey(read);
    splits =
        pruner
            .onlyKey()
            .filter(only -> !schema.rowsMove())
            .map(only -> Split.ofKey(only, runs))
            .orElseGet(() -> Split.plan(schema, runs, pruner))
            .iterator();
  }

  /** Reads the runs that masks cover file by file, with no merge. */
  public TableReader using(Masks available) {
    masks = available;
    return this;
  }

  /** Tells of the encoded key of each row that it returns. */
  public TableReader reportingKeysTo(Consumer<ByteSink> listener) {
    keyListener = listener;
    return this;
  }

  @Override
  public RowType rowType() {
    return rowType;
  }

  @Override
  public @Nullable RowData next() throws IOException {
    while (true) {
      if (counted > 0) {
        counted--;
        return NO_COLUMNS;
      }
      DataFileReader winner = current == null ? null : current.next();
      if (winner == null) {
        current = null;
        if (!parts.isEmpty()) {
          current = parts.remove().open();
        } else if (splits.hasNext()) {
          divide(splits.next());
        } else {
          return null;
        }
      } else if (winner.row().getRowKind() != RowKind.DELETE) {
        winner.complete();
        RowData row = winner.row();
        if (matches(row)) {
          if (keyListener != null) {
            keys.encode(row, key);
            keyListener.accept(key);
          }
          return row.getArity() == projected.getArity() ? row : projected.replaceRow(row);
        }
      }
    }
  }

  @Override
  public void close() {
    current = null;
    counted = 0;
    parts.clear();
    splits = Collections.emptyIterator();
  }

  private boolean matches(RowData row) {
    for (int i = 0; i < conditionPositions.length; i++) {
      if (!conditions.get(i).matches(row, conditionPositions[i])) {
        return false;
      }
    }
    return true;
  }

  /** Queues each file that a mask covers, and then the merge of the rest. */
  private void divide(Split split) throws IOException {
    boolean onlyCounts =
        rowType.getFieldCount() == 0 && conditions.isEmpty() && keyListener == null;
    if (onlyCounts
        && split.runs().size() == 1
        && split.runs().get(0).bucket().equals(split.bucket())) {
      counted = split.runs().get(0).rows() - split.runs().get(0).tombstones();
      return;
    }
    Map<String, RoaringBitmap> covered =
        split.runs().size() > 1 && pruner.onlyKey().isEmpty() ? masks.of(split.bucket()) : Map.of();
    Split later =
        new Split(
            split.bucket(),
            split.runs().stream()
                .filter(run -> !covered.containsKey(run.files().get(0).path()))
                .toList());
    Optional<List<byte[]>> laterKeys =
        covered.isEmpty() ? Optional.empty() : MaskedFile.keysOf(storage, read, later);
    if (laterKeys.isEmpty()) {
      parts.add(() -> open(split));
      return;
    }
    for (DataFile file : split.runs().stream().flatMap(run -> run.files().stream()).toList()) {
      RoaringBitmap mask = covered.get(file.path());
      if (mask != null && onlyCounts && later.runs().isEmpty()) {
        counted += file.rows() - mask.getLongCardinality();
      } else if (mask != null && mask.getLongCardinality() < file.rows()) {
        parts.add(
            () ->
                new MaskedFile(
                    new DataFileReader(storage, file, read, conditions),
                    mask,
                    keys,
                    laterKeys.get()));
      }
    }
    parts.add(() -> open(later));
  }

  private Merge open(Split split) throws IOException {
    List<Condition> filters = pruner.rowGroupFilters(split.runs().size());
    RunCursor.Opener opener = file -> new DataFileReader(storage, file, read, filters);
    List<Run> runs = split.runs();
    ByteSink onlyKey = pruner.onlyKey().orElse(null);
    if (onlyKey != null && read.ordering() == null) {
      // The latest run that has the key wins, so the older ones need not be opened.
      for (int place = runs.size() - 1; place >= 0; place--) {
        RunCursor cursor = new RunCursor(runs.get(place), place, split.bucket(), keys, opener);
        if (cursor.narrowTo(onlyKey)) {
          return new Merge(read, List.of(cursor));
        }
      }
      return new Merge(read, List.of());
    }
    return Merge.of(read, split, opener);
  }
}

package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.PreviousVersions;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Finds keys, which come in order, in some runs. It reads only the pages that may hold one. */
public final class KeyLookup implements PreviousVersions {
  private final Storage storage;
  private final Schema schema;
  private final KeyEncoder keys;
  private final List<Seeker> latestFirst = new ArrayList<>();

  /** The runs come oldest first. */
  public KeyLookup(Storage storage, Schema schema, List<Run> runs) {
    this.storage = storage;
    this.schema = schema;
    this.keys = KeyEncoder.ofKey(schema);
    runs.forEach(run -> latestFirst.add(new Seeker(run)));
    Collections.reverse(latestFirst);
  }

  @Override
  public @Nullable RowData of(ByteSink key) throws IOException {
    DataFileReader winner = find(key);
    if (winner == null) {
      return null;
    }
    winner.complete();
    return winner.row();
  }

  /** A reader that stands on the key's winner, and has read only what decides that. */
  @Nullable DataFileReader find(ByteSink key) throws IOException {
    String bound = KeyRange.bound(key.array(), 0, key.length());
    int hash = KeyEncoder.bucketOf(key, 1 << 30);
    DataFileReader winner = null;
    Set<String> left = schema.rowsMove() ? new HashSet<>() : Set.of();
    for (Seeker run : latestFirst) {
      DataFileReader found =
          (hash & (run.bucket.count() - 1)) == run.bucket.index()
                  && !left.contains(run.bucket.partition())
              ? run.seek(key, bound)
              : null;
      if (found != null && schema.rowsMove() && found.row().getRowKind() == RowKind.DELETE) {
        // A tombstone hides only the rows of its own partition.
        left.add(run.bucket.partition());
      } else if (found != null && (winner == null || outranks(found, winner))) {
        winner = found;
        if (schema.ordering() == null) {
          break;
        }
      }
    }
    return winner;
  }

  /** The one key that has these values, which are plain as in a {@link Filter}. */
  public static ByteSink encode(TableLayout table, List<Object> values) {
    List<String> columns = table.schema().names(table.schema().key());
    List<Filter> filters =
        IntStream.range(0, columns.size())
            .mapToObj(i -> Filter.equalTo(columns.get(i), values.get(i)))
            .toList();
    return new Pruner(table.schema(), Condition.bind(table, filters)).onlyKey().orElseThrow();
  }

  /** The live rows that have any of some keys, in any order. */
  public RowReader rowsOf(Collection<ByteSink> wanted, RowType type) {
    Set<ByteSink> sorted = new TreeSet<>(ByteSink::compareWith);
    sorted.addAll(wanted);
    Iterator<ByteSink> left = sorted.iterator();
    return new RowReader() {
      @Override
      public RowType rowType() {
        return type;
      }

      @Override
      public @Nullable RowData next() throws IOException {
        while (left.hasNext()) {
          RowData row = of(left.next());
          if (row != null && row.getRowKind() != RowKind.DELETE) {
            return row;
          }
        }
        return null;
      }

      @Override
      public void close() {}
    };
  }

  private boolean outranks(DataFileReader older, DataFileReader later) {
    KeyEncoder ordering = KeyEncoder.ofOrdering(schema);
    ByteSink rival = new ByteSink();
    ByteSink best = new ByteSink();
    ordering.encode(older.row(), rival);
    ordering.encode(later.row(), best);
    return rival.compareWith(best) > 0;
  }

  private final class Seeker {
    private final Bucket bucket;
    private final Deque<DataFile> files;
    private final ByteSink current = new ByteSink();
    private @Nullable DataFileReader reader;

    Seeker(Run run) {
      bucket = run.bucket();
      files = new ArrayDeque<>(run.files());
    }

    @Nullable DataFileReader seek(ByteSink wanted, String bound) throws IOException {
      for (; !files.isEmpty(); files.remove(), reader = null) {
        KeyRange range = requireNonNull(files.element().keys());
        if (range.first().compareTo(bound) > 0) {
          return null;
        }
        if (range.mayHold(bound) && reaches(wanted)) {
          return current.compareWith(wanted) == 0 ? reader : null;
        }
      }
      return null;
    }

    /** Moves to the first key that is not below the wanted one, if the file has one. */
    private boolean reaches(ByteSink wanted) throws IOException {
      if (reader == null) {
        reader = new DataFileReader(storage, files.element(), schema, List.of());
        current.clear();
      }
      return current.compareWith(wanted) > 0 || reader.seek(wanted, keys, current);
    }
  }
}

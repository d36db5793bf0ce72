package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.PreviousVersions;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Finds keys, which come in order, in some runs. It opens only files that may hold one. */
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
    String bound = KeyRange.bound(key.array(), 0, key.length());
    for (Seeker run : latestFirst) {
      DataFileReader found = run.seek(key, bound);
      if (found != null) {
        found.complete();
        return found.row();
      }
    }
    return null;
  }

  private final class Seeker {
    private final Deque<DataFile> files;
    private final ByteSink current = new ByteSink();
    private @Nullable DataFileReader reader;

    Seeker(Run run) {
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
      while (current.compareWith(wanted) < 0) {
        if (!reader.advance()) {
          return false;
        }
        keys.encode(reader.row(), current);
      }
      return true;
    }
  }
}

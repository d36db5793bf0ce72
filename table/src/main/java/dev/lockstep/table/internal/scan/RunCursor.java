package dev.lockstep.table.internal.scan;

import static java.util.Objects.requireNonNull;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import java.io.IOException;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Walks one run in key order, a file at a time, keeping to the keys of one bucket. */
final class RunCursor {
  /** Opens a file with the scan's fields and filters. */
  @FunctionalInterface
  interface Opener {
    DataFileReader open(DataFile file) throws IOException;
  }

  private static final int UNKNOWN = -1;

  final ByteSink key = new ByteSink();

  /** The key's first eight bytes, which decide most comparisons. */
  private long prefix;

  /** Orders the runs of a merge: a higher one is later. */
  private final int place;

  private final Iterator<DataFile> files;
  private final Opener opener;
  private final KeyEncoder keys;

  /** Set only if the run was written with fewer buckets, and so holds other keys too. */
  private final @Nullable Bucket narrowedTo;

  private @Nullable DataFileReader file;
  private boolean begun = true;

  /** Known once it is narrowed to one key. */
  private int rowsLeft = UNKNOWN;

  RunCursor(Run run, int place, Bucket bucket, KeyEncoder keys, Opener opener) {
    this.place = place;
    this.files = run.files().iterator();
    this.opener = opener;
    this.keys = keys;
    this.narrowedTo = run.bucket().count() < bucket.count() ? bucket : null;
  }

  /**
   * The reader, with the deciding fields of the current row. Rows that lose need never get so far.
   */
  DataFileReader reader() throws IOException {
    DataFileReader reader = requireNonNull(file);
    if (!begun) {
      reader.begin();
      begun = true;
    }
    return reader;
  }

  /** Smallest key first and, within a key, latest place first. */
  boolean precedes(RunCursor other) {
    int byKey = compareKeys(other);
    return byKey < 0 || (byKey == 0 && place > other.place);
  }

  int compareKeys(RunCursor other) {
    int byPrefix = Long.compareUnsigned(prefix, other.prefix);
    return byPrefix != 0 || key.length() <= Long.BYTES ? byPrefix : key.compareWith(other.key);
  }

  /** Looks for one key. From here on the run has only that key's row, if it was found. */
  boolean narrowTo(ByteSink wanted) throws IOException {
    int order = -1;
    while (order < 0 && files.hasNext()) {
      file = opener.open(files.next());
      order = file.seek(wanted, keys, key) ? key.compareWith(wanted) : -1;
    }
    prefix = key.prefix();
    rowsLeft = order == 0 ? 1 : 0;
    return order == 0;
  }

  boolean advance() throws IOException {
    if (rowsLeft != UNKNOWN) {
      boolean found = rowsLeft > 0;
      rowsLeft = 0;
      return found;
    }
    while (true) {
      if (file != null && file.step()) {
        begun = file.readKey(keys, key);
        prefix = key.prefix();
        if (narrowedTo == null
            || KeyEncoder.bucketOf(key, narrowedTo.count()) == narrowedTo.index()) {
          return true;
        }
      } else if (files.hasNext()) {
        file = opener.open(files.next());
      } else {
        file = null;
        return false;
      }
    }
  }
}

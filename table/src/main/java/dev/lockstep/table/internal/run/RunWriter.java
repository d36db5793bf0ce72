package dev.lockstep.table.internal.run;

import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileWriter;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.table.data.binary.BinaryRowData;

/**
 * Turns blocks into runs. It owns the files that it writes until {@link #handOver}, and {@link
 * #close} deletes only those that it still owns.
 */
public final class RunWriter implements Closeable {
  private final Storage storage;
  private final String namePrefix;
  private final long targetFileBytes;
  private final List<String> owned = new ArrayList<>();
  private long filesStarted;

  /**
   * Each run writer is an attempt of its own: no other, even of the same owner, shares its names.
   */
  public RunWriter(Storage storage, String owner, long targetFileBytes) {
    this.storage = storage;
    this.namePrefix = owner + "-" + RandomIds.next();
    this.targetFileBytes = targetFileBytes;
  }

  /** Writes the winner of each key, from blocks of one bucket in the order in which they came. */
  public Run write(TableLayout table, List<RowBlock> blocks) throws IOException {
    Schema schema = table.schema();
    Records records = new Records(blocks);
    long[] addresses = records.addresses();
    int count = schema.isKeyed() ? keepWinners(schema, records, addresses) : addresses.length;

    List<DataFile> files = new ArrayList<>();
    BinaryRowData row = new BinaryRowData(schema.fields().size());
    int next = 0;
    while (next < count) {
      String path = table.folder() + "/data/" + namePrefix + "-" + filesStarted++ + ".parquet";
      owned.add(path);
      try (DataFileWriter file = new DataFileWriter(storage, path, schema)) {
        long first = addresses[next];
        do {
          records.pointTo(addresses[next++], row);
          file.write(row);
        } while (next < count && file.estimatedBytes() < targetFileBytes);
        files.add(
            file.finish(
                schema.isKeyed()
                    ? new KeyRange(records.keyBound(first), records.keyBound(addresses[next - 1]))
                    : null));
      }
    }
    return new Run(blocks.get(0).bucket(), List.copyOf(files));
  }

  /** From here on a checkpoint may hold the files written so far, so nothing here deletes them. */
  public void handOver() {
    owned.clear();
  }

  @Override
  public void close() throws IOException {
    for (String path : owned) {
      storage.delete(path);
    }
    owned.clear();
  }

  /** Sorts, moves the winners to the front, and returns how many there are. */
  private static int keepWinners(Schema schema, Records records, long[] addresses) {
    BitSet superseded = KeySorter.sort(records, addresses);
    KeyEncoder ordering = KeyEncoder.ofOrdering(schema);
    BinaryRowData row = new BinaryRowData(schema.fields().size());
    ByteSink earlier = new ByteSink();
    ByteSink later = new ByteSink();
    int winners = 0;
    for (int i = 0; i < addresses.length; i++) {
      if (!superseded.get(i)) {
        addresses[winners++] = addresses[i];
      } else if (schema.ordering() != null) {
        records.pointTo(addresses[i], row);
        ordering.encode(row, earlier);
        records.pointTo(addresses[i + 1], row);
        ordering.encode(row, later);
        if (earlier.compareWith(later) > 0) {
          addresses[i + 1] = addresses[i];
        }
      }
    }
    return winners;
  }
}

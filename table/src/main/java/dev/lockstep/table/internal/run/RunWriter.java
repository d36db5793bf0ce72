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
import java.util.HexFormat;
import java.util.List;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

/**
 * Turns blocks into runs. It owns the files that it writes until {@link #handOver}, and {@link
 * #close} deletes only those that it still owns.
 */
public final class RunWriter implements Closeable {
  private static final int ROWS_TOUCHED_AHEAD = 64;

  private final Storage storage;
  private final String attempt = RandomIds.next();
  private final String namePrefix;
  private final long targetFileBytes;
  private final List<String> owned = new ArrayList<>();
  private long filesStarted;
  private boolean spreadsFiles;

  /**
   * Each run writer is an attempt of its own: no other, even of the same owner, shares its names.
   */
  public RunWriter(Storage storage, String owner, long targetFileBytes) {
    this.storage = storage;
    this.namePrefix = owner + "-" + attempt;
    this.targetFileBytes = targetFileBytes;
    spreadsFiles = storage.isRemote();
  }

  /** Names the files for the storage that they will be moved to. */
  public RunWriter namingFor(Storage destination) {
    spreadsFiles = destination.isRemote();
    return this;
  }

  /** Writes the winner of each key, from blocks of one bucket in the order in which they came. */
  public Run write(TableLayout table, List<RowBlock> blocks) throws IOException {
    Schema schema = table.schema();
    Records records = new Records(blocks);
    long[] addresses = records.addresses();
    int count = schema.isKeyed() ? keepWinners(schema, records, addresses) : addresses.length;

    BinaryRowData row = new BinaryRowData(schema.fields().size());
    try (Roll roll = open(table)) {
      for (int next = 0; next < count; next++) {
        if (next % ROWS_TOUCHED_AHEAD == 0) {
          records.touch(addresses, next, Math.min(count, next + ROWS_TOUCHED_AHEAD));
        }
        records.pointTo(addresses[next], row);
        roll.add(row);
      }
      return new Run(blocks.get(0).bucket(), roll.finish());
    }
  }

  /** The same for blocks with gaps, which are filled from each key's earlier versions. */
  public Run write(TableLayout table, List<RowBlock> blocks, PreviousVersions previous)
      throws IOException {
    try (Roll roll = open(table)) {
      new GapFiller(table, new Records(blocks), previous).writeTo(roll);
      return new Run(blocks.get(0).bucket(), roll.finish());
    }
  }

  public String attempt() {
    return attempt;
  }

  /** Starts the files of a run whose rows come in order. */
  public Roll open(TableLayout table) {
    return new Roll(table);
  }

  /** Files that follow each other, each ended once it has reached the target size. */
  public final class Roll implements Closeable {
    private final TableLayout table;
    private final KeyEncoder keys;
    private final ByteSink key = new ByteSink();
    private final List<DataFile> files = new ArrayList<>();
    private @Nullable DataFileWriter file;
    private String firstKey = "";

    private Roll(TableLayout table) {
      this.table = table;
      this.keys = KeyEncoder.ofKey(table.schema());
    }

    public void add(BinaryRowData row) throws IOException {
      keys.encode(row, key);
      if (file == null) {
        String path = nextPath(table);
        owned.add(path);
        file = new DataFileWriter(storage, path, table.schema());
        firstKey = bound();
      }
      file.write(row);
      if (file.estimatedBytes() >= targetFileBytes) {
        endFile();
      }
    }

    public List<DataFile> finish() throws IOException {
      endFile();
      return List.copyOf(files);
    }

    @Override
    public void close() throws IOException {
      if (file != null) {
        file.close();
      }
    }

    private void endFile() throws IOException {
      if (file != null) {
        files.add(file.finish(table.schema().isKeyed() ? new KeyRange(firstKey, bound()) : null));
        file = null;
      }
    }

    private String bound() {
      return KeyRange.bound(key.array(), 0, key.length());
    }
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

  /** Remote files are spread over 256 folders, since HDFS allows one only a million entries. */
  private String nextPath(TableLayout table) {
    String name = namePrefix + "-" + filesStarted++ + ".parquet";
    String folder = spreadsFiles ? HexFormat.of().toHexDigits((byte) name.hashCode()) + "/" : "";
    return table.folder() + "/data/" + folder + name;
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

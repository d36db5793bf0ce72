package dev.lockstep.table.internal.scan;

import dev.lockstep.table.Filter;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileReader;
import dev.lockstep.table.internal.parquet.KeyRange;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one table that somebody depends on: some keys, and all that match some filters. It
 * tells whether a later run changes any of them.
 */
public final class Footprint {
  /** Past this many bytes of keys, it stands for the whole table. */
  private static final long MOST_BYTES = 32 << 20;

  private static final int KEY_OVERHEAD_BYTES = 100;

  private final TableLayout table;
  private final Schema schema;
  private final KeyEncoder encoder;
  private final ByteSink key = new ByteSink();

  /** In hexadecimal, as files' ranges are. */
  private final NavigableSet<String> keys = new TreeSet<>();

  private final Map<List<Filter>, List<Condition>> predicates = new LinkedHashMap<>();
  private long bytes;
  private boolean wholeTable;

  public Footprint(TableLayout table) {
    this.table = table;
    this.schema = table.schema();
    this.encoder = KeyEncoder.ofKey(schema);
  }

  public void addWholeTable() {
    wholeTable = true;
    keys.clear();
  }

  /**
   * Adds all rows that match, present or not. Those that a scan finds must be added by key too.
   * Returns the only key that can match, if there is one.
   */
  public Optional<ByteSink> addMatching(List<Filter> filters) {
    List<Condition> conditions = Condition.bind(table, filters);
    Optional<ByteSink> onlyKey = new Pruner(schema, conditions).onlyKey();
    if (filters.isEmpty()) {
      addWholeTable();
    } else if (onlyKey.isPresent()) {
      addKey(onlyKey.get());
    } else {
      predicates.put(filters, conditions);
    }
    return onlyKey;
  }

  /** Does nothing for a keyless table, whose rows never change. */
  public void addKey(ByteSink encoded) {
    if (!wholeTable && schema.isKeyed() && keys.add(hex(encoded))) {
      bytes += KEY_OVERHEAD_BYTES + 2L * encoded.length();
      if (bytes > MOST_BYTES) {
        addWholeTable();
      }
    }
  }

  /** One bit for each key, by its hash; all bits if it depends on more than keys. */
  public long sketch() {
    return wholeTable || !predicates.isEmpty()
        ? -1
        : keys.stream().mapToLong(hex -> 1L << hex.hashCode()).reduce(0, (a, b) -> a | b);
  }

  /** Whether a run has one of the keys, or a row that matches. It opens only files that might. */
  public boolean isTouchedBy(Storage storage, Run run) throws IOException {
    if (wholeTable) {
      return true;
    }
    for (DataFile file : run.files()) {
      boolean mightMatch =
          predicates.values().stream()
              .map(conditions -> new Pruner(schema, conditions))
              .anyMatch(pruner -> pruner.mayMatch(run.bucket()) && pruner.mayMatch(file));
      if ((mightMatch || mightHoldKey(run.bucket(), file.keys()))
          && isTouchedBy(storage, file, mightMatch)) {
        return true;
      }
    }
    return false;
  }

  private boolean mightHoldKey(Bucket bucket, @Nullable KeyRange range) {
    if (range == null) {
      return false;
    }
    // A bound may be cut short, and 'g' sorts after whatever can follow it.
    for (String candidate : keys.subSet(range.first(), range.last() + "g")) {
      key.clear();
      key.put(HexFormat.of().parseHex(candidate), 0, candidate.length() / 2);
      if (KeyEncoder.bucketOf(key, bucket.count()) == bucket.index()) {
        return true;
      }
    }
    return false;
  }

  private boolean isTouchedBy(Storage storage, DataFile file, boolean mightMatch)
      throws IOException {
    DataFileReader reader = new DataFileReader(storage, file, schema, List.of());
    while (reader.advance()) {
      RowData row = reader.row();
      encoder.encode(row, key);
      if (keys.contains(hex(key))) {
        return true;
      }
      if (mightMatch && row.getRowKind() != RowKind.DELETE) {
        reader.complete();
        if (predicates.values().stream().anyMatch(conditions -> matches(row, conditions))) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean matches(RowData row, List<Condition> conditions) {
    return conditions.stream()
        .allMatch(condition -> condition.matches(row, schema.positionOf(condition.field().id())));
  }

  private static String hex(ByteSink encoded) {
    return HexFormat.of().formatHex(encoded.array(), 0, encoded.length());
  }
}

package dev.lockstep.source.internal.runtime;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.index.Tuples;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.RowParser;
import dev.lockstep.source.internal.transform.TableMapping;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.PartitionUnit;
import dev.lockstep.table.internal.storage.Host;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** What a table's first rows tell of its partitions in the lake. */
final class PartitionSample {
  private static final int MOST_ROWS = 10_000;

  /** Fewer rows may well differ in a column that has few values. */
  private static final int FEWEST_TELLING_ROWS = 100;

  /**
   * First rows may all be of one partition, so without a time no partition is taken to be larger.
   */
  private static final long MOST_BYTES_WITHOUT_A_TIME = 512 << 20;

  private final CatalogTable listed;
  private final TableMapping mapping;
  private final RowType type;

  /** The last partition column's, if that is a time. */
  private final @Nullable PartitionUnit unit;

  private final Set<ByteBuffer> exactValues = new HashSet<>();
  private final Set<ByteBuffer> valuesBesideTime = new HashSet<>();
  private final List<Long> times = new ArrayList<>();
  private int rows;

  /** For a table that fits its mapping. It connects only if that has partitions. */
  PartitionSample(SourceSettings settings, CatalogTable listed) throws IOException {
    this.listed = listed;
    mapping = settings.selection().mappingFor(listed.name());
    List<String> partition = mapping.partition();
    if (partition.isEmpty()) {
      type = RowType.of();
      unit = null;
      return;
    }
    Replica replica = Replica.of(listed.table(), mapping, 0, true).rescuing();
    type = replica.rowType();
    unit =
        mapping
            .unit()
            .orElse(
                typeOf(partition.get(partition.size() - 1)).is(LogicalTypeRoot.DATE)
                    ? PartitionUnit.DAY
                    : null);
    if (settings.connector().copies()) {
      sample(settings, replica);
    }
  }

  private void sample(SourceSettings settings, Replica replica) throws IOException {
    RowParser parser = new RowParser(settings.connector(), replica, settings.selection().secret());
    // Only closing its session ends a read early.
    try (Session session = settings.connector().connect()) {
      TableCopier.Rows source =
          session
              .copier()
              .read(
                  listed.table(),
                  parser.positions(),
                  session.copier().nextChunk(listed.table(), List.of(), MOST_ROWS));
      byte @Nullable [] @Nullable [] cells;
      for (int left = MOST_ROWS; left > 0 && (cells = source.next()) != null; left--) {
        if (parser.keeps(cells)) {
          add(parser.parse(cells, column -> {}));
        }
      }
    } catch (LockstepException e) {
      // The load meets the same, and says what to do.
    }
  }

  /** A sentence with its cure, if each row would have a partition of its own. */
  Optional<String> problem() {
    List<String> exact = mapping.exactPartition();
    Optional<String> timestamp =
        exact.stream()
            .filter(
                column ->
                    typeOf(column).is(LogicalTypeFamily.TIMESTAMP)
                        && listed.table().column(column).isPresent())
            .findFirst();
    boolean unique =
        Stream.concat(listed.uniqueKeys().stream(), Stream.of(listed.table().key()))
            .anyMatch(key -> !key.isEmpty() && exact.containsAll(key));
    boolean each =
        unique
            || (rows >= FEWEST_TELLING_ROWS
                ? exactValues.size() > 0.9 * rows
                : timestamp.isPresent() && exactValues.size() == rows);
    if (!each) {
      return Optional.empty();
    }
    String cure =
        timestamp
            .map("Write day(%s), or hour, month or year"::formatted)
            .orElse(
                unit != null && mapping.unit().isEmpty()
                    ? "Write month(%s)".formatted(exact.get(exact.size() - 1))
                    : "Name a column with few values, or day() of a time");
    return Optional.of(
        "Source table %s has other values of its partition-keys %s in each row, so each row would get a file of its own. %s."
            .formatted(listed.name(), exact, cure));
  }

  /**
   * Roughly, for a table of some bytes. Its times are taken to go on from the sample's middle one
   * up to now.
   */
  long bytesPerPartition(long bytes) {
    if (mapping.partition().isEmpty()) {
      return bytes;
    }
    long each = bytes / Math.max(1, valuesBesideTime.size());
    if (unit == null || times.isEmpty()) {
      return Math.min(each, MOST_BYTES_WITHOUT_A_TIME);
    }
    Collections.sort(times);
    long last = Math.max(times.get(times.size() - 1), Host.current().millis());
    return each / (1 + unit.numberOf(last) - unit.numberOf(times.get(times.size() / 2)));
  }

  private void add(GenericRowData row) {
    rows++;
    List<String> partition = mapping.partition();
    exactValues.add(valuesOf(row, mapping.exactPartition()));
    valuesBesideTime.add(
        valuesOf(row, partition.subList(0, partition.size() - (unit == null ? 0 : 1))));
    int last = type.getFieldIndex(partition.get(partition.size() - 1));
    if (unit != null && !row.isNullAt(last)) {
      times.add(PartitionUnit.millisAt(row, last, type.getTypeAt(last)));
    }
  }

  private ByteBuffer valuesOf(GenericRowData row, List<String> columns) {
    return ByteBuffer.wrap(Tuples.pack(Tuples.of(row, type, Tuples.positionsOf(columns, type))));
  }

  private LogicalType typeOf(String column) {
    return type.getTypeAt(type.getFieldIndex(column));
  }
}

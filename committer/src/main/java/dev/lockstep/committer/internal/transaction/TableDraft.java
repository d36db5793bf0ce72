package dev.lockstep.committer.internal.transaction;

import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.Filter;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.row.ByteSink;
import dev.lockstep.table.internal.row.KeyEncoder;
import dev.lockstep.table.internal.row.RowCheck;
import dev.lockstep.table.internal.row.RowEncoder;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.RowBlock;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.scan.Footprint;
import dev.lockstep.table.internal.scan.KeyLookup;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.Constraints;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;

/**
 * One table as a transaction sees it: the snapshot's runs, then its staged runs, then its buffer.
 */
final class TableDraft {
  /** Past this, over all its tables, a transaction stages its rows. */
  static final long MOST_BUFFERED_BYTES = 32 << 20;

  private static final int ROW_OVERHEAD_BYTES = 200;
  private static final long TARGET_FILE_BYTES = 128 << 20;

  private final VisibleTable base;
  private final TableLayout layout;
  private final TableDefinition definition;
  private final Footprint footprint;
  private final RowEncoder rows;
  private final RowCheck constraints;
  private final boolean hasCheck;
  private final KeyEncoder keys;
  private final ByteSink key = new ByteSink();
  private final List<Run> staged = new ArrayList<>();

  /** Each key's versions as they came. All rows of a keyless table have the empty key. */
  private final Map<ByteBuffer, List<RowData>> buffer = new LinkedHashMap<>();

  private long bufferedBytes;

  TableDraft(VisibleTable base, Footprint footprint) {
    this.base = base;
    this.layout = base.layout();
    this.definition = base.definition();
    this.footprint = footprint;
    this.rows = new RowEncoder(definition);
    this.constraints = new RowCheck(layout.name(), layout.schema());
    this.hasCheck = !Constraints.checksOf(layout.schema()).isEmpty();
    this.keys = KeyEncoder.ofKey(layout.schema());
  }

  TableDefinition definition() {
    return definition;
  }

  long bufferedBytes() {
    return bufferedBytes;
  }

  /** Refuses a row that breaks a constraint, or that a CHECK would have to be evaluated for. */
  void check(RowData row) {
    if (hasCheck && RowCheck.isUpsert(row)) {
      Constraints.requireNoCheck(layout.name(), layout.schema());
    }
    constraints.check(row, null);
  }

  void write(RowData row) throws IOException {
    BinaryRowData copy = rows.encode(row).copy();
    keys.encode(copy, key);
    footprint.addKey(key);
    if (RowCheck.isUpsert(row)) {
      Constraints.requireFixedPartitions(layout.name(), layout.schema());
    } else if (layout.schema().rowsMove()) {
      // A tombstone must have the time of the row that it deletes.
      RowData stored =
          new KeyLookup(
                  base.storage(),
                  layout.schema(),
                  base.runs().stream().map(PlacedRun::run).toList())
              .of(key);
      if (stored != null) {
        stored.setRowKind(RowKind.DELETE);
        copy = rows.encode(stored).copy();
      }
    }
    buffer.computeIfAbsent(ByteBuffer.wrap(key.toArray()), unused -> new ArrayList<>(1)).add(copy);
    bufferedBytes += ROW_OVERHEAD_BYTES + copy.getSizeInBytes();
  }

  Optional<RowData> get(Object... values) throws IOException {
    List<String> columns = definition.primaryKey();
    if (columns.isEmpty() || values.length != columns.size()) {
      throw new LockstepException(
          "The primary key of %s is %s. Give one value for each column, or use a scan."
              .formatted(layout.name(), columns));
    }
    List<Filter> filters =
        IntStream.range(0, values.length)
            .mapToObj(i -> Filter.equalTo(columns.get(i), values[i]))
            .toList();
    try (RowReader reader = scan(definition.rowType().getFieldNames(), filters)) {
      // The reader is not used again, so its row stays valid.
      return Optional.ofNullable(reader.next());
    }
  }

  /** Buffered rows become a run in memory, so one merge decides winners here as everywhere. */
  RowReader scan(List<String> columns, List<Filter> filters) throws IOException {
    Collection<List<RowData>> buffered =
        footprint
            .addMatching(filters)
            .<Collection<List<RowData>>>map(
                only -> List.of(buffer.getOrDefault(ByteBuffer.wrap(only.toArray()), List.of())))
            .orElse(buffer.values());
    MemoryStorage overlay = new MemoryStorage(base.storage());
    TableReader rows =
        new TableReader(overlay, layout, runsWith(buffered, overlay), columns, filters);
    return filters.isEmpty() ? rows : rows.reportingKeysTo(footprint::addKey);
  }

  RowReader lookUp(List<List<Object>> wanted) throws IOException {
    List<ByteSink> encoded =
        wanted.stream().map(values -> KeyLookup.encode(layout, values)).toList();
    encoded.forEach(footprint::addKey);
    List<List<RowData>> buffered =
        encoded.stream()
            .map(each -> ByteBuffer.wrap(each.toArray()))
            .distinct()
            .map(buffer::get)
            .filter(Objects::nonNull)
            .toList();
    MemoryStorage overlay = new MemoryStorage(base.storage());
    return new KeyLookup(overlay, layout.schema(), runsWith(buffered, overlay))
        .rowsOf(encoded, definition.rowType());
  }

  TableLayout layout() {
    return layout;
  }

  private List<Run> runsWith(Collection<List<RowData>> buffered, Storage overlay)
      throws IOException {
    List<Run> runs = new ArrayList<>(base.runs().stream().map(PlacedRun::run).toList());
    runs.addAll(staged);
    runs.addAll(toRuns(buffered, new RunWriter(overlay, "buffer", TARGET_FILE_BYTES)));
    return runs;
  }

  /**
   * Turns the buffer into runs in the given storage, from which the caller must move their files.
   */
  List<Run> drainInto(Storage memory, String owner) throws IOException {
    List<Run> runs =
        toRuns(
            buffer.values(),
            new RunWriter(memory, owner, TARGET_FILE_BYTES).namingFor(base.storage()));
    staged.addAll(runs);
    buffer.clear();
    bufferedBytes = 0;
    return runs;
  }

  Optional<Operation> append() {
    return staged.isEmpty()
        ? Optional.empty()
        : Optional.of(new Operation.Append(layout.id(), List.copyOf(staged)));
  }

  private List<Run> toRuns(Collection<List<RowData>> versions, RunWriter writer)
      throws IOException {
    Map<Bucket, List<RowBlock>> blocks = new LinkedHashMap<>();
    BlockPacker packer =
        new BlockPacker(
            definition,
            layout.schema(),
            block ->
                blocks.computeIfAbsent(block.bucket(), unused -> new ArrayList<>()).add(block));
    versions.forEach(ofKey -> ofKey.forEach(packer::add));
    packer.flush();
    List<Run> runs = new ArrayList<>();
    for (List<RowBlock> bucket : blocks.values()) {
      runs.add(writer.write(layout, bucket));
    }
    return runs;
  }
}

package dev.lockstep.table.testing;

import dev.lockstep.table.Filter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.RowBlock;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.run.WriteBuffer;
import dev.lockstep.table.internal.scan.RunVerifier;
import dev.lockstep.table.internal.scan.TableReader;
import dev.lockstep.table.internal.schema.Field;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.SchemaEvolution;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.ForwardingStorage;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** One table on local disk with no timeline: its runs are a list. */
public final class TableFixture {
  public final List<Run> runs = new ArrayList<>();
  public final List<FaultyStorage.Call> calls = new ArrayList<>();
  public final Storage storage;

  /** Whether its storage is to pass for one with round trips. */
  public boolean remote;

  private FieldCatalog catalog = FieldCatalog.EMPTY;
  private TableLayout table;
  private long bufferBytes = 64 << 20;
  private long fileBytes = 128 << 20;

  public TableFixture(Path folder) {
    storage =
        new ForwardingStorage(
            FaultyStorage.around(new LocalStorage(folder), FaultyStorage.recording(calls))) {
          @Override
          public boolean isRemote() {
            return remote;
          }
        };
  }

  public TableFixture withLimits(long bufferBytes, long fileBytes) {
    this.bufferBytes = bufferBytes;
    this.fileBytes = fileBytes;
    return this;
  }

  public Schema schema() {
    return table.schema();
  }

  public void write(TableDefinition definition, RowData... rows) throws IOException {
    write(definition, List.of(rows));
  }

  /** Writes rows as one checkpoint would, and evolves the table to take them. */
  public void write(TableDefinition definition, List<RowData> rows) throws IOException {
    catalog = catalog.plus(catalog.missingFor(definition));
    Schema written = catalog.schemaOf(definition);
    Schema merged =
        table == null ? written : SchemaEvolution.merge(definition.name(), table.schema(), written);
    table = new TableLayout(1, definition.name(), "db/t", merged);

    List<RowBlock> blocks = new ArrayList<>();
    BlockPacker packer = new BlockPacker(definition, written, blocks::add);
    rows.forEach(packer::add);
    packer.flush();
    try (RunWriter writer = new RunWriter(storage, "test", fileBytes)) {
      WriteBuffer<TableLayout> buffer =
          new WriteBuffer<>(
              () -> bufferBytes, (table, held) -> runs.add(writer.write(table, held)));
      for (RowBlock block : blocks) {
        buffer.add(new TableLayout(1, definition.name(), "db/t", written), block);
      }
      buffer.flush(stream -> true);
      writer.handOver();
    }
  }

  public List<List<Object>> scan(Filter... filters) throws IOException {
    return scan(schema().fields().stream().map(Field::name).toList(), List.of(filters));
  }

  public List<List<Object>> scan(List<String> columns, List<Filter> filters) throws IOException {
    return PlainRows.drain(new TableReader(storage, table, runs, columns, filters));
  }

  public List<String> faults() throws IOException {
    List<String> faults = new ArrayList<>();
    for (Run run : runs) {
      RunVerifier.verify(storage, schema(), run, faults::add);
    }
    return faults;
  }

  public List<DataFile> files() {
    return runs.stream().flatMap(run -> run.files().stream()).toList();
  }
}

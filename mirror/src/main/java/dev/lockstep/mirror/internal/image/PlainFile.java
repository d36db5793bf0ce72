package dev.lockstep.mirror.internal.image;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.parquet.DataFileWriter;
import dev.lockstep.table.internal.row.RowEncoder;
import dev.lockstep.table.internal.schema.FieldCatalog;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.storage.MemoryStorage;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.Iterator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Writes a small Parquet file of the mirror's own, which holds no table's rows. */
public final class PlainFile {
  private final TableDefinition definition;
  private final Schema schema;

  /** Takes its columns as SQL's {@code ROW<…>}. */
  public PlainFile(String rowType) {
    TableDefinition.Builder builder = TableDefinition.builder("_lockstep.mirror");
    ((RowType) LogicalTypeParser.parse(rowType, PlainFile.class.getClassLoader()))
        .getFields()
        .forEach(column -> builder.column(column.getName(), column.getType()));
    definition = builder.build();
    schema =
        FieldCatalog.EMPTY.plus(FieldCatalog.EMPTY.missingFor(definition)).schemaOf(definition);
  }

  public Schema schema() {
    return schema;
  }

  public RowType rowType() {
    return definition.rowType();
  }

  /** Readers see the whole file or none. */
  public DataFile write(Storage storage, String path, Iterator<RowData> rows) throws IOException {
    Storage memory = new MemoryStorage(null);
    RowEncoder encoder = new RowEncoder(definition);
    try (DataFileWriter writer = DataFileWriter.withoutTombstones(memory, path, schema)) {
      while (rows.hasNext()) {
        writer.write(encoder.encode(rows.next()));
      }
      DataFile file = writer.finish(null);
      storage.createIfAbsent(path, memory.read(path));
      return file;
    }
  }
}

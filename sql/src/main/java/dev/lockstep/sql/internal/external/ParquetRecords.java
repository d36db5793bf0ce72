package dev.lockstep.sql.internal.external;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.sql.internal.value.SqlError;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** A Parquet file's scalar columns, a page at a time. */
final class ParquetRecords implements Records {
  private static final int TRAILER_BYTES = 8;

  private final Path path;
  private final FileChannel file;
  private final MessageType schema;
  private final Iterator<RowGroup> groups;
  private final Map<String, ParquetColumn> columns = new LinkedHashMap<>();
  private final Map<String, ColumnReader> readers = new HashMap<>();
  private long leftInGroup;
  private long row;

  /** With no columns {@code wanted}, it reads all. */
  ParquetRecords(Path path, List<String> wanted) throws IOException {
    this.path = path;
    file = FileChannel.open(path);
    try {
      ByteBuffer trailer = ByteBuffer.allocate(TRAILER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
      file.read(trailer, Math.max(0, file.size() - TRAILER_BYTES));
      if (!new String(trailer.array(), Integer.BYTES, Integer.BYTES, UTF_8).equals("PAR1")) {
        throw new IOException("it does not end as one does");
      }
      FileMetaData footer =
          Util.readFileMetaData(
              new BufferedInputStream(
                  Channels.newInputStream(
                      file.position(file.size() - TRAILER_BYTES - trailer.getInt(0)))));
      groups = footer.getRow_groups().iterator();
      schema =
          new ParquetMetadataConverter()
              .fromParquetMetadata(footer.deepCopy().setRow_groups(List.of()))
              .getFileMetaData()
              .getSchema();
      schema.getFields().stream()
          .filter(
              field ->
                  wanted.isEmpty() || wanted.stream().anyMatch(field.getName()::equalsIgnoreCase))
          .forEach(field -> columns.put(field.getName(), ParquetColumn.of(field)));
    } catch (IOException | RuntimeException e) {
      file.close();
      throw explain(e);
    }
  }

  @Override
  public @Nullable Map<String, @Nullable Object> next() {
    try {
      while (leftInGroup == 0) {
        if (!groups.hasNext()) {
          return null;
        }
        open(groups.next());
      }
      leftInGroup--;
      row++;
      Map<String, @Nullable Object> record = new HashMap<>();
      readers.forEach(
          (name, reader) -> {
            record.put(
                name,
                reader.getCurrentDefinitionLevel() < reader.getDescriptor().getMaxDefinitionLevel()
                    ? null
                    : requireNonNull(columns.get(name)).value().apply(reader));
            reader.consume();
          });
      return record;
    } catch (IOException | RuntimeException e) {
      throw explain(e);
    }
  }

  @Override
  public Map<String, Optional<LogicalType>> columns() {
    Map<String, Optional<LogicalType>> types = new LinkedHashMap<>();
    schema
        .getFields()
        .forEach(
            field ->
                types.put(
                    field.getName(),
                    Optional.ofNullable(columns.get(field.getName())).map(ParquetColumn::type)));
    return types;
  }

  @Override
  public String place() {
    return path + (row == 0 ? "" : ", row " + row);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void open(RowGroup group) throws IOException {
    leftInGroup = group.getNum_rows();
    for (String name : leftInGroup == 0 ? Set.<String>of() : columns.keySet()) {
      ColumnDescriptor column = schema.getColumnDescription(new String[] {name});
      readers.put(
          name,
          new ColumnReaderImpl(
              column,
              new ParquetPages(
                  file, group.getColumns().get(schema.getColumns().indexOf(column)).getMeta_data()),
              new PrimitiveConverter() {},
              null));
    }
  }

  private SqlError explain(Exception failure) {
    return failure instanceof SqlError known
        ? known.in(path.toString())
        : new SqlError(
            SqlError.BAD_DATA,
            "%s cannot be read as a Parquet file: %s.".formatted(path, failure.getMessage()));
  }
}

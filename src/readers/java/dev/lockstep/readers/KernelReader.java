package dev.lockstep.readers;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.Table;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.expressions.Literal;
import io.delta.kernel.expressions.Predicate;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Delta Kernel, with its default engine. */
final class KernelReader {
  private static final Engine ENGINE = DefaultEngine.create(SeaweedBucket.configuration());

  private KernelReader() {}

  static Reply read(Readers.Request request) throws IOException {
    Table table = Table.forPath(ENGINE, request.target());
    Snapshot snapshot =
        request.version() == null
            ? table.getLatestSnapshot(ENGINE)
            : table.getSnapshotAsOfVersion(ENGINE, request.version());
    Scan scan = snapshot.getScanBuilder().build();
    Map<String, List<List<Object>>> rowsByFile = new HashMap<>();
    for (Row file : files(scan)) {
      rowsByFile.put(pathOf(file), rows(scan, file));
    }
    List<List<Object>> rows = rowsByFile.values().stream().flatMap(List::stream).toList();
    Map<String, Integer> fewestFiles = new HashMap<>();
    for (int i = 0; request.version() == null && i < snapshot.getSchema().length(); i++) {
      int column = i;
      StructField field = snapshot.getSchema().at(column);
      for (Object value :
          rows.stream()
              .map(row -> row.get(column))
              .filter(String.class::isInstance)
              .distinct()
              .limit(Reply.PROBES)
              .toList()) {
        Literal literal = literal((String) value, field.getDataType());
        if (literal != null) {
          Predicate search = new Predicate("=", new Column(field.getName()), literal);
          List<Row> files = files(snapshot.getScanBuilder().withFilter(search).build());
          if (files.stream()
                  .mapToLong(file -> Reply.count(rowsByFile.get(pathOf(file)), column, value))
                  .sum()
              != Reply.count(rows, column, value)) {
            throw new IllegalStateException("A search for " + search + " misses rows.");
          }
          fewestFiles.merge(field.getName(), files.size(), Math::min);
        }
      }
    }
    return new Reply(snapshot.getSchema().fieldNames(), rows, fewestFiles);
  }

  private static Literal literal(String text, DataType type) {
    if (type instanceof DecimalType decimal) {
      return Literal.ofDecimal(new BigDecimal(text), decimal.getPrecision(), decimal.getScale());
    }
    return switch (type.toString()) {
      case "byte" -> Literal.ofByte(Byte.parseByte(text));
      case "short" -> Literal.ofShort(Short.parseShort(text));
      case "integer" -> Literal.ofInt(Integer.parseInt(text));
      case "long" -> Literal.ofLong(Long.parseLong(text));
      case "date" -> Literal.ofDate(Integer.parseInt(text));
      case "timestamp" -> Literal.ofTimestamp(Long.parseLong(text));
      case "timestamp_ntz" -> Literal.ofTimestampNtz(Long.parseLong(text));
      case "string" -> Literal.ofString(text);
      default -> null;
    };
  }

  private static String pathOf(Row file) {
    return InternalScanFileUtils.getAddFileStatus(file).getPath();
  }

  private static List<Row> files(Scan scan) throws IOException {
    List<Row> files = new ArrayList<>();
    try (CloseableIterator<FilteredColumnarBatch> batches = scan.getScanFiles(ENGINE)) {
      batches.forEachRemaining(batch -> files.addAll(batch.getRows().toInMemoryList()));
    }
    return files;
  }

  private static List<List<Object>> rows(Scan scan, Row file) throws IOException {
    Row state = scan.getScanState(ENGINE);
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterator<FilteredColumnarBatch> batches =
        Scan.transformPhysicalData(
            ENGINE,
            state,
            file,
            ENGINE
                .getParquetHandler()
                .readParquetFiles(
                    Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file)),
                    ScanStateRow.getPhysicalDataReadSchema(state),
                    Optional.empty())
                .map(FileReadResult::getData))) {
      while (batches.hasNext()) {
        FilteredColumnarBatch batch = batches.next();
        IntStream.range(0, batch.getData().getSize())
            .filter(
                row ->
                    batch
                        .getSelectionVector()
                        .map(live -> !live.isNullAt(row) && live.getBoolean(row))
                        .orElse(true))
            .forEach(
                row ->
                    rows.add(
                        IntStream.range(0, batch.getData().getSchema().length())
                            .mapToObj(column -> plain(batch.getData().getColumnVector(column), row))
                            .toList()));
      }
    }
    return rows;
  }

  private static Object plain(ColumnVector values, int row) {
    DataType type = values.getDataType();
    if (values.isNullAt(row)) {
      return null;
    }
    if (type instanceof StructType struct) {
      return IntStream.range(0, struct.length())
          .mapToObj(field -> plain(values.getChild(field), row))
          .toList();
    }
    if (type instanceof ArrayType) {
      ColumnVector elements = values.getArray(row).getElements();
      return IntStream.range(0, elements.getSize()).mapToObj(i -> plain(elements, i)).toList();
    }
    if (type instanceof MapType) {
      ColumnVector keys = values.getMap(row).getKeys();
      ColumnVector mapped = values.getMap(row).getValues();
      return Map.of(
          "map",
          IntStream.range(0, keys.getSize())
              .mapToObj(i -> Arrays.asList(plain(keys, i), plain(mapped, i)))
              .toList());
    }
    return Reply.scalar(
        type instanceof TimestampNTZType
            ? values.getLong(row)
            : VectorUtils.getValueAsObject(values, type, row));
  }
}

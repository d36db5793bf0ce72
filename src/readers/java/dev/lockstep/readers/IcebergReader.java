package dev.lockstep.readers;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.SnapshotUtil;

/** Iceberg's own Java reader. */
final class IcebergReader {
  private static final Configuration HADOOP = SeaweedBucket.configuration();

  private IcebergReader() {}

  static Reply read(Readers.Request request) throws IOException {
    Table table = new HadoopTables(HADOOP).load(request.target());
    if (request.version() != null) {
      Schema then = SnapshotUtil.schemaFor(table, request.version());
      return new Reply(
          names(then),
          rows(IcebergGenerics.read(table).useSnapshot(request.version()).project(then)),
          Map.of());
    }
    List<List<Object>> rows = rows(IcebergGenerics.read(table));
    Map<String, Integer> fewestFiles = new HashMap<>();
    for (int column = 0; column < table.schema().columns().size(); column++) {
      probe(table, column, rows, fewestFiles);
    }
    return new Reply(names(table.schema()), rows, fewestFiles);
  }

  private static void probe(
      Table table, int column, List<List<Object>> rows, Map<String, Integer> fewestFiles)
      throws IOException {
    Types.NestedField field = table.schema().columns().get(column);
    if (field.type().isNestedType()) {
      return;
    }
    for (Object value :
        rows.stream()
            .map(row -> row.get(column))
            .filter(Objects::nonNull)
            .distinct()
            .limit(Reply.PROBES)
            .toList()) {
      Expression search = equalTo(field, (String) value);
      if (Reply.count(rows(IcebergGenerics.read(table).where(search)), column, value)
          != Reply.count(rows, column, value)) {
        throw new IllegalStateException("A search for " + search + " misses rows.");
      }
      try (CloseableIterable<FileScanTask> files = table.newScan().filter(search).planFiles()) {
        fewestFiles.merge(
            field.name(),
            (int) StreamSupport.stream(files.spliterator(), false).count(),
            Math::min);
      }
    }
  }

  private static Expression equalTo(Types.NestedField field, String text) {
    String name = field.name();
    return switch (field.type().typeId()) {
      case BOOLEAN -> Expressions.equal(name, Boolean.valueOf(text));
      case INTEGER, DATE -> Expressions.equal(name, Integer.valueOf(text));
      case LONG, TIME, TIMESTAMP -> Expressions.equal(name, Long.valueOf(text));
      case TIMESTAMP_NANO ->
          Expressions.predicate(
              Expression.Operation.EQ, name, Expressions.nanos(Long.parseLong(text)));
      case DECIMAL -> Expressions.equal(name, new BigDecimal(text));
      case STRING -> Expressions.equal(name, text);
      case BINARY -> Expressions.equal(name, ByteBuffer.wrap(HexFormat.of().parseHex(text)));
      default -> Expressions.notNull(name);
    };
  }

  private static List<String> names(Schema schema) {
    return schema.columns().stream().map(Types.NestedField::name).toList();
  }

  private static List<List<Object>> rows(IcebergGenerics.ScanBuilder scan) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterable<Record> records = scan.build()) {
      // A row that has met deletes also has its position.
      records.forEach(
          row ->
              rows.add(
                  fields(
                      row,
                      row.struct().fields().stream()
                          .filter(field -> !field.name().equals("_pos"))
                          .toList())));
    }
    return rows;
  }

  private static List<Object> fields(Record row, List<Types.NestedField> fields) {
    return IntStream.range(0, fields.size())
        .mapToObj(i -> plain(row.get(i), fields.get(i).type()))
        .toList();
  }

  private static Object plain(Object value, Type type) {
    if (value == null) {
      return null;
    }
    return switch (type.typeId()) {
      case STRUCT -> fields((Record) value, type.asStructType().fields());
      case LIST ->
          ((List<?>) value)
              .stream().map(each -> plain(each, type.asListType().elementType())).toList();
      case MAP ->
          Map.of(
              "map",
              ((Map<?, ?>) value)
                  .entrySet().stream()
                      .map(
                          entry ->
                              Arrays.asList(
                                  plain(entry.getKey(), type.asMapType().keyType()),
                                  plain(entry.getValue(), type.asMapType().valueType())))
                      .toList());
      case BINARY -> Reply.scalar(ByteBuffers.toByteArray((ByteBuffer) value));
      case DATE -> Reply.scalar(((LocalDate) value).toEpochDay());
      case TIME -> Reply.scalar(DateTimeUtil.microsFromTime((LocalTime) value));
      case TIMESTAMP -> Reply.scalar(DateTimeUtil.microsFromTimestamptz(atUtc(value)));
      case TIMESTAMP_NANO -> Reply.scalar(DateTimeUtil.nanosFromTimestamptz(atUtc(value)));
      default -> Reply.scalar(value);
    };
  }

  private static OffsetDateTime atUtc(Object timestamp) {
    return timestamp instanceof LocalDateTime local
        ? local.atOffset(ZoneOffset.UTC)
        : (OffsetDateTime) timestamp;
  }
}

package dev.lockstep.table.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.table.Filter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.schema.ColumnTypes;
import dev.lockstep.table.testing.PlainRows;
import dev.lockstep.table.testing.RandomValues;
import dev.lockstep.table.testing.Seeds;
import dev.lockstep.table.testing.TableFixture;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Struct;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DuckDB shares no code with us, so what it reads is what the files say. */
class IndependentReaderTest {
  @TempDir Path folder;

  @Test
  void duckDbReadsEveryTypeAndTheTombstones() throws Exception {
    long seed = Seeds.one();
    RandomValues values = new RandomValues(new Random(seed));
    TableDefinition.Builder builder =
        TableDefinition.builder("db.t")
            .column("id", new IntType())
            .primaryKey("id")
            .option("buckets", "1");
    List<LogicalType> types =
        Stream.concat(RandomValues.SCALARS.stream(), RandomValues.NESTED.stream()).toList();
    types.forEach(type -> builder.column("c" + types.indexOf(type), type));
    TableDefinition definition = builder.build();
    List<RowData> rows = new ArrayList<>();
    // Two pages of few values, which take a dictionary, and then one that must give it up.
    for (int id = 0; id < 22_000; id++) {
      RandomValues source = id < 16_500 ? new RandomValues(new Random(seed + id % 37)) : values;
      GenericRowData row = (GenericRowData) source.value(definition.rowType());
      row.setField(0, id);
      row.setRowKind(id % 10 == 0 ? RowKind.DELETE : RowKind.INSERT);
      rows.add(row);
    }
    TableFixture table = new TableFixture(folder);
    table.write(definition, rows);

    List<List<Object>> live =
        rows.stream()
            .filter(row -> row.getRowKind() == RowKind.INSERT)
            .map(row -> PlainRows.of(row, definition.rowType()))
            .toList();
    for (LogicalType type : types) {
      int position = types.indexOf(type) + 1;
      List<Object> expected =
          live.stream().map(row -> asDuckDbHoldsIt(row.get(position), type)).toList();
      assertThat(
              query(
                  "SELECT %s FROM read_parquet(?) WHERE NOT _lockstep_deleted ORDER BY id"
                      .formatted(select("c" + (position - 1), type))))
          .as("%s", type)
          .isEqualTo(expected);
    }
    assertThat(query("SELECT count(*) FROM read_parquet(?) WHERE _lockstep_deleted"))
        .containsExactly(2200L);

    assertThat(table.scan()).isEqualTo(live);
    assertThat(table.scan(Filter.equalTo("id", 20_001)))
        .containsExactly(PlainRows.of(rows.get(20_001), definition.rowType()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"BOOLEAN", "SMALLINT", "BIGINT", "DECIMAL(9, 2)", "DECIMAL(38, 5)"})
  void boundsAndNullCountsAreTrueWithADictionaryAndWithout(String name) throws Exception {
    long seed = Seeds.one();
    LogicalType type = RandomValues.type(name);
    RandomValues values = new RandomValues(new Random(seed));
    List<RowData> rows = new ArrayList<>();
    for (int row = 0; row < 20_000; row++) {
      RandomValues source = row < 9000 ? new RandomValues(new Random(seed + row % 5)) : values;
      rows.add(GenericRowData.of(row % 7 == 0 ? null : source.value(type.copy(false))));
    }
    new TableFixture(folder).write(TableDefinition.builder("db.t").column("c", type).build(), rows);

    assertThat(
            query(
                "SELECT concat_ws(' ', stats_min_value, stats_max_value, stats_null_count) FROM"
                    + " parquet_metadata(?)"))
        .isEqualTo(
            query(
                "SELECT concat_ws(' ', min(c), max(c), count(*) - count(c)) FROM read_parquet(?)"));
    assertThat(query("SELECT contains(encodings, 'RLE_DICTIONARY') FROM parquet_metadata(?)"))
        .containsExactly(!name.equals("BOOLEAN"));
  }

  @Test
  void filesHaveFieldIdsStatisticsAndZstd() throws Exception {
    TableDefinition definition =
        TableDefinition.builder("db.t")
            .column("id", new IntType())
            .column("tags", new ArrayType(new IntType()))
            .column("at", new TimestampType(3))
            .primaryKey("id")
            .option("buckets", "1")
            .build();
    new TableFixture(folder)
        .write(definition, PlainRows.insert(3, null, null), PlainRows.insert(9, null, null));

    assertThat(
            query(
                "SELECT name || '=' || field_id FROM parquet_schema(?) WHERE field_id IS NOT NULL"))
        .containsExactly("id=1", "tags=2", "element=3", "at=4", "_lockstep_deleted=2000000000");
    assertThat(query("SELECT type || logical_type FROM parquet_schema(?) WHERE name = 'at'"))
        .singleElement()
        .asString()
        .contains("INT64", "MICROS=MicroSeconds");
    assertThat(
            query(
                "SELECT concat_ws(' ', compression, stats_min_value, stats_max_value) FROM"
                    + " parquet_metadata(?) WHERE column_id = 0"))
        .containsExactly("ZSTD 3 9");
  }

  /** Dates and times are fetched as counts, since JDBC's classes have a calendar of their own. */
  private static String select(String column, LogicalType type) {
    return switch (type.getTypeRoot()) {
      case DATE -> column + " - DATE '1970-01-01'";
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          (ColumnTypes.isStoredAsNanos(type) ? "epoch_ns(%s)" : "epoch_us(%s)").formatted(column);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> "epoch_us(%s)".formatted(column);
      case ROW ->
          "CASE WHEN %1$s IS NOT NULL THEN {a: %1$s.a, b: CASE WHEN %1$s.\"b c\" IS NOT NULL THEN {d: epoch_us(%1$s.\"b c\".d), e: %1$s.\"b c\".e} END} END"
              .formatted(column);
      case ARRAY ->
          type.getChildren().get(0) instanceof RowType
              ? "list_transform(%s, lambda r: CASE WHEN r IS NOT NULL THEN {t: r.tags, o: r.\"on\" - DATE '1970-01-01'} END)"
                  .formatted(column)
              : column;
      default -> column;
    };
  }

  private static Object asDuckDbHoldsIt(Object value, LogicalType type) {
    if (value instanceof LocalDate date) {
      return date.toEpochDay();
    }
    if (value instanceof LocalDateTime time) {
      Instant instant = time.toInstant(ZoneOffset.UTC);
      return ColumnTypes.isStoredAsNanos(type)
          ? Instant.EPOCH.until(instant, ChronoUnit.NANOS)
          : micros(instant);
    }
    if (value instanceof Instant instant) {
      // DuckDB's only zoned timestamp holds microseconds, and it cuts towards 1970.
      return ColumnTypes.isStoredAsNanos(type)
          ? Instant.EPOCH.until(instant, ChronoUnit.NANOS) / 1000
          : micros(instant);
    }
    if (value instanceof List<?> list) {
      return IntStream.range(0, list.size())
          .mapToObj(
              i ->
                  asDuckDbHoldsIt(
                      list.get(i), type.getChildren().get(type instanceof RowType ? i : 0)))
          .toList();
    }
    return value;
  }

  private static long micros(Instant instant) {
    return instant.getEpochSecond() * 1_000_000 + instant.get(ChronoField.MICRO_OF_SECOND);
  }

  private List<Object> query(String sql) throws SQLException {
    Properties offline = new Properties();
    offline.setProperty("autoinstall_known_extensions", "false");
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:", offline);
        PreparedStatement statement = duckDb.prepareStatement(sql)) {
      statement.setString(1, folder + "/db/t/data/*.parquet");
      List<Object> column = new ArrayList<>();
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          column.add(plain(rows.getObject(1)));
        }
      }
      return column;
    }
  }

  private static Object plain(Object value) throws SQLException {
    if (value instanceof Blob blob) {
      return HexFormat.of().formatHex(blob.getBytes(1, (int) blob.length()));
    }
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new HashMap<>();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        entries.put(plain(entry.getKey()), plain(entry.getValue()));
      }
      return entries;
    }
    if (value instanceof Array || value instanceof Struct) {
      List<Object> parts = new ArrayList<>();
      for (Object part :
          value instanceof Array array
              ? (Object[]) array.getArray()
              : ((Struct) value).getAttributes()) {
        parts.add(plain(part));
      }
      return parts;
    }
    return value;
  }
}

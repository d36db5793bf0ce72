package dev.lockstep.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.io.Resources;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchTable;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** TPC-H's queries at scale 0.1, beside DuckDB on the same rows. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TpchTest {
  private static final double SCALE = 0.1;
  private static final Map<String, String> KEYS =
      Map.of("lineitem", "l_orderkey, l_linenumber", "partsupp", "ps_partkey, ps_suppkey");

  private Connection ours;
  private Connection duck;

  @BeforeAll
  void load(@TempDir Path folder) throws Exception {
    ours = DriverManager.getConnection("jdbc:lockstep:" + folder.resolve("lake"));
    duck = DriverManager.getConnection("jdbc:duckdb:;autoinstall_known_extensions=false");
    for (TpchTable<?> table : TpchTable.getTables()) {
      String name = table.getTableName();
      Path text = folder.resolve(name + ".tbl");
      Path parquet = folder.resolve(name + ".parquet");
      Files.write(
          text,
          Iterables.transform(
              table.createGenerator(SCALE, 1, 1), row -> StringUtils.chop(row.toLine())));
      String columns =
          table.getColumns().stream()
              .map(column -> column.getColumnName() + " " + typeOf(column))
              .collect(joining(", "));
      SqlTest.sql(
          duck,
          "CREATE TABLE %1$s (%2$s); COPY %1$s FROM '%3$s' (DELIMITER '|', HEADER false); COPY %1$s TO '%4$s' (COMPRESSION zstd)"
              .formatted(name, columns, text, parquet));
      SqlTest.sql(
          ours,
          "CREATE EXTERNAL TABLE %1$s_file USING parquet LOCATION '%2$s'; CREATE TABLE %1$s (%3$s, PRIMARY KEY (%4$s)); INSERT INTO %1$s SELECT * FROM %1$s_file"
              .formatted(
                  name,
                  parquet,
                  columns,
                  KEYS.getOrDefault(name, table.getColumns().get(0).getColumnName())));
    }
  }

  @AfterAll
  void close() throws SQLException {
    ours.close();
    duck.close();
  }

  static IntStream queries() {
    return IntStream.rangeClosed(1, 22);
  }

  @ParameterizedTest
  @MethodSource("queries")
  void theAnswerIsDuckDbs(int number) throws Exception {
    String query =
        Resources.toString(
            Resources.getResource("io/trino/tpch/queries/q" + number + ".sql"), UTF_8);
    List<List<Object>> expected = rows(duck, query);
    List<List<Object>> found = rows(ours, query);
    assertThat(found).isNotEmpty().hasSameSizeAs(expected);
    for (int row = 0; row < found.size(); row++) {
      assertThat(found.get(row))
          .as("row %d", row)
          .usingElementComparator((a, b) -> isSame(a, b) ? 0 : 1)
          .isEqualTo(expected.get(row));
    }
    assertThat(SqlTest.query(ours, "EXPLAIN " + Iterables.getLast(statements(query))))
        .noneMatch(line -> line.contains("of all pairs"));
  }

  /** DuckDB's quotients are doubles, and ours are decimals of at least six places. */
  private static boolean isSame(Object a, Object b) {
    if (a instanceof Number x && b instanceof Number y) {
      return (a instanceof Double || b instanceof Double)
          ? Math.abs(x.doubleValue() - y.doubleValue()) <= 1e-6
          : new BigDecimal(a.toString()).compareTo(new BigDecimal(b.toString())) == 0;
    }
    return String.valueOf(a).equals(String.valueOf(b));
  }

  private static List<String> statements(String script) {
    return Splitter.on(';')
        .trimResults()
        .omitEmptyStrings()
        .splitToList(script.replaceAll("--.*", ""));
  }

  private static List<List<Object>> rows(Connection connection, String script) throws SQLException {
    List<List<Object>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      for (String sql : statements(script)) {
        for (ResultSet result = statement.execute(sql) ? statement.getResultSet() : null;
            result != null && result.next(); ) {
          List<Object> row = new ArrayList<>();
          while (row.size() < result.getMetaData().getColumnCount()) {
            row.add(result.getObject(row.size() + 1));
          }
          rows.add(row);
        }
      }
    }
    return rows;
  }

  private static String typeOf(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INT";
      case DOUBLE -> "DECIMAL(15, 2)";
      case DATE -> "DATE";
      case VARCHAR -> "STRING";
    };
  }
}

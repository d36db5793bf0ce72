package dev.lockstep.bench.feed;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A column of the benchmark's table: its type in each system, and its value in row {@code i}. */
record Column(String name, String flink, String postgres, String mysqlType, String mysql) {
  static final List<Column> NINE =
      List.of(
          new Column("id", "BIGINT", "i::int8", "bigint", "i"),
          new Column("customer", "INT", "(random() * 1e6)::int", "int", "rand() * 1e6"),
          new Column(
              "status",
              "STRING",
              "(ARRAY['new', 'paid', 'sent', 'done'])[1 + i % 4]",
              "varchar(8)",
              "elt(1 + i % 4, 'new', 'paid', 'sent', 'done')"),
          new Column(
              "amount",
              "DECIMAL(12, 2)",
              "(random() * 1e4)::numeric(12, 2)",
              "decimal(12, 2)",
              "round(rand() * 1e4, 2)"),
          new Column("score", "DOUBLE", "random()", "double", "rand()"),
          new Column("gift", "BOOLEAN", "i % 3 = 0", "boolean", "i % 3 = 0"),
          new Column(
              "created",
              "TIMESTAMP_LTZ(6)",
              "'2026-01-01Z'::timestamptz + i * interval '1.000137 s'",
              "timestamp(6) NULL",
              "'2026-01-01' + INTERVAL i * 1000137 MICROSECOND"),
          new Column(
              "due",
              "DATE",
              "'2026-01-01'::date + i % 365",
              "date",
              "'2026-01-01' + INTERVAL i % 365 DAY"),
          new Column("note", "STRING", "md5(i::text)", "varchar(32)", "md5(i)"));

  static final List<Column> TWENTY_NINE =
      Stream.concat(NINE.stream(), IntStream.rangeClosed(1, 5).boxed().flatMap(Column::fourMore))
          .toList();

  static String list(List<Column> columns, Function<Column, String> spelling) {
    return columns.stream().map(spelling).collect(joining(", "));
  }

  private static Stream<Column> fourMore(int n) {
    return Stream.of(
        new Column("n" + n, "INT", "(random() * 1e5)::int", "int", "rand() * 1e5"),
        new Column(
            "c" + n, "STRING", "'code ' || i % 997", "varchar(8)", "concat('code ', i % 997)"),
        new Column(
            "d" + n,
            "DECIMAL(9, 2)",
            "(random() * 99)::numeric(9, 2)",
            "decimal(9, 2)",
            "round(rand() * 99, 2)"),
        new Column(
            "t" + n,
            "TIMESTAMP(6)",
            "'2026-01-01'::timestamp + i * interval '%d s'".formatted(n),
            "datetime(6)",
            "'2026-01-01' + INTERVAL i * %d SECOND".formatted(n)));
  }
}

package dev.lockstep.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** What arrives in the lake from stock Debezium, through its snapshot and through the log. */
class KafkaValuesTest extends KafkaTest {
  /** A type, an expression, and the JSON that the lake must print for it. */
  private static final String POSTGRES =
      """
      bool           | true                                      | true
      int2           | -32768                                    | -32768
      int8           | -9223372036854775808                      | -9223372036854775808
      float4         | 1.1                                       | 1.1
      float8         | 0.1::float8 + 0.2                         | 0.30000000000000004
      float8         | 'NaN'                                     | "NaN"
      float4         | '-Infinity'                               | "-Infinity"
      numeric(38,10) | -9999999999999999999999999999.9999999999  | "-9999999999999999999999999999.9999999999"
      numeric(12,2)  | 5                                         | "5.00"
      numeric(50,1)  | 1e45                                      | "1000000000000000000000000000000000000000000000.0"
      numeric        | 1e-21                                     | "0.000000000000000000001"
      money          | 1.5                                       | "1.50"
      text           | 'é"' || chr(9) || chr(128512)             | "é\\"\\t😀"
      varchar(5)     | ''                                        | ""
      text           | NULL                                      | null
      bytea          | decode('005cff', 'hex')                   | "AFz/"
      date           | '2024-02-29'                              | "2024-02-29"
      date           | '0044-03-15 BC'                           | "-0043-03-15"
      date           | 'infinity'                                | null
      date           | '-infinity'                               | null
      time(3)        | '23:59:59.999'                            | "23:59:59.999"
      time           | '01:02:03.000004'                         | "01:02:03.000004"
      time           | '24:00'                                   | "24:00:00"
      timetz         | '01:02:03+05:45'                          | "19:17:03Z"
      timestamp      | '1969-12-31 23:59:59.000001'              | "1969-12-31T23:59:59.000001"
      timestamp(3)   | '2024-03-31 02:30:00.001'                 | "2024-03-31T02:30:00.001"
      timestamp      | 'infinity'                                | null
      timestamp(3)   | '-infinity'                               | null
      timestamptz    | '2024-06-01 12:00:00.5+02'                | "2024-06-01T10:00:00.500Z"
      timestamptz    | '-infinity'                               | null
      interval       | '2 days 3 seconds'                        | 172803000000
      uuid           | 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'    | "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
      jsonb          | '{"b":1.10,"a":[]}'                       | "{\\"a\\": [], \\"b\\": 1.10}"
      xml            | '<a/>'                                    | "<a/>"
      inet           | '127.0.0.1'                               | "127.0.0.1"
      mood           | 'glad'                                    | "glad"
      cents          | 1.5                                       | "1.50"
      bit(10)        | '0010000001'                              | "0010000001"
      varbit         | '1010'                                    | "1010"
      int4range      | '[1,5)'                                   | "[1,5)"
      point          | '(1,2.5)'                                 | "{\\"x\\":1.0,\\"y\\":2.5,\\"wkb\\":\\"AQEAAAAAAAAAAADwPwAAAAAAAARA\\",\\"srid\\":null}"
      int4[]         | '{1,NULL,3}'                              | [1,null,3]
      text[]         | ARRAY['NULL', NULL, '']                   | ["NULL",null,""]
      numeric(5,2)[] | '{1,2.5}'                                 | ["1.00","2.50"]
      date[]         | '{2024-01-01}'                            | ["2024-01-01"]
      timestamptz[]  | '{"2024-01-01 00:00+00"}'                 | ["2024-01-01T00:00:00Z"]
      """;

  private static final String MYSQL =
      """
      tinyint           | -128                         | -128
      int unsigned      | 4294967295                   | 4294967295
      bigint unsigned   | 18446744073709551615         | "18446744073709551615"
      decimal(4,4)      | -0.0001                      | "-0.0001"
      decimal(65,30)    | 1.5                          | "1.500000000000000000000000000000"
      float             | 1.5                          | 1.5
      double            | -1.7976931348623157e308      | -1.7976931348623157E308
      bit               | 1                            | true
      bit(9)            | b'100000001'                 | "100000001"
      year              | 2155                         | 2155
      date              | '1999-12-31'                 | "1999-12-31"
      datetime(6)       | '9999-12-31 23:59:59.999999' | "9999-12-31T23:59:59.999999"
      datetime(1)       | '2024-03-31 02:30:00.1'      | "2024-03-31T02:30:00.1"
      timestamp(4) NULL | '2038-01-19 03:14:07.9999'   | "2038-01-19T03:14:07.999900Z"
      time              | '838:59:59'                  | "838:59:59"
      time(6)           | '23:59:59.000001'            | "23:59:59.000001"
      varchar(30)       | 'é表 '                       | "é表 "
      varbinary(4)      | x'ff0020'                    | "/wAg"
      enum('a', 'b')    | 2                            | "b"
      set('a', 'b')     | 'b,a'                        | "a,b"
      json              | '[1]'                        | "[1]"
      """;

  private List<List<String>> cases;

  @Test
  void everyTypeOfPostgresReadsTheSameThroughTheSnapshotAndTheLog() throws Exception {
    sql("CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN cents AS numeric(9, 2)");
    hold(POSTGRES);
    assertThat(printed("t", Replica.RESCUED))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(
                        List.of(
                            StringUtils.countMatches(line, "\"infinity"),
                            StringUtils.countMatches(line, "\"-infinity")))
                    .as(line)
                    .containsExactly(2, 3));
  }

  @Test
  void connectsOwnTimesAndTextForDecimals() throws Exception {
    hold(
        """
        date          | '2024-02-29'              | "2024-02-29"
        time(3)       | '23:59:59.999'            | "23:59:59.999"
        timestamp(3)  | '1969-12-31 23:59:59.001' | "1969-12-31T23:59:59.001"
        date          | 'infinity'                   | null
        timestamp     | 'infinity'                   | null
        timestamp     | '-infinity'                  | null
        numeric(12,2) | 5                         | "5.00"
        numeric       | 'NaN'                     | "NAN"
        bytea         | decode('005cff', 'hex')   | "005cff"
        interval      | '1 year 2 days'           | "P1Y0M2DT0H0M0S"
        """,
        "time.precision.mode=connect",
        "decimal.handling.mode=string",
        "binary.handling.mode=hex",
        "interval.handling.mode=string");
  }

  @Test
  void isoTimesAndDoublesForDecimals() throws Exception {
    hold(
        """
        date          | '2024-02-29'                 | "2024-02-29"
        time          | '23:59:59.999001'            | "23:59:59.999001"
        timestamp     | '1969-12-31 23:59:59.000001' | "1969-12-31T23:59:59.000001"
        date          | 'infinity'                   | null
        timestamp     | 'infinity'                   | null
        timestamp     | '-infinity'                  | null
        numeric(12,2) | 5.25                         | 5.25
        bytea         | decode('005cff', 'hex')      | "AFz/"
        """,
        "time.precision.mode=isostring",
        "decimal.handling.mode=double",
        "binary.handling.mode=base64");
  }

  @Test
  void nanosecondsAndDecimalsAsNumbers() throws Exception {
    hold(
        """
        time           | '23:59:59.999001'             | "23:59:59.999001"
        timestamp      | '1969-12-31 23:59:59.000001'  | "1969-12-31T23:59:59.000001"
        date          | 'infinity'                   | null
        timestamp     | 'infinity'                   | null
        timestamp     | '-infinity'                  | null
        numeric(38,10) | 1234567890123456789.0000000001 | "1234567890123456789.0000000001"
        numeric(12,10) | 0.0000000001                  | "0.0000000001"
        numeric(12,10) | 0                             | "0.0000000000"
        """,
        "time.precision.mode=nanoseconds",
        "value.converter=org.apache.kafka.connect.json.JsonConverter",
        "value.converter.decimal.format=NUMERIC");
  }

  @Test
  void everyTypeOfMySqlReadsTheSameAndATruncateIsFollowed() throws Exception {
    ThrowawayMySql mysql = ThrowawayMySql.shared("8.4");
    MySqlServer source = mysql.createDatabase(prefix);
    source.run(connection -> Sql.execute(connection, create(MYSQL) + ";" + insert(1)));
    connect.run(
        connect.settingsFor(mysql, prefix, prefix), "bigint.unsigned.handling.mode=precise");
    String table = prefix + ".t";
    awaitRecords(prefix + "." + table, 1);
    try (Running run = startWith(PipelineText.ofKafka(kafka.address(), prefix, prefix, lake))) {
      run.until(() -> assertThat(rows(table)).hasSize(1));
      source.run(connection -> Sql.execute(connection, insert(2)));
      run.until(() -> assertThat(rows(table)).hasSize(2));
      assertPrinted(table);

      source.run(
          connection ->
              Sql.execute(
                  connection,
                  "TRUNCATE t; ALTER TABLE t ADD more int DEFAULT 4; INSERT INTO t (id) VALUES (3);"
                      + " UPDATE t SET id = 5"));
      run.awaitQuery("SELECT id, more FROM " + table, "5,4");
    }
  }

  @Test
  void eventsWithoutSchemasTakeTheTypesOfATableInTheLake() throws Exception {
    sql(
        create(
            """
            numeric(12,2) | 12.34                        | "12.34"
            date          | '2024-02-29'                 | "2024-02-29"
            timestamp     | '1969-12-31 23:59:59.000001' | "1969-12-31T23:59:59.000001"
            timestamp(3)  | '2024-03-31 02:30:00.001'    | "2024-03-31T02:30:00.001"
            timestamptz   | '2024-06-01 12:00:00.5+02'   | "2024-06-01T10:00:00.500Z"
            bytea         | decode('005cff', 'hex')      | "AFz/"
            """),
        insert(1));
    capture(
        "key.converter=org.apache.kafka.connect.json.JsonConverter",
            "key.converter.schemas.enable=false",
        "value.converter=org.apache.kafka.connect.json.JsonConverter",
            "value.converter.schemas.enable=false");
    awaitRecords(topicOf("t"), 1);
    assertThat(refusal(pipeline())).contains("public.t have no schemas", "Create it");

    Timeline.create(new LocalStorage(lake)).close();
    Outcome.of(
            "sql",
            "-w",
            lake,
            "-e",
            "CREATE SCHEMA IF NOT EXISTS public; CREATE TABLE public.t (id INT PRIMARY KEY, c0"
                + " DECIMAL(12, 2), c1 DATE, c2 TIMESTAMP(6), c3 TIMESTAMP(3), c4 TIMESTAMP_LTZ(6),"
                + " c5 BYTES)")
        .lines();
    assertThatThrownBy(() -> prepare(pipeline(), false).check())
        .hasMessageContaining("decimal.handling.mode");
    try (Running run = start("decimal.handling.mode: precise")) {
      run.until(() -> assertThat(rows("public.t")).hasSize(1));
      sql(insert(2));
      run.until(() -> assertThat(rows("public.t")).hasSize(2));
      assertPrinted("public.t");

      sql("ALTER TABLE t ADD more int; UPDATE t SET more = id");
      assertThat(run.failureAfterRestarts()).contains("no column 'more'");
    }
    Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.t ADD COLUMN more INT").lines();
    try (Running run = start("decimal.handling.mode: precise")) {
      run.awaitQuery("SELECT id, more FROM public.t", "1,1", "2,2");
    }
  }

  private void hold(String table, String... settings) throws Exception {
    sql(create(table), insert(1));
    capture(settings);
    sql(insert(2));
    awaitRecords(topicOf("t"), 2);
    try (Running run = start()) {
      run.until(() -> assertThat(rows("public.t")).hasSize(2));
    }
    assertPrinted("public.t");
  }

  private String create(String table) {
    cases = table.lines().map(Splitter.on(" | ").trimResults()::splitToList).toList();
    return IntStream.range(0, cases.size())
        .mapToObj(i -> "c" + i + " " + cases.get(i).get(0))
        .collect(joining(", ", "CREATE TABLE t (id int PRIMARY KEY, ", ")"));
  }

  private String insert(int id) {
    return cases.stream()
        .map(sample -> sample.get(1))
        .collect(joining(", ", "INSERT INTO t VALUES (" + id + ", ", ")"));
  }

  private void assertPrinted(String table) {
    SoftAssertions.assertSoftly(
        softly -> {
          for (int i = 0; i < cases.size(); i++) {
            String expected = "{\"c%d\":%s}".formatted(i, cases.get(i).get(2));
            softly
                .assertThat(
                    Outcome.of("scan", "-w", lake, table, "--columns", "c" + i, "--format", "json")
                        .lines())
                .as("%s", cases.get(i))
                .isEqualTo(List.of(expected, expected));
          }
        });
  }
}

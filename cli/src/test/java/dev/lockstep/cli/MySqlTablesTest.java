package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.source.internal.jdbc.Sql;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Tables as applications have them: without keys, in partitions, with odd values and odd sessions.
 */
class MySqlTablesTest extends MySqlTest {
  @Test
  void keylessAndPartitionedTablesAreFollowedWithoutLoads() throws Exception {
    sql(
        """
        CREATE TABLE bag (a int, b varchar(9)); INSERT INTO bag VALUES (1, 'x'), (1, 'x'), (1, 'X'), (NULL, NULL), (2, 'y');
        CREATE TABLE named (name varchar(9) NOT NULL, n int, UNIQUE KEY only (name)); INSERT INTO named VALUES ('a', 1), ('b', 2);
        CREATE TABLE days (day date, n int) PARTITION BY RANGE (to_days(day)) (
          PARTITION jan VALUES LESS THAN (to_days('2024-02-01')), PARTITION feb VALUES LESS THAN (to_days('2024-03-01')),
          PARTITION rest VALUES LESS THAN MAXVALUE);
        INSERT INTO days VALUES (NULL, 0), ('2024-01-05', 1), ('2024-02-05', 2), ('2024-02-05', 2), ('2024-03-05', 3), ('2024-04-05', 4);
        CREATE TABLE towns (land varchar(2), id int, PRIMARY KEY (land, id)) PARTITION BY LIST COLUMNS (land) (
          PARTITION north VALUES IN ('no', 'se'), PARTITION south VALUES IN ('it'));
        INSERT INTO towns VALUES ('NO', 1), ('se', 2), ('it', 3)
        """);
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(
          "DELETE FROM bag WHERE a = 1 LIMIT 1; UPDATE bag SET a = 1, b = 'x' WHERE a IS NULL;"
              + " UPDATE named SET name = 'c' WHERE n = 1");
      run.followWithoutLoads(
          "ALTER TABLE bag ADD c int DEFAULT 7, CHANGE b z varchar(20); UPDATE bag SET c = NULL"
              + " WHERE a = 2; ALTER TABLE bag DEFAULT CHARSET latin1");
      run.followWithoutLoads(
          "ALTER TABLE days TRUNCATE PARTITION feb; INSERT INTO days VALUES ('2024-02-06', 5)",
          "ALTER TABLE towns DROP PARTITION south");
    }
    sql(
        "DELETE FROM bag WHERE c = 7 LIMIT 2",
        "ALTER TABLE days DROP PARTITION jan",
        "ALTER TABLE days REORGANIZE PARTITION rest INTO (PARTITION mar VALUES LESS THAN"
            + " (to_days('2024-04-01')), PARTITION rest VALUES LESS THAN MAXVALUE)",
        "ALTER TABLE days DROP PARTITION mar");
    try (Running run = start()) {
      run.followWithoutLoads();
      run.follow(
          "CREATE TABLE spare (land varchar(2), id int, PRIMARY KEY (land, id)); INSERT INTO spare"
              + " VALUES ('no', 9); ALTER TABLE towns EXCHANGE PARTITION north WITH TABLE spare");
      run.follow(
          "ALTER TABLE named DROP INDEX only; UPDATE named SET name = 'same'; DELETE FROM named"
              + " LIMIT 1; ALTER TABLE named ADD UNIQUE KEY only (name)");
      run.follow(
          "ALTER TABLE bag DROP c; INSERT INTO bag VALUES (5, 'e'); DELETE FROM bag WHERE a = 2");
    }
    assertThat(reloads("towns")).isZero();
  }

  @Test
  void foreignKeysActOnTheRowsThatAFilterLeavesOutToo() throws Exception {
    sql(
        """
        CREATE TABLE shop (id int PRIMARY KEY); INSERT INTO shop VALUES (1), (2), (3);
        CREATE TABLE cart (id int PRIMARY KEY, shop int, paid int, FOREIGN KEY (shop) REFERENCES shop (id) ON DELETE CASCADE);
        CREATE TABLE item (id int PRIMARY KEY, cart int, FOREIGN KEY (cart) REFERENCES cart (id) ON DELETE SET NULL);
        INSERT INTO cart VALUES (1, 1, 0), (2, 2, 1), (3, 3, 1); INSERT INTO item VALUES (1, 1), (2, 2), (3, 3)
        """);
    String transforms =
        "transform: [{source-table: %1$s.cart, filter: paid = 1}, {source-table: %1$s.item, filter: cart IS NULL}]"
            .formatted(schema());
    try (Running run = startWith(pipeline() + transforms)) {
      run.awaitRows(schema() + ".cart", values(2, 2, 1), values(3, 3, 1));
      sql("DELETE FROM shop WHERE id < 3");
      run.awaitRows(schema() + ".cart", values(3, 3, 1));
      run.awaitRows(schema() + ".item", values(1, null), values(2, null));
      assertThat(reloads("cart")).isZero();
      assertThat(command("diff", "--format", "json").lines()).isEmpty();
    }
  }

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyCommitUnderARandomApplicationIsAStateThatTheSourceHad() throws Exception {
    KilledApplication.check(this);
  }

  @Test
  void textIsWhatTheServerReturnsAndWhatDoesNotFitIsRescued() throws Exception {
    List<String> charsets =
        source()
            .with(
                connection ->
                    Sql.column(
                        connection,
                        "SELECT character_set_name FROM information_schema.character_sets WHERE"
                            + " character_set_name <> 'binary'"));
    String text =
        "CONVERT(_utf8mb4 x'%s' USING %%s)"
            .formatted(HexFormat.of().formatHex("C:\\dir―~é表я😀?".getBytes(UTF_8)));
    String values = charsets.stream().map(text::formatted).collect(joining(", "));
    sql(
        charsets.stream()
            .map(name -> "in_%1$s varchar(30) CHARSET %1$s".formatted(name))
            .collect(joining(", ", "CREATE TABLE texts (id int PRIMARY KEY, ", ")")),
        "INSERT INTO texts VALUES (1, %s)".formatted(values));
    try (Running run = start()) {
      run.follow();
      run.follow("INSERT INTO texts VALUES (2, %s)".formatted(values));
      sql(
          "CREATE TABLE odd (id int PRIMARY KEY, day date, word varchar(9) CHARSET cp1250, ts"
              + " timestamp NULL, local date AS (date(ts)) VIRTUAL)",
          "INSERT INTO odd (id, day, word, ts) VALUES (1, '0000-00-00', x'6181', '2025-01-01"
              + " 22:00:00')");
      run.until(() -> assertThat(rows(schema() + ".odd")).hasSize(1));
      sql("INSERT INTO odd (id, day) VALUES (2, '2024-00-15')");
      run.until(
          () ->
              assertThat(printed("odd", "day,word,_lockstep_rescued"))
                  .containsExactly(
                      "{\"day\":null,\"word\":null,\"_lockstep_rescued\":\"{\\\"day\\\":\\\"0000-00-00\\\",\\\"word\\\":\\\"a\\\\\\\\x81\\\"}\"}",
                      "{\"day\":null,\"word\":null,\"_lockstep_rescued\":\"{\\\"day\\\":\\\"2024-00-15\\\"}\"}"));
      assertThat(status("odd").reason()).contains("lacks the column 'local'", "3 values rescued");
      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      // New York has this hour twice, and the server moves a value from one to the other.
      sql(
          "CREATE TABLE dst (id int PRIMARY KEY, ts timestamp NULL); INSERT INTO dst VALUES (1,"
              + " '2025-11-02 05:30'), (2, '2025-11-02 06:30')");
      run.until(() -> assertThat(rows(schema() + ".dst")).hasSize(2));
      sql(
          "SET time_zone = SYSTEM; ALTER TABLE dst MODIFY ts timestamp(6) NULL; INSERT INTO dst"
              + " VALUES (3, NULL)");
      run.until(() -> assertThat(rows(schema() + ".dst")).hasSize(3));
      assertThat(command("diff", schema() + ".dst", "--format", "json").lines()).isEmpty();
    }
  }

  @Test
  void whatASessionKeepsOutOfTheLogIsFoundByALoad() throws Exception {
    sql(
        """
        CREATE TABLE fn (id int PRIMARY KEY); CREATE TABLE tmp (id int PRIMARY KEY, c char(5)); INSERT INTO tmp VALUES (1, 'a');
        CREATE TABLE par (id int PRIMARY KEY); INSERT INTO par VALUES (1), (2);
        CREATE TABLE kid (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES par (id) ON DELETE CASCADE); INSERT INTO kid VALUES (1, 1), (2, 2)
        """,
        "CREATE FUNCTION f(n int) RETURNS int DETERMINISTIC MODIFIES SQL DATA BEGIN INSERT INTO fn"
            + " VALUES (n); RETURN n; END",
        "CREATE DATABASE IF NOT EXISTS percona; CREATE TABLE IF NOT EXISTS percona.checksums (n"
            + " int)");
    String logsStatements = "SET binlog_format = STATEMENT; ";
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads(
          logsStatements + "REPLACE INTO percona.checksums SELECT count(*) FROM par",
          "INSERT INTO par VALUES (3)");
      run.follow(logsStatements + "SELECT f(2)");
      run.follow(logsStatements + "DELETE FROM par WHERE id = 1");
      run.follow(
          logsStatements
              + "CREATE TEMPORARY TABLE tmp (id int); TRUNCATE tmp; DROP TEMPORARY TABLE tmp",
          "INSERT INTO par VALUES (4)");
      run.follow(
          "SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'; ALTER TABLE tmp MODIFY c varchar(10)",
          "INSERT INTO par VALUES (5)");
    }
  }

  @Test
  void shardsWithAHistoryFollowCascadesFromDayToDay() throws Exception {
    sql("CREATE TABLE p (id int PRIMARY KEY)", "INSERT INTO p VALUES (1), (2)");
    for (String shard : List.of("c1", "c2")) {
      sql(
          "CREATE TABLE %s (id int PRIMARY KEY, p int, made datetime, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE)"
              .formatted(shard),
          "INSERT INTO %s VALUES (1, 1, '2026-01-01'), (2, 2, '2026-01-02')".formatted(shard));
    }
    String pipeline =
        pipeline()
            + """
            transform:
              - source-table: %1$s.c\\d
                mode: history
                partition-keys: day(made)
            route:
              - source-table: %1$s.c\\d
                sink-table: lake.c
            """
                .formatted(schema());
    try (Running run = startWith(pipeline)) {
      run.awaitQuery("SELECT count(*) FROM lake.c_history", "4");
      sql(
          "UPDATE c1 SET made = '2026-03-03'",
          "UPDATE p SET id = 3 WHERE id = 2",
          "DELETE FROM p WHERE id = 1");
      run.awaitQuery(
          "SELECT id, p, made FROM lake.c", "2,3,2026-03-03T00:00:00", "2,3,2026-01-02T00:00:00");
      assertThat(
              query(
                  "SELECT id, p, _op FROM lake.c_history WHERE _source LIKE '%c1' AND _op <> 'load'"
                      + " ORDER BY _version"))
          .containsExactly("1,1,update", "2,2,update", "2,3,update", "1,1,delete");
      String last =
          query("SELECT DISTINCT _transaction FROM lake.c_history WHERE _op = 'delete'").get(0);
      assertThat(gtids()).endsWith(last.replaceFirst(".*[:-]", ""));
      assertThat(command("diff", "--format", "json").lines()).isEmpty();
    }
  }
}

package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.demo.ThrowawayPostgres;
import dev.lockstep.jobs.internal.postgres.Database;
import dev.lockstep.jobs.testing.Outcome;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** SQL through the command line, and through a stock JDBC tool. */
class SqlCommandTest {
  @TempDir Path folder;

  @Test
  void aScriptStopsAtItsFirstError() throws IOException {
    Path script =
        Files.writeString(
            folder.resolve("script.sql"),
            """
            \uFEFF-- Saved on Windows; with a comment.
            CREATE TABLE t (id INT PRIMARY KEY, note STRING, n DECIMAL(5, 2));;
            INSERT INTO t VALUES (1, '=cmd()', -1.5);
            INSERT INTO t VALUS (2, 'b', 0);
            INSERT INTO t VALUES (3, 'c', 0);
            """
                .replace("\n", "\r\n"));
    assertThat(sql("-f", script).refusal()).contains("line 4, column 15");
    assertThat(sql("-e", "BEGIN; DELETE FROM t").refusal()).contains("rolled back");
    assertThat(sql("-e", "SELECT * FROM t", "--format", "json").lines())
        .containsExactly("{\"id\":1,\"note\":\"=cmd()\",\"n\":\"-1.50\"}");
    assertThat(sql("-e", "SELECT * FROM t", "--format", "csv", "--spreadsheet-safe").lines())
        .containsExactly("id,note,n", "1,'=cmd(),-1.50");
  }

  @Test
  void aTableOfPostgresIsRead() throws Exception {
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      Database database = server.createDatabase("shop");
      database.run(
          connection ->
              Sql.execute(
                  connection,
                  """
                  CREATE TABLE "Odd; name" (id int, price numeric(9, 2), at timestamptz, paid bool);
                  INSERT INTO "Odd; name" VALUES (1, 2.50, '2026-01-31 12:00:00.000001+01', true), (2, NULL, NULL, NULL)
                  """));
      Outcome read =
          Dist.run(
              folder,
              server.password(),
              "sql",
              "-w",
              "lake",
              "--format",
              "csv",
              "-e",
              """
              CREATE EXTERNAL TABLE t USING jdbc LOCATION 'jdbc:postgresql://127.0.0.1:%d/shop'
                OPTIONS (dbtable 'public.Odd; name', user 'postgres', password '${PGPASSWORD}');
              SELECT * FROM t
              """
                  .formatted(database.port()));
      assertThat(read.lines())
          .as(read.err())
          .containsExactly("id,price,at,paid", "1,2.50,2026-01-31T11:00:00.000001Z,true", "2,,,");
    }
  }

  @Test
  void sqlLineWorksWithOnlyTheDriversJar() throws Exception {
    Path script =
        Files.writeString(
            folder.resolve("script.sql"),
            """
            CREATE TABLE t (id INT PRIMARY KEY, note STRING);
            !autocommit off
            INSERT INTO t VALUES (1, UPPER('kept'));
            !commit
            INSERT INTO t VALUES (2, 'undone');
            !rollback
            SELECT * FROM t;
            !tables
            !primarykeys t
            !columns t
            """);
    String tool =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(jar -> jar.matches(".*/(sqlline|jline-[a-z-]+|jansi|jna)-[\\d.]+jar"))
            .collect(joining(File.pathSeparator));
    Process sqlLine =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-Duser.home=" + folder,
                "-cp",
                tool
                    + File.pathSeparator
                    + System.getProperty("lockstep.dist")
                    + "/jdbc/lockstep-jdbc.jar",
                "sqlline.SqlLine",
                "-u",
                "jdbc:lockstep:" + folder.resolve("lake"),
                "-n",
                "",
                "-p",
                "",
                "--outputformat=csv",
                "-f",
                script.toString())
            .redirectErrorStream(true)
            .start();
    sqlLine.getOutputStream().close();
    String output = new String(sqlLine.getInputStream().readAllBytes(), UTF_8);
    assertThat(sqlLine.waitFor()).as(output).isZero();
    assertThat(output)
        .contains("'1','KEPT'", "'default','t','TABLE'", "'t_pkey'", "'note','12','VARCHAR'")
        .doesNotContain("'2','undone'", "Error");
  }

  private Outcome sql(Object... arguments) {
    return Outcome.of(
        Stream.concat(Stream.of("sql", "-w", folder.resolve("lake")), Stream.of(arguments))
            .toArray());
  }
}

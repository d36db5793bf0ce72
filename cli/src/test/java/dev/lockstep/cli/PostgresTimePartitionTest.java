package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.committer.testing.Lakes;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Lake partitions by a unit of time. */
class PostgresTimePartitionTest extends PostgresTest {
  private static final String ALL = "SELECT id, \"at\", CHAR_LENGTH(body) FROM public.t";

  @Test
  void aRowMovesWithItsTimeUnderAnyReplicaIdentity() throws Exception {
    sql(
        """
        CREATE TABLE t (id int PRIMARY KEY, at timestamptz, body text);
        ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t VALUES (1, '2026-01-01 23:59:59.999999Z', repeat('a', 9000)), (2, NULL, 'b'), (3, '1969-12-31 12:00Z', 'c')
        """);
    try (Running run = startWith(by("DAY( at )"))) {
      run.awaitState("t", "live");
      sql(
          "UPDATE t SET at = at + '1 microsecond' WHERE id = 1; UPDATE t SET at = 'infinity' WHERE"
              + " id = 3",
          "UPDATE t SET at = '2026-01-01Z' WHERE id = 2");
      run.awaitQuery(ALL, "1,2026-01-02T00:00:00Z,9000", "2,2026-01-01T00:00:00Z,1", "3,,1");
    }
    sql("UPDATE t SET at = '2025-01-01Z' WHERE id = 1; DELETE FROM t WHERE id = 3");
    try (Running run = startWith(by("day(at)"))) {
      run.awaitQuery(ALL, "1,2025-01-01T00:00:00Z,9000", "2,2026-01-01T00:00:00Z,1");
      sql(
          "ALTER TABLE t REPLICA IDENTITY FULL",
          "UPDATE t SET at = '2024-01-01Z' WHERE id = 2",
          "ALTER TABLE t REPLICA IDENTITY DEFAULT",
          "UPDATE t SET at = '2026-01-01Z'");
      run.awaitQuery(ALL, "1,2026-01-01T00:00:00Z,9000", "2,2026-01-01T00:00:00Z,1");
      assertThat(reloads("t")).isZero();
      assertThat(command("diff", "--format", "json").lines()).isEmpty();
    }
    assertThat(query("SELECT CHAR_LENGTH(body) FROM public.t WHERE id = 1"))
        .containsExactly("9000");
    assertThat(
            query("SELECT id FROM (VALUES (1), (2), (3)) AS wanted (id) JOIN public.t USING (id)"))
        .containsExactlyInAnyOrder("1", "2");
    assertThat(
            query("SELECT count(*) FROM public.t WHERE \"at\" > TIMESTAMP '2025-12-31 23:59:59'"))
        .containsExactly("2");
    assertThat(Outcome.of("sql", "-w", lake, "-e", "UPDATE public.t SET body = ''").refusal())
        .contains("day(at)", "only its pipeline");
    Outcome.of("sql", "-w", lake, "-e", "DELETE FROM public.t WHERE id = 1").lines();
    Outcome.of("compact", "-w", lake, "--full").lines();
    assertThat(query("SELECT id FROM public.t")).containsExactly("2");
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void aPartitionForEachRowIsRefusedWithTheCure() throws Exception {
    sql(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamp, d date, n int, land text); ALTER TABLE t"
            + " REPLICA IDENTITY FULL");
    assertThat(refusal(by("at"))).contains("a file of its own", "Write day(at)");
    sql(
        "INSERT INTO t SELECT i, '2026-01-01'::timestamp + i * interval '1 min', '2026-01-01'::date"
            + " + i, i, 'NO' FROM generate_series(1, 300) i");
    Map.of(
            "at",
            "Write day(at)",
            "d",
            "Write month(d)",
            "land, n",
            "few values",
            "id",
            "few values",
            "hour(d)",
            "needs a timestamp",
            "day(n)",
            "needs a timestamp or a date",
            "week(at)",
            "one hour(), day(), month() or year()",
            "day(at), year(d)",
            "one hour(), day()",
            "day(nope)",
            "no column 'nope'")
        .forEach((keys, message) -> assertThat(refusal(by(keys))).as(keys).contains(message));
    try (Running run = startWith(by("month(d), land"))) {
      run.awaitState("t", "live");
    }
    assertThat(Lakes.dataFiles(lake)).as("a bucket for each month").hasSize(10);
  }

  private String by(String keys) {
    return pipeline()
        + "transform:\n  - source-table: public.t\n    partition-keys: %s\n".formatted(keys);
  }
}

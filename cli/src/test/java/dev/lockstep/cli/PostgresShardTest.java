package dev.lockstep.cli;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.PlacedRun;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Many source tables in one lake table. */
class PostgresShardTest extends PostgresTest {
  private static final String ROUTE =
      """
      route:
        - source-table: public.orders_\\.*
          sink-table: public.orders
      """;
  private static final String ALL = "SELECT _source, id, v FROM public.orders";

  @Test
  void eachShardIsLoadedTruncatedAndDroppedAlone() throws Exception {
    sql(shard(1), shard(2), "CREATE TABLE other (id int PRIMARY KEY)");
    try (Running run = startWith(pipeline() + ROUTE)) {
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,1,2");
      Set<String> untouched = filesOf("public.orders_1");

      sql(shard(3), "UPDATE orders_2 SET v = 5");
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,1,5", "public.orders_3,1,3");
      sql(
          "TRUNCATE orders_2; INSERT INTO orders_2 VALUES (7, 7)",
          "ALTER TABLE orders_3 ALTER v TYPE int USING v + 1");
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,7,7", "public.orders_3,1,4");
      assertThat(command("diff", "--format", "json").lines()).isEmpty();
      sql("DROP TABLE orders_3");
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,7,7");
      assertThat(filesOf("public.orders_1")).isEqualTo(untouched).isNotEmpty();

      command("reload", "public.orders").lines();
      run.until(
          () -> assertThat(filesOf("public.orders_1")).doesNotContainAnyElementsOf(untouched));
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,7,7");
    }
    sql("UPDATE orders_2 SET v = 8");
    assertThat(command("diff", "--format", "csv", "public.orders").out())
        .contains("public.orders (public.orders_2)", "values differ")
        .doesNotContain("orders_1");
    assertThat(Lakes.faults(lake)).isEmpty();
  }

  @Test
  void aMigrationReachesTheShardsOneByOne() throws Exception {
    sql(shard(1), shard(2));
    try (Running run = startWith(pipeline() + ROUTE)) {
      run.awaitState("orders", "live");
      Set<String> loaded = filesOf("public.orders_1");
      sql("ALTER TABLE orders_1 ADD note text; INSERT INTO orders_1 VALUES (2, 2, 'n')");
      run.awaitQuery("SELECT id, note FROM public.orders", "1,", "1,", "2,n");
      assertThat(filesOf("public.orders_1")).containsAll(loaded);

      String migration =
          "ALTER TABLE %1$s ADD paid int DEFAULT 9, ALTER v TYPE text, ALTER id TYPE bigint; ALTER"
              + " TABLE %1$s RENAME id TO nr";
      sql(migration.formatted("orders_1"), "INSERT INTO orders_2 VALUES (3, 3)");
      run.awaitQuery(
          "SELECT id, v, v_2, paid FROM public.orders", "1,,1,9", "2,,2,9", "1,2,,", "3,3,,");
      assertThat(command("diff", "--format", "json").lines()).isEmpty();

      sql(migration.formatted("orders_2"), "ALTER TABLE orders_1 DROP note");
      run.until(
          () ->
              assertThat(columns("public.orders"))
                  .containsExactlyInAnyOrder("nr", "v", "paid", "_source"));
      sql("UPDATE orders_2 SET v = 'text' WHERE nr = 3");
      run.awaitQuery(
          "SELECT nr, v, paid FROM public.orders", "1,1,9", "2,2,9", "1,2,9", "3,text,9");

      sql("ALTER TABLE orders_1 DROP CONSTRAINT orders_1_pkey, ADD PRIMARY KEY (nr, paid)");
      assertThat(run.awaitState("orders", "stopped")).contains("public.orders_1 has another key");
      sql(
          "ALTER TABLE orders_2 DROP CONSTRAINT orders_2_pkey, ADD PRIMARY KEY (nr, paid); DELETE"
              + " FROM orders_2");
      run.awaitQuery("SELECT nr, v, paid FROM public.orders", "1,1,9", "2,2,9");
    }
  }

  @Test
  void aDroppedShardsRowsAreMarkedAlthoughTheHoldWithTheMarksIsRefused() throws Exception {
    String marked = "SELECT _source, _deleted_at IS NOT NULL FROM public.orders";
    String rekey = "ALTER TABLE orders_1 DROP CONSTRAINT orders_1_pkey, ADD PRIMARY KEY (%s)";
    String softly = "transform: [{source-table: public.orders_\\.*, mode: soft-delete}]";
    sql(shard(1), shard(2));
    try (Running run = startWith(pipeline() + ROUTE + softly)) {
      run.awaitQuery(marked, "public.orders_1,false", "public.orders_2,false");
      sql(rekey.formatted("id, v"));
      run.awaitState("orders", "stopped");
      sql("DROP TABLE orders_2", "CREATE TABLE later AS SELECT 1 AS id");
      run.awaitState("later", "live");

      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.orders ADD note date").lines();
      sql(rekey.formatted("id") + ", ADD note int");
      run.until(() -> assertThat(status("orders").cure()).contains("note"));
      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.orders DROP note").lines();
      command("reload", "public.orders").lines();

      run.awaitQuery(marked, "public.orders_1,false", "public.orders_2,true");
    }
  }

  @Test
  void shardsThatAreAllDroppedWhileTheirTableIsRefusedLeaveNoRows() throws Exception {
    sql(shard(1), shard(2), "CREATE TABLE other (id int PRIMARY KEY)");
    try (Running run = startWith(pipeline() + ROUTE)) {
      run.awaitQuery(ALL, "public.orders_1,1,1", "public.orders_2,1,2");
      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.orders ADD note date").lines();
      sql("ALTER TABLE orders_1 ADD note int; INSERT INTO orders_1 VALUES (2, 2, 2)");
      run.until(() -> assertThat(status("orders").cure()).contains("note"));

      sql("DROP TABLE orders_1, orders_2");
      Outcome.of("sql", "-w", lake, "-e", "ALTER TABLE public.orders DROP note").lines();
      command("reload", "public.orders").lines();

      run.awaitQuery(ALL);
    }
  }

  @Test
  void twoServersKeepShardsOfOneNameApart() throws Exception {
    sql(
        "CREATE TABLE orders (id int PRIMARY KEY, v int, eu int); INSERT INTO orders VALUES (1, 1,"
            + " 1)");
    PostgresServer second = server.createDatabase("second" + DATABASES.incrementAndGet());
    second.run(
        connection ->
            Sql.execute(
                connection,
                "CREATE TABLE orders (id int PRIMARY KEY, v int); INSERT INTO orders VALUES (1,"
                    + " 2)"));
    String route = ROUTE.replace("_\\.*", "") + "    shards: true\n";
    try (Running first = startWith(pipeline() + route)) {
      first.awaitQuery(ALL, "public.orders,1,1");
      try (Running run =
          startWith(PipelineText.of(second, lake).replace("name: test", "name: us") + route)) {
        run.awaitQuery(ALL, "public.orders,1,1", "us.public.orders,1,2");
        second.run(
            connection ->
                Sql.execute(connection, "ALTER TABLE orders ALTER v TYPE int USING v + 1"));
        sql("INSERT INTO orders VALUES (2, 2, 2)");
        run.awaitQuery("SELECT id, v, eu FROM public.orders", "1,1,1", "2,2,2", "1,3,");
        assertThat(command("diff", "--format", "json").lines()).isEmpty();
        sql("TRUNCATE orders");
        run.awaitQuery(ALL, "us.public.orders,1,3");
        sql("ALTER TABLE orders DROP v; INSERT INTO orders VALUES (4, 4)");
        run.awaitQuery(ALL, "public.orders,4,", "us.public.orders,1,3");
      }
    }
  }

  private static String shard(int number) {
    return "CREATE TABLE orders_%1$d (id int PRIMARY KEY, v int); INSERT INTO orders_%1$d VALUES (1, %1$d)"
        .formatted(number);
  }

  private Set<String> filesOf(String shard) throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(lake))) {
      VisibleTable table =
          new StateSnapshot(timeline.latest()).table(TableName.parse("public.orders"));
      return table.runs().stream()
          .map(PlacedRun::run)
          .filter(
              run ->
                  run.bucket().partition().startsWith(Partitions.prefixOf(table.layout(), shard)))
          .flatMap(run -> run.files().stream())
          .map(file -> file.path())
          .collect(toSet());
    }
  }
}

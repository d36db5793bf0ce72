package dev.lockstep.bench;

import static java.util.Objects.requireNonNull;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.internal.storage.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.flink.util.FileUtils;

/**
 * What MySQL's cascades cost the pipeline, beside what they cost the server. The arguments are
 * counts of child rows (100,000 and 10 million). A tenth of them have one parent, and the others
 * one for each nine.
 */
public final class Cascades {
  private static final String HEAP = "-Xmx768m";
  private static final int SMALL_DELETES = 50;
  private static final int ROWS_IN_AN_INSERT = 100_000;

  private final MySqlServer database;
  private final Warehouse lake;
  private int tick;

  private Cascades(MySqlServer database, Warehouse lake) {
    this.database = database;
    this.lake = lake;
  }

  public static void main(String[] arguments) throws Exception {
    for (String rows : arguments.length > 0 ? List.of(arguments) : List.of("100000", "10000000")) {
      Path folder = Files.createTempDirectory("lockstep-cascades");
      Path warehouse = folder.resolve("lake");
      Timeline.create(new LocalStorage(warehouse)).close();
      try (ThrowawayMySql server = ThrowawayMySql.start("8.4", "--innodb-buffer-pool-size=2G");
          Warehouse lake = Warehouse.open(warehouse.toString())) {
        MySqlServer database = server.createDatabase("shop");
        new Cascades(database, lake)
            .measure(
                Integer.parseInt(rows),
                Files.writeString(
                    folder.resolve("pipeline.yaml"), PipelineText.of(database, "shop", warehouse)),
                server.password());
      } finally {
        FileUtils.deleteDirectory(folder.toFile());
      }
    }
  }

  private void measure(int rows, Path file, String password)
      throws IOException, InterruptedException {
    fill(rows);
    List<String> often = List.of("-D", "execution.checkpointing.interval=200ms");
    double load;
    try (PipelineProcess pipeline = new PipelineProcess(file, password, often, HEAP)) {
      load = secondsToLand(pipeline, "DO 0")[1];
    }
    try (PipelineProcess pipeline = new PipelineProcess(file, password, often, HEAP)) {
      double restart = secondsToLand(pipeline, "DO 0")[1];
      long[] millis = new long[SMALL_DELETES];
      for (int i = 0; i < millis.length; i++) {
        millis[i] =
            Math.round(1000 * secondsToLand(pipeline, "DELETE FROM cart WHERE id = " + (1 + i))[1]);
      }
      Arrays.sort(millis);
      double[] large = secondsToLand(pipeline, "DELETE FROM cart WHERE id = 0");
      long left = 0;
      try (RowReader items = lake.latest().table("shop.item").scan().select("id").open()) {
        while (items.next() != null) {
          left++;
        }
      }
      System.out.printf(
          Locale.ROOT,
          "%,d children: load %.0f s, restart %.0f s; 9 rows land in %d ms (median); %,d rows take"
              + " the server %.1f s and land %.1f s later; %,d are left, and %,d in the source%n",
          rows,
          load,
          restart,
          Percentiles.of(millis, 50),
          rows / 10,
          large[0],
          large[1],
          left,
          Long.parseLong(
              database.with(connection -> Sql.value(connection, "SELECT count(*) FROM item"))));
    }
  }

  private void fill(int rows) throws IOException {
    database.run(
        connection -> {
          Sql.execute(
              connection,
              """
              SET sql_log_bin = 0, foreign_key_checks = 0, cte_max_recursion_depth = 1000000;
              CREATE TABLE clock (id int PRIMARY KEY, tick int); INSERT INTO clock VALUES (1, 0);
              CREATE TABLE cart (id int PRIMARY KEY); CREATE TABLE item (id int PRIMARY KEY, cart int, sku varchar(20))
              """);
          for (int first = 0; first < rows; first += ROWS_IN_AN_INSERT) {
            Sql.execute(
                connection,
                "INSERT INTO item WITH RECURSIVE n (i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i, IF(i %% 10 = 0, 0, 1 + i DIV 10 * 7919 %% %d), concat('sku', i) FROM n"
                    .formatted(first, first + ROWS_IN_AN_INSERT - 1, rows / 10));
          }
          Sql.execute(
              connection,
              "ALTER TABLE item ADD FOREIGN KEY (cart) REFERENCES cart (id) ON DELETE CASCADE;"
                  + " INSERT INTO cart SELECT DISTINCT cart FROM item");
        });
  }

  /** How long the server takes for a statement, and how much later a reader sees it. */
  private double[] secondsToLand(PipelineProcess pipeline, String statement)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    int wanted = ++tick;
    database.run(
        connection ->
            Sql.execute(
                connection,
                "BEGIN; %s; UPDATE clock SET tick = %d; COMMIT".formatted(statement, wanted)));
    long committed = System.nanoTime();
    pipeline.await(
        "tick " + wanted,
        () -> {
          Snapshot latest = lake.latest();
          if (latest.tables().isEmpty()) {
            return false;
          }
          try (RowReader clock = latest.table("shop.clock").scan().select("tick").open()) {
            return requireNonNull(clock.next()).getInt(0) == wanted;
          }
        });
    return new double[] {(committed - start) / 1e9, (System.nanoTime() - committed) / 1e9};
  }
}

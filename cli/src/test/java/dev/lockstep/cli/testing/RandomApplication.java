package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.diff.PrintedValues;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.flink.table.data.RowData;

/**
 * An application with cascades, keyless tables, partitions, odd values and migrations, under a
 * pipeline that is killed now and then. It notes each state that it makes, and every commit must
 * equal one.
 */
final class RandomApplication {
  private static final Duration LENGTH =
      Duration.ofSeconds(Integer.getInteger("application.seconds", 12));
  private static final List<String> TABLES =
      List.of("shop", "cart", "item", "tag", "tree", "bag", "steps", "sale", "visit");
  private static final int IDS = 40;
  private static final int PARTITIONS = 6;

  private final PipelineTest test;
  private final boolean postgres;
  private final Random random = new Random(Seeds.one());

  /**
   * By the clock's tick, the states that the source has had with it. Each has a digest of each
   * table.
   */
  private final NavigableMap<Integer, List<Map<String, String>>> states = new TreeMap<>();

  private final Map<String, Deque<String>> extraColumns = new HashMap<>();
  private final Map<String, Set<Integer>> partitions = new HashMap<>();
  private final Map<String, Integer> counts = new TreeMap<>();
  private final Map<String, Integer> rewrites = new TreeMap<>();
  private Connection session;
  private int tick;
  private long checked;
  private int reached = -1;

  private RandomApplication(PipelineTest test) {
    this.test = test;
    postgres = test instanceof PostgresTest;
  }

  static void check(PipelineTest test) throws Exception {
    RandomApplication application = new RandomApplication(test);
    try (Connection session = test.source().connect()) {
      application.session = session;
      application.run();
    }
  }

  private void run() throws Exception {
    create();
    Path file =
        Files.writeString(
            test.folder.resolve("pipeline.yaml"),
            test.pipeline("scan.incremental.snapshot.chunk.size: 11"));
    Map<String, Long> firstLoads = new HashMap<>();
    long end = Long.MAX_VALUE;
    for (boolean last = false; !last; count("kills")) {
      try (PipelineProcess pipeline =
          new PipelineProcess(
              file, test.password(), List.of("-D", "execution.checkpointing.interval=300ms"))) {
        // The application goes on while the pipeline starts and loads.
        int started = tick;
        pipeline.await(
            "a commit with all tables",
            () -> {
              step();
              return checkCommits() > started;
            });
        if (firstLoads.isEmpty()) {
          end = System.nanoTime() + LENGTH.toNanos();
          for (String table : TABLES) {
            firstLoads.put(table, test.reloads(table));
          }
        }
        last = end - System.nanoTime() < 0;
        long kill =
            System.nanoTime()
                + random.nextLong(Math.min(LENGTH.toNanos(), TimeUnit.MINUTES.toNanos(1)));
        while (!last && System.nanoTime() - Math.min(kill, end) < 0) {
          step();
          if (random.nextInt(40) == 0) {
            changeSchema();
          }
          checkCommits();
          pipeline.runFor(Duration.ofMillis(20));
        }
        if (last) {
          pipeline.await("the last state", () -> checkCommits() == tick);
        }
      }
    }
    for (String table : TABLES) {
      long loads = test.reloads(table) - firstLoads.get(table);
      counts.merge("loads of " + table, (int) loads, Integer::sum);
    }
    System.out.printf(
        "The application made %d transactions: %s, with the rewrites %s%n", tick, counts, rewrites);
    assertThat(TABLES)
        .allSatisfy(
            table ->
                assertThat(counts.get("loads of " + table))
                    .as("loads of %s", table)
                    .isLessThanOrEqualTo(rewrites.getOrDefault(table, 0)));
    assertThat(Lakes.faults(test.lake)).isEmpty();
  }

  private void create() throws IOException, SQLException {
    String odd = postgres ? "numeric(5, 2)" : "date";
    test.sql(
        """
        CREATE TABLE clock (id int PRIMARY KEY, tick int); INSERT INTO clock VALUES (1, 0);
        CREATE TABLE shop (id int PRIMARY KEY, code varchar(9) UNIQUE, odd %1$s);
        CREATE TABLE cart (id int PRIMARY KEY, shop int, odd %1$s, FOREIGN KEY (shop) REFERENCES shop (id) ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE item (cart int, id int, odd %1$s, PRIMARY KEY (cart, id), FOREIGN KEY (cart) REFERENCES cart (id) ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE tag (id int, code varchar(9), odd %1$s, FOREIGN KEY (code) REFERENCES shop (code) ON DELETE SET NULL ON UPDATE CASCADE);
        CREATE TABLE tree (id int PRIMARY KEY, up int, odd %1$s, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE);
        CREATE TABLE bag (id int, odd %1$s);
        CREATE TABLE steps (id int NOT NULL UNIQUE, odd %1$s)
        """
            .formatted(odd));
    for (String table : List.of("sale", "visit")) {
      String columns =
          "CREATE TABLE %s (id int%s, odd %s) PARTITION BY LIST (id)"
              .formatted(table, table.equals("sale") ? " PRIMARY KEY" : "", odd);
      test.sql(
          postgres
              ? columns
                  + "; CREATE TABLE %1$s_0 PARTITION OF %1$s FOR VALUES IN (%2$s)"
                      .formatted(table, idsOf(0))
              : columns + " (PARTITION p0 VALUES IN (%s))".formatted(idsOf(0)));
      partitions.put(table, new HashSet<>(Set.of(0)));
    }
    note();
    for (int left = 200; left > 0; left--) {
      step();
    }
  }

  /** A statement that breaks a constraint is left out. */
  private void step() throws IOException {
    try {
      session.setAutoCommit(false);
      for (int left = random.nextInt(1, 8); left > 0; left--) {
        String statement = statement();
        Sql.execute(session, "SAVEPOINT s");
        try {
          Sql.execute(session, statement);
        } catch (SQLException e) {
          assertThat(e.getSQLState()).as("%s: %s", statement, e).matches("23...|HY000|55000");
          Sql.execute(session, "ROLLBACK TO SAVEPOINT s");
        }
      }
      Sql.execute(session, "UPDATE clock SET tick = " + ++tick);
      session.setAutoCommit(true);
      note();
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  private String statement() {
    String table = pick(TABLES);
    String odd =
        pick(
            postgres
                ? List.of("1.25", "'NaN'", "NULL")
                : List.of("'2024-02-29'", "'0000-00-00'", "NULL"));
    String code = "'%s%d'".formatted(pick(List.of("k", "K")), id());
    int choice = random.nextInt(10);
    if (choice < 6) {
      Map<String, String> links =
          Map.of("shop", "code", "cart", "shop", "item", "cart", "tag", "code", "tree", "up");
      String link = links.get(table);
      String value =
          "code".equals(link)
              ? code
              : table.equals("tree") && random.nextInt(4) == 0 ? "NULL" : Integer.toString(id());
      return link == null
          ? "INSERT INTO %s (id, odd) VALUES (%d, %s)".formatted(table, id(), odd)
          : "INSERT INTO %s (id, odd, %s) VALUES (%d, %s, %s)"
              .formatted(table, link, id(), odd, value);
    }
    String change =
        choice == 7
            ? "id = " + id()
            : choice == 8 && table.equals("shop")
                ? "code = " + code
                : extraColumns.getOrDefault(table, new ArrayDeque<>()).stream()
                    .findFirst()
                    .map(column -> column + " = " + id())
                    .orElse("odd = " + odd);
    return (choice == 6 ? "DELETE FROM " + table : "UPDATE %s SET %s".formatted(table, change))
        + " WHERE id = "
        + id();
  }

  private void changeSchema() throws SQLException {
    String table = pick(TABLES);
    boolean keyless = List.of("tag", "bag", "visit").contains(table);
    Deque<String> extra = extraColumns.computeIfAbsent(table, unused -> new ArrayDeque<>());
    String fresh = "c" + tick;
    String statement;
    if (random.nextBoolean()) {
      statement = changePartition(pick(List.of("sale", "visit")));
    } else if (extra.size() < 2) {
      extra.add(fresh);
      statement =
          "ALTER TABLE %s ADD %s int%s".formatted(table, fresh, pick(List.of("", " DEFAULT 7")));
    } else if (random.nextInt(8) == 0) {
      rewrites.merge(table, 1, Integer::sum);
      statement =
          (postgres
                  ? "ALTER TABLE %s ALTER %s TYPE int USING %2$s + 1"
                  : "ALTER TABLE %s MODIFY %s smallint")
              .formatted(table, extra.getFirst());
    } else if (keyless) {
      // A multiset's rows are known by their values, so taking some away is a rewrite.
      return;
    } else if (random.nextBoolean()) {
      statement = "ALTER TABLE %s DROP %s".formatted(table, extra.remove());
    } else {
      statement =
          (postgres ? "ALTER TABLE %s RENAME %s TO %s" : "ALTER TABLE %s CHANGE %s %s int")
              .formatted(table, extra.remove(), fresh);
      extra.add(fresh);
    }
    Sql.execute(session, statement);
    count("migrations");
    note();
  }

  private String changePartition(String table) {
    int number = random.nextInt(1, PARTITIONS);
    String ids = idsOf(number);
    if (partitions.get(table).add(number)) {
      return (postgres
              ? "CREATE TABLE %1$s_%2$d PARTITION OF %1$s FOR VALUES IN (%3$s)"
              : "ALTER TABLE %s ADD PARTITION (PARTITION p%d VALUES IN (%s))")
          .formatted(table, number, ids);
    }
    if (random.nextBoolean()) {
      partitions.get(table).remove(number);
      return (postgres ? "DROP TABLE %s_%d" : "ALTER TABLE %s DROP PARTITION p%d")
          .formatted(table, number);
    }
    String away =
        "ALTER TABLE %1$s DETACH PARTITION %1$s_%2$d; UPDATE %1$s_%2$d SET odd = 2; ALTER TABLE"
            + " %1$s ATTACH PARTITION %1$s_%2$d FOR VALUES IN (%3$s)";
    return (postgres
            ? pick(List.of(away, "TRUNCATE %s_%d"))
            : "ALTER TABLE %s TRUNCATE PARTITION p%d")
        .formatted(table, number, ids);
  }

  private void note() throws SQLException {
    Map<String, String> state = new HashMap<>();
    for (String table : TABLES) {
      List<Map<String, String>> rows = new ArrayList<>();
      try (ResultSet row = Sql.verbatim(session, 0, "SELECT * FROM " + table)) {
        while (row.next()) {
          Map<String, String> named = new TreeMap<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            byte[] text = row.getBytes(i);
            named.put(
                row.getMetaData().getColumnLabel(i), text == null ? null : new String(text, UTF_8));
          }
          rows.add(named);
        }
      }
      state.put(table, digest(rows));
    }
    states.computeIfAbsent(tick, unused -> new ArrayList<>()).add(state);
  }

  /** Returns the tick of the last commit that has all tables in step, or -1. */
  private int checkCommits() throws IOException {
    if (!Files.exists(test.lake.resolve("_lockstep/warehouse.json"))) {
      return -1;
    }
    try (Timeline timeline = Timeline.open(new LocalStorage(test.lake))) {
      for (long head = timeline.latest().head().number(); checked < head; ) {
        StateSnapshot commit = new StateSnapshot(timeline.at(++checked));
        List<String> inStep =
            commit.tables().stream()
                .filter(table -> !commit.outOfStep().contains(table))
                .map(TableName::table)
                .toList();
        if (!inStep.contains("clock")) {
          continue;
        }
        int at = Integer.parseInt(rowsOf(commit, "clock").get(0).get("tick"));
        Map<String, String> shown = new HashMap<>();
        for (String table : TABLES.stream().filter(inStep::contains).toList()) {
          shown.put(table, digest(rowsOf(commit, table)));
        }
        assertThat(states.get(at))
            .as("the states at tick %d, of which commit %d must show one", at, checked)
            .anySatisfy(state -> assertThat(state).containsAllEntriesOf(shown));
        states.headMap(at).clear();
        count("commits checked");
        reached = shown.size() == TABLES.size() ? at : reached;
      }
    }
    return reached;
  }

  private List<Map<String, String>> rowsOf(StateSnapshot commit, String table) throws IOException {
    List<Map<String, String>> rows = new ArrayList<>();
    try (RowReader reader = commit.table(new TableName(test.schema(), table)).scan().open()) {
      for (RowData row = reader.next(); row != null; row = reader.next()) {
        Map<String, String> named = new TreeMap<>();
        List<Object> values = PrintedValues.ofRows(reader.rowType()).apply(row);
        reader
            .rowType()
            .getFieldNames()
            .forEach(column -> named.put(column, Objects.toString(values.get(named.size()), null)));
        named.remove(Replica.ROW);
        String rescued = named.remove(Replica.RESCUED);
        if (rescued != null) {
          new ObjectMapper()
              .readTree(rescued)
              .properties()
              .forEach(
                  value ->
                      assertThat(named.put(value.getKey(), value.getValue().asText())).isNull());
        }
        rows.add(named);
      }
    }
    return rows;
  }

  private static String digest(List<Map<String, String>> rows) {
    return rows.size()
        + " rows, "
        + DigestUtils.md5Hex(rows.stream().map(Map::toString).sorted().toList().toString());
  }

  private static String idsOf(int partition) {
    return IntStream.range(0, IDS)
        .filter(id -> id % PARTITIONS == partition)
        .mapToObj(Integer::toString)
        .collect(joining(", "));
  }

  private int id() {
    return random.nextInt(IDS);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void count(String event) {
    counts.merge(event, 1, Integer::sum);
  }
}

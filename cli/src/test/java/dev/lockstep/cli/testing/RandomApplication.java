package dev.lockstep.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * An application with cascades, keyless tables, partitions, odd values and migrations. It notes
 * each state that it makes. Whoever holds its monitor has it between two statements.
 */
public final class RandomApplication implements AutoCloseable {
  public static final List<String> TABLES =
      List.of("shop", "cart", "item", "tag", "tree", "bag", "steps", "sale", "visit");

  private static final int IDS = 40;
  private static final int PARTITIONS = 6;

  public final SourceHistory history;

  /** By table, the migrations that rightly have it loaded again. */
  public final Map<String, Integer> rewrites = new TreeMap<>();

  private final boolean postgres;
  private final Random random;
  private final Map<String, Deque<String>> extraColumns = new HashMap<>();
  private final Map<String, Set<Integer>> partitions = new HashMap<>();
  private Connection session;
  private int tick;

  /** Creates its tables, and gives them rows. */
  public RandomApplication(Server source, String schema, Random random) throws SQLException {
    this.random = random;
    postgres = source instanceof PostgresServer;
    history = new SourceHistory(schema, this);
    session = source.connect();
    create();
  }

  /** How many transactions it has made. The table {@code clock} has this number. */
  public synchronized int tick() {
    return tick;
  }

  /** A transaction, and now and then a migration. */
  public synchronized void work() throws SQLException {
    step();
    if (random.nextInt(40) == 0) {
      changeSchema();
    }
  }

  /** Goes on after a restart or a failover. */
  public synchronized void reconnect(Server source) throws SQLException {
    session.close();
    session = source.connect();
  }

  @Override
  public synchronized void close() throws SQLException {
    session.close();
  }

  private void create() throws SQLException {
    String odd = postgres ? "numeric(5, 2)" : "date";
    Sql.execute(
        session,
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
      Sql.execute(
          session,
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

  /** A transaction. A statement that breaks a constraint is left out. */
  public synchronized void step() throws SQLException {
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
    Map<String, List<Map<String, String>>> state = new HashMap<>();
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
      state.put(table, rows);
    }
    history.note(tick, state);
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
}

package dev.lockstep.jobs.internal.postgres;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.jobs.internal.database.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The publications that tell the server which tables to send. Those that cover them are used as
 * they are. Otherwise they are created, with a comment that says whose they are.
 *
 * <p>The server refuses updates and deletes of a published table whose rows it cannot identify. So
 * such a table goes into a second publication, which sends only inserts and truncates.
 */
final class Publications {
  private static final String OWNER_PREFIX = "Lockstep pipeline ";
  private static final String APPENDS = "_appends";
  private static final int LONGEST_NAME = 63;

  /** No such schema, no such table, not a member, a member already, an index, and a view. */
  private static final Set<String> STALE_NAME =
      Set.of("3F000", "42P01", "42704", "42710", "42809", "22023");

  /** Row filters and column lists exist from PostgreSQL 15 on, hence the detour through JSON. */
  private static final String COVERED =
      """
      SELECT c.oid, p.pubupdate AND p.pubdelete FROM pg_publication p
      JOIN pg_publication_tables t ON t.pubname = p.pubname
      JOIN pg_namespace n ON n.nspname = t.schemaname
      JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
      LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
      WHERE p.pubname IN (?, ?) AND p.pubinsert AND p.pubtruncate
        AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL
      """;

  private static final String MEMBERS =
      """
      SELECT c.oid, c.oid::regclass::text FROM pg_publication p
      JOIN pg_publication_rel r ON r.prpubid = p.oid JOIN pg_class c ON c.oid = r.prrelid
      WHERE p.pubname = ?
      """;

  private final Connection connection;
  private final String main;
  private final String appends;
  private final String owner;

  Publications(Connection connection, Postgres source) {
    this.connection = connection;
    this.main = source.publication();
    this.appends = appendsOf(source);
    this.owner = OWNER_PREFIX + source.pipeline();
  }

  static String appendsOf(Postgres source) {
    String name = source.publication();
    return name.substring(0, Math.min(name.length(), LONGEST_NAME - APPENDS.length())) + APPENDS;
  }

  /** Whether DDL may have given a table's name another meaning since it was listed. */
  static boolean mayBeStaleName(SQLException e) {
    return STALE_NAME.contains(String.valueOf(e.getSQLState()));
  }

  /** Those that exist, as the server's option takes them. */
  String names() throws SQLException {
    return Sql.identifier(main)
        + (comment(appends).isPresent() ? "," + Sql.identifier(appends) : "");
  }

  /** Changes nothing. */
  List<String> check(List<Listing> tables) throws SQLException {
    String comment = comment(main).orElse(owner);
    if (!comment.equals(owner) && comment.startsWith(OWNER_PREFIX)) {
      return List.of(
          "The publication '%s' and its slot belong to the %s. Give this pipeline a slot.name of its own, or drop both if that one is gone for good."
              .formatted(main, comment));
    }
    List<SourceTable> uncovered = uncovered(tables);
    if (uncovered.isEmpty() || (comment.equals(owner) && mayPublish(uncovered))) {
      return List.of();
    }
    return List.of(
        comment(main).isEmpty()
            ? "The source's user may not create the publication. Have the tables' owner run: "
                + adding(uncovered)
            : "The publication '%s' does not send every change of %s. Choose another publication.name, or have its owner run: %s"
                .formatted(main, uncovered.get(0).name(), adding(uncovered)));
  }

  boolean cover(List<Listing> tables) throws SQLException {
    return uncovered(tables).isEmpty();
  }

  /** Makes ours hold just these tables. Returns those that it has added. */
  List<SourceTable> ensure(List<Listing> tables) throws SQLException {
    if (!comment(main).orElse(owner).equals(owner)) {
      return List.of();
    }
    Map<Long, String> homes =
        tables.stream()
            .collect(
                toMap(table -> Catalog.marks(table.table()).oid(), table -> homeOf(table.table())));
    for (String name : List.of(main, appends)) {
      for (Map.Entry<Long, String> member :
          Sql.query(
              connection, MEMBERS, row -> Map.entry(row.getLong(1), row.getString(2)), name)) {
        if (!name.equals(homes.get(member.getKey()))) {
          Sql.execute(
              connection,
              "ALTER PUBLICATION %s DROP TABLE ONLY %s"
                  .formatted(Sql.identifier(name), member.getValue()));
        }
      }
    }
    List<SourceTable> uncovered = uncovered(tables);
    if (!uncovered.isEmpty()) {
      Sql.execute(
          connection,
          adding(uncovered)
              + "; COMMENT ON PUBLICATION %s IS %s"
                  .formatted(Sql.identifier(main), Sql.literal(owner)));
    }
    return uncovered;
  }

  /**
   * A server that decodes a transaction from before a table was added may go on taking the table
   * for unpublished. Once those have ended, this makes it look again.
   */
  void announceAgain(List<Listing> tables) throws SQLException {
    for (Listing table : tables) {
      Sql.execute(
          connection,
          "ALTER PUBLICATION %1$s DROP TABLE %2$s; ALTER PUBLICATION %1$s ADD TABLE %2$s"
              .formatted(
                  Sql.identifier(homeOf(table.table())), "ONLY " + Sql.identifier(table.name())));
    }
  }

  void retire() throws SQLException {
    if (comment(main).filter(owner::equals).isPresent()) {
      Sql.execute(connection, "DROP PUBLICATION " + names());
    }
  }

  private String homeOf(SourceTable table) {
    return Catalog.onlyAppends(table) ? appends : main;
  }

  private Optional<String> comment(String name) throws SQLException {
    return Sql.query(
            connection,
            "SELECT coalesce(obj_description(oid, 'pg_publication'), '') FROM pg_publication WHERE"
                + " pubname = ?",
            row -> row.getString(1),
            name)
        .stream()
        .findFirst();
  }

  private List<SourceTable> uncovered(List<Listing> tables) throws SQLException {
    Map<Long, Boolean> whole = new HashMap<>();
    Sql.query(
        connection,
        COVERED,
        row -> whole.merge(row.getLong(1), row.getBoolean(2), Boolean::logicalOr),
        main,
        appends);
    return tables.stream()
        .map(Listing::table)
        .filter(
            table -> {
              Boolean sendsAll = whole.get(Catalog.marks(table).oid());
              return sendsAll == null || !(sendsAll || Catalog.onlyAppends(table));
            })
        .toList();
  }

  private boolean mayPublish(List<SourceTable> tables) throws SQLException {
    return !"f"
        .equals(
            Sql.value(
                connection,
                "SELECT has_database_privilege(current_database(), 'CREATE') AND"
                    + " bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class WHERE oid::int8 ="
                    + " ANY (?)",
                (Object) tables.stream().mapToLong(table -> Catalog.marks(table).oid()).toArray()));
  }

  /** Both are made at once, since the server cannot decode a log from before one of them. */
  private String adding(List<SourceTable> tables) throws SQLException {
    boolean hasPartitions = connection.getMetaData().getDatabaseMajorVersion() >= 13;
    List<String> statements = new ArrayList<>();
    for (String name : List.of(main, appends)) {
      if (comment(name).isEmpty()) {
        statements.add(
            "CREATE PUBLICATION %s WITH (publish = 'insert, %struncate'%s)"
                .formatted(
                    Sql.identifier(name),
                    name.equals(main) ? "update, delete, " : "",
                    hasPartitions ? ", publish_via_partition_root" : ""));
      }
      String members =
          tables.stream()
              .filter(table -> homeOf(table).equals(name))
              .map(table -> "ONLY " + Sql.identifier(table.name()))
              .collect(joining(", "));
      if (!members.isEmpty()) {
        statements.add(
            "ALTER PUBLICATION %s ADD TABLE %s".formatted(Sql.identifier(name), members));
      }
    }
    return String.join("; ", statements);
  }
}

package dev.lockstep.jobs.internal.postgres;

import static java.util.stream.Collectors.joining;

import dev.lockstep.table.LockstepException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The publication that tells the server which tables to send. One that covers them is used as it
 * is. Otherwise it is created, with a comment that says whose it is.
 */
final class Publication {
  private static final String OWNER_PREFIX = "Lockstep pipeline ";

  /** Row filters and column lists exist from PostgreSQL 15 on, hence the detour through JSON. */
  private static final String COVERED =
      """
      SELECT c.oid FROM pg_publication p
        JOIN pg_publication_tables t ON t.pubname = p.pubname
        JOIN pg_namespace n ON n.nspname = t.schemaname
        JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
        LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
      WHERE p.pubname = ? AND p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
        AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL
      """;

  private final Connection connection;
  private final String name;
  private final String owner;

  Publication(Connection connection, PostgresSettings settings) {
    this.connection = connection;
    this.name = settings.publication();
    this.owner = OWNER_PREFIX + settings.pipeline();
  }

  /** Changes nothing. Returns whether {@link #ensure} has work to do. */
  boolean check(List<SourceTable> tables) throws SQLException {
    List<String> comments =
        Sql.query(
            connection,
            "SELECT coalesce(obj_description(oid, 'pg_publication'), '') FROM pg_publication WHERE"
                + " pubname = ?",
            row -> row.getString(1),
            name);
    boolean ours = comments.stream().allMatch(owner::equals);
    if (!ours && comments.get(0).startsWith(OWNER_PREFIX)) {
      throw new LockstepException(
          "The publication '%s' and its slot belong to the %s. Give this pipeline a slot.name of its own, or drop both if that one is gone for good."
              .formatted(name, comments.get(0)));
    }
    Optional<SourceTable> uncovered = firstUncovered(tables);
    if (uncovered.isPresent() && !ours) {
      throw new LockstepException(
          "The publication '%s' does not send every change of %s. Add the whole table to it, or choose another publication.name."
              .formatted(name, uncovered.get().name()));
    }
    if (uncovered.isPresent() && !mayCreate(tables)) {
      throw new LockstepException(
          "The source's user may not create the publication. Have the tables' owner run: "
              + creation(tables));
    }
    return uncovered.isPresent();
  }

  void ensure(List<SourceTable> tables) throws SQLException {
    if (check(tables)) {
      Sql.execute(
          connection,
          "DROP PUBLICATION IF EXISTS %1$s; %2$s; COMMENT ON PUBLICATION %1$s IS %3$s"
              .formatted(Sql.identifier(name), creation(tables), Sql.literal(owner)));
    }
  }

  private Optional<SourceTable> firstUncovered(List<SourceTable> tables) throws SQLException {
    Set<Long> covered = Set.copyOf(Sql.query(connection, COVERED, row -> row.getLong(1), name));
    return tables.stream().filter(table -> !covered.contains(table.oid())).findFirst();
  }

  private boolean mayCreate(List<SourceTable> tables) throws SQLException {
    return Sql.value(
            connection,
            "SELECT has_database_privilege(current_database(), 'CREATE') AND"
                + " bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class WHERE oid::int8 = ANY"
                + " (?)",
            (Object) Catalog.oids(tables))
        .equals("t");
  }

  private String creation(List<SourceTable> tables) {
    return "CREATE PUBLICATION %s FOR TABLE %s"
        .formatted(
            Sql.identifier(name),
            tables.stream()
                .map(table -> "ONLY " + Sql.identifier(table.name()))
                .collect(joining(", ")));
  }
}

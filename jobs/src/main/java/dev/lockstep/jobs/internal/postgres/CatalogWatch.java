package dev.lockstep.jobs.internal.postgres;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Notices what the log does not tell: a table that comes or goes, DDL that changes values without
 * logging rows, and a publication that has had a gap. Checked at each checkpoint, it keeps the rows
 * around such a change from being committed.
 */
public final class CatalogWatch implements AutoCloseable {
  /** Changes whenever a catalog row of interest does. Only then is the full comparison made. */
  private static final String FINGERPRINT =
      """
      SELECT count(*) || ' ' || sum(xmin::text::int8) FROM (
        SELECT xmin FROM pg_class WHERE relkind IN ('r', 'p') AND relpersistence <> 't'
        UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = ANY (?::oid[])
        UNION ALL SELECT xmin FROM pg_index WHERE indisprimary
        UNION ALL SELECT xmin FROM pg_namespace
        UNION ALL SELECT xmin FROM pg_enum
        UNION ALL SELECT xmin FROM pg_publication
        UNION ALL SELECT xmin FROM pg_publication_rel) AS versions
      """;

  private final Connection connection;
  private final PostgresSettings settings;
  private final List<SourceTable> loaded;
  private String checked = "";

  public CatalogWatch(PostgresSettings settings, List<SourceTable> loaded) throws SQLException {
    this.connection = settings.database().connect();
    this.settings = settings;
    this.loaded = loaded;
  }

  /** Stops a pipeline whose selection, or any table in it, is not what it loaded. */
  public void requireUnchanged() throws SQLException {
    String fingerprint = Sql.value(connection, FINGERPRINT, (Object) Catalog.oids(loaded));
    if (fingerprint.equals(checked)) {
      return;
    }
    Map<TableName, SourceTable> now =
        new Catalog(connection, settings)
            .tables().stream().collect(toMap(SourceTable::name, table -> table));
    for (SourceTable table : loaded) {
      compare(table, now.remove(table.name()));
    }
    if (!now.isEmpty()) {
      throw new LockstepException(
          "Source table %s is new, and a running pipeline cannot take on a table. Either %s Or %s"
              .formatted(Collections.min(now.keySet()), Cures.EXCLUDE, Cures.RELOAD));
    }
    checked = fingerprint;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  static LockstepException changed(TableName table, String how) {
    return new LockstepException(
        "Source table %s %s, which a running pipeline cannot follow. To go on, %s"
            .formatted(table, how, Cures.RELOAD));
  }

  private static void compare(SourceTable then, @Nullable SourceTable now) {
    if (now == null || now.oid() != then.oid()) {
      throw changed(then.name(), "was dropped, renamed or taken out of the pipeline");
    }
    if (!now.columns().equals(then.columns())
        || !now.key().equals(then.key())
        || !now.targets().equals(then.targets())) {
      throw changed(then.name(), "has another schema or route than when it was loaded");
    }
    if (now.marks().alteredWithFile() && now.marks().file() != then.marks().file()) {
      throw changed(then.name(), "had its values rewritten by ALTER TABLE");
    }
    if (!now.marks().enumLabels().containsAll(then.marks().enumLabels())) {
      throw changed(then.name(), "had a value of one of its enums renamed");
    }
    if (!now.marks().publication().equals(then.marks().publication())) {
      throw changed(then.name(), "may have had changes left out while its publication was altered");
    }
  }
}

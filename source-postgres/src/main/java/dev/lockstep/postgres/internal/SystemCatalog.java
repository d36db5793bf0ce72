package dev.lockstep.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Selection;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Describes the tables that a pipeline selects. A partition of one that it selects is part of that.
 */
final class SystemCatalog {
  /** Its queries must all see one state. */
  static final String BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

  private static final int PUBLISHES_PARTITIONS_FROM = 13;

  private static final String COLUMNS =
      """
      SELECT attrelid, attnum, attname, atttypid, atttypmod, attndims, attgenerated, attnotnull,
        has_column_privilege(attrelid, attnum, 'SELECT') IS NOT FALSE, attisdropped, xmin::text::int8
      FROM pg_attribute WHERE attrelid = ANY (?::oid[]) AND attnum > 0 ORDER BY attnum
      """;

  private static final String INITIAL_VALUES =
      """
      SELECT attrelid, attname, attmissingval::text FROM pg_attribute
      WHERE attrelid = ANY (?::oid[]) AND atthasmissing AND NOT attisdropped
      """;

  private static final String INDEXES =
      """
      SELECT indrelid, coalesce(k.oid, indexrelid), (indkey::int2[])[0:indnkeyatts - 1]::int4[],
        indisprimary, indisreplident, indimmediate
      FROM pg_index LEFT JOIN pg_constraint k ON conrelid = indrelid AND conindid = indexrelid AND contype IN ('p', 'u')
      WHERE indrelid = ANY (?::oid[]) AND indisunique AND (indisvalid OR indisprimary)
        AND indpred IS NULL AND indexprs IS NULL
      """;

  /**
   * A table, and what it takes to follow its DDL.
   *
   * @param initial by number, the cell of a column in rows that are older than it
   * @param enums by number
   * @param gaps those of its obstacles that keep rows out of the log
   * @param unidentified those of its tables that must log whole rows and do not
   */
  record Entry(
      CatalogTable listing,
      TableRows rows,
      Map<Integer, byte[]> initial,
      Map<Integer, EnumColumn> enums,
      List<String> gaps,
      List<Relation> unidentified) {
    SourceTable table() {
      return listing.table();
    }

    long oid() {
      return rows.table().oid();
    }

    /** By number, the transaction that dropped a column. */
    Map<Integer, Long> dropped() {
      return rows.attributes().stream()
          .filter(TableRows.Attribute::dropped)
          .collect(toMap(TableRows.Attribute::number, TableRows.Attribute::altered));
    }
  }

  private record Initial(long table, String column, String array) {}

  private final Connection connection;
  private final Postgres source;
  private final TypeMapping types;
  private final int version;
  private final boolean logsStored;

  SystemCatalog(Connection connection, Postgres source) throws SQLException {
    this.connection = connection;
    this.source = source;
    types = new TypeMapping(connection);
    version = connection.getMetaData().getDatabaseMajorVersion();
    logsStored = new Publications(connection, source).sendGenerated();
  }

  static PostgresFingerprint fingerprint(SourceTable table) {
    return (PostgresFingerprint) table.fingerprint();
  }

  /** Whether only its inserts can be published, since the log could not identify its rows. */
  static boolean onlyAppends(SourceTable table) {
    return table.key().isEmpty() && !table.logsWholeRows();
  }

  static long[] array(Collection<Long> oids) {
    return oids.stream().mapToLong(Long::longValue).toArray();
  }

  /** In name order. */
  List<Entry> entries(Predicate<TableName> chosen) throws SQLException {
    List<Relation> all = Relation.all(connection, source);
    Map<Relation, List<Relation>> parts = selected(all);
    parts.keySet().removeIf(table -> !chosen.test(table.name()));
    Map<Long, List<Relation>> heirs = new HashMap<>();
    all.forEach(
        heir ->
            heir.ancestors()
                .forEach(
                    ancestor ->
                        heirs.computeIfAbsent(ancestor, unused -> new ArrayList<>()).add(heir)));
    long[] tables = parts.keySet().stream().mapToLong(Relation::oid).toArray();
    long[] files =
        LongStream.concat(
                Arrays.stream(tables),
                parts.values().stream().flatMap(List::stream).mapToLong(Relation::oid))
            .toArray();
    Map<Long, List<TableRows.Attribute>> attributes =
        Sql.query(connection, COLUMNS, SystemCatalog::attribute, (Object) tables).stream()
            .collect(groupingBy(TableRows.Attribute::table));
    Map<Long, List<TableRows.Index>> indexes =
        Sql.query(connection, INDEXES, SystemCatalog::index, (Object) tables).stream()
            .collect(groupingBy(TableRows.Index::table));
    Map<Long, List<Initial>> initials =
        Sql.query(
                connection,
                INITIAL_VALUES,
                row -> new Initial(row.getLong(1), row.getString(2), row.getString(3)),
                (Object) files)
            .stream()
            .collect(groupingBy(Initial::table));
    List<Entry> entries = new ArrayList<>();
    for (Map.Entry<Relation, List<Relation>> table : parts.entrySet()) {
      long oid = table.getKey().oid();
      entries.add(
          describe(
              new TableRows(
                  table.getKey(),
                  table.getValue(),
                  descendants(oid, heirs),
                  attributes.getOrDefault(oid, List.of()),
                  indexes.getOrDefault(oid, List.of())),
              initials));
    }
    return entries;
  }

  private static List<Relation> descendants(long table, Map<Long, List<Relation>> heirs) {
    return heirs.getOrDefault(table, List.of()).stream()
        .flatMap(heir -> Stream.concat(Stream.of(heir), descendants(heir.oid(), heirs).stream()))
        .toList();
  }

  /** Each selected table, with its partitions. */
  private Map<Relation, List<Relation>> selected(List<Relation> all) {
    Map<Long, Relation> byOid = all.stream().collect(toMap(Relation::oid, relation -> relation));
    Map<Relation, List<Relation>> parts = new TreeMap<>(Comparator.comparing(Relation::name));
    for (Relation relation : all) {
      Relation top = null;
      for (Relation above = relation; above != null; above = byOid.get(above.parent())) {
        top = !above.isForeign() && source.selection().selects(above.name()) ? above : top;
      }
      if (top != null) {
        List<Relation> own = parts.computeIfAbsent(top, unused -> new ArrayList<>());
        if (!relation.equals(top)) {
          own.add(relation);
        }
      }
    }
    return parts;
  }

  private Entry describe(TableRows rows, Map<Long, List<Initial>> initials) throws SQLException {
    Relation table = rows.table();
    Selection selection = source.selection();
    boolean appendOnly = selection.isAppendOnly(table.name());
    boolean needsWholeRows = rows.identity(this::isLogged).isEmpty() && !appendOnly;
    // The server refuses updates of a partition that has no identity, so the log lacks none.
    boolean whole = needsWholeRows ? table.identity() == 'f' : rows.logsWholeRows();
    List<SourceTable.Column> columns = new ArrayList<>();
    Map<Integer, PostgresFingerprint.Attribute> marks = new HashMap<>();
    Map<Integer, EnumColumn> enums = new HashMap<>();
    for (TableRows.Attribute attribute : rows.attributes()) {
      if (!attribute.dropped()) {
        SourceTable.Column column = types.column(attribute, isLogged(attribute));
        columns.add(column);
        Set<String> labels = types.labels(attribute.type());
        if (!labels.isEmpty()) {
          enums.put(column.number(), new EnumColumn(column, labels));
        }
        marks.put(
            attribute.number(),
            new PostgresFingerprint.Attribute(
                attribute.altered(), types.spelling(attribute.type())));
      }
    }
    List<String> key =
        (whole ? rows.key(this::isLogged) : rows.identity(this::isLogged))
            .map(rows::namesOf)
            .orElse(List.of());
    Function<Long, SourceTable> guardedBy =
        guard ->
            new SourceTable(
                table.name(),
                List.copyOf(columns),
                key,
                whole,
                new PostgresFingerprint(
                    table.oid(),
                    table.isPartitioned(),
                    rows.leaves().stream().collect(toMap(Relation::oid, Relation::file)),
                    table.lastColumn(),
                    marks,
                    table.named(),
                    table.published().rows(),
                    key.isEmpty() && !whole
                        ? rows.leaves().stream().mapToLong(Relation::changed).sum()
                        : 0,
                    new PostgresFingerprint.Continuity(
                        table.published().byName(),
                        table.published().schemaRow(),
                        guard,
                        rows.parts().stream()
                            .collect(
                                toMap(Relation::oid, part -> requireNonNull(part.partition()))),
                        !rows.heirs().isEmpty())));
    List<String> lakeKey = selection.keyOf(guardedBy.apply(0L));
    List<TableRows.Index> unique =
        rows.indexes().stream().filter(TableRows.Index::immediate).toList();
    SourceTable described =
        guardedBy.apply(
            unique.stream()
                .filter(index -> lakeKey.containsAll(rows.namesOf(index)))
                .mapToLong(TableRows.Index::guard)
                .min()
                .orElse(0));
    List<String> gaps = new ArrayList<>(rows.gaps(selection));
    if (needsWholeRows || rows.leaves().stream().anyMatch(leaf -> leaf.identity() == 'f')) {
      unpublishable(rows, needsWholeRows).ifPresent(gaps::add);
    }
    List<String> obstacles = new ArrayList<>(gaps);
    obstacles.addAll(rows.obstacles(described, selection, this::isLogged, source.server().user()));
    if (table.isPartitioned() && version < PUBLISHES_PARTITIONS_FROM) {
      obstacles.add("is partitioned, which takes PostgreSQL 13. Select its partitions as tables");
    }
    return new Entry(
        new CatalogTable(described, obstacles, unique.stream().map(rows::namesOf).toList()),
        rows,
        initialValues(rows, described, initials),
        enums,
        gaps,
        needsWholeRows
            ? Stream.concat(Stream.of(table), rows.leaves().stream())
                .distinct()
                .filter(each -> each.identity() != 'f')
                .toList()
            : List.of());
  }

  /**
   * From version 18 on, the server refuses to update a published table whose identity has a column
   * that is not sent.
   */
  private Optional<String> unpublishable(TableRows rows, boolean keyless) {
    return rows.attributes().stream()
        .filter(
            attribute ->
                version >= Publications.SENDS_GENERATED_FROM
                    && !attribute.dropped()
                    && !isLogged(attribute))
        .max(Comparator.comparing(TableRows.Attribute::generated))
        .map(
            attribute ->
                "has the generated column '%s' in its replica identity, so the server would refuse updates of it once it is published. %s"
                    .formatted(
                        attribute.name(),
                        attribute.generated().equals("s")
                            ? "Run ALTER PUBLICATION %s SET (publish_generated_columns = stored)"
                                .formatted(Sql.identifier(source.publication()))
                            : keyless
                                ? "Give it a primary key and the default replica identity"
                                : "Run ALTER TABLE %s REPLICA IDENTITY DEFAULT"
                                    .formatted(Sql.identifier(rows.table().name()))));
  }

  private boolean isLogged(TableRows.Attribute attribute) {
    return attribute.generated().isEmpty() || (logsStored && attribute.generated().equals("s"));
  }

  private static Map<Integer, byte[]> initialValues(
      TableRows rows, SourceTable described, Map<Long, List<Initial>> initials) {
    Map<Integer, byte[]> found = new HashMap<>();
    for (Relation leaf : rows.leaves()) {
      for (Initial value : initials.getOrDefault(leaf.oid(), List.of())) {
        described
            .column(value.column)
            .ifPresent(
                column ->
                    found.put(
                        column.number(), PostgresValues.onlyElement(value.array.getBytes(UTF_8))));
      }
    }
    return found;
  }

  private static TableRows.Attribute attribute(ResultSet row) throws SQLException {
    return new TableRows.Attribute(
        row.getLong(1),
        row.getInt(2),
        row.getString(3),
        row.getLong(4),
        row.getInt(5),
        row.getInt(6),
        row.getString(7),
        row.getBoolean(8),
        row.getBoolean(9),
        row.getBoolean(10),
        row.getLong(11));
  }

  private static TableRows.Index index(ResultSet row) throws SQLException {
    return new TableRows.Index(
        row.getLong(1),
        row.getLong(2),
        List.of((Integer[]) row.getArray(3).getArray()),
        row.getBoolean(4),
        row.getBoolean(5),
        row.getBoolean(6));
  }
}

package dev.lockstep.sql.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.lockstep.committer.internal.read.InStep;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.sql.internal.external.ExternalTables;
import dev.lockstep.sql.internal.query.Execution;
import dev.lockstep.sql.internal.query.Source;
import dev.lockstep.sql.internal.text.Name;
import dev.lockstep.sql.internal.text.Token;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.sql.internal.value.StoredValues;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/** What names stand for at one commit. */
public final class Catalog implements Source.Finder {
  public static final String DEFAULT_SCHEMA = "default";

  /** What a name is, in JDBC's words. */
  public enum Kind {
    TABLE,
    VIEW,
    EXTERNAL_TABLE,
    SYSTEM_TABLE;

    @Override
    public String toString() {
      return name().replace('_', ' ');
    }
  }

  final WarehouseState state;
  final ExternalTables externals;
  private final Hosting hosting;
  private final Timeline timeline;
  private final StateSnapshot snapshot;

  /** What becomes of a stored table that a statement reads. */
  private final FunctionWithException<VisibleTable, VisibleTable, IOException> reading;

  /**
   * By schema. A table that is reserved or loading is among them, and only looked at when asked
   * for.
   */
  private final SortedMap<String, SortedMap<String, Kind>> names = new TreeMap<>();

  /** For names and definitions. It has no credentials for external tables. */
  Catalog(Timeline timeline, WarehouseState state) {
    this(timeline, state, new ExternalTables(Options.NONE), Hosting.EMBEDDED);
  }

  public Catalog(
      Timeline timeline, WarehouseState state, ExternalTables externals, Hosting hosting) {
    this(timeline, state, externals, hosting, table -> table);
  }

  private Catalog(
      Timeline timeline,
      WarehouseState state,
      ExternalTables externals,
      Hosting hosting,
      FunctionWithException<VisibleTable, VisibleTable, IOException> reading) {
    this.hosting = hosting;
    this.reading = reading;
    this.externals = externals;
    this.timeline = timeline;
    this.state = state;
    snapshot = new StateSnapshot(state);
    in(DEFAULT_SCHEMA);
    SystemTable.names().forEach(name -> in(SystemTable.DATABASE).put(name, Kind.SYSTEM_TABLE));
    state.tables().stream()
        .filter(table -> !table.isDropped())
        .forEach(table -> in(table.name().database()).put(table.name().table(), Kind.TABLE));
    state
        .databases()
        .forEach(
            (schema, database) -> {
              SortedMap<String, Kind> own = in(schema);
              database
                  .relations()
                  .forEach(
                      (name, relation) -> {
                        if (!own.containsKey(name)
                            || stored(new TableName(schema, name)).isEmpty()) {
                          own.put(
                              name,
                              relation.format().equals(Views.FORMAT)
                                  ? Kind.VIEW
                                  : Kind.EXTERNAL_TABLE);
                        }
                      });
            });
  }

  /** The same names, with tables read from the earlier state in which some of them go together. */
  public Catalog readingAt(WarehouseState earlier, List<Integer> tables) {
    return new Catalog(
        timeline, state, externals, hosting, table -> InStep.earlier(table, earlier, tables));
  }

  public Set<String> schemas() {
    return names.keySet();
  }

  /** What a schema has to show. */
  public SortedMap<String, Kind> contents(String schema) {
    SortedMap<String, Kind> shown = new TreeMap<>(names.getOrDefault(schema, new TreeMap<>()));
    shown.keySet().removeIf(name -> kindOf(new TableName(schema, name)).isEmpty());
    return shown;
  }

  /** All that the schemas show, in the order of their names. */
  public Stream<Relation> relations() {
    return schemas().stream()
        .flatMap(
            schema ->
                contents(schema).keySet().stream()
                    .map(table -> relation(new TableName(schema, table))));
  }

  public Relation relation(TableName name) {
    Source source =
        stored(name)
            .<Source>map(table -> new Source.Stored(table, false))
            .orElseGet(() -> source(name, false));
    return Relation.of(name, kindOf(name).orElseThrow(), source);
  }

  public void requireExternalTablesAllowed() {
    if (!hosting.allowsExternalTables()) {
      throw new SqlError(
          SqlError.FORBIDDEN,
          "A server has no external tables, since they would reach its files and network. Use"
              + " 'lockstep sql' for them.");
    }
  }

  public String schema(Token name) {
    return name.pick(schemas())
        .orElseThrow(
            () ->
                name.error(
                    "There is no schema '%s'. %s"
                        .formatted(name.text(), Spelling.suggest(name.text(), schemas()))));
  }

  public Optional<Kind> kindOf(TableName name) {
    return Optional.ofNullable(names.get(name.database()))
        .map(schema -> schema.get(name.table()))
        .filter(kind -> kind != Kind.TABLE || stored(name).isPresent());
  }

  /** The name that exists, as it is spelt. */
  Optional<TableName> resolve(Name name, String current) {
    return schemaOf(name, current)
        .flatMap(
            schema ->
                name.table()
                    .pick(names.getOrDefault(schema, new TreeMap<>()).keySet())
                    .map(table -> new TableName(schema, table)))
        .filter(found -> kindOf(found).isPresent());
  }

  TableName require(Name name, String current) {
    return resolve(name, current)
        .orElseThrow(
            () ->
                name.table()
                    .error(
                        "There is no table %s. %s"
                            .formatted(
                                name,
                                Spelling.suggest(
                                    name.toString(),
                                    schemas().stream()
                                        .flatMap(
                                            schema ->
                                                contents(schema).keySet().stream()
                                                    .map(
                                                        table ->
                                                            name.schema() == null
                                                                    && schema.equals(current)
                                                                ? table
                                                                : schema + "." + table))
                                        .toList()))));
  }

  Optional<VisibleTable> stored(TableName name) {
    try {
      return snapshot.find(name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Database database(String schema) {
    return state.databases().getOrDefault(schema, new Database(schema, null, Map.of(), Map.of()));
  }

  @Override
  public boolean mayFind(Name name, String current) {
    return catalogView(name).isPresent()
        || names.entrySet().stream()
            .filter(
                schema ->
                    schema
                        .getKey()
                        .equalsIgnoreCase(name.schema() == null ? current : name.schema().text()))
            .anyMatch(
                schema ->
                    schema.getValue().keySet().stream()
                        .anyMatch(name.table().text()::equalsIgnoreCase));
  }

  @Override
  public Source find(Name name, String current, @Nullable String point, boolean hinted) {
    if (point != null) {
      return past(name, current, point);
    }
    return catalogView(name)
        .filter(view -> resolve(name, current).isEmpty())
        .map(view -> view.sourceIn(this))
        .orElseGet(() -> source(require(name, current), hinted));
  }

  public Source source(TableName name, boolean hinted) {
    Kind kind = kindOf(name).orElseThrow();
    if (kind == Kind.TABLE) {
      try {
        return new Source.Stored(reading.apply(stored(name).orElseThrow()), false);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    if (kind == Kind.SYSTEM_TABLE) {
      SystemTable table = SystemTable.valueOf(name.table().toUpperCase(Locale.ROOT));
      return new Source.Outside(
          table.rowType(),
          run -> rowsOf(table, run),
          "The system table %s cannot be read inside a transaction. Read it before or after."
              .formatted(name));
    }
    Database.Relation relation =
        requireNonNull(database(name.database()).relations().get(name.table()));
    if (kind == Kind.VIEW) {
      return Views.sourceOf(name, relation);
    }
    return new Source.Outside(
        (RowType) relation.rowType(),
        run -> {
          requireExternalTablesAllowed();
          return externals.rows(name, relation, run);
        },
        hinted
            ? null
            : "The external table %s has no snapshot. Inside a transaction, read it as FROM %s WITH (allow_nontransactional_read = true)."
                .formatted(name, name.table()));
  }

  private Optional<CatalogView> catalogView(Name name) {
    return hosting.catalogViews().stream().filter(view -> view.isNamed(name)).findFirst();
  }

  private Source past(Name name, String current, String point) {
    try {
      StateSnapshot then = StateSnapshot.at(timeline, point);
      List<TableName> tables = then.tables();
      String schema =
          name.schema() == null
              ? current
              : name.schema()
                  .pick(tables.stream().map(TableName::database).collect(toSet()))
                  .orElse(name.schema().text());
      String table =
          name.table()
              .pick(
                  tables.stream()
                      .filter(each -> each.database().equals(schema))
                      .map(TableName::table)
                      .toList())
              .orElse(name.table().text());
      return new Source.Stored(then.table(new TableName(schema, table)), true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Iterator<@Nullable Object[]> rowsOf(SystemTable table, Execution run) {
    List<@Nullable Object[]> rows = new ArrayList<>();
    RowType type = table.rowType();
    try {
      table.read(
          timeline,
          snapshot,
          row -> {
            rows.add(StoredValues.plain(row, type));
            run.hold(rows.get(rows.size() - 1));
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows.iterator();
  }

  private Optional<String> schemaOf(Name name, String current) {
    return name.schema() == null ? Optional.of(current) : name.schema().pick(schemas());
  }

  private SortedMap<String, Kind> in(String schema) {
    return names.computeIfAbsent(schema, unused -> new TreeMap<>());
  }
}

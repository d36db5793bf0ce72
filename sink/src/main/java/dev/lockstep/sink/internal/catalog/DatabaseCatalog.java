package dev.lockstep.sink.internal.catalog;

import dev.lockstep.committer.internal.publish.Proposal;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.committer.internal.state.TableEntry;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogDatabaseImpl;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/** A catalog's databases: those that were created, those that have tables, and two built in. */
abstract class DatabaseCatalog extends BareCatalog {
  static final String SYSTEM = SystemTable.DATABASE;

  final Lake lake;

  DatabaseCatalog(String name, String defaultDatabase, Lake lake) {
    super(name, defaultDatabase);
    this.lake = lake;
  }

  @Override
  public List<String> listDatabases() {
    StateSnapshot latest = lake.latest();
    Set<String> names = new TreeSet<>(List.of(getDefaultDatabase(), SYSTEM));
    names.addAll(latest.state().databases().keySet());
    lake.read(timeline -> latest.tables()).forEach(table -> names.add(table.database()));
    return List.copyOf(names);
  }

  @Override
  public boolean databaseExists(String name) {
    return lake.read(timeline -> exists(name, timeline.latest()));
  }

  @Override
  public CatalogDatabase getDatabase(String name) throws DatabaseNotExistException {
    requireDatabase(name);
    Database created = lake.latest().state().databases().get(name);
    return created == null
        ? new CatalogDatabaseImpl(new HashMap<>(), null)
        : new CatalogDatabaseImpl(new HashMap<>(created.properties()), created.comment());
  }

  @Override
  public void createDatabase(String name, CatalogDatabase database, boolean ignoreIfExists)
      throws DatabaseAlreadyExistException {
    if (!change(name, database, state -> !exists(name, state)) && !ignoreIfExists) {
      throw new DatabaseAlreadyExistException(getName(), name);
    }
  }

  @Override
  public void alterDatabase(String name, CatalogDatabase database, boolean ignoreIfNotExists)
      throws DatabaseNotExistException {
    if (!change(name, database, state -> exists(name, state)) && !ignoreIfNotExists) {
      throw new DatabaseNotExistException(getName(), name);
    }
  }

  /** With {@code cascade}, its tables go in the same commit. */
  @Override
  public void dropDatabase(String name, boolean ignoreIfNotExists, boolean cascade)
      throws DatabaseNotExistException, DatabaseNotEmptyException {
    if (isBuiltIn(name)) {
      throw new LockstepException(
          "The database '%s' is always there. Drop its tables instead.".formatted(name));
    }
    if (ignoreIfNotExists && !databaseExists(name)) {
      return;
    }
    requireDatabase(name);
    if (!change(
        name,
        null,
        state ->
            cascade || (tablesOf(name, state).isEmpty() && relationsOf(name, state).isEmpty()))) {
      throw new DatabaseNotEmptyException(getName(), name);
    }
  }

  void requireDatabase(String name) throws DatabaseNotExistException {
    if (!databaseExists(name)) {
      throw new DatabaseNotExistException(getName(), name);
    }
  }

  static List<TableEntry> tablesOf(String database, WarehouseState state) throws IOException {
    StateSnapshot snapshot = new StateSnapshot(state);
    List<TableEntry> tables = new ArrayList<>();
    for (TableEntry table : state.tables()) {
      if (table.name().database().equals(database) && snapshot.schemaOf(table.id()).isPresent()) {
        tables.add(table);
      }
    }
    return tables;
  }

  private boolean exists(String name, WarehouseState state) throws IOException {
    return isBuiltIn(name)
        || state.databases().containsKey(name)
        || !tablesOf(name, state).isEmpty();
  }

  private boolean isBuiltIn(String name) {
    return name.equals(getDefaultDatabase()) || name.equals(SYSTEM);
  }

  /** Sets a database, or with null drops it. Returns whether the state allowed it. */
  private boolean change(
      String name,
      @Nullable CatalogDatabase given,
      FunctionWithException<WarehouseState, Boolean, IOException> allowed) {

    AtomicBoolean done = new AtomicBoolean();
    Proposal proposal =
        state -> {
          done.set(allowed.apply(state));
          Database.Change change =
              new Database.Change(
                  name, given == null ? null : stored(name, given, relationsOf(name, state)));
          List<Operation> drops = new ArrayList<>();
          if (given == null) {
            tablesOf(name, state)
                .forEach(table -> drops.add(new Operation.Drop(table.id(), /* freesName= */ true)));
          }
          return done.get() ? List.of(Completion.schema(change, drops)) : List.of();
        };
    lake.read(timeline -> lake.publisher(timeline).publish(proposal));
    return done.get();
  }

  /** Flink does not see these, and leaves them as they are. */
  private static Map<String, Database.Relation> relationsOf(String name, WarehouseState state) {
    return Optional.ofNullable(state.databases().get(name))
        .map(Database::relations)
        .orElse(Map.of());
  }

  private static Database stored(
      String name, CatalogDatabase database, Map<String, Database.Relation> relations) {
    for (String key : database.getProperties().keySet()) {
      if (GlobalConfiguration.isSensitive(key)) {
        throw notKept("secrets", "Leave out the property '%s'".formatted(key));
      }
    }
    return new Database(
        name, database.getComment(), Map.copyOf(database.getProperties()), relations);
  }
}

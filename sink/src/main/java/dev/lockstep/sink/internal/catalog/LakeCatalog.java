package dev.lockstep.sink.internal.catalog;

import dev.lockstep.committer.internal.publish.TableStatements;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.SystemTable;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.sink.internal.source.ScanOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.parquet.DataFile;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.scan.StoredFilter;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotPartitionedException;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.procedures.Procedure;

/** A warehouse as a Flink catalog. Each statement that changes it is one commit. */
final class LakeCatalog extends DatabaseCatalog {
  private final Map<String, Procedure> procedures;
  private final TimeTravelGuard guard = new TimeTravelGuard();

  LakeCatalog(String name, String defaultDatabase, Lake lake) {
    super(name, defaultDatabase, lake);
    procedures = Procedures.of(lake);
  }

  @Override
  public void open() {
    lake.latest();
  }

  @Override
  public void close() {
    lake.close();
  }

  @Override
  public Optional<Factory> getFactory() {
    return Optional.of(new CatalogTableFactory(lake, guard));
  }

  @Override
  public List<String> listTables(String database) throws DatabaseNotExistException {
    requireDatabase(database);
    Set<String> names = new TreeSet<>(database.equals(SYSTEM) ? SystemTable.names() : List.of());
    lake.read(timeline -> tablesOf(database, timeline.latest()))
        .forEach(table -> names.add(table.name().table()));
    return List.copyOf(names);
  }

  @Override
  public boolean tableExists(ObjectPath path) {
    return lake.find(path).isPresent() || SystemTables.at(path).isPresent();
  }

  @Override
  public CatalogTable getTable(ObjectPath path) throws TableNotExistException {
    return lake.find(path)
        .map(table -> CatalogTables.describe(table.layout(), lake.options()).build())
        .or(() -> SystemTables.at(path).map(SystemTables::describe))
        .orElseThrow(() -> new TableNotExistException(getName(), path));
  }

  /** The table as it was then, with its commit fixed in its options. */
  @Override
  public CatalogTable getTable(ObjectPath path, long time) throws TableNotExistException {
    StateSnapshot then =
        lake.read(timeline -> new StateSnapshot(timeline.at(timeline.commitAsOf(time))));
    TableLayout table = lake.read(timeline -> then.table(Lake.nameOf(path))).layout();
    guard.askedFor(path, Optional.of(time));
    Map<String, String> options = CatalogTables.optionsOf(table, lake.options());
    options.put(ScanOptions.AT.key(), Long.toString(then.commit()));
    return CatalogTables.describe(table, lake.options()).options(options).snapshot(time).build();
  }

  @Override
  public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
      throws TableAlreadyExistException, DatabaseNotExistException {
    requireDatabase(path.getDatabaseName());
    ResolvedCatalogTable resolved = CatalogTables.requireStorable(table);
    TableDefinition definition = CatalogTables.define(Lake.nameOf(path), resolved);
    lake.edit(
        (publisher, locks) -> {
          boolean created =
              SystemTables.at(path).isEmpty()
                  && new TableStatements(publisher, locks)
                      .create(definition, schema -> CatalogTables.remarks(resolved, schema));
          if (!created && !ignoreIfExists) {
            throw new TableAlreadyExistException(getName(), path);
          }
        });
  }

  /** Without the list of changes, a renamed column would look like a dropped and a new one. */
  @Override
  public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfNotExists) {
    throw new LockstepException("Lockstep must be told each change. Use SQL's ALTER TABLE.");
  }

  @Override
  public void alterTable(
      ObjectPath path, CatalogBaseTable table, List<TableChange> changes, boolean ignoreIfNotExists)
      throws TableNotExistException {
    ResolvedCatalogTable resolved =
        CatalogTables.following(CatalogTables.requireStorable(table), changes);
    TableDefinition definition = CatalogTables.define(Lake.nameOf(path), resolved);
    for (TableLayout known : existing(path, ignoreIfNotExists)) {
      Map<String, String> renames = CatalogTables.renames(known, definition, changes);
      lake.edit(
          (publisher, locks) ->
              new TableStatements(publisher, locks)
                  .alter(
                      known,
                      definition,
                      renames,
                      Map.of(),
                      schema -> CatalogTables.remarks(resolved, schema)));
    }
  }

  @Override
  public void renameTable(ObjectPath path, String newName, boolean ignoreIfNotExists)
      throws TableNotExistException {
    TableName name = new TableName(path.getDatabaseName(), newName);
    for (TableLayout table : existing(path, ignoreIfNotExists)) {
      lake.edit((publisher, locks) -> new TableStatements(publisher, locks).rename(table, name));
    }
  }

  @Override
  public void dropTable(ObjectPath path, boolean ignoreIfNotExists) throws TableNotExistException {
    for (TableLayout table : existing(path, ignoreIfNotExists)) {
      lake.edit((publisher, locks) -> new TableStatements(publisher, locks).drop(table));
    }
  }

  /** An upper bound, since it counts each version of a key. */
  @Override
  public CatalogTableStatistics getTableStatistics(ObjectPath path) {
    Optional<VisibleTable> table = lake.find(path);
    if (table.isEmpty()) {
      return CatalogTableStatistics.UNKNOWN;
    }
    List<DataFile> files =
        lake.read(timeline -> table.get().runs()).stream()
            .flatMap(placed -> placed.run().files().stream())
            .toList();
    return new CatalogTableStatistics(
        files.stream().mapToLong(file -> file.rows() - file.tombstones()).sum(),
        files.size(),
        files.stream().mapToLong(DataFile::bytes).sum(),
        -1);
  }

  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath path)
      throws TableNotExistException, TableNotPartitionedException {
    return listPartitions(path, new CatalogPartitionSpec(Map.of()));
  }

  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath path, CatalogPartitionSpec spec)
      throws TableNotExistException, TableNotPartitionedException {
    VisibleTable table =
        lake.find(path).orElseThrow(() -> new TableNotExistException(getName(), path));
    if (table.layout().schema().partition().isEmpty() || table.layout().schema().unit() != null) {
      throw new TableNotPartitionedException(getName(), path);
    }
    return lake.read(timeline -> PartitionSpecs.matching(table, spec));
  }

  @Override
  public boolean partitionExists(ObjectPath path, CatalogPartitionSpec spec) {
    Optional<VisibleTable> table = lake.find(path);
    return table.isPresent()
        && !spec.getPartitionSpec().isEmpty()
        && !lake.read(timeline -> PartitionSpecs.matching(table.get(), spec)).isEmpty();
  }

  @Override
  public CatalogPartition getPartition(ObjectPath path, CatalogPartitionSpec spec)
      throws PartitionNotExistException {
    if (!partitionExists(path, spec)) {
      throw new PartitionNotExistException(getName(), path, spec);
    }
    return new CatalogPartitionImpl(Map.of(), null);
  }

  @Override
  public void dropPartition(ObjectPath path, CatalogPartitionSpec spec, boolean ignoreIfNotExists)
      throws PartitionNotExistException {
    if (partitionExists(path, spec)) {
      TableLayout table = lake.find(path).orElseThrow().layout();
      List<StoredFilter> partitions = Partitions.filtersOf(table, spec.getPartitionSpec());
      lake.edit(
          (publisher, locks) -> new TableStatements(publisher, locks).truncate(table, partitions));
    } else if (!ignoreIfNotExists) {
      throw new PartitionNotExistException(getName(), path, spec);
    }
  }

  @Override
  public List<String> listProcedures(String database) {
    return database.equals(SYSTEM) ? List.copyOf(new TreeSet<>(procedures.keySet())) : List.of();
  }

  @Override
  public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
    return Optional.ofNullable(procedures.get(path.getObjectName().toLowerCase(Locale.ROOT)))
        .filter(procedure -> path.getDatabaseName().equals(SYSTEM))
        .orElseThrow(() -> new ProcedureNotExistException(getName(), path));
  }

  /** The table, or none if it may be missing. */
  private List<TableLayout> existing(ObjectPath path, boolean mayBeMissing)
      throws TableNotExistException {
    Optional<VisibleTable> table = lake.find(path);
    if (table.isEmpty() && SystemTables.at(path).isPresent()) {
      throw SystemTables.readOnly(path);
    }
    if (table.isEmpty() && !mayBeMissing) {
      throw new TableNotExistException(getName(), path);
    }
    return table.stream().map(VisibleTable::layout).toList();
  }
}

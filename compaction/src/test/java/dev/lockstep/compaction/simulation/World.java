package dev.lockstep.compaction.simulation;

import static java.util.stream.Collectors.toMap;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.PlainRows;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.types.RowKind;

/** What the actors of one simulation share. */
final class World {
  static final List<String> TABLES = List.of(Model.PLAIN, Model.ORDERED, Model.KEYLESS);
  static final int KEYS = 6;
  private static final Map<String, TableDefinition> DEFINITIONS =
      TABLES.stream().collect(toMap(table -> table, World::define));

  final Conductor conductor;
  final Model model = new Model();
  final UnreliableStorage faults;
  final Storage storage;

  /** Writers that a clone, a namesake or an operator may rightly stop. No other may ever be. */
  final Set<String> disturbed = new HashSet<>();

  final Set<String> cloned = new HashSet<>();
  final List<JobActor.Checkpoint> savepoints = new ArrayList<>();

  /** Whether compactors put several merges into one commit. */
  final boolean batches;

  private long values;

  World(long seed) {
    conductor = new Conductor(seed);
    batches = seed % 2 != 0;

    faults = new UnreliableStorage(conductor, model);
    storage = faults.storage;
  }

  static TableDefinition definition(String table) {
    return DEFINITIONS.get(table);
  }

  Intent.Step randomWrite(String table) {
    boolean delete = !table.equals(Model.KEYLESS) && conductor.chance(0.25);
    return new Intent.Step(
        delete ? Intent.Kind.DELETE : Intent.Kind.UPSERT,
        table,
        List.of(conductor.random.nextLong(KEYS), ++values, conductor.random.nextLong(5)));
  }

  static RowData row(Intent.Step write) {
    return PlainRows.row(
        write.kind() == Intent.Kind.DELETE ? RowKind.DELETE : RowKind.INSERT,
        write.row().toArray());
  }

  /** Reading may fail for an expired commit, and for no other. */
  void requireExpired(long commit, LockstepException failure) {
    if (commit >= model.horizon) {
      throw new AssertionError(
          "Commit %d is retained, but cannot be read".formatted(commit), failure);
    }
    model.count("expired read");
  }

  private static TableDefinition define(String name) {
    TableDefinition.Builder table = TableDefinition.builder(name).option("buckets", "1");
    List.of("id", "value", "version").forEach(column -> table.column(column, new BigIntType()));
    if (name.equals(Model.ORDERED)) {
      table.option("ordering.field", "version");
    }
    return name.equals(Model.KEYLESS) ? table.build() : table.primaryKey("id").build();
  }
}

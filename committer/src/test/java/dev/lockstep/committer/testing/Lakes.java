package dev.lockstep.committer.testing;

import static dev.lockstep.table.testing.RandomValues.type;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.read.History;
import dev.lockstep.committer.internal.read.WarehouseVerifier;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.PlainRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Looks at a warehouse as a user would. */
public final class Lakes {
  private Lakes() {}

  /** A table with a BIGINT key {@code id} and a STRING {@code value}. */
  public static TableDefinition keyValue(String name) {
    return keyValueBuilder(name).build();
  }

  public static TableDefinition.Builder keyValueBuilder(String name) {
    return TableDefinition.builder(name)
        .column("id", type("BIGINT"))
        .column("value", type("STRING"))
        .primaryKey("id");
  }

  /** A table's rows at the latest commit; none if it does not exist. */
  public static List<List<Object>> rows(Path lake, String table) throws IOException {
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      return rows(warehouse.latest(), table);
    }
  }

  public static List<List<Object>> rows(Snapshot snapshot, String table) throws IOException {
    return snapshot.tables().contains(TableName.parse(table))
        ? PlainRows.drain(snapshot.table(table).scan().open())
        : List.of();
  }

  public static List<History.Line> timeline(Path lake) throws IOException {
    List<History.Line> lines = new ArrayList<>();
    History.read(Timeline.open(new LocalStorage(lake)), Integer.MAX_VALUE, lines::add);
    return lines;
  }

  public static List<History.Line> completed(Path lake, Action action) throws IOException {
    return timeline(lake).stream()
        .filter(line -> line.commit() != null && line.action() == action)
        .toList();
  }

  public static List<History.Line> undecided(Path lake) throws IOException {
    return timeline(lake).stream().filter(line -> line.commit() == null).toList();
  }

  public static List<String> faults(Path lake) throws IOException {
    List<String> faults = new ArrayList<>();
    WarehouseVerifier.verify(Timeline.open(new LocalStorage(lake)), faults::add);
    return faults;
  }

  public static List<Path> dataFiles(Path lake) throws IOException {
    try (Stream<Path> files = Files.walk(lake)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).toList();
    }
  }
}

package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.postgres.CatalogWatch;
import dev.lockstep.jobs.internal.postgres.LogStream;
import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.jobs.internal.postgres.SourceTable;
import dev.lockstep.sink.Change;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/** Works on a {@link Task.Follow}: emits transactions, releases the load, and confirms the slot. */
final class LogFollower implements AutoCloseable {
  private final PostgresSettings settings;
  private final List<SourceTable> tables;
  private final CatalogWatch catalog;
  private final LogStream log;
  private final NavigableMap<Long, Long> positionByCheckpoint = new TreeMap<>();
  private @Nullable Long releaseAt;

  LogFollower(PostgresSettings settings, Task.Follow task) throws SQLException {
    this.settings = settings;
    this.tables = task.tables();
    this.releaseAt = task.releaseAt();
    this.catalog = new CatalogWatch(settings, tables);
    try {
      this.log = LogStream.open(settings, tables, task.position());
    } catch (SQLException | RuntimeException e) {
      catalog.close();
      throw e;
    }
  }

  /** Emits at most one transaction, and returns whether it did. */
  boolean poll(Consumer<Change> out) throws SQLException, InterruptedException {
    boolean emitted = log.emitTransaction(out);
    if (releaseAt != null && log.position() >= releaseAt) {
      tables.forEach(
          table ->
              table
                  .definitions(settings.tableOptions())
                  .forEach(target -> out.accept(Change.release(target))));
      if (!emitted) {
        out.accept(
            Change.position(LogSequenceNumber.valueOf(log.position()).asString(), Instant.now()));
      }
      releaseAt = null;
    }
    return emitted;
  }

  Task.Follow snapshot(long checkpoint) throws SQLException {
    catalog.requireUnchanged();
    positionByCheckpoint.put(checkpoint, log.position());
    return new Task.Follow(tables, log.position(), releaseAt);
  }

  void completed(long checkpoint) throws SQLException {
    Map.Entry<Long, Long> durable = positionByCheckpoint.floorEntry(checkpoint);
    if (durable != null) {
      log.confirm(durable.getValue());
      positionByCheckpoint.headMap(checkpoint, true).clear();
    }
  }

  @Override
  public void close() throws SQLException {
    try (catalog) {
      log.close();
    }
  }
}

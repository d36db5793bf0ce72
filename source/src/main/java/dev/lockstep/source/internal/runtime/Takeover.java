package dev.lockstep.source.internal.runtime;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.function.BinaryOperator.maxBy;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.committer.internal.concurrency.Concurrency;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Takeovers;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.read.VisibleTable;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import dev.lockstep.sink.Resumption;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.connector.Remedies;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.load.Journal;
import dev.lockstep.source.internal.load.LoadMachine;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.source.internal.load.SourceSettings;
import dev.lockstep.source.internal.load.StoredShards;
import dev.lockstep.source.internal.load.StoredTable;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One attempt's start: it takes the pipeline's writer over, and reads all that the lake has of it.
 *
 * @param requests those that were stored, and the job's own
 */
public record Takeover(
    Resumption resumption, LoadMachine.Restored restored, List<Reload> requests) {

  /**
   * What a job brings to each of its attempts.
   *
   * @param run the id of its job graph
   * @param reload what its arguments ask for
   */
  public record Job(Options sink, String run, Reload reload) implements Serializable {
    public String writerName() {
      return sink.get(SinkOptions.WRITER_NAME);
    }

    List<Reload> with(List<Reload> stored) {
      return reload.isEmpty() ? stored : Stream.concat(Stream.of(reload), stored.stream()).toList();
    }
  }

  /** The source is asked first, so that its outage makes no commits. */
  public static Takeover begin(
      SourceSettings settings, Job job, Timeline timeline, @Nullable ReleasedState released)
      throws IOException {
    String name = job.writerName();
    try (Session session = settings.connector().connect()) {
      WarehouseState before = timeline.latest();
      List<Reload> requests = job.with(PipelineFolder.of(timeline.storage(), name).requests());
      Takeovers.Migration migration =
          released == null ? null : released.migrate(settings, before, name).orElse(null);
      if (migration == null) {
        requireResumable(before, name, requests);
      }
      Takeovers takeovers =
          new Takeovers(new Publisher(timeline, new Concurrency(job.sink).backoff()));
      Resumption resumption =
          new Resumption(timeline, name, takeovers.takeOver(name, job.run, migration));
      Map<TableName, StoredTable> tables = new TreeMap<>();
      Map<TableName, StoredShards> merged = new TreeMap<>();
      resumption
          .tableStates()
          .forEach(
              (table, state) -> {
                tables.putAll(StoredTable.decodeAll(table, state));
                StoredShards.decode(state).ifPresent(shards -> merged.put(table, shards));
              });
      keepNewest(tables);
      Resumption.Committed committed = resumption.committed();
      List<String> done = Journal.doneIn(committed.state());
      boolean startsOver =
          requests.stream().anyMatch(request -> request.all() && !done.contains(request.id()))
              && ((job.reload.all() && !done.contains(job.reload.id()))
                  || !hasVersionsLeft(session, committed.position(), tables.values()));
      List<SourceTable> described =
          tables.values().stream()
              .flatMap(table -> Stream.ofNullable(table.replica()))
              .map(Replica::table)
              .distinct()
              .toList();
      return new Takeover(
          resumption,
          new LoadMachine.Restored(
              name,
              committed,
              startsOver,
              tables,
              merged,
              resumption.writtenTables(),
              settings.connector().copies()
                  ? session.sizes(described)
                  : sizesInLake(new StateSnapshot(timeline.latest()), tables)),
          requests);
    }
  }

  /** Gives all targets of a source table the same state. */
  private static void keepNewest(Map<TableName, StoredTable> byTarget) {
    Map<TableName, StoredTable> newest =
        byTarget.values().stream()
            .collect(
                toMap(
                    StoredTable::name, table -> table, maxBy(comparingLong(StoredTable::serial))));
    byTarget.replaceAll((target, table) -> requireNonNull(newest.get(table.name())));
  }

  /**
   * By source table. A table takes about twice the bytes in a database that it takes in Parquet.
   */
  private static Map<TableName, Session.Size> sizesInLake(
      StateSnapshot lake, Map<TableName, StoredTable> byTarget) throws IOException {
    Map<TableName, Session.Size> sizes = new TreeMap<>();
    for (Map.Entry<TableName, StoredTable> table : byTarget.entrySet()) {
      VisibleTable shown =
          lake.outOfStep().contains(table.getKey()) ? null : lake.find(table.getKey()).orElse(null);
      if (shown != null) {
        long bytes = shown.runs().stream().mapToLong(placed -> placed.run().bytes()).sum();
        sizes.put(table.getValue().name(), new Session.Size(0, 2 * bytes));
      }
    }
    return sizes;
  }

  /** Whether a history would miss changes that the log still has from a position on. */
  private static boolean hasVersionsLeft(
      Session session, @Nullable String position, Collection<StoredTable> tables)
      throws IOException {
    if (position == null
        || tables.stream()
            .flatMap(table -> Stream.ofNullable(table.replica()))
            .noneMatch(replica -> replica.mode() == Mode.HISTORY)) {
      return false;
    }
    try {
      session.requireLogFrom(position);
      return true;
    } catch (LockstepException e) {
      return false;
    }
  }

  /**
   * Refuses a writer whose state the lake lacks, since a load would keep the rows deleted since.
   */
  public static void requireResumable(WarehouseState state, String name, List<Reload> requests) {
    boolean lacksState =
        state.holderOf(name).filter(id -> state.writer(id).resumable() == null).isPresent();
    if (lacksState && requests.stream().noneMatch(Reload::all)) {
      throw new LockstepException(
          "'%s' has committed to this warehouse before, as another kind of job or under an earlier release, and its checkpoint is missing. Restore that, or %s"
              .formatted(name, Remedies.RELOAD));
    }
  }
}

package dev.lockstep.committer.internal.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Commit;
import dev.lockstep.committer.internal.timeline.CommitLog;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Database;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.committer.internal.timeline.WarehouseMetadata;
import dev.lockstep.committer.internal.timeline.WriterStep;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.Host;
import dev.lockstep.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The warehouse as of one commit. Immutable. */
public final class WarehouseState {
  /**
   * The commit that a state stands at. Commit 0 is the empty warehouse, and has its id.
   *
   * @param horizon the oldest commit that has not expired
   * @param revivedAt the last restore or tag, which may refer to files that were removed before it
   */
  public record Head(long number, String id, long time, long horizon, long revivedAt) {}

  private final CommitLog commits;
  private final FoldedTables source;
  private final long foldedAt;
  private final Head head;
  private final SortedMap<Integer, TableEntry> tables;
  private final Map<String, WriterState> writers;
  private final Map<String, Database> databases;
  private final @Nullable WarehouseMetadata metadata;
  // These two are worked out when first asked for.
  private volatile @Nullable Map<TableName, TableEntry> byName;
  private volatile @Nullable Map<Integer, Long> outOfStep;

  /** The state that a fold stores. */
  WarehouseState(CommitLog commits, FoldedTables source, Folds.Fold fold) {
    this.commits = commits;
    this.source = source;
    foldedAt = fold.head().number();
    head = fold.head();
    tables = new TreeMap<>();
    fold.tables().forEach(table -> tables.put(table.id(), new TableEntry(source, table)));
    writers = fold.writers();
    databases = fold.databases();
    metadata = readable(fold.metadata());
  }

  private WarehouseState(
      WarehouseState parent,
      Head head,
      SortedMap<Integer, TableEntry> tables,
      Map<String, WriterState> writers,
      Map<String, Database> databases,
      @Nullable WarehouseMetadata metadata) {
    this.commits = parent.commits;
    this.source = parent.source;
    this.foldedAt = parent.foldedAt;
    this.head = head;
    this.tables = tables;
    this.writers = writers;
    this.databases = databases;
    this.metadata = readable(metadata);
  }

  public Storage storage() {
    return commits.storage();
  }

  public CommitLog commits() {
    return commits;
  }

  /** The commits that led here from an earlier one, oldest first. */
  public List<Commit> commitsAfter(long earlier) throws IOException {
    Deque<Commit> chain = new ArrayDeque<>();
    walkBackTo(earlier, chain::addFirst);
    return List.copyOf(chain);
  }

  /** Visits the same, newest first, for a range that may be too long for the heap. */
  public void walkBackTo(long earlier, Consumer<Commit> visitor) throws IOException {
    commits.walkBack(earlier, head.number, head.id, visitor);
  }

  /** Refuses a commit that has expired by this one. */
  public void requireRetained(long commit) {
    if (commit < head.horizon) {
      throw new LockstepException(
          "Commit %d has expired. The oldest one left is %d.".formatted(commit, head.horizon));
    }
  }

  public Head head() {
    return head;
  }

  /**
   * What a commit has last recorded. {@link Timeline#metadata} also knows what holds until then.
   */
  Optional<WarehouseMetadata> metadata() {
    return Optional.ofNullable(metadata);
  }

  /** Refuses a warehouse that this version of Lockstep may only read. */
  public void requireWritable() {
    metadata().ifPresent(stored -> stored.features().requireWritable(storage()));
  }

  /** Every table that was reserved, by id. */
  public List<TableEntry> tables() {
    return List.copyOf(tables.values());
  }

  public TableEntry table(int id) {
    return requireNonNull(tables.get(id));
  }

  public Optional<TableEntry> table(TableName name) {
    Map<TableName, TableEntry> index = byName;
    if (index == null) {
      index =
          tables.values().stream()
              .filter(table -> !table.isDropped())
              .collect(toMap(TableEntry::name, table -> table, (first, later) -> first));
      byName = index;
    }
    return Optional.ofNullable(index.get(name));
  }

  /** By the id of each table that is out of step, the last commit in which it was in step. */
  public Map<Integer, Long> outOfStep() {
    Map<Integer, Long> found = outOfStep;
    if (found == null) {
      // A table that somebody has dropped since holds up no reader.
      found =
          sources()
              .flatMap(SourceState::behind)
              .filter(behind -> !table(behind.table()).isDropped())
              .collect(toMap(TableStatus.Behind::table, TableStatus.Behind::commit, Math::min));
      outOfStep = found;
    }
    return found;
  }

  /** The states of the sources that resume from the lake. */
  public Stream<SourceState> sources() {
    return writers.values().stream().flatMap(writer -> Stream.ofNullable(writer.resumable()));
  }

  /** Those that were created by name. */
  public Map<String, Database> databases() {
    return Collections.unmodifiableMap(databases);
  }

  public int nextTableId() {
    return tables.isEmpty() ? 1 : tables.lastKey() + 1;
  }

  /** By id. */
  public Map<String, WriterState> writers() {
    return Collections.unmodifiableMap(writers);
  }

  /** The writers that have this job graph among their latest, fenced ones too. */
  public List<WriterState> writersOfGraph(String graph) {
    return writers.values().stream().filter(writer -> writer.graphs().contains(graph)).toList();
  }

  public WriterState writer(String id) {
    return writers.getOrDefault(id, WriterState.NEW);
  }

  /** The id of the writer that holds a name. */
  public Optional<String> holderOf(String name) {
    return holderOf(name, writers);
  }

  /** The commit that would complete these instants next. */
  public Commit child(String id, List<Completion> instants) {
    return new Commit(
        head.number + 1, id, head.id, Math.max(head.time, Host.current().millis()), instants, 0);
  }

  /** Applies the next commit. This reads no storage. */
  public WarehouseState after(Commit commit) {
    SortedMap<Integer, TableEntry> nextTables = new TreeMap<>(tables);
    Map<String, WriterState> nextWriters = new HashMap<>(writers);
    Map<String, Database> nextDatabases = new HashMap<>(databases);
    int ordinal = 0;
    long horizon = head.horizon;
    WarehouseMetadata nextMetadata = metadata;
    boolean revives =
        commit.instants().stream()
            .anyMatch(
                instant -> instant.action() == Action.RESTORE || instant.action() == Action.TAG);
    for (Completion instant : commit.instants()) {
      String writer = instant.writer() == null ? "" : instant.writer().id();
      for (Operation operation : instant.operations()) {
        if (operation instanceof Operation.Reserve reserve) {
          nextTables.putIfAbsent(
              reserve.table(),
              new TableEntry(
                  source,
                  new TableEntry.Folded(
                      reserve.table(), reserve.name(), false, reserve.folder(), null)));
        }

        Step step = new Step(commit.number(), ordinal, writer, operation, commit.time());
        nextTables.compute(operation.table(), (id, table) -> requireNonNull(table).after(step));
        ordinal += operation.runs().size();
      }
      advanceWriters(nextWriters, instant, commit.number());
      horizon = requireNonNullElse(instant.horizon(), horizon);
      nextMetadata = instant.metadata() != null ? instant.metadata() : nextMetadata;
      Database.Change change = instant.database();
      if (change != null) {
        nextDatabases.compute(change.name(), (name, old) -> change.database());
      }
    }
    return new WarehouseState(
        this,
        new Head(
            commit.number(),
            commit.id(),
            commit.time(),
            horizon,
            revives ? commit.number() : head.revivedAt),
        nextTables,
        nextWriters,
        nextDatabases,
        nextMetadata);
  }

  /** Reads and applies the commits up to a later one. */
  WarehouseState replayedThrough(long commit) throws IOException {
    WarehouseState state = this;
    while (state.head.number < commit) {
      state =
          state.after(
              commits.requireChild(
                  commits.read(state.head.number + 1), state.head.number, state.head.id));
    }
    return state;
  }

  /** The commit of the fold that this state was built on. */
  public long foldedAt() {
    return foldedAt;
  }

  private @Nullable WarehouseMetadata readable(@Nullable WarehouseMetadata stored) {
    if (stored != null) {
      stored.features().requireReadable(storage());
    }
    return stored;
  }

  private static void advanceWriters(
      Map<String, WriterState> writers, Completion instant, long commit) {
    WriterStep step = instant.writer();
    if (step != null) {
      Optional.ofNullable(step.name())
          .flatMap(name -> holderOf(name, writers))
          .filter(holder -> !holder.equals(step.id()))
          .ifPresent(holder -> writers.computeIfPresent(holder, (id, old) -> old.fenced(commit)));
      writers.put(
          step.id(), writers.getOrDefault(step.id(), WriterState.NEW).after(instant, step, commit));
    }
    for (Completion.RolledBack undone : instant.rolledBack()) {
      WriterStep owner = undone.writer();
      if (owner != null) {
        writers.put(
            owner.id(),
            writers
                .getOrDefault(owner.id(), WriterState.NEW)
                .revoking(undone.instant(), owner.sequence()));
      }
    }
  }

  private static Optional<String> holderOf(String name, Map<String, WriterState> writers) {
    return writers.entrySet().stream()
        .filter(writer -> writer.getValue().holdsName(name))
        .map(Map.Entry::getKey)
        .findFirst();
  }
}

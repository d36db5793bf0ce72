package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.Resumption;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.HistoryLayout;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.source.internal.transform.TableSelection;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides all that a pipeline does. It takes the log's events, the results of {@link Work}, the
 * commits that have landed and users' requests, and has {@link Effects}. It does no I/O itself, and
 * is for one thread.
 *
 * <p>Call {@link #advance} after each batch of inputs, between two transactions and before a
 * checkpoint can fall. The changes up to each such call take the lake from one sound state to
 * another, so a new machine can start from whichever has landed.
 */
public final class LoadMachine {
  /** See {@link #commitIdlePositionsEvery}. */
  public static final Duration IDLE_POSITIONS = Duration.ofSeconds(10);

  /**
   * What the lake has of the pipeline.
   *
   * @param startsOver whether it does not go on from its old position, whose log may be lost. That
   *     needs a request for all tables.
   * @param tables by target
   * @param merged by the name of each lake table that has shards
   * @param written the lake tables that the pipeline has ever changed
   * @param sizes by source table, for their bucket counts
   */
  public record Restored(
      String pipeline,
      Resumption.Committed committed,
      boolean startsOver,
      Map<TableName, StoredTable> tables,
      Map<TableName, StoredShards> merged,
      Set<TableName> written,
      Map<TableName, Session.Size> sizes) {}

  private final Context context;
  private final Tables tables;
  private final Preparations preparations;
  private final LoggedLoads loggedLoads;
  private final Releases releases;

  /** They count as done only together with a new position. */
  private final List<Reload> beforePosition = new ArrayList<>();

  private LogEvent.Begin transaction = LogEvent.Begin.at(0);

  private @Nullable String witness;

  private @Nullable String emittedPosition;
  private long emittedAt;
  private Resumption.Committed landed;
  private long positionedAt;

  /** The serial whose landing the log waits for. */
  private long neededByLog;

  private long rightAsOf;
  private @Nullable String rightThrough;
  private Duration idlePositions = IDLE_POSITIONS;

  public LoadMachine(
      SourceSettings settings,
      Restored restored,
      List<Reload> requests,
      int readers,
      Store store,
      LongSupplier clock,
      Effects effects) {
    context = new Context(settings, effects, restored, readers, store, clock);
    tables = new Tables(context);
    context.cascades.attach(tables::find);
    preparations = new Preparations(context, tables);
    loggedLoads = new LoggedLoads(context, tables);
    releases = new Releases(context);
    landed = restored.committed();
    boolean startsOver = restored.startsOver();
    context.position = startsOver ? null : landed.position();
    witness = startsOver ? null : context.journal.witness();
    emittedPosition = context.position;
    emittedAt = context.now();
    context.time = landed.time().toEpochMilli();
    tables.restore(restored);
    landed(landed);
    requested(requests);
    if (context.position == null) {
      preparations.askFirst();
    } else if (settings.startup().ends()) {
      tables.all().stream()
          .filter(table -> table.stream() != null)
          .forEach(table -> table.unsettle("may have changed since the last run", false));
    }
  }

  /** Where the log goes on. Null until the source has been prepared. */
  public @Nullable String position() {
    return context.position;
  }

  /** See {@link Connector#follow}. */
  public @Nullable String witness() {
    return witness;
  }

  /** False while the log waits for a commit, or a table for its index. Do not poll the log then. */
  public boolean takesLog() {
    return context.position != null
        && context.journal.hasLanded(neededByLog)
        && (context.busy.isEmpty() || context.busy.stream().noneMatch(TableStream::holdsUpLog));
  }

  public long rescuedValues() {
    return context.rescued;
  }

  /** The position up to which the source may forget its log. */
  public @Nullable String confirmable() {
    return context.position != null && context.journal.hasLanded(positionedAt)
        ? landed.position()
        : null;
  }

  /** The source time up to which the lake has the live tables right; 0 if it has none. */
  public long rightAsOf() {
    return rightAsOf;
  }

  /** Whether it has emitted something that has not been seen to land. */
  public boolean awaitsCommit() {
    return !context.journal.isQuiet()
        || (context.position != null && !Objects.equals(emittedPosition, landed.position()));
  }

  /**
   * Whether a load has come to wait for a commit since this last said so. It says so only while no
   * range is being copied, whose files an early checkpoint would cut short.
   */
  public boolean takeCommitRequest() {
    boolean due = context.wantsCommit && context.dispatcher.isIdle();
    context.wantsCommit &= !due;
    return due;
  }

  /** Whether every table is live or has stopped. */
  public boolean isSettled() {
    return context.position != null
        && context.dispatcher.isIdle()
        && context.outOfStep.stream().allMatch(table -> table.phase() == Phase.STOPPED);
  }

  /** Throws {@link UncheckedIOException} if the source or the store fails. */
  public void accept(LogEvent event) {
    if (event instanceof LogEvent.Begin begin) {
      transaction = begin;
    } else if (event instanceof LogEvent.Found found) {
      tables.found(found.table());
    } else if (event instanceof LogEvent.Described described) {
      loggedLoads.described(described);
    } else if (event instanceof LogEvent.Lapsed lapsed) {
      loggedLoads.lapsed(lapsed);
    } else if (event instanceof LogEvent.NeedsLake) {
      neededByLog = context.journal.nextSerial();
      context.journal.touch();
      context.wantsCommit = true;
    } else {
      LogEvent.OfTable ofTable = (LogEvent.OfTable) event;
      requireNonNull(requireNonNull(tables.find(ofTable.table())).stream())
          .accept(transaction, ofTable);
    }
  }

  /** Takes what a {@link LogReader} says between two polls. */
  public void reached(String next, String proof, long sourceTime) {
    context.position = next;
    witness = proof;
    context.time = Math.max(context.time, sourceTime);
  }

  public void prepared(Work.Prepared prepared) {
    if (!prepared.work().first()) {
      preparations.prepared(prepared, prepared.start(), true);
      return;
    }
    boolean startsOver = beforePosition.stream().anyMatch(Reload::all);
    boolean copies = startsOver || context.settings.startup().copies();
    String start =
        copies ? prepared.start() : context.settings.connector().startPosition(prepared.start());
    for (TableName name :
        new TreeSet<>(
            Stream.concat(prepared.ready().keySet().stream(), prepared.problems().keySet().stream())
                .toList())) {
      TableLifecycle table = tables.found(name);
      if (startsOver) {
        table.request();
      }
      table.goTogether();
    }
    if (context.copies()) {
      context.time = context.now();
    }
    preparations.prepared(prepared, start, copies);
    context.position = start;
    positionedAt = context.journal.nextSerial();
    beforePosition.forEach(context.journal::markDone);
    context.journal.touch();
  }

  /** Not for the first preparation, whose failure is the pipeline's. The message has the cure. */
  public void notPrepared(Work.Prepare work, String message, boolean mayPass) {
    preparations.notPrepared(work, message, mayPass);
  }

  public void verified(Work.Verified result) {
    releases.verified(result);
  }

  /** The reader had passed the barrier of {@code checkpoint}, and no later one. */
  public void reported(Report report, long checkpoint) {
    context.dispatcher.reported(report, checkpoint);
  }

  /** This subtask has passed a checkpoint's barrier. */
  public void passed(long checkpoint) {
    context.dispatcher.passed(checkpoint);
  }

  public void landed(Resumption.Committed committed) {
    landed = committed;
    context.journal.landed(committed.state());
    rightAsOf = Math.max(rightAsOf, committed.time().toEpochMilli());
    context
        .merged
        .landed(committed.refusals(), context.journal)
        .forEach(
            (target, refusal) -> {
              TableLifecycle owner = tables.ownerOf(target);
              if (owner == null) {
                context.giveUp(target);
              } else {
                owner.refused(target, refusal);
              }
              tables.recall(target);
            });
  }

  /** Takes all requests that are stored, whether they were done or not. */
  public void requested(List<Reload> requests) {
    context.journal.keepDone(requests);
    for (Reload request : requests) {
      if (!context.journal.isDone(request) && !beforePosition.contains(request)) {
        carryOut(request);
      }
    }
  }

  /** Returns whether there is more to do at once. */
  public boolean advance() {
    boolean more = false;
    String position = context.position;
    if (position != null) {
      context.cascades.review();
      for (TableStream stream : List.copyOf(context.busy)) {
        more |= stream.advance(position);
      }
      List<TableLifecycle> left = new ArrayList<>();
      for (TableLifecycle table : context.outOfStep) {
        table.advance();
        if (table.hasLeft()) {
          left.add(table);
        }
      }
      left.forEach(tables::remove);
      releases.advance(position);
      preparations.askForDue();
      context.dispatcher.dispatch(position);
      if (!awaitsCommit()) {
        rightAsOf = Math.max(rightAsOf, context.time);
        rightThrough = position;
      }
    }
    boolean emitted = context.journal.flush(Instant.ofEpochMilli(rightAsOf));
    if (position != null
        && (emitted
            || (!position.equals(emittedPosition)
                && context.now() - emittedAt >= idlePositions.toMillis()))) {
      context.journal.position(position, Instant.ofEpochMilli(context.time), witness);
      emittedPosition = position;
      emittedAt = context.now();
    }
    return more;
  }

  /**
   * The position up to which the lake has all changes. It may be past the one that was committed.
   */
  public @Nullable String rightThrough() {
    return rightThrough;
  }

  /**
   * How often a position is committed although nothing has changed, so that the source can forget
   * its log.
   */
  public void commitIdlePositionsEvery(Duration interval) {
    idlePositions = interval;
  }

  private void carryOut(Reload request) {
    for (TableName name : request.all() ? everyTable() : request.tables()) {
      List<TableLifecycle> named =
          tables.find(name) != null
              ? List.of(requireNonNull(tables.find(name)))
              : tables.ownersOf(name);
      if (named.isEmpty() && context.settings.selection().selects(name)) {
        named = List.of(tables.found(name));
      }
      for (TableLifecycle table : named) {
        // A new load would abandon the drop of a table that is leaving.
        if (table.phase() != Phase.LEAVING) {
          table.request();
          if (request.all() && context.copies()) {
            table.goTogether();
          }
        }
      }
    }
    if (context.position == null) {
      beforePosition.add(request);
    } else {
      context.journal.markDone(request);
    }
  }

  /**
   * Also those of which only a lake table is left, since the source may have dropped them unseen.
   */
  private List<TableName> everyTable() {
    TableSelection selection = context.settings.selection();
    return Stream.concat(
            tables.all().stream().map(table -> table.name),
            context.written.stream()
                .filter(
                    name ->
                        !Shard.isAlias(name)
                            && tables.ownersOf(name).isEmpty()
                            && selection.mappingFor(name).targets().contains(name)
                            && isOneTablesCopy(name)))
        .distinct()
        .sorted()
        .toList();
  }

  /** A history and a table of shards have names that no source table need have had. */
  private boolean isOneTablesCopy(TableName name) {
    TableDefinition shown = context.effects.describe(name).shown();
    return shown == null
        || (HistoryLayout.of(name, shown).isEmpty()
            && !shown.partitionKeys().contains(Shard.SOURCE));
  }
}

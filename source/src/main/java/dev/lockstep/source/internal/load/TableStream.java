package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.ForeignKey;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.schema.ColumnTypes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Takes what the log says of one table, for as long as the table follows the log. It decides
 * whether a change is applied now, waits in a {@link Spool}, or is in the table's copy already.
 */
final class TableStream {
  private static final int MOST_EVENTS_IN_THE_BACKLOG = 50_000;
  private static final int CHANGES_IN_A_STEP = 4096;

  /** A row event or an {@link Action}. */
  private record Pending(LogEvent.Begin transaction, Object change) {}

  final TableLifecycle table;
  final TableIndex index;
  final TableWriter writer;
  final ScopedLoads scopes;
  final Recorder recorder;

  private final Context context;

  /** The changes from the start of a copy of one state, until that has told which it is. */
  private final List<Pending> backlog = new ArrayList<>();

  private @Nullable ReferentialActions actions;
  private @Nullable Spool spool;

  /** How many changes are being applied: more than one where a cascade leads back to this table. */
  private int applying;

  /** With {@code empty}, the lake has nothing of the table that counts. */
  TableStream(Context context, TableLifecycle table, boolean empty) {
    this.context = context;
    this.table = table;
    index = new TableIndex(context, table, empty);
    writer = new TableWriter(context, table, index);
    scopes = new ScopedLoads(context, this, table);
    recorder = new Recorder(context, this);
  }

  /** Is called once the table has this stream. */
  void open() {
    context.cascades.add(this);
    if (!isComplete()) {
      context.busy.add(this);
    }
  }

  /** Goes on from a commit, which has all of the table's rows. */
  void restore(StoredTable stored) {
    scopes.pending.addAll(stored.scopes());
    writer.rescued.putAll(stored.rescued());
    stored.rescued().values().forEach(count -> context.rescued += count);
    if (table.phase() != Phase.COPYING) {
      index.landed();
    }
    open();
  }

  boolean isOpen() {
    return equals(table.stream());
  }

  void close() {
    context.cascades.remove(this);
    context.busy.remove(this);
    index.drop();
    scopes.end();
    recorder.cancel();
    if (spool != null) {
      spool.drop();
    }
  }

  /** Whether all that the log has said of the table has been emitted. */
  boolean isComplete() {
    return hasItsRows() && recorder.isComplete();
  }

  /** Whether its index has the source's rows as of the log's position. */
  boolean isExact() {
    return hasItsRows() && table.replica().whole() && !table.is(Flag.AHEAD);
  }

  /**
   * A table that is being loaded spools its changes instead, but its history cannot. Nor can one
   * whose source cannot copy, since a crash loses a spool.
   */
  boolean holdsUpLog() {
    if (!context.copies() && (!index.isReady() || recorder.needsWholeRows())) {
      return true;
    }
    return !table.histories.areReady()
        || (!index.isReady() && !table.is(Flag.LOADING) && !index.isOptional());
  }

  void accept(LogEvent.Begin transaction, LogEvent.OfTable event) {
    boolean done =
        guard(
            () -> {
              if (event instanceof LogEvent.Altered altered) {
                alter(altered);
              } else if (event instanceof LogEvent.Dropped) {
                drop(transaction);
              } else if (event instanceof LogEvent.Unsettled) {
                table.unsettle("was altered", false);
              } else if (event instanceof LogEvent.NeedsReload needed) {
                table.reload(needed.reason());
              } else if (event instanceof LogEvent.NeedsScope needed) {
                scopes.add(needed.scope());
              } else if (event instanceof LogEvent.ParentChanged changed) {
                Action action = isInCopy(transaction) ? null : actions().resolve(changed);
                if (action != null) {
                  take(transaction, action);
                }
              } else {
                take(transaction, event);
                if (isOpen()) {
                  recorder.logged(event);
                }
              }
            });
    if (!done && event instanceof LogEvent.ParentChanged) {
      context.cascades.lost(table.name);
    }
  }

  /** Takes a change that an action has made to a row of a parent, whose columns have some types. */
  void inherit(
      LogEvent.Begin transaction,
      ForeignKey key,
      List<LogicalType> types,
      byte[] @Nullable [] before,
      byte @Nullable [] @Nullable [] after) {
    Load load = table.load();
    if (!isOpen() || (load != null && transaction.isWithin().test(load.start))) {
      return;
    }
    boolean done =
        guard(
            () -> {
              Action action = actions().resolve(key, before, after);
              List<LogicalType> own = actions().typesOf(key.columns());
              if (!IntStream.range(0, own.size())
                  .allMatch(i -> ColumnTypes.sameFamily(own.get(i), types.get(i)))) {
                throw ReferentialActions.unknown(key);
              }
              take(transaction, action);
            });
    if (!done) {
      context.cascades.lost(table.name);
    }
  }

  /** A copy of one state has told which it is. */
  void drainBacklog() {
    List<Pending> pending = List.copyOf(backlog);
    backlog.clear();
    for (Pending each : pending) {
      if (isOpen()) {
        guard(() -> take(each.transaction, each.change));
      }
    }
  }

  /**
   * Does some of its work between two transactions. Returns whether there is more to do at once.
   */
  boolean advance(String position) {
    if (isOpen()) {
      recorder.build();
    }
    if (isOpen() && table.phase() != Phase.COPYING) {
      guard(() -> work(position));
    }
    if (isOpen() && isComplete()) {
      context.busy.remove(this);
    }
    ScopedLoad scoped = scopes.underWay();
    return isOpen()
        && index.isReady()
        && (scoped == null ? spool != null || recorder.isBusy() : scoped.isSwapping());
  }

  /** Applies a change that has waited. */
  void replay(Spool.Entry entry) throws IOException {
    writer.begin(entry.transaction());
    apply(entry.change(), null);
  }

  /** The table has a new replica. */
  void changed() {
    writer.forget();
    recorder.cancel();
    actions = null;
    context.cascades.add(this);
    index.followReplica();
    if (applying == 0) {
      index.review();
    }
  }

  private void work(String position) throws IOException {
    index.build();
    if (!index.isReady()) {
      return;
    }
    writer.begin(context.present());
    ScopedLoad scoped = scopes.underWay();
    if (scoped != null) {
      if (scoped.frozen() != null) {
        drainBacklog();
      }
      scopes.advance();
    } else if (spool != null) {
      drainSpool(spool);
    } else if (!scopes.pending.isEmpty()) {
      scopes.beginIfDue(position);
    } else {
      recorder.reconcile();
    }
  }

  private boolean hasItsRows() {
    return index.isReady() && spool == null && scopes.pending.isEmpty();
  }

  /**
   * Where the lake keeps deleted rows, a drop deletes each. It may be reported between two
   * transactions.
   */
  private void drop(LogEvent.Begin transaction) throws IOException {
    if (table.replica().mode() == Mode.MIRROR || !context.followsAll()) {
      table.dropped();
    } else if (isComplete()) {
      writer.begin(LogEvent.Begin.at(Math.max(transaction.micros(), context.present().micros())));
      writer.apply(new LogEvent.Truncated(table.name));
      table.set(Flag.GONE, true);
      table.release();
    } else {
      table.reload("was dropped");
    }
  }

  private void drainSpool(Spool waiting) throws IOException {
    for (int left = CHANGES_IN_A_STEP;
        left > 0 && isOpen() && index.isReady() && !waiting.isEmpty();
        left--) {
      replay(waiting.remove());
    }
    if (isOpen() && waiting.isEmpty()) {
      waiting.drop();
      spool = null;
      table.set(Flag.SPOOLED, false);
    }
  }

  private boolean isInCopy(LogEvent.Begin transaction) {
    Load load = table.load();
    String frozen = load == null ? null : load.frozen();
    return frozen != null && transaction.isWithin().test(frozen);
  }

  private void take(LogEvent.Begin transaction, Object change) throws IOException {
    writer.begin(transaction);
    Load load = table.load();
    ScopedLoad scoped = scopes.underWay();
    if (scoped == null && spool == null && writer.wantsMembers(change)) {
      index.keepMembers();
    }
    if (load != null && table.copiesOneState() && load.frozen() == null) {
      // A copy that has yet to be handed out will see the change.
      if (load.next().isEmpty()) {
        postpone(transaction, change);
      }
    } else if (isInCopy(transaction)) {
      return;
    } else if (change instanceof Action action
        && mayHaveNewerRows()
        && !actions().isSafeOnNewerRows(action)) {
      table.set(Flag.ONE_STATE, true);
      throw new TableWriter.Lost("was changed by a foreign key while its ranges were being read");
    } else if (scoped != null) {
      takeBeside(scoped, transaction, change);
    } else if (spool != null || mustWait(change)) {
      spool(transaction, change);
    } else {
      apply(change, transaction);
    }
  }

  private boolean mustWait(Object change) {
    boolean copying = table.phase() == Phase.COPYING;
    // Nothing would keep a shard's copied rows from landing after its truncation.
    return (!index.isReady() && (change instanceof Action || !copying || index.needsKeys()))
        || (copying && change instanceof LogEvent.Truncated && table.replica().isShard());
  }

  private void takeBeside(ScopedLoad load, LogEvent.Begin transaction, Object change)
      throws IOException {
    String frozen = load.frozen();
    if (scopes.willRedo(transaction, change)) {
      apply(change, transaction);
    } else if (frozen == null || !backlog.isEmpty()) {
      postpone(transaction, change);
    } else if (transaction.isWithin().test(frozen)) {
      apply(change, transaction);
    } else {
      spool(transaction, change);
    }
  }

  private boolean mayHaveNewerRows() {
    return table.is(Flag.AHEAD) && table.replica().whole() && !table.copiesOneState();
  }

  private void postpone(LogEvent.Begin transaction, Object change) {
    if (backlog.size() == MOST_EVENTS_IN_THE_BACKLOG) {
      throw new TableWriter.Lost("had too many changes while its copy was waiting to begin");
    }
    backlog.add(new Pending(transaction, change));
    if (scopes.underWay() != null) {
      startSpooling();
    }
  }

  private void spool(LogEvent.Begin transaction, Object change) {
    startSpooling().add(transaction, change);
  }

  private Spool startSpooling() {
    if (spool == null) {
      spool = new Spool(table.name, context.store);
      table.set(Flag.SPOOLED, true);
      recorder.leaveLogOrder();
      context.busy.add(this);
      if (table.phase() == Phase.LIVE) {
        table.unsettle("waits for its index", false);
      }
    }
    return spool;
  }

  /**
   * A change may add the column for rescued values. An index that this outdates still serves that
   * change to its end.
   */
  private void apply(Object change, LogEvent.@Nullable Begin transaction) throws IOException {
    Replica before = table.replica();
    applying++;
    try {
      if (change instanceof Action action) {
        actions().apply(action, transaction);
      } else {
        writer.apply((LogEvent.OfTable) change);
      }
    } finally {
      applying--;
    }
    if (applying == 0 && isOpen() && table.replica().rescues() != before.rescues()) {
      index.review();
    }
  }

  private void alter(LogEvent.Altered altered) {
    table.learnRenames(
        table.replica().mapping().following(table.replica().table(), altered.next()));
    boolean same =
        context.settings.connector().isUnchanged(table.replica().table(), altered.next());
    if (!same && (table.is(Flag.AHEAD) || spool != null)) {
      throw new TableWriter.Lost("was altered while its rows were being read");
    }
    Alterations.apply(context, table, altered);
    if (!same && isOpen()) {
      scopes.end();
      if (!index.isReady() || index.needsWholeRows()) {
        index.outdate();
      }
    }
  }

  private ReferentialActions actions() {
    if (actions == null) {
      actions = new ReferentialActions(context, this);
    }
    return actions;
  }

  /** Returns whether the step was done. If not, the table has left this stream. */
  private boolean guard(ThrowingRunnable<IOException> step) {
    try {
      step.run();
      return true;
    } catch (TableWriter.Lost e) {
      if (isOpen()) {
        table.reload(requireNonNull(e.getMessage()));
      }
    } catch (LockstepException e) {
      if (isOpen()) {
        table.fail(requireNonNull(e.getMessage()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return false;
  }
}

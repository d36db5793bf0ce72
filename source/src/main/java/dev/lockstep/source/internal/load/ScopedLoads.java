package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Scope;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link Scope}s of one table that have yet to be replaced, and the {@link ScopedLoad} that is
 * under way.
 */
final class ScopedLoads {
  private static final Logger LOG = LoggerFactory.getLogger(ScopedLoads.class);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(15);
  private static final String CAUSE = "has had a partition attached, removed or rewritten";

  /** In the order in which they came. The load that is under way has the first few. */
  final List<Scope> pending = new ArrayList<>();

  private final Context context;
  private final TableStream stream;
  private final TableLifecycle table;
  private final GrowingWait retries = new GrowingWait();
  private @Nullable ScopedLoad load;

  /** The changes that a table with a key applies again after its load. */
  private @Nullable Spool redo;

  ScopedLoads(Context context, TableStream stream, TableLifecycle table) {
    this.context = context;
    this.stream = stream;
    this.table = table;
  }

  void add(Scope scope) {
    boolean keeps =
        context.settings.selection().keepsRetiredPartitions(table.name)
            || (!context.followsAll()
                && !table.is(Flag.LOADING)
                && context.settings.schemaChanges() != SourceSettings.SchemaChanges.EXCEPTION);
    if (scope.retired() && keeps) {
      return;
    }
    if (table.replica().isAppendOnly() || !context.followsAll()) {
      throw new TableWriter.Lost(CAUSE);
    }
    pending.add(scope);
    context.journal.record(table);
    context.busy.add(stream);
    table.unsettle(CAUSE, false);
    stream.recorder.leaveLogOrder();
  }

  @Nullable ScopedLoad underWay() {
    return load;
  }

  /** Notes a change for a table with a key. Returns false for a multiset. */
  boolean willRedo(LogEvent.Begin transaction, Object change) {
    if (redo != null) {
      redo.add(transaction, change);
    }
    return redo != null;
  }

  /** Waits for the log to catch up first, since a backlog may have more scopes. */
  void beginIfDue(String position) {
    if (!pending.isEmpty() && table.settlement.isReached() && retries.isOver(context.now())) {
      redo = table.replica().isKeyed() ? new Spool(table.name, context.store) : null;
      load = new ScopedLoad(context, stream, List.copyOf(pending), position);
    }
  }

  /**
   * No checkpoint may fall while older versions are applied over newer ones, so that is one step.
   */
  void advance() throws IOException {
    ScopedLoad current = load;
    if (current == null || !current.advance(stream)) {
      return;
    }
    while (redo != null && !redo.isEmpty()) {
      stream.replay(redo.remove());
    }
    pending.subList(0, current.scopes.size()).clear();
    context.journal.record(table);
    retries.reset();
    end();
  }

  /**
   * DDL that the log has yet to tell of makes a read fail in many ways, so any failure gets a
   * second try.
   */
  void failed(Exception failure) {
    LOG.warn("A partition of {} could not be loaded. {}", table.name, failure.getMessage());
    if (failure instanceof IOException || retries.failures() == 0) {
      retries.failed(context.now(), LONGEST_WAIT);
      table.settlement.reset();
      end();
      stream.drainBacklog();
    } else {
      table.reload("has had a partition changed whose rows cannot be told from the others");
    }
  }

  /** Ends the load that is under way. If it was not over, its scopes stay. */
  void end() {
    if (load != null) {
      load.drop();
    }
    if (redo != null) {
      redo.drop();
    }
    load = null;
    redo = null;
  }
}

package dev.lockstep.source.internal.load;

import dev.lockstep.sink.Change;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What the parts of one {@link LoadMachine} share. */
final class Context {
  final SourceSettings settings;
  final Effects effects;
  final MergedTables merged;
  final Journal journal;
  final Dispatcher dispatcher;

  /** The lake tables in which the pipeline has shown rows. */
  final Set<TableName> written;

  /** The tables that are not live. */
  final Set<TableLifecycle> outOfStep = new LinkedHashSet<>();

  final Store store;
  final Cascades cascades = new Cascades();

  /** The streams that have work to do between two transactions. */
  final Set<TableStream> busy = new LinkedHashSet<>();

  /** See {@link LoadMachine#takeCommitRequest}. */
  boolean wantsCommit;

  /** How many values all tables have had rescued. */
  long rescued;

  /** Where the log goes on. Null until the source has been prepared. */
  @Nullable String position;

  /** No transaction is left that committed before this, in milliseconds since 1970. */
  long time;

  private final LongSupplier clock;

  Context(
      SourceSettings settings,
      Effects effects,
      LoadMachine.Restored restored,
      int readers,
      Store store,
      LongSupplier clock) {
    this.store = store;
    this.settings = settings;
    this.effects = effects;
    this.written = new HashSet<>(restored.written());
    this.merged =
        new MergedTables(
            new MergedTable.Writer(
                effects, restored.pipeline(), settings.connector().address(), written),
            restored.merged());
    this.journal = new Journal(effects, merged, restored.committed().state());
    this.dispatcher = new Dispatcher(this, readers);

    this.clock = clock;
  }

  /** In milliseconds since 1970. Only waits and the reported lag rest on it. */
  long now() {
    return clock.getAsLong();
  }

  byte[] collate(String collation, String text) throws IOException {
    return effects.source(session -> session.copier().collate(collation, text));
  }

  /** For changes that the pipeline finds, and the log does not tell of. */
  LogEvent.Begin present() {
    return LogEvent.Begin.at(1000 * time);
  }

  /** A shard may always have been, since replacing or dropping one takes no other's rows. */
  boolean hasWritten(TableName target) {
    return Shard.isAlias(target) || written.contains(target);
  }

  LakeRows.Source rowsOf(TableName target) {
    return new LakeRows.Source(
        target, Shard.isAlias(target) ? merged.of(target).shard(target) : null);
  }

  /** See {@link Connector#copies}. */
  boolean copies() {
    return settings.connector().copies();
  }

  boolean followsAll() {
    return settings.schemaChanges().followsAll();
  }

  /** Leaves a lake table as the last commit shows it. */
  void giveUp(TableName target) {
    journal.emit(Change.abandon(target));
    forget(target);
  }

  void forget(TableName target) {
    journal.store(target, null, null);
  }
}

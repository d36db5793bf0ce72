package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNullElse;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.source.internal.transform.Mode;
import dev.lockstep.source.internal.transform.Replica;
import java.io.IOException;
import java.util.BitSet;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a table's histories from its stream, and runs its {@link Reconciliation}. While the table
 * is written in the log's order, the histories get the same rows. Otherwise they get what the log's
 * events alone tell, and the rest by comparison.
 */
final class Recorder {
  private static final BitSet NO_GAPS = new BitSet();

  private final Context context;
  private final TableStream stream;
  private final TableLifecycle table;
  private @Nullable Reconciliation reconciliation;

  Recorder(Context context, TableStream stream) {
    this.context = context;
    this.stream = stream;
    table = stream.table;
  }

  boolean isComplete() {
    return table.histories.areReady() && !table.is(Flag.UNRECONCILED);
  }

  /** Whether the histories must not fill gaps, since their own values may be wrong. */
  boolean needsWholeRows() {
    return reconciliation != null && table.replica().mode() == Mode.HISTORY;
  }

  /** Whether it has more to do at once. */
  boolean isBusy() {
    return reconciliation != null && reconciliation.isApplying();
  }

  /** Takes a step towards having the histories' indexes. */
  void build() {
    Replica earlier = table.earlier();
    boolean first = table.is(Flag.LOADING) && (earlier == null || earlier.mode() != Mode.HISTORY);
    table.histories.all().forEach(history -> history.build(first));
  }

  /**
   * Takes a step of the reconciliation, if one is due. The table must have all the rows that the
   * log has told of.
   */
  void reconcile() throws IOException {
    if (reconciliation == null
        && table.is(Flag.UNRECONCILED)
        && table.histories.areReady()
        && table.settlement.isReached()) {
      reconciliation = new Reconciliation(context, stream);
    }
    if (reconciliation != null && reconciliation.advance()) {
      cancel();

      table.set(Flag.UNRECONCILED, false);
    }
  }

  /** Ends a reconciliation that is under way. If one is still due, it begins anew. */
  void cancel() {
    if (reconciliation != null) {
      reconciliation.drop();
      reconciliation = null;
    }
  }

  /** What the table writes from now on is not just what the log says, when it says it. */
  void leaveLogOrder() {
    cancel();
    if (table.replica().mode() == Mode.HISTORY) {
      table.set(Flag.UNRECONCILED, true);
    }
  }

  void written(GenericRowData row, BitSet gaps) {
    if (table.replica().mode() != Mode.HISTORY || !isInLogOrder()) {
      return;
    }
    for (HistoryWriter history : table.histories.all()) {
      history.apply(stream.writer.transaction(), row, gaps);
      if (reconciliation != null) {
        reconciliation.noteChange(history.versions().keyOf(row));
      }
    }
  }

  void truncated() {
    if (isInLogOrder()) {
      table.histories.all().forEach(history -> history.removeAll(stream.writer.transaction()));
    }
    cancel();
  }

  /** Takes a row event or a truncation, whether the table has applied it or not. */
  void logged(LogEvent.OfTable event) {
    if (table.replica().mode() != Mode.HISTORY || isInLogOrder() || begun().findAny().isEmpty()) {
      return;
    }
    if (event instanceof LogEvent.Insert insert) {
      upserted(insert.row(), NO_GAPS);
    } else if (event instanceof LogEvent.Delete delete) {
      deleted(delete.row());
    } else if (event instanceof LogEvent.Update update) {
      if (update.before() != null
          && !stream.writer.prepare().haveSameKey(update.before(), update.after())) {
        deleted(update.before());
      }
      upserted(update.after(), requireNonNullElse(update.omitted(), NO_GAPS));
    } else if (event instanceof LogEvent.Truncated && context.followsAll()) {
      begun().forEach(history -> history.removeAll(stream.writer.transaction()));
    }
  }

  private void upserted(byte[] @Nullable [] cells, BitSet omitted) {
    TableWriter writer = stream.writer;
    if (writer.prepare().needs(omitted)) {
      return;
    }
    if (!writer.prepare().keeps(cells)) {
      deleted(cells);
      return;
    }
    GenericRowData row =
        writer.rescuing(
            () -> writer.prepare().parse(cells, column -> {}, writer.prepare().inLake(omitted)));
    begun()
        .forEach(
            history -> history.apply(writer.transaction(), row, writer.prepare().inLake(omitted)));
  }

  private void deleted(byte[] @Nullable [] cells) {
    GenericRowData tombstone = stream.writer.prepare().tombstone(cells);
    begun().forEach(history -> history.apply(stream.writer.transaction(), tombstone));
  }

  private Stream<HistoryWriter> begun() {
    return table.histories.all().stream().filter(history -> !history.isBeginning());
  }

  private boolean isInLogOrder() {
    return reconciliation != null || !table.is(Flag.UNRECONCILED);
  }
}

package dev.lockstep.source.internal.load;

import static java.util.Objects.requireNonNull;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.Unrescued;
import dev.lockstep.source.internal.load.StoredTable.Flag;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.RowDigest;
import dev.lockstep.source.internal.transform.RowParser;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Applies one table's changes to its lake tables and its index, in their order. */
final class TableWriter {
  /** Each lookup holds up the log, and so all other tables. */
  private static final int MOST_LOOKUPS_IN_A_TRANSACTION = 2000;

  private static final BitSet NO_GAPS = new BitSet();

  /** The table cannot follow a change, and must be loaded again. The message follows its name. */
  static final class Lost extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Lost(String cause) {
      super(cause);
    }
  }

  /** By column number, how many values were rescued. */
  final Map<Integer, Long> rescued = new TreeMap<>();

  private final Context context;
  private final TableLifecycle table;
  private final TableIndex index;

  // These are made at the first row, since most of thousands of tables may never have one.
  private @Nullable TableOutput output;
  private @Nullable RowParser parser;
  private @Nullable RowDigest digest;

  private LogEvent.Begin transaction = LogEvent.Begin.at(0);
  private int lookups;

  TableWriter(Context context, TableLifecycle table, TableIndex index) {
    this.context = context;
    this.table = table;
    this.index = index;
  }

  @SuppressWarnings("ReferenceEquality") // Each transaction has an event of its own.
  void begin(LogEvent.Begin next) {
    if (next != transaction) {
      transaction = next;
      lookups = 0;
    }
  }

  LogEvent.Begin transaction() {
    return transaction;
  }

  /** The table has a new replica. */
  void forget() {
    parser = null;
  }

  void rescued(int column, long count) {
    rescued.merge(column, count, Long::sum);
    context.rescued += count;
    context.journal.record(table);
  }

  void apply(LogEvent.OfTable event) throws IOException {
    Replica replica = table.replica();
    if (event instanceof LogEvent.Insert insert) {
      if (prepare().keeps(insert.row())) {
        insert(parse(insert.row()));
      }
    } else if (event instanceof LogEvent.Truncated) {
      truncate();
    } else if (replica.isAppendOnly()) {
      throw new Lost(
          "has no key in the lake, and had a row "
              + (event instanceof LogEvent.Delete ? "deleted" : "updated"));
    } else if (event instanceof LogEvent.Delete delete) {
      deleteOld(delete.row());
    } else if (event instanceof LogEvent.Moved moved) {
      move(moved);
    } else {
      update((LogEvent.Update) event);
    }
  }

  /** Whether a change is spared a lookup if the index knows which rows the filter has kept. */
  boolean wantsMembers(Object change) {
    return table.replica().isFiltered()
        && table.replica().isKeyed()
        && table.phase() != Phase.COPYING
        && change instanceof LogEvent.Update update
        && update.omitted() != null
        && !prepare().inLake(update.omitted()).isEmpty();
  }

  /** Adds or replaces a row. In a multiset it gets its key here. */
  void insert(GenericRowData row) throws IOException {
    prepare();
    if (digest != null) {
      row.setField(
          table.replica().rowType().getFieldIndex(Replica.ROW),
          index.ordinals().add(digest.of(row)));
    }
    write(row);
  }

  /** Takes an upsert or a tombstone that has its key. */
  void write(GenericRowData row) throws IOException {
    output().write(row, transaction.micros());
    stream().recorder.written(row, NO_GAPS);
  }

  /** Takes an upsert that keeps the values which its key has at some positions. */
  void write(GenericRowData row, BitSet gaps, boolean mayBeGone) throws IOException {
    output().write(row, gaps, mayBeGone);
    stream().recorder.written(row, gaps);
  }

  TableOutput output() {
    prepare();
    return requireNonNull(output);
  }

  RowParser prepare() {
    if (parser == null) {
      Replica replica = table.replica();
      output = new TableOutput(context, index, replica);
      digest = replica.isMultiset() ? new RowDigest(replica) : null;
      parser =
          new RowParser(
              context.settings.connector(), replica, context.settings.selection().secret());
    }
    return parser;
  }

  private TableStream stream() {
    return requireNonNull(table.stream());
  }

  private GenericRowData parse(byte[] @Nullable [] cells) {
    return rescuing(() -> prepare().parse(cells, column -> rescued(column, 1)));
  }

  /** Parses a row, and first adds the column for rescued values if it needs that. */
  GenericRowData rescuing(Supplier<GenericRowData> parsing) {
    try {
      return parsing.get();
    } catch (Unrescued e) {
      Alterations.beginRescuing(context, table);
      return parsing.get();
    }
  }

  /**
   * Takes a row as it was before a change. Only a whole one shows whether the filter had kept it.
   */
  private void deleteOld(byte[] @Nullable [] cells) throws IOException {
    if (!table.replica().table().logsWholeRows() || prepare().keeps(cells)) {
      delete(cells);
    }
  }

  private void delete(byte[] @Nullable [] cells) throws IOException {
    if (table.replica().isKeyed()) {
      write(prepare().tombstone(cells));
      return;
    }
    if (table.replica().digests().outdated()) {
      throw new Lost("has no key, and had a row changed after it had lost a column");
    }
    GenericRowData row = rescuing(() -> prepare().parse(cells, column -> {}));
    row.setField(
        table.replica().rowType().getFieldIndex(Replica.ROW),
        index.ordinals().take(requireNonNull(digest).of(row)));
    row.setRowKind(RowKind.DELETE);
    write(row);
  }

  private void update(LogEvent.Update update) throws IOException {
    byte @Nullable [] @Nullable [] before = update.before();
    boolean multiset = table.replica().isMultiset();
    if (multiset && before == null) {
      throw new Lost("has no key, and had an update logged without its old row");
    }
    boolean moves = before != null && (multiset || !prepare().haveSameKey(before, update.after()));
    boolean displaced = !moves && leavePartition(before, update.after());
    if (before != null && moves) {
      deleteOld(before);
    }
    byte[] @Nullable [] after = update.after();
    BitSet omitted = multiset ? null : update.omitted();
    if (omitted != null && prepare().needs(omitted)) {
      lookUp(after, omitted);
    } else if (!prepare().keeps(after)) {
      if (!moves) {
        leave(before, after);
      }
    } else if (omitted == null || prepare().inLake(omitted).isEmpty()) {
      insert(parse(after));
    } else if (moves
        || displaced
        || table.phase() == Phase.COPYING
        || stream().recorder.needsWholeRows()
        || hasElsewhere(omitted)
        || mayEnter(after)) {
      // The lake may lack the omitted values, or have them under another key or name.
      lookUp(after, omitted);
    } else {
      GenericRowData row =
          rescuing(
              () ->
                  prepare().parse(after, column -> rescued(column, 1), prepare().inLake(omitted)));
      write(
          row,
          prepare().inLake(omitted),
          (table.replica().whole() && table.is(Flag.AHEAD)) || !stream().scopes.pending.isEmpty());
    }
  }

  /**
   * Returns whether it has deleted a row from the partition of its old time. Where the log lacks
   * that, the index knows.
   */
  private boolean leavePartition(byte @Nullable [] @Nullable [] before, byte[] @Nullable [] after) {
    if (!table.replica().rowsMove() || index.needsKeys()) {
      return false;
    }
    if (before == null) {
      throw new Lost("had an update logged without its old row");
    }
    boolean leaves = !prepare().haveSameTime(before, after) && prepare().keeps(before);
    if (leaves) {
      output().emit(prepare().tombstone(before));
    }
    return leaves;
  }

  /** The new row is outside the filter. */
  private void leave(byte @Nullable [] @Nullable [] before, byte[] @Nullable [] after)
      throws IOException {
    if (before == null) {
      delete(after);
    } else {
      deleteOld(before);
    }
  }

  /** Whether the lake may lack the row so far, or have it in another partition. */
  private boolean mayEnter(byte[] @Nullable [] cells) {
    return (table.replica().isFiltered() || index.needsKeys())
        && !output().isInPlace(prepare().deciding(cells));
  }

  private boolean hasElsewhere(BitSet positions) {
    Replica replica = table.replica();
    return (!replica.renamed().isEmpty() || replica.rescues())
        && positions.stream()
            .map(position -> replica.table().columns().get(position).number())
            .anyMatch(number -> replica.renamed().contains(number) || rescued.containsKey(number));
  }

  /** The source's values may be newer than the log has got, as copied ones may. */
  private void lookUp(byte[] @Nullable [] row, BitSet omitted) throws IOException {
    if (!context.copies()) {
      throw lacksValue();
    }
    countLookup();
    byte @Nullable [] @Nullable [] found;
    try {
      found =
          context.effects.<byte @Nullable [] @Nullable []>source(
              session ->
                  session.copier().find(table.replica().table(), prepare().positions(), row));
    } catch (IOException | LockstepException e) {
      throw new Lost("could not be read for a value that the log left out");
    }
    table.unsettle("had an update that left a large value out of the log", true);
    byte[] @Nullable [] whole = row.clone();
    for (int position : found == null ? new int[0] : omitted.stream().toArray()) {
      whole[position] = requireNonNull(found)[position];
    }
    if (found == null || !prepare().keeps(whole)) {
      delete(row);
    } else {
      insert(parse(whole));
    }
  }

  /** Takes the omitted values from the lake's row under the old key. */
  private void move(LogEvent.Moved moved) throws IOException {
    if (prepare().needs(moved.omitted()) || hasElsewhere(moved.omitted())) {
      throw lacksValue();
    }
    if (!prepare().keeps(moved.row())) {
      return;
    }
    countLookup();
    BitSet gaps = prepare().inLake(moved.omitted());
    GenericRowData row =
        rescuing(() -> prepare().parse(moved.row(), column -> rescued(column, 1), gaps));
    Replica replica = table.replica();
    LakeRows.Source lake = context.rowsOf(replica.mapping().targets().get(0));
    GenericRowData origin = prepare().tombstone(moved.origin());
    context.effects.runNow(
        means -> {
          if (!gaps.isEmpty()
              && !lake.fill(
                  means, replica.rowType(), replica.lake().primaryKey(), origin, row, gaps)) {
            throw lacksValue();
          }
        });
    insert(row);
  }

  private void countLookup() {
    if (++lookups > MOST_LOOKUPS_IN_A_TRANSACTION) {
      throw new Lost("had many large values left out of the log that the lake lacks");
    }
  }

  private Lost lacksValue() {
    return new Lost(
        "had a large value left out of the log, which the lake lacks. "
            + table.replica().table().fingerprint().cureForPartialRows(table.name));
  }

  private void truncate() throws IOException {
    if (context.followsAll()) {
      output().truncate(transaction.micros());
      stream().recorder.truncated();
    } else if (table.is(Flag.LOADING) && table.replica().whole()) {
      throw new Lost("was truncated");
    } else if (context.settings.schemaChanges() == SourceSettings.SchemaChanges.EXCEPTION) {
      table.ruleOut("was truncated");
    }
  }
}

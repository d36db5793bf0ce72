package dev.lockstep.sink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.committer.internal.timeline.TableStatus;
import dev.lockstep.sink.internal.wire.ChangeSerializer;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.InitialValues;
import dev.lockstep.table.internal.schema.StoredDefinition;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInfo;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * One record for a {@link LockstepSink}: a row, or a control that acts on a whole table.
 *
 * <p>The changes of one upstream subtask apply in the order in which it emits them. Between
 * subtasks only checkpoints order them, so send all changes of a key, and all controls of a table,
 * from one subtask. Other subtasks' rows count as earlier than a control of the same checkpoint.
 *
 * <p>A change does not copy its row. Reuse a row object only if the sink is the next operator.
 */
@TypeInfo(ChangeSerializer.Types.class)
public final class Change {
  /** What a change does. */
  public enum Kind {
    ROW,
    CREATE,
    TRUNCATE,
    HOLD_TO_REPLACE,
    HOLD_TO_JOIN,
    RELEASE,
    POSITION,
    PARTIAL_ROW,
    COPIED_ROW,
    ALTER,
    DROP,
    ABANDON,
    STATUS,
    STATE,
    RESUME,
    TRUNCATE_SHARD,
    ABANDON_SHARD
  }

  private final Kind kind;
  private final @Nullable TableDefinition table;
  private final @Nullable RowData row;
  private final @Nullable Detail detail;

  /** For Lockstep's own use. */
  @Internal
  public Change(
      Kind kind, @Nullable TableDefinition table, @Nullable RowData row, @Nullable Detail detail) {
    this.kind = kind;
    this.table = table;
    this.row = row;
    this.detail = detail;
  }

  /**
   * A row in the definition's layout. The table is created or evolved to take it. On a keyed table
   * INSERT and UPDATE_AFTER upsert, and DELETE and UPDATE_BEFORE delete.
   */
  public static Change row(TableDefinition table, RowData row) {
    return new Change(Kind.ROW, requireNonNull(table), requireNonNull(row), null);
  }

  /**
   * An upsert that keeps the values which its key has at some positions. The sink needs a writer's
   * name for it, and the key's earlier versions must have been committed or come from this attempt.
   *
   * @param mayBeGone whether a key without such a version is deleted; else the row is refused
   */
  public static Change partialRow(
      TableDefinition table, RowData row, BitSet omitted, boolean mayBeGone) {
    return new Change(
        Kind.PARTIAL_ROW,
        requireNonNull(table),
        requireNonNull(row),
        new Detail.Omitted(omitted.toLongArray(), mayBeGone));
  }

  /**
   * A row that goes before all others of the table's hold, from any subtask. The hold and the
   * table's {@linkplain #tableState state} must have been committed. Needs a {@link Resumption}.
   */
  public static Change copiedRow(TableDefinition table, RowData row) {
    return new Change(Kind.COPIED_ROW, requireNonNull(table), requireNonNull(row), null);
  }

  /**
   * Changes a table's columns, and keeps its rows.
   *
   * @param kept the new name of each column that stays; the others are dropped
   * @param initials by name, what older rows have in a new column, in Flink's internal form
   */
  public static Change alter(
      TableDefinition before,
      TableDefinition after,
      Map<String, String> kept,
      Map<String, Object> initials) {
    RowType columns = after.rowType();
    Map<String, String> texts = new HashMap<>();
    initials.forEach(
        (name, value) ->
            texts.put(
                name, InitialValues.textOf(value, columns.getTypeAt(columns.getFieldIndex(name)))));
    return new Change(
        Kind.ALTER,
        after,
        null,
        new Detail.Altered(StoredDefinition.of(before), Map.copyOf(kept), texts));
  }

  /** Removes a table, and discards its hold. A later change creates it again. */
  public static Change drop(TableName table) {
    return new Change(Kind.DROP, null, null, new Detail.Named(table));
  }

  /**
   * Discards a table's hold. With a {@link Resumption}, it also discards the table's changes since
   * the last checkpoint, and ends a {@linkplain Resumption.Refusal refusal}.
   */
  public static Change abandon(TableName table) {
    return new Change(Kind.ABANDON, null, null, new Detail.Named(table));
  }

  /** Creates or evolves a table without writing a row. */
  public static Change create(TableDefinition table) {
    return control(Kind.CREATE, table);
  }

  /** Removes all rows that came before. */
  public static Change truncate(TableDefinition table) {
    return control(Kind.TRUNCATE, table);
  }

  /**
   * Removes the rows that came before from one shard: those with a value in the first partition
   * column, which is a string. Under a hold, readers keep them until its release.
   */
  public static Change truncateShard(TableDefinition table, String shard) {
    return new Change(Kind.TRUNCATE_SHARD, requireNonNull(table), null, new Detail.Shard(shard));
  }

  /**
   * Discards one {@linkplain #truncateShard shard}'s changes since the last checkpoint, and what a
   * hold has of it.
   */
  public static Change abandonShard(TableDefinition table, String shard) {
    return new Change(Kind.ABANDON_SHARD, requireNonNull(table), null, new Detail.Shard(shard));
  }

  /**
   * Hides the table's next changes until its release, when they replace its rows and schema. A hold
   * that it has already starts over.
   */
  public static Change holdToReplace(TableDefinition table) {
    return control(Kind.HOLD_TO_REPLACE, table);
  }

  /** Hides the table's next changes until its release, when they apply on top of its rows. */
  public static Change holdToJoin(TableDefinition table) {
    return control(Kind.HOLD_TO_JOIN, table);
  }

  /** Ends a hold, if there is one. Tables released within one checkpoint appear together. */
  public static Change release(TableDefinition table) {
    return control(Kind.RELEASE, table);
  }

  /** Notes how far the source's log has been read. A commit records the last that it covers. */
  public static Change position(String position, Instant committedAt) {
    return new Change(
        Kind.POSITION,
        null,
        null,
        new Detail.Position(new SourcePosition(position, committedAt.toEpochMilli())));
  }

  /**
   * Says that a table is out of step and catching up. Until it is {@link #live}, it shows the rows
   * of the last commit, and its changes from the start of this checkpoint on go into a hold. Needs
   * a {@link Resumption}.
   *
   * @param rightAsOf the source time up to which the committed rows are known to be right
   */
  public static Change loading(TableName table, Instant rightAsOf, String reason, int percent) {
    return status(
        new TableStatus(
            table, TableStatus.State.LOADING, reason, percent, rightAsOf.toEpochMilli(), null));
  }

  /** Like {@link #loading}, for a table that needs a person. The reason ends with the cure. */
  public static Change stopped(TableName table, Instant rightAsOf, String reason) {
    return status(
        new TableStatus(
            table, TableStatus.State.STOPPED, reason, 0, rightAsOf.toEpochMilli(), null));
  }

  /** Says that a table is in step, or no longer followed. {@link #release} or abandon it too. */
  public static Change live(TableName table) {
    return status(TableStatus.live(table));
  }

  /**
   * Stores text for the next {@link Resumption}, with a table that has had a change. Null removes
   * it.
   */
  public static Change tableState(TableName table, @Nullable String state) {
    return new Change(Kind.STATE, null, null, new Detail.State(requireNonNull(table), state));
  }

  /** Stores text for the next {@link Resumption}. Keep it short, since every reader loads it. */
  public static Change sourceState(String state) {
    return new Change(Kind.STATE, null, null, new Detail.State(null, requireNonNull(state)));
  }

  private static Change status(TableStatus status) {
    return new Change(Kind.STATUS, null, null, new Detail.Status(status));
  }

  private static Change control(Kind kind, TableDefinition table) {
    return new Change(kind, requireNonNull(table), null, null);
  }

  public Kind kind() {
    return kind;
  }

  /** The table of a change that was given a definition. */
  public TableDefinition table() {
    return present(table, "table");
  }

  /** The row of a change that has one. */
  public RowData rowData() {
    return present(row, "row");
  }

  /** The position of a change of kind POSITION. */
  public String logPosition() {
    return position().position();
  }

  /** The source's commit time of a change of kind POSITION. */
  public Instant logTime() {
    return Instant.ofEpochMilli(position().time());
  }

  /** For Lockstep's own use. */
  @Internal
  public @Nullable Detail detail() {
    return detail;
  }

  private SourcePosition position() {
    return present(
        detail instanceof Detail.Position reached ? reached.position() : null, "position");
  }

  private <T> T present(@Nullable T part, String name) {
    if (part == null) {
      throw new IllegalStateException("A change of kind %s has no %s.".formatted(kind, name));
    }
    return part;
  }

  /** Leaves the row's values out, since Flink logs records that it fails on. */
  @Override
  public String toString() {
    return kind + " " + (table == null ? detail : table.name());
  }
}

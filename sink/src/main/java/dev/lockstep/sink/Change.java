package dev.lockstep.sink;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.internal.wire.ChangeSerializer;
import dev.lockstep.table.TableDefinition;
import java.time.Instant;
import org.apache.flink.api.common.typeinfo.TypeInfo;
import org.apache.flink.table.data.RowData;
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
    POSITION
  }

  private final Kind kind;
  private final @Nullable TableDefinition table;
  private final @Nullable RowData row;
  private final @Nullable SourcePosition position;

  private Change(
      Kind kind,
      @Nullable TableDefinition table,
      @Nullable RowData row,
      @Nullable SourcePosition position) {
    this.kind = kind;
    this.table = table;
    this.row = row;
    this.position = position;
  }

  /**
   * A row in the definition's layout. The table is created or evolved to take it. On a keyed table
   * INSERT and UPDATE_AFTER upsert, and DELETE and UPDATE_BEFORE delete.
   */
  public static Change row(TableDefinition table, RowData row) {
    return new Change(Kind.ROW, requireNonNull(table), requireNonNull(row), null);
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
        Kind.POSITION, null, null, new SourcePosition(position, committedAt.toEpochMilli()));
  }

  private static Change control(Kind kind, TableDefinition table) {
    return new Change(kind, requireNonNull(table), null, null);
  }

  public Kind kind() {
    return kind;
  }

  /** The table of any change but a position. */
  public TableDefinition table() {
    return present(table, "table");
  }

  /** The row of a change of kind ROW. */
  public RowData rowData() {
    return present(row, "row");
  }

  /** The position of a change of kind POSITION. */
  public String logPosition() {
    return present(position, "position").position();
  }

  /** The source's commit time of a change of kind POSITION. */
  public Instant logTime() {
    return Instant.ofEpochMilli(present(position, "position").time());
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
    return kind + " " + (table == null ? logPosition() : table.name());
  }
}

package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.internal.wire.Lane;
import dev.lockstep.sink.internal.wire.Staged;
import dev.lockstep.sink.internal.wire.Stamp;
import dev.lockstep.sink.internal.wire.WriterMessage;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.row.RowCheck;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.run.Omission;
import dev.lockstep.table.internal.schema.Constraints;
import dev.lockstep.table.internal.schema.Schema;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

/** One router's open lanes. Each packs a table's rows into blocks, one bucket to a block. */
public final class Lanes {
  private static final long MOST_HELD_BYTES = 8 << 20;

  private final int router;
  private final VisibleSchemas tables;
  private final Consumer<WriterMessage> writers;
  private final Map<TableName, Open> open = new HashMap<>();
  private long heldBytes;
  private @Nullable SourcePosition position;
  private @Nullable String state;

  Lanes(int router, VisibleSchemas tables, Consumer<WriterMessage> writers) {
    this.tables = tables;
    this.router = router;
    this.writers = writers;
  }

  /** The lane that a table's rows take now, if it is one for this definition. */
  public @Nullable Open find(TableDefinition definition) {
    Open lane = open.get(definition.name());
    if (lane == null || !lane.definition.equals(definition)) {
      return null;
    }
    // The next row most likely has the same object, which compares at once.
    lane.definition = definition;
    return lane;
  }

  /** The table that a name has meant so far, even if it has been renamed since. */
  Optional<TableLayout> layoutOf(TableName name) {
    return Optional.ofNullable(open.get(name)).map(lane -> lane.lane.table());
  }

  /** Moves a table's rows to another layout, with no control in between. */
  public Open open(TableDefinition definition, TableLayout layout) throws IOException {
    Open old = open.get(definition.name());
    if (old == null) {
      return switchTo(definition, new Lane(layout, Stamp.NONE));
    }
    // With no control between two lanes, a key's order holds only if it stays with one writer.
    return switchTo(
        definition,
        new Lane(layout.withBuckets(old.lane.table().schema().buckets()), old.lane.stamp()));
  }

  /** Notes how far the source's log has been read. */
  public void reach(SourcePosition reached) {
    position = reached;
  }

  /** Notes the source's own state. Only the last before a barrier counts. */
  void store(String sourceState) {
    state = sourceState;
  }

  /** Puts operations after the table's rows so far, and before those of the lane that it opens. */
  public Open control(TableDefinition definition, Lane next, Operation... operations)
      throws IOException {
    Open lane = switchTo(definition, next);
    announce(new Staged.Control(next, List.of(operations)));
    return lane;
  }

  /** Tells the aggregator. */
  public void announce(Staged staged) {
    writers.accept(new WriterMessage.Notice(staged));
  }

  void flush() {
    open.values().forEach(lane -> lane.packer.flush());
    heldBytes = 0;
    if (position != null) {
      announce(new Staged.Position(position));
      position = null;
    }
    if (state != null) {
      announce(new Staged.State(state));
      state = null;
    }
  }

  /** Moves a table's rows to a lane, whatever came before. */
  Open switchTo(TableDefinition definition, Lane lane) throws IOException {
    Open next = new Open(definition, lane);
    Open old = open.put(definition.name(), next);
    if (old != null) {
      heldBytes -= old.packer.heldBytes();
      old.packer.flush();
    }
    return next;
  }

  /** A table's buckets go to consecutive writers, and each table and partition starts elsewhere. */
  private int route(TableLayout table, Bucket bucket) {
    return table.id()
        + bucket.partition().hashCode()
        + (table.schema().isKeyed() ? bucket.index() : router);
  }

  /** A lane that takes rows, until its table moves to another. */
  public final class Open {
    private TableDefinition definition;
    private final Lane lane;
    private final BlockPacker packer;
    private Constrained constrained;

    private Open(TableDefinition definition, Lane lane) throws IOException {
      this.definition = definition;
      this.lane = lane;
      TableLayout table = lane.table();
      constrained = new Constrained(lane, tables.of(table.id()));
      packer =
          new BlockPacker(
              definition,
              table.schema(),
              block ->
                  writers.accept(
                      new WriterMessage.Rows(
                          route(table, block.bucket()),
                          router,
                          table.id(),
                          constrained.encoded,
                          block)));
    }

    /** The lane as its writer declared it. */
    public Lane lane() {
      return lane;
    }

    public void add(RowData row) throws IOException {
      add(row, null);
    }

    public void add(RowData row, @Nullable Omission omission) throws IOException {
      check(row, omission);
      pack(packer.encode(row), omission);
    }

    /** Takes a row that was encoded for the lane's definition. */
    void addEncoded(BinaryRowData row) throws IOException {
      check(row, null);
      pack(row, null);
    }

    private void check(RowData row, @Nullable Omission omission) throws IOException {
      try {
        constrained.check(row, omission);
      } catch (LockstepException e) {
        // The constraint may have been lifted since the lane was opened.
        flush();
        tables.forget();
        constrained = new Constrained(lane, tables.of(lane.table().id()));
        constrained.check(row, omission);
      }
    }

    private void pack(BinaryRowData row, @Nullable Omission omission) {
      heldBytes -= packer.heldBytes();
      packer.pack(row, omission);
      heldBytes += packer.heldBytes();
      if (heldBytes > MOST_HELD_BYTES) {
        flush();
      }
    }

    /** Makes the table take this layout even if no row comes. */
    public void define() {
      announce(new Staged.Rows(constrained.lane, List.of()));
    }
  }

  /**
   * A lane under its table's constraints. Its blocks name the stricter schema, which tells the
   * commit that their rows have been checked.
   */
  private static final class Constrained {
    final Lane lane;
    final byte[] encoded;
    private final RowCheck rows;

    /** The table's schema if it has a CHECK. */
    private final @Nullable Schema withCheck;

    Constrained(Lane declared, @Nullable Schema table) throws IOException {
      TableLayout own = declared.table();
      TableLayout strict =
          table == null ? own : own.withSchema(Constraints.impose(table, own.schema()));
      lane = new Lane(strict, declared.stamp());
      encoded = StoredJson.encode(lane);
      rows = new RowCheck(strict.name(), strict.schema());
      withCheck = table == null || Constraints.checksOf(table).isEmpty() ? null : table;
    }

    void check(RowData row, @Nullable Omission omission) {
      if (withCheck != null && RowCheck.isUpsert(row)) {
        Constraints.requireNoCheck(lane.table().name(), withCheck);
      }
      rows.check(row, omission == null ? null : omission.columns());
    }
  }
}

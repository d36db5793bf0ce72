package dev.lockstep.sink.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Operation;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.wire.Detail;
import dev.lockstep.sink.internal.wire.Lane;
import dev.lockstep.sink.internal.wire.Staged;
import dev.lockstep.sink.internal.wire.Stamp;
import dev.lockstep.sink.internal.wire.WriterMessage;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.Omission;
import dev.lockstep.table.internal.scan.Partitions;
import dev.lockstep.table.internal.schema.Alteration;
import dev.lockstep.table.internal.schema.TableLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.jspecify.annotations.Nullable;

/** Turns one subtask's {@link Change}s into messages for the writers. */
public final class ChangeRouting {
  private final SinkSettings settings;
  private final int index;
  private final Consumer<WriterMessage> writers;
  private final VisibleSchemas schemas;
  private final Lanes lanes;
  private final Bindings bindings;

  /**
   * Holds wait here, with the controls after them, so that one commit reserves all their tables.
   */
  private final List<Change> deferred = new ArrayList<>();

  private final Map<TableName, TableDefinition> deferredHolds = new LinkedHashMap<>();

  /** The tables that were refused since the last checkpoint. */
  private final Set<TableName> refused = new HashSet<>();

  private @Nullable Lanes copiedLanes;
  private long controls;

  public ChangeRouting(
      SinkSettings settings, Timeline timeline, int index, Consumer<WriterMessage> writers) {
    this.settings = settings;
    this.index = index;
    this.writers = writers;
    schemas = new VisibleSchemas(timeline);
    lanes = new Lanes(index, schemas, writers);
    bindings = new Bindings(settings, timeline, lanes);
  }

  public void route(Change change) throws IOException {
    if (!settings.resumes()) {
      apply(change);
      return;
    }
    switch (change.kind()) {
      case COPIED_ROW -> applyOrRefuse(change);
      case ROW, PARTIAL_ROW -> {
        applyDeferred();
        applyOrRefuse(change);
      }
      case HOLD_TO_JOIN, HOLD_TO_REPLACE -> {
        if (deferredHolds.containsKey(change.table().name())) {
          applyDeferred();
        }
        deferredHolds.put(change.table().name(), change.table());
        deferred.add(change);
      }
      default -> deferred.add(change);
    }
  }

  /** Passes on all that it has, ahead of a barrier. */
  public void flush() throws IOException {
    applyDeferred();
    lanes.flush();
    if (copiedLanes != null) {
      copiedLanes.flush();
      // The table's next load may have other fields.
      copiedLanes = null;
    }
    refused.clear();
  }

  private void applyDeferred() throws IOException {
    if (deferred.isEmpty()) {
      return;
    }
    bindings.reserveForLoads(List.copyOf(deferredHolds.values()));
    for (Change change : deferred) {
      applyOrRefuse(change);
    }
    deferred.clear();
    deferredHolds.clear();
  }

  private void applyOrRefuse(Change change) throws IOException {
    switch (change.kind()) {
      case POSITION, DROP, ABANDON, STATUS, STATE, RESUME -> apply(change);
      default -> {
        TableName table = change.table().name();
        try {
          if (refused.isEmpty() || !refused.contains(table)) {
            apply(change);
          }
        } catch (LockstepException e) {
          refused.add(table);
          lanes.announce(Staged.Status.refusing(table, e));
        }
      }
    }
  }

  private void apply(Change change) throws IOException {
    Detail detail = change.detail();
    if (detail == null) {
      applyPlain(change);
    } else if (detail instanceof Detail.Encoded) {
      copiedLaneOf(change).addEncoded((BinaryRowData) change.rowData());
    } else if (detail instanceof Detail.Omitted omitted) {
      settings.options().get(SinkOptions.WRITER_NAME);
      laneOf(change.table())
          .add(
              change.rowData(),
              new Omission(BitSet.valueOf(omitted.positions()), omitted.mayBeGone()));
    } else if (detail instanceof Detail.Altered altered) {
      alter(altered, change.table());
    } else if (detail instanceof Detail.Named named) {
      bindings.takeBack(named.table());
      abandon(named.table(), change.kind() == Change.Kind.DROP);
    } else if (detail instanceof Detail.Shard shard) {
      supersede(change.table(), shard.value(), change.kind() == Change.Kind.TRUNCATE_SHARD);
    } else if (detail instanceof Detail.Position reached) {
      lanes.reach(reached.position());
    } else {
      requireResumption(change);
      passOn(detail);
    }
  }

  private void applyPlain(Change change) throws IOException {
    TableDefinition table = change.table();
    Change.Kind kind = change.kind();
    if (kind == Change.Kind.ROW) {
      laneOf(table).add(change.rowData());
      return;
    }
    if (kind == Change.Kind.COPIED_ROW) {
      copiedLaneOf(change).add(change.rowData());
      return;
    }
    boolean holds = kind == Change.Kind.HOLD_TO_REPLACE || kind == Change.Kind.HOLD_TO_JOIN;
    TableLayout layout =
        holds && settings.resumes() ? bindings.beginLoad(table.name()) : layoutOf(table);
    int id = layout.id();
    Operation define = new Operation.Define(id, layout.schema());
    switch (kind) {
      case CREATE -> control(table, layout, define);
      case TRUNCATE -> control(table, layout, define, new Operation.Truncate(id));
      case RELEASE -> control(table, layout, new Operation.Release(id, layout.schema()));
      default ->
          control(
              table, layout, new Operation.Hold(id, kind == Change.Kind.HOLD_TO_REPLACE), define);
    }
  }

  private void passOn(Detail detail) throws IOException {
    if (detail instanceof Detail.Epoch epoch) {
      bindings.resume(epoch.id());
      lanes.announce(new Staged.Resumed(epoch.id()));
    } else if (detail instanceof Detail.Status status) {
      lanes.announce(new Staged.Status(status.status()));
    } else if (detail instanceof Detail.State state) {
      TableName table = state.table();
      if (table == null) {
        lanes.store(requireNonNull(state.state()));
      } else {
        bindings
            .note(table, state.state())
            .ifPresent(note -> lanes.announce(new Staged.Noted(note)));
      }
    }
  }

  private void alter(Detail.Altered altered, TableDefinition after) throws IOException {
    TableLayout was = layoutOf(altered.before().toDefinition());
    Alteration alteration = bindings.alter(was, after, altered);
    control(
        after,
        was.withSchema(alteration.schema()),
        new Operation.Define(was.id(), was.schema()),
        new Operation.Alter(was.id(), alteration));
  }

  private void supersede(TableDefinition table, String shard, boolean replaces) throws IOException {
    TableLayout layout = layoutOf(table);
    control(
        table,
        layout,
        new Operation.Define(layout.id(), layout.schema()),
        new Operation.Supersede(layout.id(), Partitions.prefixOf(layout, shard), replaces));
  }

  private void abandon(TableName table, boolean drops) throws IOException {
    if (settings.resumes()) {
      lanes.announce(new Staged.Abandoned(table));
    }
    TableLayout layout = bindings.find(table).orElse(null);
    if (layout != null) {
      TableDefinition definition = layout.schema().toDefinition(table);
      control(definition, layout, Operation.Abandon.own(layout.id()));
      if (drops) {
        control(definition, layout, new Operation.Drop(layout.id(), /* freesName= */ false));
      }
    }
  }

  private void control(TableDefinition table, TableLayout layout, Operation... operations)
      throws IOException {
    lanes.control(table, new Lane(layout, new Stamp(index, ++controls)), operations);
  }

  private Lanes.Open laneOf(TableDefinition table) throws IOException {
    Lanes.Open open = lanes.find(table);
    return open != null ? open : lanes.open(table, bindings.bind(table));
  }

  private TableLayout layoutOf(TableDefinition table) throws IOException {
    Lanes.Open open = lanes.find(table);
    return open != null ? open.lane().table() : bindings.bind(table);
  }

  /** Copied rows have lanes of their own, under another router's number, so they share no run. */
  private Lanes.Open copiedLaneOf(Change change) throws IOException {
    if (copiedLanes == null) {
      requireResumption(change);
      copiedLanes = new Lanes(~index, schemas, writers);
    }
    TableDefinition table = change.table();
    Lanes.Open open = copiedLanes.find(table);
    return open != null
        ? open
        : copiedLanes.switchTo(table, new Lane(bindings.committed(table), Stamp.COPIED));
  }

  private void requireResumption(Change change) {
    if (!settings.resumes()) {
      throw new LockstepException(
          "A change of kind %s is for a source that resumes from the lake. Build the sink with resumingFromLake()."
              .formatted(change.kind()));
    }
  }
}

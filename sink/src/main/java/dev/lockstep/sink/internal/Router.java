package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.publish.Reservations;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.SourcePosition;
import dev.lockstep.sink.Change;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.run.BlockPacker;
import dev.lockstep.table.internal.run.Bucket;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Checks and encodes rows where they arise, and sends them on in blocks, one bucket to a block. It
 * empties itself ahead of every barrier, and so has no state.
 */
final class Router extends AbstractStreamOperator<Parcel>
    implements OneInputStreamOperator<Change, Parcel> {
  private static final long serialVersionUID = 1L;
  private static final long MOST_HELD_BYTES = 8 << 20;

  private final SinkSettings settings;
  private transient Timeline timeline;
  private transient Reservations reservations;
  private transient Map<TableName, OpenLane> lanes;
  private transient @Nullable Change position;
  private transient int index;
  private transient long controls;
  private transient long heldBytes;

  @SuppressWarnings("NullAway.Init") // Flink opens an operator before it uses it.
  Router(SinkSettings settings) {
    this.settings = settings;
  }

  @Override
  public void open() throws IOException {
    index = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    lanes = new HashMap<>();
    Failures.guard(() -> timeline = settings.openTimeline());
    reservations = new Reservations(new Publisher(timeline, settings.concurrency().backoff()));
  }

  @Override
  public void processElement(StreamRecord<Change> record) throws IOException {
    Change change = record.getValue();
    try {
      switch (change.kind()) {
        case ROW -> add(change.table(), change.rowData());
        case POSITION -> position = change;
        default -> control(change);
      }
    } catch (LockstepException e) {
      throw Failures.permanent(e);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    finish();
  }

  @Override
  public void finish() {
    flushRows();
    if (position != null) {
      send(
          new Parcel.Notice(
              new Staged.Position(
                  new SourcePosition(position.logPosition(), position.logTime().toEpochMilli()))));
      position = null;
    }
  }

  @Override
  public void close() throws Exception {
    IOUtils.closeAll(timeline, super::close);
  }

  private void add(TableDefinition table, RowData row) throws IOException {
    OpenLane open = lanes.get(table.name());
    if (open == null || !open.definition.equals(table)) {
      open = switchLane(table, open == null ? Stamp.NONE : open.lane.stamp());
    }
    heldBytes -= open.packer.heldBytes();
    open.packer.add(row);
    heldBytes += open.packer.heldBytes();
    if (heldBytes > MOST_HELD_BYTES) {
      flushRows();
    }
  }

  private void control(Change change) throws IOException {
    OpenLane open = switchLane(change.table(), new Stamp(index, ++controls));
    send(new Parcel.Notice(new Staged.Control(open.lane, change.kind())));
  }

  private OpenLane switchLane(TableDefinition table, Stamp stamp) throws IOException {
    OpenLane old = lanes.get(table.name());
    TableLayout layout =
        old != null && old.definition.equals(table)
            ? old.lane.table()
            : reservations.reserve(table);
    if (old != null) {
      heldBytes -= old.packer.heldBytes();
      old.packer.flush();
      if (stamp.equals(old.lane.stamp())) {
        // With no control between two lanes, a key's order holds only if it stays with one writer.
        layout = layout.withBuckets(old.lane.table().schema().buckets());
      }
    }
    OpenLane open = new OpenLane(table, new Lane(layout, stamp));
    lanes.put(table.name(), open);
    return open;
  }

  private void flushRows() {
    lanes.values().forEach(open -> open.packer.flush());
    heldBytes = 0;
  }

  private void send(Parcel parcel) {
    output.collect(new StreamRecord<>(parcel));
  }

  private final class OpenLane {
    final TableDefinition definition;
    final Lane lane;
    final BlockPacker packer;

    OpenLane(TableDefinition definition, Lane lane) throws IOException {
      this.definition = definition;
      this.lane = lane;
      TableLayout table = lane.table();
      byte[] encoded = StoredJson.encode(lane);
      packer =
          new BlockPacker(
              definition,
              table.schema(),
              block ->
                  send(
                      new Parcel.Rows(
                          route(table, block.bucket()), index, table.id(), encoded, block)));
    }
  }

  /** A table's buckets go to consecutive writers, and each table and partition starts elsewhere. */
  private int route(TableLayout table, Bucket bucket) {
    return table.id()
        + bucket.partition().hashCode()
        + (table.schema().isKeyed() ? bucket.index() : index);
  }
}

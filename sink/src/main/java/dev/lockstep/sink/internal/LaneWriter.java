package dev.lockstep.sink.internal;

import static java.util.Objects.requireNonNull;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.compaction.internal.Maintenance;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.compaction.internal.merge.Foreground;
import dev.lockstep.table.internal.run.RowBlock;
import dev.lockstep.table.internal.run.Run;
import dev.lockstep.table.internal.run.RunWriter;
import dev.lockstep.table.internal.run.WriteBuffer;
import dev.lockstep.table.internal.schema.TableLayout;
import dev.lockstep.table.internal.storage.StoredJson;
import dev.lockstep.table.internal.storage.WriteBehindStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the blocks of its buckets, and stages them as sorted runs. It reads rows only to fill
 * gaps, and never waits for a commit or a compaction. Files are the aggregator's from {@link
 * #prepareCommit} on.
 */
final class LaneWriter implements CommittingSinkWriter<Parcel, Staged> {

  private record Sender(int router, int table) {}

  private record Current(byte[] encoded, Lane lane) {}

  private final WriteBehindStorage storage;
  private final SinkWriterMetricGroup metrics;
  private final RunWriter runs;
  private final HeapShare share;
  private final WriteBuffer<Lane> buffer;
  private final Map<Sender, Current> current = new HashMap<>();
  private final List<Staged> staged = new ArrayList<>();

  private final @Nullable Maintenance maintenance;

  /** Only a pipeline's rows have gaps, and a pipeline always has a name. */
  private final @Nullable EarlierRuns earlier;

  private long handovers;
  private volatile long lastFlushMillis;

  /** With {@code maintains}, a share of the job's tables is compacted beside it. */
  LaneWriter(SinkSettings settings, WriterInitContext context, boolean maintains)
      throws IOException {
    Timeline timeline = settings.openTimeline();
    storage = new WriteBehindStorage(timeline.storage());
    metrics = context.metricGroup();
    metrics.setCurrentSendTimeGauge(() -> lastFlushMillis);
    runs =
        new RunWriter(
            storage,
            settings.writerId() + "-" + timeline.latest().head().number(),
            settings.options().get(MaintenanceOptions.TARGET_FILE_SIZE));
    maintenance =
        maintains
            ? MaintenanceTask.start(
                settings.options(),
                settings.writerId(),
                context.getTaskInfo(),
                context.metricGroup())
            : null;
    String name = settings.writerName();
    earlier = name == null ? null : new EarlierRuns(timeline, name, runs.attempt());
    share = new HeapShare();
    Optional<Long> fixed = settings.options().find(SinkOptions.BUFFER_SIZE);
    buffer = new WriteBuffer<>(() -> fixed.orElseGet(share::bytes), this::stage);
  }

  @Override
  public void write(Parcel parcel, Context context) throws IOException {
    if (parcel instanceof Parcel.Rows rows) {
      Failures.guard(() -> buffer.add(laneOf(rows), rows.block()));
    } else {
      staged.add(((Parcel.Notice) parcel).staged());
    }
  }

  @Override
  public void flush(boolean endOfInput) throws IOException {
    long start = System.nanoTime();
    Foreground.run(() -> Failures.guard(() -> buffer.flush(lane -> true)));
    storage.settle();
    lastFlushMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    if (earlier != null) {
      earlier.trim();
    }
  }

  @Override
  public Collection<Staged> prepareCommit() {
    staged.add(new Staged.Present(runs.attempt(), ++handovers));
    List<Staged> handed = List.copyOf(staged);
    staged.clear();
    runs.handOver();
    return handed;
  }

  @Override
  public void close() {
    Failures.closeAll(runs, maintenance, storage, share);
  }

  /** When a router moves to another lane, the rows of its last must get the earlier place. */
  private Lane laneOf(Parcel.Rows rows) throws IOException {
    Sender sender = new Sender(rows.router(), rows.table());
    Current last = current.get(sender);
    if (last != null) {
      if (Arrays.equals(last.encoded, rows.lane())) {
        return last.lane;
      }
      buffer.flush(last.lane::equals);
    }
    Lane lane = StoredJson.decode(rows.lane(), Lane.class, "A parcel");
    current.put(sender, new Current(rows.lane(), lane));
    return lane;
  }

  private void stage(Lane lane, List<RowBlock> blocks) throws IOException {
    TableLayout table = lane.table();
    Run run;
    if (blocks.stream().anyMatch(RowBlock::hasGaps)) {
      storage.settle();
      run =
          runs.write(table, blocks, requireNonNull(earlier).before(table, blocks.get(0).bucket()));
    } else {
      run = runs.write(table, blocks);
    }
    metrics.getNumRecordsSendCounter().inc(blocks.stream().mapToLong(RowBlock::rows).sum());
    metrics.getNumBytesSendCounter().inc(run.bytes());
    if (earlier != null) {
      earlier.add(handovers + 1, table, run);
    }
    if (!staged.isEmpty()
        && staged.get(staged.size() - 1) instanceof Staged.Rows last
        && last.lane().equals(lane)) {
      last.runs().add(run);
    } else {
      staged.add(new Staged.Rows(lane, new ArrayList<>(List.of(run))));
    }
  }
}

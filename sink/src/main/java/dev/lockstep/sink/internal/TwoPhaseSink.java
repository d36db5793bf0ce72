package dev.lockstep.sink.internal;

import dev.lockstep.committer.internal.publish.Ingest;
import dev.lockstep.compaction.internal.MaintenanceOptions;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.wire.JsonStateSerializer;
import dev.lockstep.sink.internal.wire.ParcelSerializer;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Wires the operators together, on Flink's Sink V2. */
public final class TwoPhaseSink
    implements Sink<Parcel>, SupportsPreCommitTopology<Staged, Ingest>, SupportsCommitter<Ingest> {
  private static final long serialVersionUID = 1L;

  private final SinkSettings settings;

  /** Set as the job graph is built. A committer that waits holds up the next checkpoint. */
  private Duration longestLockWait = ChronoUnit.FOREVER.getDuration();

  /** Set then too. A batch job has ended by the time that its files could be merged. */
  private boolean batch;

  private TwoPhaseSink(SinkSettings settings) {
    this.settings = settings;
  }

  /** Routers take the parallelism of their input, so that Flink chains them to it. */
  public static DataStreamSink<Parcel> attach(
      DataStream<Change> changes, String uid, SinkSettings settings) {
    SingleOutputStreamOperator<Parcel> parcels =
        changes
            .transform("Lockstep router", ParcelSerializer.TYPE, new Router(settings))
            .uid(uid + "-router");
    parcels
        .getTransformation()
        .setParallelism(
            changes.getParallelism(), changes.getTransformation().isParallelismConfigured());
    Partitioner<Integer> byRoute = Math::floorMod;
    return parcels
        .partitionCustom(byRoute, Parcel::route)
        .sinkTo(new TwoPhaseSink(settings))
        .name("Lockstep")
        .uid(uid);
  }

  @Override
  public SinkWriter<Parcel> createWriter(WriterInitContext context) throws IOException {
    try {
      return new LaneWriter(
          settings,
          context,
          !batch
              && settings.options().get(MaintenanceOptions.MODE) == MaintenanceOptions.Mode.ASYNC);
    } catch (LockstepException e) {
      throw Failures.permanent(e);
    }
  }

  /** Flink calls this as it builds the job graph, when the job's settings are final. */
  @Override
  public DataStream<CommittableMessage<Ingest>> addPreCommitTopology(
      DataStream<CommittableMessage<Staged>> staged) {
    StreamExecutionEnvironment job = staged.getExecutionEnvironment();
    batch = FlinkSettings.isBatch(job);
    if (!batch) {
      FlinkSettings.requireSafeForStreaming(job);
      longestLockWait = Duration.ofMillis(job.getCheckpointConfig().getCheckpointTimeout() / 4);
    }
    return staged
        .global()
        .transform(
            "Aggregator",
            CommittableMessageTypeInfo.of(this::getCommittableSerializer),
            new Aggregator(settings, batch))
        .uid("aggregator")
        .forceNonParallel()
        .global();
  }

  @Override
  public Committer<Ingest> createCommitter(CommitterInitContext context) {
    return new CheckpointCommitter(settings, longestLockWait);
  }

  @Override
  public SimpleVersionedSerializer<Staged> getWriteResultSerializer() {
    return new JsonStateSerializer<>(Staged.class);
  }

  @Override
  public SimpleVersionedSerializer<Ingest> getCommittableSerializer() {
    return new JsonStateSerializer<>(Ingest.class);
  }
}

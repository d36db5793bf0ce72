package dev.lockstep.sink.internal.source;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.sink.internal.Failures;
import dev.lockstep.sink.internal.Shipped;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.sink.internal.wire.JsonStateSerializer;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/** One table as a Flink source. */
public final class LakeSource implements Source<RowData, Cursor, SliceDealer.State> {
  private static final long serialVersionUID = 1L;

  private final Options options;
  private final Shipped<ScanPlan> plan;

  public LakeSource(Options options, ScanPlan plan) throws IOException {
    this.options = options;
    this.plan = new Shipped<>(ScanPlan.class, plan);
  }

  @Override
  public Boundedness getBoundedness() {
    return plan.open().span().end() == null
        ? Boundedness.CONTINUOUS_UNBOUNDED
        : Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<RowData, Cursor> createReader(SourceReaderContext context)
      throws IOException {
    try {
      return new SliceReader(
          context, Timeline.open(SinkOptions.openStorage(options)), plan.open(), options);
    } catch (LockstepException e) {
      throw Failures.permanent(e);
    }
  }

  @Override
  public SplitEnumerator<Cursor, SliceDealer.State> createEnumerator(
      SplitEnumeratorContext<Cursor> context) throws IOException {
    Failures.guard(plan.open().span()::requireStart);
    return restoreEnumerator(context, SliceDealer.State.atStartOf(plan.open()));
  }

  @Override
  public SplitEnumerator<Cursor, SliceDealer.State> restoreEnumerator(
      SplitEnumeratorContext<Cursor> context, SliceDealer.State state) throws IOException {
    ScanPlan planned = plan.open();
    Failures.guard(() -> state.requireSameTable(planned));
    return new SliceDealer(context, state, planned.batch(), ReadPin.of(options, planned));
  }

  @Override
  public SimpleVersionedSerializer<Cursor> getSplitSerializer() {
    return new JsonStateSerializer<>(Cursor.class);
  }

  @Override
  public SimpleVersionedSerializer<SliceDealer.State> getEnumeratorCheckpointSerializer() {
    return new JsonStateSerializer<>(SliceDealer.State.class);
  }
}

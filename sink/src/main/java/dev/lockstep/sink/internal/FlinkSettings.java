package dev.lockstep.sink.internal;

import dev.lockstep.table.LockstepException;
import java.util.List;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

/** The Flink settings under which the sink cannot keep its guarantees. */
public final class FlinkSettings {
  private FlinkSettings() {}

  /**
   * Whether the sink commits once, at the end of its input: in batch mode, by Flink's own rule, and
   * for a bounded input without checkpoints.
   */
  static boolean commitsOnce(DataStream<?> input) {
    StreamExecutionEnvironment job = input.getExecutionEnvironment();
    boolean unchecked =
        !job.getCheckpointConfig().isCheckpointingEnabled()
            && areBounded(List.of(input.getTransformation()));
    return switch (job.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)) {
      case BATCH -> true;
      case STREAMING -> unchecked;
      case AUTOMATIC -> unchecked || areBounded(job.getTransformations());
    };
  }

  /** Throws for the first setting that a streaming job must not have. */
  public static void requireSafeForStreaming(StreamExecutionEnvironment job) {
    CheckpointConfig checkpoints = job.getCheckpointConfig();
    refuseIf(
        !checkpoints.isCheckpointingEnabled(),
        "without checkpoints, since it commits at each",
        "Set execution.checkpointing.interval, or run a bounded job with"
            + " execution.runtime-mode=BATCH");
    refuseIf(
        checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE,
        "with at-least-once checkpoints, which repeat rows",
        "Set execution.checkpointing.mode=EXACTLY_ONCE");
    refuseIf(
        checkpoints.isUnalignedCheckpointsEnabled(),
        "with unaligned checkpoints, which overtake rows and so split transactions",
        "Set execution.checkpointing.unaligned.enabled=false");
    refuseIf(
        !job.getConfiguration().get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH),
        "without checkpoints after tasks finish, since its last rows would never be committed",
        "Set execution.checkpointing.checkpoints-after-tasks-finish=true");
    refuseIf(
        checkpoints.isApproximateLocalRecoveryEnabled(),
        "with approximate local recovery, which loses rows",
        "Turn it off");
  }

  private static boolean areBounded(List<Transformation<?>> ends) {
    return ends.stream()
        .flatMap(end -> end.getTransitivePredecessors().stream())
        .allMatch(FlinkSettings::ends);
  }

  /** An input format ends, although Flink marks it unbounded. SQL's VALUES is one. */
  private static boolean ends(Transformation<?> step) {
    return !(step instanceof WithBoundedness source)
        || source.getBoundedness() == Boundedness.BOUNDED
        || (step instanceof LegacySourceTransformation<?> legacy
            && legacy.getOperatorFactory() instanceof InputFormatOperatorFactory);
  }

  private static void refuseIf(boolean unsafe, String how, String cure) {
    if (unsafe) {
      throw new LockstepException("Lockstep cannot stream %s. %s.".formatted(how, cure));
    }
  }
}

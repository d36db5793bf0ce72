package dev.lockstep.sink.internal;

import dev.lockstep.table.LockstepException;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

/** The Flink settings under which the sink cannot keep its guarantees. */
public final class FlinkSettings {
  private FlinkSettings() {}

  /** Whether Flink will run the job in batch mode, by its own rule. */
  static boolean isBatch(StreamExecutionEnvironment job) {
    return switch (job.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)) {
      case BATCH -> true;
      case STREAMING -> false;
      case AUTOMATIC ->
          job.getTransformations().stream()
              .flatMap(transformation -> transformation.getTransitivePredecessors().stream())
              .noneMatch(
                  step ->
                      step instanceof WithBoundedness source
                          && source.getBoundedness() != Boundedness.BOUNDED);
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

  private static void refuseIf(boolean unsafe, String how, String cure) {
    if (unsafe) {
      throw new LockstepException("Lockstep cannot stream %s. %s.".formatted(how, cure));
    }
  }
}

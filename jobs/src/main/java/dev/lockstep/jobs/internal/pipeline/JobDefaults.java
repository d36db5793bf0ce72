package dev.lockstep.jobs.internal.pipeline;

import java.time.Duration;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestartStrategyOptions;

/** Flink's settings for our jobs where the user gives none, embedded and on a cluster alike. */
public final class JobDefaults {
  private JobDefaults() {}

  /** A job outlasts any outage. No state may rest on Kryo, or on an operator without a uid. */
  public static Configuration ofAnyJob() {
    return new Configuration()
        .set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay")
        .set(
            RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_MAX_BACKOFF,
            Duration.ofSeconds(10))
        .set(
            RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_RESET_BACKOFF_THRESHOLD,
            Duration.ofMinutes(2))
        .set(PipelineOptions.OBJECT_REUSE, true)
        .set(PipelineOptions.GENERIC_TYPES, false)
        .set(PipelineOptions.AUTO_GENERATE_UIDS, false);
  }

  /** A checkpoint waits for the end of a source transaction, which may be huge. */
  public static Configuration ofPipeline() {
    return ofAnyJob()
        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(2))
        .set(CheckpointingOptions.CHECKPOINTING_TIMEOUT, Duration.ofHours(1));
  }
}

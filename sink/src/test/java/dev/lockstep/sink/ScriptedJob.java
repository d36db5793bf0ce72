package dev.lockstep.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.table.LockstepException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExternalizedCheckpointRetention;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** A real Flink job from a {@link Script} into the sink, which checkpoints only when told to. */
final class ScriptedJob implements AutoCloseable {
  /** How to start it. */
  static final class Plan {
    final Configuration flink = new Configuration();
    final LockstepSink.Builder sink = LockstepSink.builder();
    int parallelism = 2;
    String restoreFrom;
    JobID id = new JobID();

    Plan(Path lake, Path checkpoints) {
      sink.warehouse("faulty:" + lake).option("compaction.mode", "external");
      flink.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofDays(36_500));
      flink.set(CheckpointingOptions.CHECKPOINTS_DIRECTORY, checkpoints.toUri().toString());
      flink.set(CheckpointingOptions.SAVEPOINT_DIRECTORY, checkpoints.toUri().toString());
      flink.set(
          CheckpointingOptions.EXTERNALIZED_CHECKPOINT_RETENTION,
          ExternalizedCheckpointRetention.RETAIN_ON_CANCELLATION);
      flink.set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, 100);
      flink.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
      flink.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 100);
      flink.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofMillis(10));
      flink.set(PipelineOptions.GENERIC_TYPES, false);
      flink.set(PipelineOptions.AUTO_GENERATE_UIDS, false);
    }

    JobGraph graph(Function<StreamExecutionEnvironment, DataStream<Change>> source) {
      return graphOf(job -> sink.attachTo(source.apply(job)));
    }

    JobGraph graphOf(Consumer<StreamExecutionEnvironment> operators) {
      StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink);
      job.setParallelism(parallelism);
      operators.accept(job);
      JobGraph graph = job.getStreamGraph().getJobGraph(getClass().getClassLoader(), id);
      if (restoreFrom != null) {
        graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(restoreFrom));
      }
      return graph;
    }
  }

  private final Script script;
  private final MiniCluster cluster;
  private final JobID id;

  ScriptedJob(Script script, JobGraph graph) throws Exception {
    this.script = script;
    this.id = graph.getJobID();
    Configuration loopback = new Configuration();
    loopback.set(RestOptions.BIND_PORT, "0");
    loopback.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
    loopback.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(loopback)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(5)
                .build());
    cluster.start();
    script.forgetProgress();
    cluster.submitJob(graph).get();
  }

  /** Appends one transaction, and waits until the source has emitted it. */
  ScriptedJob emit(Change... changes) {
    return emit(List.of(changes));
  }

  ScriptedJob emit(List<?> records) {
    script.append(records);
    until(() -> script.isDrained() && isRunning());
    return this;
  }

  /** Returns the path of a completed checkpoint. Its commit may still be under way. */
  String checkpoint() throws Exception {
    until(() -> script.isDrained() && isRunning());
    return cluster.triggerCheckpoint(id).get();
  }

  String savepoint() throws Exception {
    return cluster.triggerSavepoint(id, null, false, SavepointFormatType.CANONICAL).get();
  }

  String stop(boolean drain) throws Exception {
    return cluster.stopWithSavepoint(id, null, drain, SavepointFormatType.CANONICAL).get();
  }

  /** Waits for the end, and returns what failed the job, if anything did. */
  Throwable outcome() throws Exception {
    return cluster
        .requestJobResult(id)
        .get()
        .getSerializedThrowable()
        .map(failure -> failure.deserializeError(getClass().getClassLoader()))
        .orElse(null);
  }

  /** The message with which the sink failed the job for good. */
  String refusal() throws Exception {
    Throwable failure = outcome();
    assertThat(ExceptionUtils.findThrowable(failure, SuppressRestartsException.class))
        .as("%s", failure)
        .isPresent();
    return ExceptionUtils.findThrowable(failure, LockstepException.class)
        .orElseThrow()
        .getMessage();
  }

  static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  private boolean isRunning() throws Exception {
    var graph = cluster.getExecutionGraph(id).get();
    return graph.getState() == JobStatus.RUNNING
        && StreamSupport.stream(graph.getAllExecutionVertices().spliterator(), false)
            .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING);
  }

  @Override
  public void close() throws Exception {
    cluster.close();
  }
}

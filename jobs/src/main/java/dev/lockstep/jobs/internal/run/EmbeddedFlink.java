package dev.lockstep.jobs.internal.run;

import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.LockstepException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RpcOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.dispatcher.SessionDispatcherFactory;
import org.apache.flink.runtime.dispatcher.runner.DefaultDispatcherRunnerFactory;
import org.apache.flink.runtime.entrypoint.component.DefaultDispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.entrypoint.component.DispatcherResourceManagerComponentFactory;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.resourcemanager.StandaloneResourceManagerFactory;
import org.apache.flink.runtime.rest.ApplicationRestEndpointFactory;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** One job on a Flink cluster inside this process, which listens on loopback only. */
final class EmbeddedFlink implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(60);

  private static final Duration LONGEST_PAUSE = Duration.ofDays(30);
  private static final Executor EVERY_SECOND =
      CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

  private final MiniCluster cluster;
  private final JobID job;
  private final CompletableFuture<Optional<Throwable>> ended;

  private EmbeddedFlink(MiniCluster cluster, JobID job) {
    this.cluster = cluster;
    this.job = job;
    this.ended =
        cluster
            .requestJobResult(job)
            .thenApply(
                outcome ->
                    outcome
                        .getSerializedThrowable()
                        .map(failure -> failure.deserializeError(getClass().getClassLoader())));
    watchTaskManager();
  }

  /** Our defaults, under the user's settings. */
  static Configuration configure(Configuration defaults, Map<String, String> settings) {
    Configuration flink = new Configuration(defaults);
    flink.set(RestOptions.BIND_PORT, "0");
    flink.set(RestOptions.BIND_ADDRESS, LOOPBACK);
    flink.set(JobManagerOptions.BIND_HOST, LOOPBACK);
    flink.set(TaskManagerOptions.BIND_HOST, LOOPBACK);
    flink.set(WebOptions.SUBMIT_ENABLE, false);
    flink.set(WebOptions.CANCEL_ENABLE, false);
    // The parts of one process cannot lose each other, but after a pause they would think so.
    flink.set(RpcOptions.ASK_TIMEOUT_DURATION, LONGEST_PAUSE);
    if (!settings.containsKey(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT.key())) {
      flink.set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, LONGEST_PAUSE);
      // Each heartbeat leaves a cancelled timer on the heap until that timeout.
      flink.set(HeartbeatManagerOptions.HEARTBEAT_INTERVAL, Duration.ofMinutes(10));
    }
    settings.forEach(flink::setString);
    return flink;
  }

  /** Builds the job, which is when the sink refuses unsafe settings. Starts nothing. */
  static JobGraph graph(
      Pipeline pipeline, Reload reload, Configuration flink, Consumer<StreamGraph> finish) {
    try {
      StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink);
      pipeline.addTo(job, reload);
      StreamGraph graph = job.getStreamGraph();
      graph.setJobName(pipeline.name());
      finish.accept(graph);
      return graph.getJobGraph();
    } catch (IllegalArgumentException | IllegalConfigurationException e) {
      throw new LockstepException("Flink refuses a -D setting: " + e.getMessage(), e);
    }
  }

  static EmbeddedFlink start(JobGraph graph, Configuration flink) throws Exception {
    MiniCluster cluster =
        new ClosedCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(flink)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(graph.getMaximumParallelism())
                .build());
    try {
      cluster.start();
      cluster.submitJob(graph).get();
      return new EmbeddedFlink(cluster, graph.getJobID());
    } catch (Exception e) {
      cluster.close();
      throw e;
    }
  }

  /** Completes when the job has ended, with what failed it. */
  CompletableFuture<Optional<Throwable>> ended() {
    return ended;
  }

  /** The last failure that the job was restarted for. */
  Optional<ErrorInfo> lastFailure() throws ExecutionException, InterruptedException {
    return Optional.ofNullable(cluster.getExecutionGraph(job).get().getFailureInfo());
  }

  long completedCheckpoints() throws ExecutionException, InterruptedException {
    CheckpointStatsSnapshot statistics =
        cluster.getExecutionGraph(job).get().getCheckpointStatsSnapshot();
    return statistics == null ? 0 : statistics.getCounts().getNumberOfCompletedCheckpoints();
  }

  /**
   * Commits all that was read, and ends the job. Returns false if it is in no state to. Flink
   * writes a savepoint for it.
   */
  boolean stop(Path scratch) throws InterruptedException {
    try {
      cluster
          .stopWithSavepoint(job, scratch.toUri().toString(), false, SavepointFormatType.CANONICAL)
          .get(STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS);
      return true;
    } catch (ExecutionException | TimeoutException e) {
      return false;
    }
  }

  @Override
  public void close() throws Exception {
    cluster.close();
  }

  /**
   * Nothing replaces a task manager that a fatal error has ended, so the job would wait for ever.
   */
  private void watchTaskManager() {
    var unused =
        cluster
            .getExecutionGraph(job)
            .thenAcceptBoth(
                cluster.getResourceOverview(),
                (graph, resources) -> {
                  if (graph.getStatusTimestamp(JobStatus.RESTARTING) > 0
                      && resources.getNumberTaskManagers() == 0) {
                    ended.complete(
                        Optional.of(
                            new LockstepException(
                                "Flink's task manager has met a fatal error, which is in Flink's"
                                    + " log. Nothing is lost: run this again to resume.")));
                  } else if (!ended.isDone()) {
                    var unusedNext =
                        CompletableFuture.runAsync(this::watchTaskManager, EVERY_SECOND);
                  }
                });
  }

  /** A session's REST endpoint would run any job that a local user sent. This one takes none. */
  private static final class ClosedCluster extends MiniCluster {
    ClosedCluster(MiniClusterConfiguration configuration) {
      super(configuration);
    }

    @Override
    protected DispatcherResourceManagerComponentFactory
        createDispatcherResourceManagerComponentFactory() {
      return new DefaultDispatcherResourceManagerComponentFactory(
          DefaultDispatcherRunnerFactory.createSessionRunner(SessionDispatcherFactory.INSTANCE),
          StandaloneResourceManagerFactory.getInstance(),
          ApplicationRestEndpointFactory.INSTANCE);
    }
  }
}

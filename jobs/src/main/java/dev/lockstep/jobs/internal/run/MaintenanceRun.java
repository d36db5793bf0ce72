package dev.lockstep.jobs.internal.run;

import dev.lockstep.jobs.internal.pipeline.JobDefaults;
import dev.lockstep.jobs.internal.pipeline.MaintenanceJob;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The maintenance job on an embedded Flink. */
public final class MaintenanceRun {
  private MaintenanceRun() {}

  /** Runs until told to stop. Any number may run at once. */
  public static void run(Options options, int parallelism, Path log, CompletableFuture<Void> stop)
      throws Exception {
    Logging.toFile(log);
    Configuration flink = EmbeddedFlink.configure(JobDefaults.ofAnyJob(), Map.of());
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink);
    job.setParallelism(parallelism);
    MaintenanceJob.addTo(job, options);
    try (ScratchFolder scratch = ScratchFolder.create();
        EmbeddedFlink running =
            EmbeddedFlink.start(job.getStreamGraph().getJobGraph(), scratch.addTo(flink))) {
      CompletableFuture<Optional<Throwable>> ended = running.ended();
      CompletableFuture.anyOf(ended, stop).join();
      Optional<Throwable> failure = ended.getNow(Optional.empty());
      if (failure.isPresent()) {
        throw new LockstepException(FailureText.of(failure.get()), failure.get());
      }
    }
  }
}

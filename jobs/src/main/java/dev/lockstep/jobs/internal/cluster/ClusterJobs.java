package dev.lockstep.jobs.internal.cluster;

import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.jobs.internal.pipeline.JobDefaults;
import dev.lockstep.jobs.internal.pipeline.MaintenanceJob;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineCheck;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.jobs.internal.pipeline.ReloadOptions;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.source.internal.load.Reload;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import picocli.CommandLine;

/**
 * Builds a job on its job manager. Flink does that again after each failover and upgrade, so
 * nothing here may mind that the job is already under way.
 */
@CommandLine.Command(
    name = "lockstep-jobs.jar",
    subcommands = {ClusterJobs.Run.class, ClusterJobs.Maintain.class, ClusterJobs.Script.class})
public final class ClusterJobs {
  private static final String USAGE =
      "The job's arguments are 'run PIPELINE.yaml', 'maintain PIPELINE.yaml' or 'sql SCRIPT.sql'.";

  private ClusterJobs() {}

  public static void submit(String[] arguments) throws Exception {
    CommandLine.ParseResult chosen;
    try {
      chosen =
          new CommandLine(new ClusterJobs())
              .setExpandAtFiles(false)
              .parseArgs(arguments)
              .subcommand();
    } catch (CommandLine.ParameterException e) {
      throw new LockstepException(e.getMessage() + ". " + USAGE, e);
    }
    if (chosen == null) {
      throw new LockstepException(USAGE);
    }
    ((Job) chosen.commandSpec().userObject()).submit();
  }

  private interface Job {
    void submit() throws Exception;
  }

  private abstract static class FromPipelineFile implements Job {
    @CommandLine.Parameters(paramLabel = "PIPELINE.yaml")
    Path file;

    @CommandLine.Option(names = "-o")
    Map<String, String> options = new LinkedHashMap<>();

    /** The cluster's environment, with the defaults that its own settings leave open. */
    static StreamExecutionEnvironment environment(Configuration defaults) {
      StreamExecutionEnvironment job = StreamExecutionEnvironment.getExecutionEnvironment();
      job.getConfiguration().toMap().keySet().forEach(defaults::removeKey);
      job.configure(defaults);
      return job;
    }
  }

  @CommandLine.Command(name = "run")
  static final class Run extends FromPipelineFile {
    @CommandLine.Mixin ReloadOptions reloading;

    @Override
    public void submit() throws Exception {
      Pipeline pipeline = PipelineFile.open(file).pipeline(options);
      Reload reload = reloading.reload();
      if (pipeline.source().startup().ends()) {
        throw new LockstepException(
            "On a cluster, nothing would clear up after 'scan.startup.mode: snapshot'. Run that"
                + " pipeline with 'lockstep run'.");
      }
      try (Timeline timeline = Timeline.create(SinkOptions.openStorage(pipeline.sink()))) {
        PipelineCheck check = new PipelineCheck(pipeline, reload, timeline.latest());
        // A job that is under way waits for a database that is down, and so must its failover.
        if (!check.resumes() || !reload.tables().isEmpty()) {
          check.run(/* everyTable= */ false);
        }
      }
      StreamExecutionEnvironment job = environment(JobDefaults.ofPipeline());
      pipeline.addTo(job, reload);
      job.executeAsync(pipeline.name());
    }
  }

  @CommandLine.Command(name = "maintain")
  static final class Maintain extends FromPipelineFile {
    @Override
    public void submit() throws Exception {
      Options sink = PipelineFile.open(file).sink(options);
      Timeline.create(SinkOptions.openStorage(sink)).close();
      StreamExecutionEnvironment job = environment(JobDefaults.ofAnyJob());
      MaintenanceJob.addTo(job, sink);
      job.executeAsync("Lockstep maintenance");
    }
  }

  @CommandLine.Command(name = "sql")
  static final class Script implements Job {
    @CommandLine.Parameters(paramLabel = "SCRIPT.sql")
    Path file;

    /** For a script that is deployed together with the pipeline whose tables it reads. */
    @CommandLine.Option(names = "--wait-for-tables")
    boolean waits;

    @Override
    public void submit() throws InterruptedException {
      FlinkScript script = FlinkScript.read(file, System.getenv());
      if (waits) {
        ScriptJob.submitOnceTablesExist(script);
      } else {
        ScriptJob.submit(script);
      }
    }
  }
}

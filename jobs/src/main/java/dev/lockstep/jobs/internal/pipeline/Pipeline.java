package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.jobs.internal.source.DatabaseSource;
import dev.lockstep.jobs.internal.source.Reload;
import dev.lockstep.jobs.internal.source.SourceSettings;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.internal.config.Options;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A pipeline file that was found valid.
 *
 * @param sink the sink's options, the writer's name among them
 */
public record Pipeline(String name, int parallelism, SourceSettings source, Options sink) {
  public String warehouse() {
    return sink.get(SinkOptions.WAREHOUSE);
  }

  public String writerName() {
    return sink.get(SinkOptions.WRITER_NAME);
  }

  /** Adds the pipeline's operators to a job. */
  public void addTo(StreamExecutionEnvironment job, Reload reload) {
    job.setParallelism(parallelism);
    DatabaseSource.addTo(job, source, reload, sink);
  }
}

package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.jobs.internal.source.PostgresSource;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.LockstepSink;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.internal.config.Options;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A pipeline file that was found valid.
 *
 * @param sink the sink's options, the writer's name among them
 */
public record Pipeline(String name, int parallelism, PostgresSettings source, Options sink) {
  public String warehouse() {
    return sink.get(SinkOptions.WAREHOUSE);
  }

  public String writerName() {
    return sink.get(SinkOptions.WRITER_NAME);
  }

  /** Adds the pipeline's operators to a job. A reload replaces the tables; a first load joins. */
  public void addTo(StreamExecutionEnvironment job, boolean reload) {
    job.setParallelism(parallelism);
    LockstepSink.builder()
        .options(sink.asMap())
        .attachTo(
            job.fromSource(
                    new PostgresSource(source, reload),
                    WatermarkStrategy.noWatermarks(),
                    "PostgreSQL",
                    TypeInformation.of(Change.class))
                .uid("source"));
  }
}

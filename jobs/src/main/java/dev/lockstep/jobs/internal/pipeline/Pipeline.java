package dev.lockstep.jobs.internal.pipeline;

import dev.lockstep.jobs.internal.database.Listing;
import dev.lockstep.jobs.internal.source.DatabaseSource;
import dev.lockstep.jobs.internal.source.Reload;
import dev.lockstep.jobs.internal.source.SourceSettings;
import dev.lockstep.sink.internal.SinkOptions;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.config.Spelling;
import java.io.IOException;
import java.util.List;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline file that was found valid.
 *
 * @param parallelism absent if Flink's own setting decides
 * @param sink the sink's options, the writer's name among them
 */
public record Pipeline(
    String name, @Nullable Integer parallelism, SourceSettings source, Options sink) {
  public String warehouse() {
    return sink.get(SinkOptions.WAREHOUSE);
  }

  public String writerName() {
    return sink.get(SinkOptions.WRITER_NAME);
  }

  /** Checks the source and what is to be loaded again, and returns the tables. Changes nothing. */
  public List<Listing> check(Reload reload, boolean resumes) throws IOException {
    List<Listing> tables =
        source.database().server().with(connection -> source.check(connection, resumes));
    List<String> names = tables.stream().map(table -> table.name().toString()).toList();
    for (TableName table : reload.tables()) {
      if (!source.selection().selects(table)
          || (!names.contains(table.toString()) && source.schemaChanges().followsAll())) {
        throw new LockstepException(
            "%s is no source table of this pipeline. %s"
                .formatted(table, Spelling.suggest(table.toString(), names)));
      }
    }
    return tables;
  }

  /** Adds the pipeline's operators to a job. */
  public void addTo(StreamExecutionEnvironment job, Reload reload) {
    if (parallelism != null) {
      job.setParallelism(parallelism);
    }
    DatabaseSource.addTo(job, source, reload, sink);
  }
}

package dev.lockstep.jobs.internal.source;

import dev.lockstep.jobs.internal.postgres.PostgresSettings;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.internal.wire.JsonStateSerializer;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Reads PostgreSQL tables so that every checkpoint shows a state that the database had.
 *
 * <ol>
 *   <li>A position in the log is fixed, and the lake tables are put on hold.
 *   <li>All subtasks copy ranges of rows. The ranges are read at different times, and do not agree.
 *   <li>One subtask replays the log from that position, by upsert, which mends every row that has
 *       changed since. Past the time of the last copy it releases the tables, and goes on.
 * </ol>
 */
public final class PostgresSource implements Source<Change, Task, Plan> {
  private static final long serialVersionUID = 1L;

  private final PostgresSettings settings;

  private final boolean replaces;

  /** A first load joins what other writers have put in the tables, unless it {@code replaces}. */
  public PostgresSource(PostgresSettings settings, boolean replaces) {
    this.replaces = replaces;
    this.settings = settings;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Change, Task> createReader(SourceReaderContext context) {
    return new TaskReader(context, settings);
  }

  @Override
  public SplitEnumerator<Task, Plan> createEnumerator(SplitEnumeratorContext<Task> context) {
    return restoreEnumerator(context, Plan.fresh(replaces));
  }

  @Override
  public SplitEnumerator<Task, Plan> restoreEnumerator(
      SplitEnumeratorContext<Task> context, Plan plan) {
    return new Dispatcher(context, settings, plan);
  }

  @Override
  public SimpleVersionedSerializer<Task> getSplitSerializer() {
    return new JsonStateSerializer<>(Task.class);
  }

  @Override
  public SimpleVersionedSerializer<Plan> getEnumeratorCheckpointSerializer() {
    return new JsonStateSerializer<>(Plan.class);
  }
}

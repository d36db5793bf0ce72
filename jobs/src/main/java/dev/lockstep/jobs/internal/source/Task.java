package dev.lockstep.jobs.internal.source;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.jobs.internal.postgres.Chunk;
import dev.lockstep.jobs.internal.postgres.SourceTable;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/** A piece of work for one reader. Checkpoints hold it. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "task")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Task.Hold.class, name = "hold"),
  @JsonSubTypes.Type(value = Task.Copy.class, name = "copy"),
  @JsonSubTypes.Type(value = Task.Follow.class, name = "follow")
})
public sealed interface Task extends SourceSplit {
  @Override
  default String splitId() {
    return getClass().getSimpleName();
  }

  /** Put the tables on hold. */
  record Hold(List<SourceTable> tables, boolean replaces) implements Task {}

  /** Copy a range of rows. After a restore it starts over, which upserts make harmless. */
  record Copy(SourceTable table, Chunk range) implements Task {
    @Override
    public String splitId() {
      return "Copy " + table.oid() + " " + range.hashCode();
    }
  }

  /**
   * Follow the log, for ever.
   *
   * @param releaseAt the position from which the tables equal the source; absent once released
   */
  record Follow(List<SourceTable> tables, long position, @Nullable Long releaseAt)
      implements Task {}
}

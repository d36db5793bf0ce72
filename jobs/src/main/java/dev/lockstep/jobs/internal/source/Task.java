package dev.lockstep.jobs.internal.source;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.lockstep.jobs.internal.database.Chunk;
import dev.lockstep.jobs.internal.database.Recipe;
import dev.lockstep.jobs.internal.database.SourceTable;
import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.schema.TableLayout;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/** A piece of work for one reader. Checkpoints hold it. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "task")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Task.Copy.class, name = "copy"),
  @JsonSubTypes.Type(value = Task.Follow.class, name = "follow")
})
sealed interface Task extends SourceSplit {
  /** A table, and the layouts that its rows go to. */
  record Load(SourceTable table, Recipe recipe, List<TableLayout> lakes) {
    /** False once the pipeline file has changed for it. The follower then loads it again. */
    boolean isWanted(SourceSettings settings) {
      return settings.selection().stillHas(table.name(), recipe);
    }
  }

  /** Copy a range of rows. After a restore it starts over, which upserts make harmless. */
  record Copy(Load load, Chunk range) implements Task {
    @Override
    public String splitId() {
      return "Copy " + load.table.name() + " " + range.hashCode();
    }
  }

  /**
   * Follow the log, for ever.
   *
   * @param position absent until the first round has begun
   * @param written every lake table that the pipeline has loaded
   * @param selection the patterns that it last ran with
   * @param reload the id of the last request that it has taken up
   */
  record Follow(
      @Nullable String position,
      List<Feed.State> feeds,
      Round round,
      Curtain.State curtain,
      List<TableName> written,
      String selection,
      String reload)
      implements Task {

    static final Follow FRESH =
        new Follow(null, List.of(), Round.NONE, Curtain.State.OPEN, List.of(), "", "");

    @Override
    public String splitId() {
      return "Follow";
    }
  }
}

package dev.lockstep.source.internal.load;

import dev.lockstep.table.TableDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the lake has under a name.
 *
 * @param own its columns as the pipeline has last written them
 * @param shown absent if readers see no such table
 * @param held whether the pipeline has a hold on it
 * @param others what other pipelines have stored with it
 */
public record LakeTable(
    @Nullable TableDefinition own,
    @Nullable TableDefinition shown,
    boolean held,
    List<String> others) {
  /** Its own columns, or else those that readers see. */
  @Nullable TableDefinition written() {
    return own != null ? own : shown;
  }
}

package dev.lockstep.jobs.internal.source;

import dev.lockstep.table.TableName;
import dev.lockstep.table.internal.storage.RandomIds;
import java.io.Serializable;
import java.util.List;

/**
 * What the user has asked to be loaded again.
 *
 * @param all whether the pipeline starts afresh, and replaces its tables
 * @param id tells this request from earlier ones, so that a failover does not repeat it
 */
public record Reload(boolean all, List<TableName> tables, String id) implements Serializable {
  public static Reload of(boolean all, List<TableName> tables) {
    return new Reload(all, List.copyOf(tables), RandomIds.next());
  }
}

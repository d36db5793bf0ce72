package dev.lockstep.source.internal.load;

import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.transform.Replica;
import dev.lockstep.source.internal.transform.Shard;
import dev.lockstep.table.Filter;
import dev.lockstep.table.RowReader;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The work that is done on the source for the {@link LoadMachine}, and its results. */
public final class Work {
  private Work() {}

  /**
   * Make ready to load some tables.
   *
   * @param first whether the pipeline has no position in the log, and so wants every table
   */
  public record Prepare(Set<TableName> tables, boolean first) {}

  /**
   * A table that is in neither map is not in the source.
   *
   * @param start see {@link Session#prepare}
   * @param problems why a table cannot be followed, with the cure
   */
  public record Prepared(
      Prepare work, String start, Map<TableName, Ready> ready, Map<TableName, String> problems) {}

  /** A table that can be loaded, and roughly how much of it one lake partition has. */
  public record Ready(SourceTable table, Session.Size size, long partitionBytes) {}

  /** Take a {@linkplain Session#mark mark}, and then see whether some tables are as described. */
  public record Verify(List<SourceTable> tables) {}

  public record Verified(String mark, Set<TableName> changed) {}

  /**
   * Copy some of a table's rows.
   *
   * @param shards for those of its targets that are aliases
   * @param through absent if the reader is to cut the range itself
   * @param oneState whether it is the table's only range, whose state must be told
   * @param visible the position up to which the copy must see the log's transactions
   */
  public record Range(
      long id,
      Replica replica,
      List<Shard> shards,
      List<String> after,
      @Nullable List<String> through,
      boolean oneState,
      String visible) {}

  /** What a {@link Task} may read. */
  public interface Means {
    /** The same session for all of the task. */
    Session source() throws IOException;

    /** A lake table as the pipeline has it in the latest commit, with what is on hold. */
    RowReader lake(TableName table, List<String> columns, List<Filter> filters) throws IOException;

    /** All columns of the same table as readers see it; null if they see none. */
    @Nullable RowReader shown(TableName table, List<Filter> filters) throws IOException;
  }

  /** Long work for another thread. It leaves its results in the {@link Store}. */
  public interface Task {
    void run(Means means) throws IOException;
  }
}

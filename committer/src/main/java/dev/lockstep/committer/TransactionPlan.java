package dev.lockstep.committer;

import dev.lockstep.table.TableName;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** How a transaction tells conflicts, and which tables it will use. Immutable. */
public final class TransactionPlan {
  private final boolean byRow;
  private final List<TableName> tables;

  private TransactionPlan(boolean byRow, List<TableName> tables) {
    this.byRow = byRow;
    this.tables = tables;
  }

  /**
   * Conflicts with changes to keys that it read or wrote, and with new rows that a scan would find.
   */
  public static TransactionPlan byRow() {
    return new TransactionPlan(true, List.of());
  }

  /** Conflicts with any change to a table that it read or wrote. */
  public static TransactionPlan byTable() {
    return new TransactionPlan(false, List.of());
  }

  /**
   * Names its tables as {@code database.table}. In pessimistic mode it then waits for their locks
   * before it reads, and so cannot deadlock on them.
   */
  public TransactionPlan declaring(String... names) {
    return new TransactionPlan(
        byRow, Stream.concat(tables.stream(), Arrays.stream(names).map(TableName::parse)).toList());
  }

  public boolean isByRow() {
    return byRow;
  }

  public List<TableName> declaredTables() {
    return tables;
  }
}

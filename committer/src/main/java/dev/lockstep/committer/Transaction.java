package dev.lockstep.committer;

import dev.lockstep.table.Filter;
import java.io.IOException;
import java.util.Optional;
import org.apache.flink.table.data.RowData;

/**
 * Reads and writes of any number of tables, which take effect together or not at all. It reads one
 * snapshot and its own writes, and is serializable. One thread uses it at a time. Only Lockstep
 * implements it.
 *
 * <p>In pessimistic mode, the first use of a table that was not declared waits for its lock and
 * moves the snapshot up. That may throw {@link LockTimeoutException} or {@link ConflictException},
 * and the transaction is then rolled back.
 */
public interface Transaction extends AutoCloseable {
  /** A table to scan, named {@code database.table}. A scan sees the writes made before it opens. */
  Table table(String name) throws IOException;

  /** The row with a key, which is given in plain values as for a {@link Filter}. */
  Optional<RowData> get(String table, Object... key) throws IOException;

  /**
   * Writes a copy of a row in the table's layout. On a keyed table INSERT and UPDATE_AFTER upsert,
   * and DELETE and UPDATE_BEFORE delete.
   */
  void write(String table, RowData row) throws IOException;

  /**
   * Ends the transaction, and returns the commit that holds it. If it wrote nothing, that is the
   * commit that it read. After any exception but the second below, it has been rolled back.
   *
   * @throws ConflictException if another commit got in its way
   * @throws OutcomeUnknownException if it may have committed
   */
  long commit() throws IOException;

  /** Discards its writes and frees its locks, unless it has ended. */
  void rollback();

  @Override
  default void close() {
    rollback();
  }
}

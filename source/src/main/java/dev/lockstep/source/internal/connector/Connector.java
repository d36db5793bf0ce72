package dev.lockstep.source.internal.connector;

import dev.lockstep.table.LockstepException;
import dev.lockstep.table.TableName;
import java.io.IOException;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * One source. A position is text in its own notation. A row is an array of cells, one for each
 * column of its {@link SourceTable}, and a value has the same cell in a table as in the log.
 *
 * <p>An {@link IOException} may pass, and a {@link LockstepException} will not. Both have advice.
 */
public interface Connector {
  /** Where the source is, for messages. Holds no secret. */
  String address();

  Session connect() throws IOException;

  /**
   * Whether it has a {@link TableCopier}. If not, its log {@linkplain LogEvent.Described describes}
   * each table and brings all its rows.
   */
  default boolean copies() {
    return true;
  }

  /** How a user has a table loaded again, to end a sentence. */
  default String howToReload(TableName table) {
    return Remedies.reload(table);
  }

  /**
   * Starts with the first transaction after a position.
   *
   * @param witness the {@link LogReader#witness} that came with the position, if one did
   * @param store for what must wait, and may be larger than the heap
   * @throws LockstepException if the server's history is not the one that was read
   */
  LogReader follow(
      String position, @Nullable String witness, Subscriptions subscriptions, Store store)
      throws IOException;

  /**
   * Where a new pipeline begins that copies nothing, given the position that its source was
   * prepared at.
   */
  default String startPosition(String prepared) {
    return prepared;
  }

  /** Whether all transactions up to {@code wanted} are at or before a position. */
  boolean hasReached(String position, String wanted);

  /** Whether all rows that were read between two descriptions of a table mean the same. */
  boolean isUnchanged(SourceTable then, SourceTable now);

  /** The parser of a column's cells, for its own lake type or another. */
  TextValues.Parser parser(SourceTable.Column column, LogicalType type);

  /** The same for a column of the lake's key, where a value that does not fit cannot be rescued. */
  default TextValues.Parser keyParser(SourceTable.Column column, LogicalType type) {
    return parser(column, type);
  }
}

package dev.lockstep.jobs.internal.database;

import dev.lockstep.table.TableName;
import java.io.IOException;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * One kind of database. A position is text in its own notation. A row is an array of cells, one for
 * each column of its {@link SourceTable}, and a value has the same cell in a table as in the log.
 */
public interface SourceDatabase extends Serializable {
  /** The selected tables as they are from a position on. */
  record Start(List<Listing> tables, String position) {}

  /** By the server's estimate. */
  record Size(long rows, long bytes) {}

  /** Rows as they stream in. Closing their connection ends that. */
  interface Rows {
    /** Null after the last. */
    byte @Nullable [] @Nullable [] next() throws SQLException;
  }

  Server server();

  /** The tables that the pipeline selects, in name order. */
  List<Listing> tables(Connection connection) throws SQLException;

  /** The names of some tables, selected or not, as a pattern would spell them. */
  List<String> examples(Connection connection) throws SQLException;

  /** All that the server and the user lack, each with its cure. Changes nothing. */
  List<String> check(Connection connection, List<Listing> tables) throws SQLException, IOException;

  Size size(Connection connection, SourceTable table) throws SQLException;

  /**
   * Makes ready to load some tables. Each of their transactions is then visible to reads that begin
   * afterwards, or in the log from the start on, or both. It may take long.
   *
   * @param reached how far the pipeline has read the log; null if it is new
   */
  Start begin(Connection connection, Set<TableName> tables, @Nullable String reached)
      throws SQLException, IOException;

  /** A position past every commit that is visible, which the log will reach even if it is idle. */
  String mark(Connection connection) throws SQLException;

  /** Whether all rows that were read between two descriptions of a table mean the same. */
  boolean isUnchanged(SourceTable then, SourceTable now);

  /** The next so many keys. It is open-ended if the table has no more, or cannot be cut. */
  Chunk nextChunk(Connection connection, SourceTable table, List<String> after, int rows)
      throws SQLException;

  /** Reads the columns at some positions, and leaves the other cells null. */
  Rows read(Connection connection, SourceTable table, int[] positions, Chunk range)
      throws SQLException;

  /**
   * Makes the connection's reads of a table see one state.
   *
   * @return the transactions in that state, for {@link ChangeLog#isWithin}
   */
  String freeze(Connection connection, SourceTable table) throws SQLException;

  /** The parser of a column's cells, for its own lake type or another. */
  TextValues.Parser parser(SourceTable.Column column, LogicalType type);

  /** Starts with the first transaction after a position. */
  ChangeLog follow(String position, Subscriber subscriber) throws SQLException, IOException;

  /** Removes what the pipeline has made on the server. */
  void retire(Connection connection) throws SQLException, IOException;

  /** Whether a failure to read a table comes from DDL, which the table's load will notice. */
  default boolean hasChanged(SourceTable table) throws IOException {
    return server().with(this::tables).stream()
        .noneMatch(now -> now.name().equals(table.name()) && isUnchanged(table, now.table()));
  }
}

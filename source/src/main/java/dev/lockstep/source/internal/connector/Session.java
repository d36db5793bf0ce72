package dev.lockstep.source.internal.connector;

import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** One connection to a source, which lists, checks and reads its tables. For one thread. */
public interface Session extends AutoCloseable {

  /**
   * Some tables as they are from a position on.
   *
   * @param obstacles for each one that the source cannot send or hides from us, why, with the cure
   */
  record Start(List<CatalogTable> tables, Map<TableName, String> obstacles, String position) {}

  /** By the server's estimate. */
  record Size(long rows, long bytes) {
    public static final Size NONE = new Size(0, 0);
  }

  /** Rows as they stream in. */
  interface Rows {
    /** Null after the last. */
    byte @Nullable [] @Nullable [] next() throws IOException;
  }

  /** Rows in Flink's internal form. */
  interface PlainRows {
    /** Null after the last. A value that its type cannot hold is a {@link String} of its text. */
    @Nullable Object @Nullable [] next() throws IOException;
  }

  /** Some of the tables that the pipeline selects, in name order. */
  List<CatalogTable> tables(Predicate<TableName> chosen) throws IOException;

  /** The names of some tables, selected or not, as a pattern would spell them. */
  List<String> examples() throws IOException;

  /**
   * All that the server and the user lack in order to follow some tables, each with its cure.
   * Changes nothing.
   */
  List<String> check(List<CatalogTable> tables) throws IOException;

  /** The part of {@link #check} that concerns single tables, by table. */
  Map<TableName, String> obstacles(List<CatalogTable> tables) throws IOException;

  /** The statements that a run would execute on the server for some tables. */
  List<String> changes(List<CatalogTable> tables) throws IOException;

  /** Refuses a position from which the log cannot be read. */
  void requireLogFrom(String position) throws IOException;

  Map<TableName, Size> sizes(List<SourceTable> tables) throws IOException;

  /**
   * Makes ready to load some tables. Each of their transactions is then visible to reads that begin
   * afterwards, or in the log from the start on, or both. It may take long.
   *
   * @param first whether the pipeline has no position in the log yet
   */
  Start prepare(Set<TableName> tables, boolean first) throws IOException;

  /** A position past every commit that is visible, which the log will reach even if it is idle. */
  String mark() throws IOException;

  /** Returns once reads see the transactions that a log reader has passed on up to a position. */
  void awaitVisible(String position) throws IOException;

  /** The next so many keys. It is open-ended if the table has no more, or cannot be cut. */
  Chunk nextChunk(SourceTable table, List<String> after, int rows) throws IOException;

  /**
   * Makes the next {@link #read} of a table see one state.
   *
   * @return the transactions in that state, for {@link LogEvent.Begin}
   */
  String freeze(SourceTable table) throws IOException;

  /** Reads the columns at some positions, and leaves the other cells null. */
  Rows read(SourceTable table, int[] positions, Chunk range) throws IOException;

  /** A faster {@link #read} with the same values, if the source has one. */
  default Optional<EncodedRows> readEncoded(
      SourceTable table, List<EncodedRows.Target> columns, Chunk range) throws IOException {
    return Optional.empty();
  }

  /**
   * Reads the row that has another's key now, or null. It gives up soon on a table that is locked.
   * Only for a source whose updates omit values.
   */
  byte @Nullable [] @Nullable [] find(SourceTable table, int[] positions, byte[] @Nullable [] row)
      throws IOException;

  /** For a source whose log reports {@link Scope}s. */
  Region region(SourceTable table, List<Scope> scopes) throws IOException;

  /** Bytes that are equal for the texts that a {@link ForeignKey}'s collation takes for equal. */
  default byte[] collate(String collation, String text) throws IOException {
    throw new UnsupportedOperationException(collation);
  }

  /**
   * Reads a table as any client would, with none of the parsers that fill the lake.
   *
   * @param rows has the columns to read, and their types
   */
  PlainRows readPlainly(SourceTable table, RowType rows) throws IOException;

  /** Undoes what the pipeline has done on the server, and returns the statements. */
  List<String> retire() throws IOException;

  /** From any thread. It breaks off a call that is under way. */
  @Override
  void close();
}

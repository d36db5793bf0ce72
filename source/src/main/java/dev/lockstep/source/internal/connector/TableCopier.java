package dev.lockstep.source.internal.connector;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Reads the rows that a source has now, on the connection of a {@link Session}. */
public interface TableCopier {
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
}

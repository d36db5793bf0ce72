package dev.lockstep.source.internal.connector;

import dev.lockstep.table.TableName;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** One connection to a source, which lists and checks its tables. For one thread. */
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

  /** It shares this connection. Only for a source that {@linkplain Connector#copies copies}. */
  TableCopier copier();

  /** Undoes what the pipeline has done on the server, and returns the statements. */
  List<String> retire() throws IOException;

  /** From any thread. It breaks off a call that is under way. */
  @Override
  void close();
}

package dev.lockstep.source.internal.connector;

import dev.lockstep.table.TableName;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a {@link LogReader} reports. A transaction ends with the poll that began it. */
public sealed interface LogEvent {

  /**
   * A transaction begins.
   *
   * @param isWithin whether it is before a position, or part of a {@linkplain TableCopier#freeze
   *     frozen} state
   * @param micros when it committed, in microseconds since 1970
   * @param id its name in the source
   */
  record Begin(Predicate<String> isWithin, long micros, Supplier<@Nullable String> id)
      implements LogEvent {
    /** For changes whose transaction is not known. */
    public static Begin at(long micros) {
      return new Begin(position -> false, micros, () -> null);
    }
  }

  /** A selected table exists. This may be said any number of times. */
  record Found(TableName table) implements LogEvent {}

  /**
   * A source that cannot copy is about to pass on a table's rows. This is the only event of its
   * poll.
   *
   * @param whole whether they are all its rows, which replace those that the lake has
   */
  record Described(SourceTable table, boolean whole, Session.Size size) implements LogEvent {}

  /** A source that cannot copy lacks some of a table's changes. The cause follows its name. */
  record Lapsed(TableName table, String cause) implements LogEvent {}

  /**
   * The next poll needs all changes so far to be in the lake. This is the only event of its poll.
   */
  record NeedsLake() implements LogEvent {}

  /** An event of a table that has a {@link Subscription}. */
  sealed interface OfTable extends LogEvent {
    TableName table();
  }

  record Insert(TableName table, byte[] @Nullable [] row) implements OfTable {}

  /**
   * A row has changed.
   *
   * @param before null if the key is the same, unless the table logs whole rows
   * @param omitted the positions of values that are the same as before, and in neither row
   */
  record Update(
      TableName table,
      byte @Nullable [] @Nullable [] before,
      byte[] @Nullable [] after,
      @Nullable BitSet omitted)
      implements OfTable {}

  /**
   * A row has got another key, and the log has left some of its values out. They are those that
   * {@code origin}'s key had at the last {@link NeedsLake}.
   */
  record Moved(TableName table, byte[] @Nullable [] origin, byte[] @Nullable [] row, BitSet omitted)
      implements OfTable {}

  record Delete(TableName table, byte[] @Nullable [] row) implements OfTable {}

  record Truncated(TableName table) implements OfTable {}

  /**
   * The table has a new description, under which its rows have the values that they had.
   *
   * @param initial by number, the cell that an added column has in them, unless that is null
   */
  record Altered(TableName table, SourceTable next, Map<Integer, byte[]> initial)
      implements OfTable {}

  record Dropped(TableName table) implements OfTable {}

  /** Its definition has changed somewhere between here and the log's present end. */
  record Unsettled(TableName table) implements OfTable {}

  /** Its rows have changed in a way that the log does not show. The reason follows its name. */
  record NeedsReload(TableName table, String reason) implements OfTable {}

  /** The same for some of its rows. */
  record NeedsScope(TableName table, Scope scope) implements OfTable {}

  /**
   * A row has changed that one of the table's {@linkplain CatalogFingerprint#foreignKeys foreign
   * keys} refers to. It comes after that row's own event.
   *
   * @param before the referenced cells, as the child's columns; empty if the child is another table
   * @param after null if the row was deleted
   */
  record ParentChanged(
      TableName table,
      ForeignKey key,
      byte[] @Nullable [] before,
      byte @Nullable [] @Nullable [] after)
      implements OfTable {}
}

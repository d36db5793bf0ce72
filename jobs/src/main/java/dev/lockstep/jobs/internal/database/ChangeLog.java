package dev.lockstep.jobs.internal.database;

import java.io.IOException;
import java.sql.SQLException;

/** A database's committed transactions, in order. It tells its {@link Subscriber} of them. */
public interface ChangeLog extends AutoCloseable {
  /** Passes on one whole transaction if one has begun to arrive. Returns whether it did. */
  boolean poll() throws SQLException, IOException, InterruptedException;

  /** All transactions up to here have been passed on, and no other. */
  String position();

  /** When the last of them committed, in milliseconds since 1970. */
  long time();

  boolean hasReached(String position);

  /** Whether the transaction being passed on is before a position, or part of a frozen state. */
  boolean isWithin(String seen);

  /** Lets the server forget the log before a position. */
  void confirm(String position) throws SQLException;

  @Override
  void close() throws SQLException, IOException;
}

package dev.lockstep.source.internal.connector;

import java.io.IOException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A source's committed transactions, in order. It reports them through its {@link Subscriptions}.
 */
public interface LogReader extends AutoCloseable {

  /** Passes on whole transactions, if one has begun to arrive. Returns whether it did. */
  boolean poll() throws IOException, InterruptedException;

  /** All transactions up to here have been passed on, and no other. */
  String position();

  /** What tells the history up to {@link #position} from any other that has that position. */
  String witness();

  /** No transaction is left that committed before this time, in milliseconds since 1970. */
  long time();

  /** Lets the server forget the log before a position. */
  void confirm(String position) throws IOException;

  /** How much log the server is keeping for this pipeline alone, if it keeps any. */
  OptionalLong retainedBytes();

  /** What keeps it from going on, if anything has for a while: the cause, and then the cure. */
  default @Nullable String stall() {
    return null;
  }

  @Override
  void close();
}

package dev.lockstep.kafka.internal;

import dev.lockstep.source.internal.connector.LogEvent;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.table.TableName;
import org.jspecify.annotations.Nullable;

/**
 * Takes what a {@link Sequencer} passes on. Most methods stand for the {@link LogEvent} of their
 * name.
 */
interface Outlet {
  void begin(@Nullable String transaction, long micros);

  void change(Event.Change change);

  /** See {@link LogEvent.Moved}. */
  void move(Event.Change change, byte[] @Nullable [] origin);

  void describe(Layout layout, boolean whole, Session.Size size);

  void lapse(TableName table, String cause);

  void needLake();

  /** Whether it has taken enough for one poll. */
  boolean isFull();

  /** Ends a poll, between two transactions. See {@link LogReader#time}. */
  void pause(String position, long millis);
}

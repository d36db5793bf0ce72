package dev.lockstep.source.internal.connector;

import java.util.BitSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One table as a log reader follows it. Each method reports the {@link LogEvent} of its name. Rows
 * and DDL from the log are only for transactions that it {@link #takes}.
 */
public final class Subscription {
  private final Subscriptions owner;
  private final @Nullable String after;
  private SourceTable table;
  private boolean ended;

  Subscription(Subscriptions owner, SourceTable table, @Nullable String after) {
    this.owner = owner;
    this.table = table;
    this.after = after;
  }

  public SourceTable table() {
    return table;
  }

  /** The position from which its first description holds, unless the log had got there. */
  public @Nullable String after() {
    return after;
  }

  /** Whether the current transaction is news to it. */
  public boolean takes() {
    return !ended && (after == null || !owner.isWithin(after));
  }

  public void insert(byte[] @Nullable [] row) {
    emit(new LogEvent.Insert(table.name(), row));
  }

  public void update(
      byte @Nullable [] @Nullable [] before, byte[] @Nullable [] row, @Nullable BitSet omitted) {
    emit(new LogEvent.Update(table.name(), before, row, omitted));
  }

  public void move(byte[] @Nullable [] origin, byte[] @Nullable [] row, BitSet omitted) {
    emit(new LogEvent.Moved(table.name(), origin, row, omitted));
  }

  public void delete(byte[] @Nullable [] row) {
    emit(new LogEvent.Delete(table.name(), row));
  }

  public void truncate() {
    emit(new LogEvent.Truncated(table.name()));
  }

  public void alter(SourceTable next, Map<Integer, byte[]> initial) {
    table = next;
    owner.changed();
    emit(new LogEvent.Altered(table.name(), next, initial));
  }

  public void drop() {
    emit(new LogEvent.Dropped(table.name()));
  }

  public void unsettle() {
    emit(new LogEvent.Unsettled(table.name()));
  }

  public void reload(String reason) {
    emit(new LogEvent.NeedsReload(table.name(), reason));
  }

  public void reload(Scope scope) {
    emit(new LogEvent.NeedsScope(table.name(), scope));
  }

  public void parentChanged(
      ForeignKey key, byte[] @Nullable [] before, byte @Nullable [] @Nullable [] changed) {
    emit(new LogEvent.ParentChanged(table.name(), key, before, changed));
  }

  void end() {
    ended = true;
  }

  private void emit(LogEvent event) {
    if (!ended) {
      owner.emit(event);
    }
  }
}

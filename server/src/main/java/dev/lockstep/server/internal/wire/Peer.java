package dev.lockstep.server.internal.wire;

import dev.lockstep.server.internal.dialect.ClientSession;
import dev.lockstep.sql.internal.value.SqlError;

/**
 * A client that has logged in: its rights, its share of memory, and whether it has asked to cancel.
 */
final class Peer implements ClientSession.Client {
  private final Login login;
  private final Replies replies;
  private final SharedMemory.Share memory;
  private volatile boolean cancelled;

  Peer(Login login, Replies replies, SharedMemory.Share memory) {
    this.login = login;
    this.replies = replies;
    this.memory = memory;
  }

  @Override
  public String user() {
    return login.user();
  }

  @Override
  public boolean mayWrite() {
    return login.mayWrite();
  }

  @Override
  public void check() {
    replies.link().requireOpen();
    if (cancelled) {
      throw new SqlError(SqlError.CANCELLED, "The statement was cancelled.");
    }
  }

  @Override
  public void reserve(long bytes) {
    memory.reserve(bytes);
  }

  @Override
  public void warn(String message) {
    replies.warning(message);
  }

  /** For any thread. */
  void cancel() {
    cancelled = true;
  }

  /** A request to cancel that came before the statement was for an earlier one. */
  void startStatement() {
    cancelled = false;
  }

  void releaseMemory() {
    memory.close();
  }
}

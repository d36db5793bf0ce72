package dev.lockstep.server.internal.dialect;

import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.text.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement of a client: Lockstep's SQL, or one of those with which PostgreSQL's clients manage
 * their session.
 */
public sealed interface Order {
  /** Lockstep's SQL, with the words that name its kind in a reply. */
  record Sql(Command command, List<@Nullable Object> parameters, String tag) implements Order {
    Session.Call call() {
      return new Session.Call(command, List.of(parameters));
    }
  }

  /**
   * BEGIN or, unless it {@code starts} one, SET TRANSACTION. Every isolation level is served as
   * serializable.
   */
  record Begin(boolean starts, boolean readOnly) implements Order {}

  /** COMMIT or ROLLBACK. */
  record End(boolean commits) implements Order {}

  /** SAVEPOINT. */
  record Savepoint(String name) implements Order {}

  /** RELEASE, or ROLLBACK TO. */
  record Return(String savepoint, boolean rollsBack) implements Order {}

  /** Without a value, it is a RESET. */
  record Set(String name, @Nullable String value) implements Order {}

  /** SHOW of a setting. */
  record Show(String name) implements Order {}

  /** Without a name, it frees all prepared statements. */
  record Deallocate(@Nullable String name) implements Order {}

  /** A piece of an atomic block, which waits for the rest. */
  record Queued() implements Order {}
}

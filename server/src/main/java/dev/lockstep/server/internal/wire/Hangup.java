package dev.lockstep.server.internal.wire;

import dev.lockstep.sql.internal.value.SqlError;
import org.jspecify.annotations.Nullable;

/** Ends a connection. The client is told of the {@code reason}, if there is one. */
final class Hangup extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final @Nullable SqlError reason;

  /** For a client that has gone. */
  Hangup() {
    reason = null;
  }

  Hangup(String state, String message) {
    reason = new SqlError(state, message);
  }
}

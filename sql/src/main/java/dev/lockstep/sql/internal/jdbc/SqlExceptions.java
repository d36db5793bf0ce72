package dev.lockstep.sql.internal.jdbc;

import dev.lockstep.committer.LockTimeoutException;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import java.sql.BatchUpdateException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Turns failures into JDBC's, with their SQLSTATE and no wrapping text. */
final class SqlExceptions {
  /** Stops a statement that has run for longer than its query timeout. */
  static final class QueryTimeout extends LockstepException {
    private static final long serialVersionUID = 1L;

    QueryTimeout() {
      super("The statement has run past its query timeout.");
    }
  }

  private SqlExceptions() {}

  static <T extends @Nullable Object> T call(Callable<T> work) throws SQLException {
    try {
      return work.call();
    } catch (Exception e) {
      throw of(e);
    }
  }

  /** Unless the failure has counts of its own, nothing of the batch has taken effect. */
  static long[] inBatch(Callable<long[]> batch) throws SQLException {
    try {
      return batch.call();
    } catch (Exception e) {
      BatchUpdateException counted = ExceptionUtils.throwableOfType(e, BatchUpdateException.class);
      throw counted != null ? counted : ofBatch(e, new long[0]);
    }
  }

  static BatchUpdateException ofBatch(Exception failure, long[] done) {
    SQLException cause = of(failure);
    return new BatchUpdateException(cause.getMessage(), cause.getSQLState(), 0, done, cause);
  }

  static SQLException notSupported(String message) {
    return new SQLFeatureNotSupportedException(message, SqlError.NOT_SUPPORTED);
  }

  /** Avatica's own wrapping has the statement's text, which may hold a secret. */
  static SQLException of(Exception failure) {
    for (Throwable cause : ExceptionUtils.getThrowableList(failure)) {
      if (cause instanceof QueryTimeout) {
        return new SQLTimeoutException(cause.getMessage(), SqlError.CANCELLED, cause);
      }
      Optional<String> state = SqlError.stateOf(cause);
      if (state.isPresent()) {
        return cause instanceof LockTimeoutException
            ? new SQLTimeoutException(cause.getMessage(), state.get(), cause)
            : of(cause, state.get());
      }
    }
    return failure instanceof SQLException own ? own : of(failure, "XX000");
  }

  private static SQLException of(Throwable cause, String state) {
    String message = cause.getMessage();
    return switch (state.equals("40003") ? "" : state.substring(0, 2)) {
      case "40" -> new SQLTransactionRollbackException(message, state, cause);
      case "23" -> new SQLIntegrityConstraintViolationException(message, state, cause);
      case "22" -> new SQLDataException(message, state, cause);
      case "42" -> new SQLSyntaxErrorException(message, state, cause);
      case "0A" -> new SQLFeatureNotSupportedException(message, state, cause);
      default -> new SQLException(message, state, cause);
    };
  }
}

package dev.lockstep.sql.internal.value;

import dev.lockstep.committer.LockTimeoutException;
import dev.lockstep.committer.OutcomeUnknownException;
import dev.lockstep.table.LockstepException;
import java.io.IOException;
import java.util.Optional;

/** A statement's failure, with its SQLSTATE. */
public final class SqlError extends LockstepException {
  private static final long serialVersionUID = 1L;

  public static final String NOT_SUPPORTED = "0A000";
  public static final String TOO_MANY_ROWS = "21000";
  public static final String BAD_DATA = "22000";
  public static final String TOO_LONG = "22001";
  public static final String OUT_OF_RANGE = "22003";
  public static final String DIVISION_BY_ZERO = "22012";
  public static final String BAD_CAST = "22018";
  public static final String NULL_NOT_ALLOWED = "23502";
  public static final String DUPLICATE_KEY = "23505";
  public static final String CHECK_FAILED = "23514";
  public static final String TRANSACTION_STATE = "25000";
  public static final String CONFLICT = "40001";
  public static final String INVALID = "42000";
  public static final String FORBIDDEN = "42501";
  public static final String OUT_OF_MEMORY = "53200";
  public static final String LIMIT = "54000";
  public static final String CANCELLED = "57014";
  public static final String ASSERTION_FAILED = "P0004";

  private final String state;

  public SqlError(String state, String message) {
    super(message);
    this.state = state;
  }

  public static SqlError nestedTooDeeply() {
    return new SqlError(LIMIT, "The statement is nested too deeply. Simplify it.");
  }

  public static SqlError notSupported(String what) {
    return new SqlError(NOT_SUPPORTED, what + " is not supported.");
  }

  /**
   * The SQLSTATE of any failure that a session throws. Empty for one that is a fault of Lockstep's.
   */
  public static Optional<String> stateOf(Throwable failure) {
    if (failure instanceof SqlError error) {
      return Optional.of(error.state);
    }
    if (failure instanceof OutcomeUnknownException) {
      return Optional.of("40003");
    }
    if (failure instanceof LockTimeoutException) {
      return Optional.of("55P03");
    }
    if (failure instanceof LockstepException) {
      return Optional.of("HY000");
    }
    return failure instanceof IOException ? Optional.of("58030") : Optional.empty();
  }

  public String state() {
    return state;
  }

  /** The same failure, with a phrase before it that says where it was. */
  public SqlError in(String place) {
    return new SqlError(state, place + ": " + getMessage());
  }
}

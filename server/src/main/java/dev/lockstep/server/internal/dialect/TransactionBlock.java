package dev.lockstep.server.internal.dialect;

import com.google.common.collect.Lists;
import dev.lockstep.sql.internal.Result;
import dev.lockstep.sql.internal.Session;
import dev.lockstep.sql.internal.text.Command;
import dev.lockstep.sql.internal.value.SqlError;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.function.SupplierWithException;

/**
 * PostgreSQL's transaction rules, on a session's transactions. Any error fails the transaction.
 * Statements that arrive together are one transaction from their first change on, unless they say
 * otherwise.
 */
final class TransactionBlock {
  private static final int MOST_SAVEPOINTS = 1000;

  private enum State {
    NONE,
    IMPLICIT,
    EXPLICIT,
    FAILED
  }

  /**
   * A session cannot undo a part of a transaction, so a savepoint only counts what came before it.
   */
  private record Savepoint(String name, long changes, boolean afterUse) {}

  private final Session session;
  private final List<Savepoint> savepoints = new ArrayList<>();
  private State state = State.NONE;
  private boolean readOnly;
  private long changes;

  TransactionBlock(Session session) {
    this.session = session;
  }

  /** As the protocol has it. */
  char status() {
    return state == State.NONE ? 'I' : state == State.FAILED ? 'E' : 'T';
  }

  boolean isReadOnly() {
    return readOnly;
  }

  void requireSound() {
    if (state == State.FAILED) {
      throw new SqlError(
          "25P02", "The transaction has failed, and takes no statement until ROLLBACK.");
    }
  }

  void begin(Order.Begin begin) throws IOException {
    if (begin.starts()) {
      enter(State.EXPLICIT);
    }
    readOnly |= begin.readOnly() && state != State.NONE;
  }

  /** Comes before a change that other statements follow at once. */
  void beginImplicitly() throws IOException {
    if (state == State.NONE) {
      enter(State.IMPLICIT);
    }
  }

  void endImplicitly() throws IOException {
    if (state == State.IMPLICIT) {
      end(true);
    }
  }

  /** Returns whether it has committed, which one that has failed does not. */
  boolean end(boolean commits) throws IOException {
    boolean committing = commits && state != State.FAILED;
    state = State.NONE;
    readOnly = false;
    savepoints.clear();
    session.execute(committing ? Command.Control.COMMIT : Command.Control.ROLLBACK);
    return committing;
  }

  void changed() {
    changes++;
  }

  /** Frees the locks at once, unless a savepoint may still bring the transaction back. */
  void fail() throws IOException {
    if (state == State.IMPLICIT) {
      end(false);
    } else if (state != State.NONE) {
      state = State.FAILED;
      if (savepoints.isEmpty()) {
        session.execute(Command.Control.ROLLBACK);
      }
    }
  }

  /**
   * Runs a statement that no transaction takes, in the place of one that has used no table yet.
   * Otherwise the session refuses it.
   */
  Result aside(SupplierWithException<Result, IOException> statement) throws IOException {
    if (!session.isInTransaction() || session.hasUsedTables()) {
      return statement.get();
    }
    session.execute(Command.Control.ROLLBACK);
    try {
      return statement.get();
    } finally {
      session.execute(Command.Control.BEGIN);
    }
  }

  void save(String name) {
    if (state != State.EXPLICIT || savepoints.size() == MOST_SAVEPOINTS) {
      throw state != State.EXPLICIT
          ? new SqlError("25P01", "A savepoint needs a transaction. BEGIN one first.")
          : new SqlError(
              SqlError.LIMIT,
              "A transaction may have %d savepoints. RELEASE some.".formatted(MOST_SAVEPOINTS));
    }
    savepoints.add(new Savepoint(name, changes, session.hasUsedTables()));
  }

  void returnTo(Order.Return order) throws IOException {
    int at = Lists.transform(savepoints, Savepoint::name).lastIndexOf(order.savepoint());
    if (at < 0) {
      throw new SqlError("3B001", "There is no savepoint '%s'.".formatted(order.savepoint()));
    }
    if (order.rollsBack()) {
      Savepoint savepoint = savepoints.get(at);
      if (!savepoint.afterUse) {
        session.execute(Command.Control.ROLLBACK);
        session.execute(Command.Control.BEGIN);
        changes = savepoint.changes;
      } else if (session.hasFailed() || changes != savepoint.changes) {
        throw new SqlError(
            SqlError.NOT_SUPPORTED,
            "A part of a transaction cannot be undone. ROLLBACK all of it.");
      }
      state = State.EXPLICIT;
    }
    savepoints.subList(at + (order.rollsBack() ? 1 : 0), savepoints.size()).clear();
  }

  private void enter(State next) throws IOException {
    if (state == State.NONE) {
      session.execute(Command.Control.BEGIN);
    }
    state = next;
  }
}

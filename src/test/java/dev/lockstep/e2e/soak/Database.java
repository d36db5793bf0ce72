package dev.lockstep.e2e.soak;

import dev.lockstep.cli.testing.RandomApplication;
import dev.lockstep.lock.testing.Relay;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.flink.util.function.ThrowingRunnable;

/** A real server under a {@link RandomApplication}. Its pipeline reaches it through a relay. */
abstract class Database implements AutoCloseable {
  final String name;
  final Relay relay = new Relay(this::port);
  RandomApplication application;

  Database(String name) throws IOException {
    this.name = name;
  }

  /** The first part of its tables' names. */
  abstract String schema();

  /** The keys of a pipeline's source, but for the address and the password. */
  abstract String source();

  abstract String password();

  abstract int port();

  abstract Server server();

  abstract ProcessHandle process() throws IOException;

  abstract void crashAndStart() throws Exception;

  /** Replaces the server by one that has all its transactions. */
  abstract void failOver() throws Exception;

  abstract void stop();

  /** Runs a fault between two of the application's transactions, while a third is open. */
  final void suffer(ThrowingRunnable<Exception> fault) throws Exception {
    RandomApplication held = application;
    synchronized (held) {
      Connection doomed = server().connect();
      try {
        doomed.setAutoCommit(false);
        Sql.execute(doomed, "INSERT INTO bag (id) VALUES (-1)");
        fault.run();
      } finally {
        doomed.abort(Runnable::run);
      }
      held.reconnect(server());
    }
  }

  @Override
  public final void close() throws SQLException {
    relay.close();
    application.close();
    stop();
  }
}

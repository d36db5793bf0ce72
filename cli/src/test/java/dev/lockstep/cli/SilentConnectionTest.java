package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.lock.testing.Relay;
import org.junit.jupiter.api.Test;

/** A replication connection that carries nothing, and is never closed. */
class SilentConnectionTest extends PostgresTest {
  @Test
  void itIsMadeAgain() throws Exception {
    sql("CREATE TABLE t (id int PRIMARY KEY)");
    try (Relay relay = new Relay(database::port);
        Running run =
            startWith(pipeline().replace("port: " + database.port(), "port: " + relay.port()))) {
      run.follow("INSERT INTO t VALUES (1)");
      relay.silence(Integer.parseInt(value("SELECT client_port FROM pg_stat_replication")));
      run.follow("INSERT INTO t VALUES (2)");
      run.until(() -> assertThat(messages.toString()).contains("gone silent"));
    }
  }
}

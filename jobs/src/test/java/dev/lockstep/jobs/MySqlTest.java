package dev.lockstep.jobs;

import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.jobs.internal.database.Server;
import dev.lockstep.jobs.internal.database.Sql;
import dev.lockstep.jobs.internal.mysql.MySqlServer;
import dev.lockstep.jobs.testing.PipelineText;
import dev.lockstep.jobs.testing.ThrowawayMySql;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;

/** A pipeline on MySQL, as a user with no more than the documented grants. */
abstract class MySqlTest extends PipelineTest {
  ThrowawayMySql server;
  private MySqlServer database;
  private String name;

  String version() {
    return "8.0";
  }

  @BeforeEach
  void createDatabase() throws IOException {
    server = ThrowawayMySql.shared(version());
    name = "db" + DATABASES.incrementAndGet();
    database = server.createDatabase(name);
  }

  @Override
  Server source() {
    return database;
  }

  @Override
  String schema() {
    return name;
  }

  @Override
  String password() {
    return server.password();
  }

  @Override
  String pipeline(String... sourceLines) {
    return PipelineText.of(database, name, lake, sourceLines);
  }

  @Override
  boolean cutConnections() throws IOException {
    return database.with(
        connection -> {
          boolean any = false;
          for (long id :
              Sql.query(
                  connection,
                  "SELECT id FROM information_schema.processlist WHERE user = 'reader'",
                  row -> row.getLong(1))) {
            any |= catchThrowable(() -> Sql.execute(connection, "KILL " + id)) == null;
          }
          return any;
        });
  }
}

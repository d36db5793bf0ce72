package dev.lockstep.cli;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.PipelineText;
import dev.lockstep.cli.testing.PostgresVersions;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;

/** A pipeline on PostgreSQL, whose settings would print every value in another way. */
@Tag("postgres")
abstract class PostgresTest extends PipelineTest {
  static ThrowawayPostgres server;

  PostgresServer database;

  @BeforeAll
  static void startServer() throws IOException {
    server =
        ThrowawayPostgres.start(
            PostgresVersions.chosen(),
            "max_replication_slots = 100",
            "track_commit_timestamp = on",
            "timezone = 'Asia/Kathmandu'",
            "datestyle = 'SQL, DMY'",
            "bytea_output = escape",
            "standard_conforming_strings = off");
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @BeforeEach
  void createDatabase() throws IOException {
    database = server.createDatabase("db" + DATABASES.incrementAndGet());
  }

  int version() throws IOException {
    return Integer.parseInt(value("SHOW server_version_num")) / 10_000;
  }

  @Override
  Server source() {
    Map<String, String> driver = new HashMap<>(database.driver());
    driver.put("ApplicationName", "test");
    return new PostgresServer(
        database.host(), database.port(), database.name(), database.user(), driver);
  }

  @Override
  String schema() {
    return "public";
  }

  @Override
  String password() {
    return server.password();
  }

  @Override
  String pipeline(String... sourceLines) {
    return PipelineText.of(database, lake, sourceLines);
  }

  @Override
  boolean cutConnections() throws IOException {
    return !value(
            "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name ="
                + " 'lockstep'")
        .equals("0");
  }
}

package dev.lockstep.e2e.soak;

import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.PostgresCopy;
import dev.lockstep.cli.testing.PostgresVersions;
import dev.lockstep.cli.testing.RandomApplication;
import dev.lockstep.postgres.internal.PostgresServer;
import dev.lockstep.source.internal.jdbc.Server;
import dev.lockstep.source.internal.jdbc.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** PostgreSQL 18 with a standby that keeps its slots, as the manual sets it up. */
final class PostgresDatabase extends Database {
  private final Optional<Path> programs = PostgresVersions.of(18);
  private final String password;
  private volatile ThrowawayPostgres primary = ThrowawayPostgres.start(programs, "fsync = off");
  private ThrowawayPostgres standby;

  PostgresDatabase(Random random) throws Exception {
    super("postgres");
    password = primary.password();
    primary.createDatabase("shop");
    addStandby();
    application = new RandomApplication(server(), schema(), random);
  }

  @Override
  String schema() {
    return "public";
  }

  @Override
  String source() {
    return "type: postgres, username: postgres, tables: shop.public.\\.*, slot.name: soak";
  }

  @Override
  String password() {
    return password;
  }

  @Override
  int port() {
    return primary.database("shop").port();
  }

  @Override
  Server server() {
    return logInTo(primary);
  }

  @Override
  ProcessHandle process() throws IOException {
    return ProcessHandle.of(
            Long.parseLong(Files.readAllLines(primary.data().resolve("postmaster.pid")).get(0)))
        .orElseThrow();
  }

  @Override
  void crashAndStart() throws IOException {
    primary.control("restart");
  }

  /**
   * It is left out while the standby has no copy of the slot, since a pipeline then rightly stops.
   */
  @Override
  void failOver() throws Exception {
    if (!valueOn(
            standby, "SELECT count(*) FROM pg_replication_slots WHERE synced AND NOT temporary")
        .equals("1")) {
      crashAndStart();
      return;
    }
    String end = valueOn(primary, "SELECT pg_current_wal_flush_lsn()");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                valueOn(standby, "SELECT pg_last_wal_replay_lsn() >= '%s'".formatted(end))
                    .equals("t"));
    primary.close();
    valueOn(standby, "SELECT pg_promote()");
    primary = standby;
    addStandby();
  }

  @Override
  void stop() {
    standby.close();
    primary.close();
  }

  private void addStandby() throws Exception {
    valueOn(primary, "SELECT pg_create_physical_replication_slot('standby', true)");
    logInTo(primary)
        .run(
            connection ->
                Sql.execute(connection, "ALTER SYSTEM SET synchronized_standby_slots = 'standby'"));
    standby =
        PostgresCopy.of(
            primary,
            programs,
            true,
            "hot_standby_feedback = on",
            "sync_replication_slots = on",
            "primary_slot_name = 'standby'");
    // A copy has the first server's password.
    Path settings = standby.data().resolve("postgresql.conf");
    Files.writeString(settings, Files.readString(settings).replace(primary.password(), password));
    standby.control("start");
  }

  private String valueOn(ThrowawayPostgres server, String query) throws IOException {
    return logInTo(server).with(connection -> Sql.value(connection, query));
  }

  private Server logInTo(ThrowawayPostgres server) {
    return new PostgresServer(
        "127.0.0.1",
        server.database("shop").port(),
        "shop",
        ThrowawayPostgres.USER,
        Map.of("password", password));
  }
}

package dev.lockstep.e2e.soak;

import dev.lockstep.cli.testing.RandomApplication;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.source.internal.jdbc.Server;
import java.io.IOException;
import java.util.Random;

/** MySQL 8.4. A failover goes to a copy of it with another identity. */
final class MySqlDatabase extends Database {
  private volatile ThrowawayMySql server = ThrowawayMySql.start("8.4");
  private int servers = 1;

  MySqlDatabase(Random random) throws Exception {
    super("mysql");
    application = new RandomApplication(server.createDatabase(schema()), schema(), random);
  }

  @Override
  String schema() {
    return "shop";
  }

  @Override
  String source() {
    return "type: mysql, username: %s, tables: shop.\\.*".formatted(ThrowawayMySql.READER);
  }

  @Override
  String password() {
    return server.password();
  }

  @Override
  int port() {
    return server.port();
  }

  @Override
  Server server() {
    return server.in(schema());
  }

  @Override
  ProcessHandle process() {
    return server.process();
  }

  @Override
  void crashAndStart() throws IOException {
    server.crashAndStart();
  }

  @Override
  void failOver() throws IOException {
    server.crashAndStart();
    try (ThrowawayMySql former = server) {
      ThrowawayMySql replica = former.copy("--server-id=" + ++servers);
      replica.forgetIdentity();
      replica.start();
      server = replica;
    }
  }

  @Override
  void stop() {
    server.close();
  }
}

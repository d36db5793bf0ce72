package dev.lockstep.cli.testing;

import static java.util.stream.Collectors.joining;

import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.postgres.internal.PostgresServer;
import java.nio.file.Path;
import java.util.Arrays;

/** Pipeline files for tests. */
public final class PipelineText {
  private PipelineText() {}

  /** All tables of a MySQL database. The password is in the same variable. */
  public static String of(MySqlServer server, String database, Path lake, String... sourceLines) {
    return """
    source:
      type: mysql
      hostname: 127.0.0.1
      port: %d
      username: %s
      password: ${PGPASSWORD}
      tables: %s.\\.*
    %ssink:
      type: lockstep
      warehouse: %s
    pipeline:
      name: test
      parallelism: 2
    """
        .formatted(server.port(), ThrowawayMySql.READER, database, indent(sourceLines), lake);
  }

  /** All tables of a schema, from Debezium's topics. */
  public static String ofKafka(
      String servers, String prefix, String schema, Path lake, String... sourceLines) {
    return """
    source:
      type: kafka
      properties.bootstrap.servers: %s
      topic.prefix: %s
      tables: %s.\\.*
    %ssink:
      type: lockstep
      warehouse: %s
    pipeline:
      name: test
      parallelism: 2
    """
        .formatted(servers, prefix, schema, indent(sourceLines), lake);
  }

  /** All public tables of a database into {@code lake}, with more lines for the source. */
  public static String of(PostgresServer database, Path lake, String... sourceLines) {
    return """
    source:
      type: postgres
      hostname: 127.0.0.1
      port: %d
      username: %s
      password: ${PGPASSWORD}
      tables: %s.public.\\.*
      slot.name: %3$s
    %ssink:
      type: lockstep
      warehouse: %s
    pipeline:
      name: test
      parallelism: 2
    """
        .formatted(database.port(), database.user(), database.name(), indent(sourceLines), lake);
  }

  private static String indent(String... lines) {
    return Arrays.stream(lines).map(line -> "  " + line + "\n").collect(joining());
  }
}

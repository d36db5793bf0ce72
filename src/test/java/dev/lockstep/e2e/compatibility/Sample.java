package dev.lockstep.e2e.compatibility;

import dev.lockstep.cli.testing.Outcome;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;

/**
 * What a release stored, unpacked: a warehouse with its pipelines' state, the savepoint of a Flink
 * SQL job, and what some queries gave.
 */
record Sample(Path folder) {
  static final List<String> QUERIES =
      List.of(
          "SELECT * FROM \"public\".things ORDER BY id",
          "SELECT * FROM \"public\".events ORDER BY 1",
          "SELECT * FROM ledger ORDER BY id",
          "SELECT * FROM ledger_copy ORDER BY id",
          "SELECT * FROM total");

  static final String PIPELINE =
      """
      source:
        type: postgres
        hostname: 127.0.0.1
        port: %d
        username: postgres
        password: ${PGPASSWORD}
        tables: sample.public.\\.*
        slot.name: sample
      sink:
        type: lockstep
        warehouse: %s
        compaction.mode: external
      pipeline:
        name: sample
        parallelism: 2
      """;

  /**
   * From format 2 on, the sample has a pipeline of each source, with a history and deleted rows.
   */
  static final Map<String, String> PIPELINES =
      Map.of(
          "sample",
          PIPELINE + "transform: [{source-table: public.things, mode: history}]\n",
          "mysql",
          """
          source: {type: mysql, hostname: 127.0.0.1, port: %d, username: reader, password: '${PGPASSWORD}', tables: 'sampled.\\.*'}
          sink: {type: lockstep, warehouse: '%s', compaction.mode: external}
          transform: [{source-table: sampled.child, mode: soft-delete}]
          pipeline: {name: mysql}
          """,
          "kafka",
          """
          source: {type: kafka, properties.bootstrap.servers: '127.0.0.1:%d', topic.prefix: sampled, tables: public.things}
          sink: {type: lockstep, warehouse: '%s', compaction.mode: external}
          route: [{source-table: public.things, sink-table: streamed.things}]
          pipeline: {name: kafka}
          """);

  private static final String LATER_QUERIES =
      "SELECT * FROM \"public\".things_history ORDER BY _version; SELECT * FROM sampled.child ORDER"
          + " BY id; SELECT * FROM streamed.things ORDER BY id";

  static Sample unpack(Path archive, Path folder) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(archive)) {
      copy(zip.getPath("/"), folder);
    }
    return new Sample(folder);
  }

  void pack(Path archive) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
      copy(folder, zip.getPath("/"));
    }
  }

  Path lake() {
    return folder.resolve("lake");
  }

  Path answers() {
    return folder.resolve("answers.jsonl");
  }

  Path sqlSavepoint() {
    return folder.resolve("sql-savepoint");
  }

  List<String> ask() {
    List<String> answers = new ArrayList<>(sql(String.join(";", QUERIES)));
    Outcome.of("scan", "-w", lake(), "default.ledger", "--at", "early", "--format", "json")
        .lines()
        .stream()
        .sorted()
        .forEach(answers::add);
    if (Files.exists(lake().resolve("streamed"))) {
      answers.addAll(sql(LATER_QUERIES));
    }
    return answers;
  }

  List<String> sql(String text) {
    return Outcome.of("sql", "-w", lake(), "-e", text, "--format", "json").lines();
  }

  /** Starts the Flink SQL job, which follows one table into another. */
  JobClient startCopying(Configuration settings) {
    TableEnvironment tables = TableEnvironment.create(settings);
    tables.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'lockstep', 'warehouse' = '%s', 'compaction.mode' = 'external')"
            .formatted(lake()));
    tables.useCatalog("lake");
    return tables
        .executeSql("INSERT INTO ledger_copy SELECT * FROM ledger")
        .getJobClient()
        .orElseThrow();
  }

  static Configuration flinkSettings() {
    return Configuration.fromMap(
        Map.of(
            "rest.bind-address",
            "127.0.0.1",
            "jobmanager.bind-host",
            "127.0.0.1",
            "taskmanager.bind-host",
            "127.0.0.1",
            "execution.checkpointing.interval",
            "200ms",
            "parallelism.default",
            "2",
            "pipeline.generic-types",
            "false"));
  }

  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path target = to.resolve(from.relativize(file).toString());
        Files.createDirectories(target.getParent());
        Files.write(target, Files.readAllBytes(file));
      }
    }
  }
}

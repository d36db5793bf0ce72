package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.jobs.testing.Installed;
import dev.lockstep.lock.internal.EmbeddedZooKeeper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.gateway.SqlGateway;

/** A stock Flink distribution as separate processes on loopback, with our one jar in its lib/. */
final class FlinkCluster implements AutoCloseable {
  private static final String CONFIG =
      """
      jobmanager.rpc.address: 127.0.0.1
      jobmanager.rpc.port: %d
      jobmanager.bind-host: 127.0.0.1
      jobmanager.memory.process.size: 1g
      rest.address: 127.0.0.1
      rest.bind-address: 127.0.0.1
      rest.port: %d
      taskmanager.host: 127.0.0.1
      taskmanager.bind-host: 127.0.0.1
      taskmanager.memory.process.size: 1500m
      taskmanager.numberOfTaskSlots: 2
      parallelism.default: 2
      heartbeat.interval: 500ms
      execution.checkpointing.dir: %s
      io.tmp.dirs: %s
      env.java.opts.all: -XX:TieredStopAtLevel=1 --add-opens=java.base/java.util=ALL-UNNAMED
      """;

  private final Path home =
      Installed.require(
          "Flink",
          Optional.ofNullable(System.getenv("LOCKSTEP_TEST_FLINK"))
              .map(Path::of)
              .filter(Files::isDirectory));
  private final Path folder;
  private final List<Process> processes = new ArrayList<>();

  FlinkCluster(Path folder) throws Exception {
    this.folder = folder;
    Path lib = Files.createDirectories(folder.resolve("lib"));
    try (Stream<Path> stock = Files.list(home.resolve("lib"))) {
      for (Path jar : stock.toList()) {
        Files.createSymbolicLink(lib.resolve(jar.getFileName()), jar);
      }
    }
    Files.copy(
        Path.of(System.getProperty("lockstep.dist"), "flink/lockstep-flink.jar"),
        lib.resolve("lockstep-flink.jar"));
    Files.copy(
        Path.of(SqlGateway.class.getProtectionDomain().getCodeSource().getLocation().toURI()),
        lib.resolve("flink-sql-gateway.jar"));
    Path conf = Files.createDirectories(folder.resolve("conf"));
    for (String logging : List.of("log4j-cli.properties", "log4j-console.properties")) {
      Files.copy(home.resolve("conf").resolve(logging), conf.resolve(logging));
    }
    Files.writeString(
        conf.resolve("config.yaml"),
        CONFIG.formatted(
            EmbeddedZooKeeper.freePort(),
            EmbeddedZooKeeper.freePort(),
            folder.resolve("checkpoints").toUri(),
            Files.createDirectories(folder.resolve("tmp"))));
    start("jobmanager.sh", "start-foreground");
  }

  /** The process is the JVM itself. */
  Process startTaskManager() throws IOException {
    return start("taskmanager.sh", "start-foreground");
  }

  /** Runs a script in the SQL client, and returns what that printed. */
  String sql(String script) throws Exception {
    Path file = Files.writeString(Files.createTempFile(folder, "script", ".sql"), script);
    Path output = outputOf(processes.size());
    Process client =
        start(
            "sql-client.sh",
            "--history",
            folder.resolve("history").toString(),
            "-f",
            file.toString());
    int exit = client.waitFor();
    String printed = Files.readString(output);
    assertThat(printed).doesNotContain("[ERROR]");
    assertThat(exit).as(printed).isZero();
    return printed;
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  private Process start(String script, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin").resolve(script).toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(outputOf(processes.size()).toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("HADOOP") || name.startsWith("FLINK"));
    for (String part : List.of("conf", "lib", "log", "plugins")) {
      environment.put(
          "FLINK_" + part.toUpperCase(Locale.ROOT) + "_DIR",
          Files.createDirectories(folder.resolve(part)).toString());
    }
    processes.add(builder.start());
    return processes.get(processes.size() - 1);
  }

  private Path outputOf(int process) {
    return folder.resolve("process-" + process + ".out");
  }
}

package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.table.gateway.SqlGateway;

/** A stock Flink distribution as separate processes on loopback, with a home of its own. */
final class FlinkCluster implements AutoCloseable {
  private static final Path DIST = Path.of(System.getProperty("lockstep.dist"));

  private final Path home =
      Installed.require(
          "Flink",
          Optional.ofNullable(System.getenv("LOCKSTEP_TEST_FLINK"))
              .map(Path::of)
              .filter(Files::isDirectory));
  private final Path folder;
  private final int restPort = Ports.free();
  private final int rpcPort = Ports.free();
  private final List<Process> processes = new ArrayList<>();
  private final Map<String, String> environment = new HashMap<>();

  FlinkCluster(Path folder) throws IOException {
    this.folder = folder;
    try (Stream<Path> stock = Files.list(home.resolve("lib"))) {
      for (Path jar : stock.toList()) {
        install("lib", jar);
      }
    }
    for (String logging : List.of("log4j-cli.properties", "log4j-console.properties")) {
      install("conf", home.resolve("conf").resolve(logging));
    }
  }

  /** Puts a file into a folder of Flink's home. */
  void install(String part, Path file) throws IOException {
    Files.createSymbolicLink(
        Files.createDirectories(folder.resolve(part)).resolve(file.getFileName()),
        file.toAbsolutePath());
  }

  /** For the processes that start from now on. Addresses and timeouts are this machine's. */
  void configure(Map<String, String> settings, Map<String, String> variables) throws IOException {
    Map<String, Object> all = new TreeMap<>(settings);
    for (String address :
        List.of(
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "rest.address",
            "rest.bind-address",
            "taskmanager.host",
            "taskmanager.bind-host")) {
      all.put(address, "127.0.0.1");
    }
    all.put("jobmanager.rpc.port", rpcPort);
    all.put("rest.port", restPort);
    all.put("heartbeat.interval", "500ms");
    all.put("io.tmp.dirs", Files.createDirectories(folder.resolve("tmp")));
    all.put(
        "env.java.opts.all",
        "-XX:TieredStopAtLevel=1 -XX:-UsePerfData --add-opens=java.base/java.util=ALL-UNNAMED");
    all.putIfAbsent("jobmanager.memory.process.size", "1g");
    all.putIfAbsent("taskmanager.memory.process.size", "1500m");
    Files.write(
        folder.resolve("conf/config.yaml"),
        all.entrySet().stream()
            .map(setting -> setting.getKey() + ": " + setting.getValue())
            .toList());
    environment.putAll(variables);
  }

  /** Starts a session, with our one jar in its lib/. */
  void startSession() throws Exception {
    install("lib", DIST.resolve("flink/lockstep-flink.jar"));
    install(
        "lib",
        Path.of(SqlGateway.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
    configure(
        Map.of(
            "taskmanager.numberOfTaskSlots",
            "2",
            "parallelism.default",
            "2",
            "execution.checkpointing.dir",
            folder.resolve("checkpoints").toUri().toString()),
        Map.of());
    start("jobmanager.sh", "start-foreground");
  }

  /** Starts a job manager in application mode. The process is the JVM itself. */
  Process startApplication(String job, String entryClass, List<String> arguments)
      throws IOException {
    return start(
        "standalone-job.sh",
        Stream.concat(
                Stream.of("start-foreground", "--job-id", job, "--job-classname", entryClass),
                arguments.stream())
            .toArray(String[]::new));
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

  /** Stops a job as the operator does for an upgrade, and returns its savepoint. */
  String stopWithSavepoint(String job) throws Exception {
    String request =
        rest("/jobs/" + job + "/stop", "POST", "{\"drain\": false}").path("request-id").asText();
    JsonNode outcome =
        await()
            .atMost(Duration.ofMinutes(2))
            .until(
                () -> rest("/jobs/" + job + "/savepoints/" + request, "GET", "").path("operation"),
                JsonNode::isObject);
    assertThat(outcome.has("location")).as("%s", outcome).isTrue();
    return outcome.path("location").asText();
  }

  JsonNode rest(String path, String method, String body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + restPort + path))
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    return new ObjectMapper()
        .readTree(
            HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
  }

  /** All that its processes have logged. */
  String output() throws IOException {
    StringBuilder all = new StringBuilder();
    for (int process = 0; process < processes.size(); process++) {
      all.append(new String(Files.readAllBytes(outputOf(process)), UTF_8));
    }
    return all.toString();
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
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("HADOOP") || name.startsWith("FLINK"));
    builder.environment().putAll(environment);
    for (String part : List.of("conf", "lib", "log", "plugins")) {
      builder
          .environment()
          .put(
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

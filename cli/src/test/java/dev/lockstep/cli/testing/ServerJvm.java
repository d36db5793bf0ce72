package dev.lockstep.cli.testing;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.table.testing.Installed;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** A server from the class path of Kafka, Connect and Debezium, in a JVM that can be killed. */
final class ServerJvm {
  private final Path log;
  private final List<String> command;
  private Process process;

  ServerJvm(Path log, String... arguments) throws IOException {
    this.log = log;
    Path classPath =
        Installed.require(
            "Kafka",
            Optional.ofNullable(System.getenv("LOCKSTEP_TEST_KAFKA"))
                .map(Path::of)
                .filter(Files::exists));
    command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx768m",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-cp",
                Files.readString(classPath).strip()));
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("-XX:Tiered"))
        .forEach(command::add);
    command.addAll(List.of(arguments));
    Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
  }

  /** Runs it to its end. */
  void run() throws IOException {
    launch();
    checkState(process.onExit().join().exitValue() == 0, log());
  }

  /** Returns once a request to it succeeds. */
  void start(Callable<?> request) throws IOException, InterruptedException {
    launch();
    Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
    while (true) {
      try {
        request.call();
        return;
      } catch (Exception e) {
        if (process.waitFor(100, TimeUnit.MILLISECONDS) || Instant.now().isAfter(deadline)) {
          throw new IOException("The server has not started: " + log(), e);
        }
      }
    }
  }

  void kill() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }

  private String log() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  private void launch() throws IOException {
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start();
  }
}

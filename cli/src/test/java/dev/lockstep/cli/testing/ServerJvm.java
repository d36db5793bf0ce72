package dev.lockstep.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.table.testing.Installed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.awaitility.core.ThrowingRunnable;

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
                "-XX:TieredStopAtLevel=1",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-cp",
                Files.readString(classPath).strip()));
    command.addAll(List.of(arguments));
    Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
  }

  /** Runs it to its end. */
  void run() throws IOException {
    launch();
    assertThat(process.onExit().join().exitValue()).as(log()).isZero();
  }

  /** Returns once a request to it succeeds. */
  void start(ThrowingRunnable request) throws IOException {
    launch();
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .failFast(() -> assertThat(process.isAlive()).as(log()).isTrue())
        .untilAsserted(request);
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

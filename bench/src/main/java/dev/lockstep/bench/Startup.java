package dev.lockstep.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.bench.shared.Percentiles;
import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.jobs.internal.run.Logging;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;

/** How long commands take to start, beside another build. The argument is that build's launcher. */
public final class Startup {
  private static final int ROUNDS = 3;

  private final String launcher;
  private final Path folder;
  private final Map<String, List<Double>> seconds = new LinkedHashMap<>();

  private Startup(String launcher, Path folder) {
    this.launcher = Path.of(launcher).toAbsolutePath().toString();
    this.folder = folder;
  }

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    Path folder = Files.createTempDirectory("lockstep-startup");
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      List<Startup> builds =
          List.of(
              new Startup("target/dist/bin/lockstep", folder), new Startup(arguments[0], folder));
      int branch = 0;
      for (int round = 0; round < ROUNDS; round++) {
        for (Startup build : builds) {
          build.measure(
              Bank.create(server, branch++)
                  .pipeline()
                  .replace("${PGPASSWORD}", '"' + server.password() + '"'));
        }
      }
      builds.forEach(Startup::report);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private void measure(String pipeline) throws IOException, InterruptedException {
    Files.writeString(folder.resolve("pipeline.yaml"), pipeline);
    timeUntil("streaming", "run", "pipeline.yaml");
    timeUntil("bank.accounts", "tables", "-w", "lake");
    timeUntil("42", "sql", "-w", "lake", "-e", "SELECT 6 * 7");
    FileUtils.deleteDirectory(folder.resolve("lake").toFile());
  }

  /** From the start of the process to the first line that has a text. */
  private void timeUntil(String text, String... command) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(Stream.of(launcher), Stream.of(command)).toList())
            .directory(folder.toFile())
            .redirectErrorStream(true);
    builder.environment().put("XDG_STATE_HOME", folder.resolve("state").toString());
    long start = System.nanoTime();
    Process process = builder.start();
    try (BufferedReader output = process.inputReader(UTF_8)) {
      if (output.lines().noneMatch(line -> line.contains(text))) {
        throw new IllegalStateException(
            "%s %s never printed '%s'.".formatted(launcher, command[0], text));
      }
      seconds
          .computeIfAbsent(command[0], unused -> new ArrayList<>())
          .add((System.nanoTime() - start) / 1e9);
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  private void report() {
    System.out.println(launcher);
    seconds.forEach(
        (command, times) ->
            System.out.println(
                "  "
                    + command
                    + ", s: "
                    + Percentiles.spread("%.2f", times.stream().mapToDouble(Double::doubleValue))));
  }
}

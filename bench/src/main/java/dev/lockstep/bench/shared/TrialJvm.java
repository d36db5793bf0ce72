package dev.lockstep.bench.shared;

import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.table.internal.storage.StoredJson;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.BiFunctionWithException;

/**
 * Runs a trial of Flink SQL in a JVM and a folder of its own. An order and its result go through
 * files there.
 *
 * @param jars the folders of a peer's jars. They come first, so that it runs on its own versions of
 *     what we share
 */
public record TrialJvm(
    String heap, List<String> options, List<String> jars, Map<String, String> environment) {
  public static final int SUBTASKS = 2;
  private static final Path JARS = Path.of("bench/target/peers");
  private static final String ORDER = "order.json";
  private static final String RESULT = "result.json";

  /** {@code main} must call {@link #serve}. */
  public <R> R run(Class<?> main, Object order, Class<R> result)
      throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory("lockstep-trial");
    try {
      Files.write(folder.resolve(ORDER), StoredJson.encode(order));
      List<String> command = new ArrayList<>();
      command.add(ProcessHandle.current().info().command().orElseThrow());
      command.addAll(List.of("-Xmx" + heap, "-Djava.io.tmpdir=" + folder));
      // As Flink's own scripts do.
      Stream.of("lang", "nio", "util")
          .forEach(opened -> command.add("--add-opens=java.base/java." + opened + "=ALL-UNNAMED"));
      command.addAll(options);
      command.addAll(List.of("-cp", classPath(), main.getName(), folder.toString()));
      ProcessBuilder trial = new ProcessBuilder(command).inheritIO();
      trial.environment().putAll(environment);
      if (trial.start().waitFor() != 0) {
        throw new IllegalStateException("A trial has failed: " + order);
      }
      return StoredJson.decode(Files.readAllBytes(folder.resolve(RESULT)), result, RESULT);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  /** Carries the order out, and ends the JVM, in which a job may still be running. */
  public static <O> void serve(
      String[] arguments,
      Class<O> type,
      BiFunctionWithException<O, Path, Object, Exception> trial) {
    Logging.silence();
    Path folder = Path.of(arguments[0]);
    int status = 1;
    try {
      O order = StoredJson.decode(Files.readAllBytes(folder.resolve(ORDER)), type, ORDER);
      Files.write(folder.resolve(RESULT), StoredJson.encode(trial.apply(order, folder)));
      status = 0;
    } catch (Exception | LinkageError e) {
      System.err.println(ExceptionUtils.stringifyException(e));
    } finally {
      Runtime.getRuntime().halt(status);
    }
  }

  /**
   * A session in batch or streaming mode, with the settings that all trials share and some more.
   */
  public static TableEnvironment session(String mode, Path folder, Map<String, String> settings) {
    Map<String, String> flink = new HashMap<>();
    flink.put("execution.runtime-mode", mode);
    flink.put("parallelism.default", Integer.toString(SUBTASKS));
    flink.put("pipeline.object-reuse", "true");
    flink.put("restart-strategy.type", "none");
    flink.put("table.exec.sink.upsert-materialize", "NONE");
    flink.put("taskmanager.numberOfTaskSlots", Integer.toString(SUBTASKS));
    Stream.of("min", "max")
        .forEach(bound -> flink.put("taskmanager.memory.network." + bound, "64m"));
    Stream.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")
        .forEach(address -> flink.put(address, "127.0.0.1"));
    if (mode.equals("streaming")) {
      flink.put("execution.checkpointing.interval", "5s");
      flink.put("execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString());
    }
    flink.putAll(settings);
    return TableEnvironment.create(Configuration.fromMap(flink));
  }

  /**
   * Flink CDC's connectors replace some classes of the libraries that they use, so they come before
   * those.
   */
  private String classPath() throws IOException {
    List<String> entries = new ArrayList<>();
    for (String folder : Stream.concat(jars.stream(), Stream.of("flink")).toList()) {
      try (Stream<Path> files = Files.list(JARS.resolve(folder))) {
        files
            .sorted(
                Comparator.comparing(
                        (Path jar) -> !String.valueOf(jar.getFileName()).startsWith("flink-"))
                    .thenComparing(Comparator.naturalOrder()))
            .map(Path::toString)
            .forEach(entries::add);
      }
    }
    entries.add(System.getProperty("java.class.path"));
    return String.join(File.pathSeparator, entries);
  }
}

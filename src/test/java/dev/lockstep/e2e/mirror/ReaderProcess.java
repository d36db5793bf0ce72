package dev.lockstep.e2e.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.table.testing.Installed;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A process of the module {@code src/readers}. It ends when this one does, with its input. */
final class ReaderProcess {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path MODULE = Path.of(System.getProperty("lockstep.readers"));
  private static final Map<String, ReaderProcess> RUNNING = new HashMap<>();

  /**
   * Standard output carries the replies, so the JVM must not warn there. The engines generate
   * classes for each query, which overflow the small code cache that goes with the quick compiler.
   */
  private static final List<String> JVM_OPTIONS =
      List.of(
          "-Xmx2g",
          "-XX:TieredStopAtLevel=1",
          "-XX:ReservedCodeCacheSize=240m",
          "-XX:+DisplayVMOutputToStderr",
          "-Xlog:disable",
          "-Xlog:all=warning:stderr");

  private final Writer requests;
  private final BufferedReader replies;
  private final Path log;

  private ReaderProcess(List<String> command) throws IOException {
    Path folder = Files.createTempDirectory(MODULE.resolve("target"), "process");
    log = folder.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectError(log.toFile());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    Process process = builder.start();
    requests = process.outputWriter(UTF_8);
    replies = process.inputReader(UTF_8);
  }

  static synchronized ReaderProcess java() throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseParallelGC"));
    command.addAll(JVM_OPTIONS);
    Stream.of(
            "java.lang",
            "java.lang.invoke",
            "java.nio",
            "java.util",
            "sun.nio.ch",
            "sun.util.calendar")
        .forEach(opened -> command.add("--add-opens=java.base/" + opened + "=ALL-UNNAMED"));
    command.addAll(
        List.of(
            "-cp",
            MODULE.resolve("target/test-classes")
                + File.pathSeparator
                + withCatalogDriver(MODULE.resolve("target/classpath")),
            "dev.lockstep.readers.Readers"));
    return shared("java", command);
  }

  static synchronized ReaderProcess trino() throws IOException {
    // bin/test fetches Trino while the other tests run.
    await()
        .atMost(Duration.ofMinutes(5))
        .until(() -> !Files.exists(Path.of(System.getenv("LOCKSTEP_TEST_TRINO") + ".pending")));
    Path classpath =
        Installed.require(
            "Trino",
            Optional.ofNullable(System.getenv("LOCKSTEP_TEST_TRINO"))
                .map(Path::of)
                .filter(Files::exists));
    List<String> command = new ArrayList<>();
    command.add(Installed.program("LOCKSTEP_TEST_JAVA_25", "java").toString());
    command.addAll(JVM_OPTIONS);
    command.addAll(
        List.of(
            "-XX:+UseSerialGC",
            "--add-modules=jdk.incubator.vector",
            "-cp",
            withCatalogDriver(classpath),
            MODULE.resolve("trino/TrinoReader.java").toString()));
    return shared("trino", command);
  }

  static synchronized ReaderProcess python(String library) throws IOException {
    Path python =
        Installed.require(
            library,
            Optional.ofNullable(System.getenv("LOCKSTEP_TEST_" + library.toUpperCase(Locale.ROOT)))
                .map(home -> Path.of(home, "bin", "python"))
                .filter(Files::isExecutable));
    return shared(
        library, List.of(python.toString(), MODULE.resolve("python/readers.py").toString()));
  }

  /** A reader's failure is an {@link AssertionError} with its trace. */
  synchronized JsonNode ask(String reader, String target, Long version) throws IOException {
    requests.write(
        JSON.createObjectNode().put("reader", reader).put("target", target).put("version", version)
            + "\n");
    requests.flush();
    String line = replies.readLine();
    if (line == null) {
      throw new IOException("The reader has ended. It printed:\n" + Files.readString(log));
    }
    JsonNode reply = JSON.readTree(line);
    if (reply.has("error")) {
      throw new AssertionError(
          "%s failed on %s: %s".formatted(reader, target, reply.get("error").asText()));
    }
    return reply;
  }

  /** The class path in a file, and PostgreSQL's driver for Iceberg's JDBC catalog. */
  private static String withCatalogDriver(Path classpath) throws IOException {
    URL driver = org.postgresql.Driver.class.getProtectionDomain().getCodeSource().getLocation();
    return Files.readString(classpath).strip()
        + File.pathSeparator
        + Path.of(URI.create(driver.toString()));
  }

  private static ReaderProcess shared(String name, List<String> command) throws IOException {
    if (!RUNNING.containsKey(name)) {
      RUNNING.put(name, new ReaderProcess(command));
    }
    return RUNNING.get(name);
  }
}

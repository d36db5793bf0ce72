package dev.lockstep.e2e.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * A command of the distribution, which is started again as Kubernetes would. It may end by itself
 * only while it starts, since its checks refuse a server that is away.
 */
final class Service implements AutoCloseable {
  /** What it holds. */
  record Usage(long heapBytes, long threads, long openFiles) {}

  final String name;
  private final Path folder;
  private final Path state;
  private final Pattern ready;
  private final ProcessBuilder builder;
  private Process process;
  private Path output;
  private int starts;

  /** {@code ready} is what it prints once it has started. */
  Service(
      String name, Path parent, Map<String, String> variables, String ready, List<String> arguments)
      throws IOException {
    this.name = name;
    this.ready = Pattern.compile(ready);
    folder = parent.resolve(name);
    state = folder.resolve("state");
    builder =
        new ProcessBuilder(
                Lists.asList(
                    System.getProperty("lockstep.dist") + "/bin/lockstep",
                    arguments.toArray(String[]::new)))
            .directory(parent.toFile())
            .redirectErrorStream(true);
    builder.environment().putAll(variables);
    builder.environment().put("XDG_STATE_HOME", state.toString());
    builder
        .environment()
        .put("LOCKSTEP_JAVA_OPTS", "-Xmx1g -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + state);
    start();
  }

  synchronized ProcessHandle process() {
    return process.toHandle();
  }

  synchronized void kill() throws IOException {
    close();
    start();
  }

  /** As on another machine. Its logs are set aside. */
  synchronized void killAndLoseState() throws IOException {
    close();
    Files.move(state, folder.resolve("state." + starts));
    start();
  }

  synchronized void supervise() throws IOException {
    if (!process.isAlive()) {
      String printed = new String(Files.readAllBytes(output), UTF_8);
      assertThat(printed)
          .as("what %s printed before it ended by itself, in %s", name, output)
          .doesNotContainPattern(ready);
      start();
    }
  }

  /** After a full collection. */
  synchronized Usage usage() throws IOException {
    Process jcmd =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                "" + process.pid(),
                "GC.class_histogram")
            .start();
    String total =
        Iterables.getLast(new String(jcmd.getInputStream().readAllBytes(), UTF_8).lines().toList());
    Path proc = Path.of("/proc", "" + process.pid());
    return new Usage(
        Long.parseLong(StringUtils.substringAfterLast(total, " ")),
        proc.resolve("task").toFile().list().length,
        proc.resolve("fd").toFile().list().length);
  }

  @Override
  public synchronized void close() {
    process.destroyForcibly().onExit().join();
  }

  private void start() throws IOException {
    Files.createDirectories(state);
    output = folder.resolve("output." + ++starts);
    process = builder.redirectOutput(output.toFile()).start();
  }
}

package dev.lockstep.cli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.table.LockstepException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.FileUtils;

/**
 * Does a little of everything, so that the launcher can have the JVM archive the classes that this
 * has loaded.
 */
public final class WarmUp {
  private static final String SQL =
      """
      CREATE SCHEMA s; CREATE TABLE s.t (id INT PRIMARY KEY, v VARCHAR(9), n DECIMAL(9, 2));
      INSERT INTO s.t VALUES (1, 'a', 1.5); UPDATE s.t SET n = n + 1 WHERE id = 1;
      SELECT a.v, sum(b.n) FROM s.t a JOIN s.t b USING (id) GROUP BY a.v ORDER BY 1; SELECT 1
      """;

  private WarmUp() {}

  public static void main(String[] arguments) throws IOException {
    Path folder = Files.createTempDirectory("lockstep-warm-up");
    try {
      String lake = folder.resolve("lake").toString();
      execute("sql", "-w", lake, "-e", SQL);
      execute("scan", "-w", lake, "s.t");
      for (String command : List.of("tables", "status", "timeline", "compact", "clean")) {
        execute(command, "-w", lake);
      }
      load(folder);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
    System.exit(0);
  }

  private static void load(Path folder) {
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      String pipeline =
          Bank.create(server, 0)
              .pipeline()
              .replace("${PGPASSWORD}", server.password() + "\n  scan.startup.mode: snapshot");
      execute(
          "run",
          Files.writeString(folder.resolve("pipeline.yaml"), pipeline).toString(),
          "-o",
          "warehouse=" + folder.resolve("bank"));
    } catch (IOException | LockstepException e) {
      System.err.println("Pipelines will start no faster. " + e.getMessage());
    }
  }

  private static void execute(String... command) {
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    if (Cli.execute(command, OutputStream.nullOutputStream(), messages) != 0) {
      throw new LockstepException(messages.toString(UTF_8).strip());
    }
  }
}

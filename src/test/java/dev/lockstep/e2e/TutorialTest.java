package dev.lockstep.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the tutorial's commands in the release archive, or in the clone that {@code -Dtutorial.home}
 * names.
 */
class TutorialTest {
  @TempDir Path folder;

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void itsCommandsPrintWhatItSays() throws Exception {
    String clone = System.getProperty("tutorial.home");
    Path home = clone != null ? Path.of(clone) : Dist.unpackRelease(folder);
    String page = Files.readString(home.resolve("docs/tutorial.md"));
    int port = Ports.free();
    String commands =
        String.join("", StringUtils.substringsBetween(page, "```sh\n", "```"))
            .replace(
                "serve -w lake",
                "serve -w lake --port %d --sql-port %d".formatted(port, Ports.free()))
            .replace("localhost:8181", "localhost:" + port);
    String programs =
        Stream.of(
                Installed.program("LOCKSTEP_TEST_CLIENTS", "python"),
                Installed.program("LOCKSTEP_TEST_POSTGRES_18", "psql"))
            .map(program -> program.getParent() + ":")
            .collect(joining());

    Outcome outcome;
    try (ThrowawayPostgres server = ThrowawayPostgres.start()) {
      outcome =
          Dist.execute(
              folder,
              Map.of(
                  "PATH",
                  programs + System.getenv("PATH"),
                  "TMPDIR",
                  folder.toString(),
                  "PGHOST",
                  "127.0.0.1",
                  "PGPORT",
                  "" + server.database("postgres").port(),
                  "PGUSER",
                  ThrowawayPostgres.USER,
                  "PGPASSWORD",
                  server.password()),
              List.of(
                  "bash",
                  "-euc",
                  "exec 2>&1; trap 'kill $(jobs -p) || true' EXIT; cd \"$0\"\n" + commands,
                  home));
    }

    assertThat(outcome.code()).as(outcome.out()).isZero();
    assertThat(outcome.out())
        .containsSubsequence(
            Arrays.stream(StringUtils.substringsBetween(page, "```text\n", "\n```")).toList());
    assertThat(outcome.lines())
        .filteredOn(line -> line.contains("wrong balances"))
        .hasSize(4)
        .allMatch(line -> line.startsWith("0 "));
  }
}

package dev.lockstep.jobs.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.lockstep.jobs.internal.demo.Demo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;

@CommandLine.Command(
    name = "demo",
    description =
        "Ingest bank transfers from a throwaway PostgreSQL, kill the job, and check every commit.")
final class DemoCommand extends BaseCommand {
  private static final int COMMITS_SHOWN = 12;

  @CommandLine.Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where to leave the warehouse; lockstep-demo by default.")
  Path folder = Path.of("lockstep-demo");

  @CommandLine.Option(
      names = "--seconds",
      paramLabel = "N",
      description = "How long the job ingests transfers; 10 by default.")
  int seconds = 10;

  @Override
  public Integer call() throws Exception {
    if (seconds < 1) {
      throw new CommandLine.ParameterException(spec.commandLine(), "--seconds must be at least 1.");
    }
    Demo demo = new Demo(folder, options, err());
    String verdict = demo.run(Duration.ofSeconds(seconds));
    String lake = demo.warehouse().toString();
    err().printf("%nThe end of the timeline:%n");
    int code =
        requireNonNull(spec.parent())
            .commandLine()
            .execute("timeline", "-w", lake, "--last", Integer.toString(COMMITS_SHOWN));
    out().printf("%n%s%n", verdict).flush();
    String quoted = lake.matches("[\\w./-]+") ? lake : "'" + lake.replace("'", "'\\''") + "'";
    err().printf("%nThe warehouse is still there. Try:%n");
    for (String command :
        List.of(
            "tables -w %s",
            "scan -w %s bank.accounts --limit 10",
            "scan -w %s bank.audit --limit 5 --format json",
            "verify -w %s")) {
      err().println("  bin/lockstep " + command.replace("%s", quoted));
    }
    err().printf("To ingest a database of your own, start from %s.%n", demo.pipelineFile());
    return code;
  }
}

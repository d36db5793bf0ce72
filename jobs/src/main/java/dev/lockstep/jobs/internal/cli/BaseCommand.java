package dev.lockstep.jobs.internal.cli;

import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** What every command has. Picocli fills the annotated fields of commands before it calls them. */
abstract class BaseCommand implements Callable<Integer> {
  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  @CommandLine.Option(
      names = "-o",
      paramLabel = "KEY=VALUE",
      description = "Set one of Lockstep's options.")
  Map<String, String> options = new LinkedHashMap<>();

  /** Where results go. */
  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  /** Where everything else goes. */
  PrintWriter err() {
    return spec.commandLine().getErr();
  }
}

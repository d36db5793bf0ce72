package dev.lockstep.jobs;

import dev.lockstep.cli.internal.command.Cli;
import dev.lockstep.jobs.internal.run.Logging;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.Set;

/** The {@code lockstep} command. */
public final class Main {
  private static final Set<String> COMMANDS_THAT_LOG = Set.of("run", "maintain", "serve");

  private Main() {}

  public static void main(String[] arguments) {
    if (arguments.length == 0 || !COMMANDS_THAT_LOG.contains(arguments[0])) {
      Logging.forgo();
    }
    System.exit(
        Cli.execute(
            arguments,
            new FileOutputStream(FileDescriptor.out),
            new FileOutputStream(FileDescriptor.err)));
  }
}

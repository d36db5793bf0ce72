package dev.lockstep.cli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.jobs.internal.run.FailureText;
import dev.lockstep.jobs.internal.run.Logging;
import java.io.BufferedWriter;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line. Results go to standard output, and all else to standard error. */
@Command(name = "lockstep", description = "Keeps Parquet lake tables in step with a database.")
public final class Cli {
  public static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          RunCommand.class,
          StatusCommand.class,
          ReloadCommand.class,
          RetireCommand.class,
          DiffCommand.class,
          TablesCommand.class,
          TimelineCommand.class,
          FilesCommand.class,
          ScanCommand.class,
          SqlCommand.class,
          ServeCommand.class,
          ReportCommand.class,
          VerifyCommand.class,
          RepairCommand.class,
          ConfigCommand.class,
          CompactCommand.class,
          CleanCommand.class,
          EraseCommand.class,
          MirrorCommand.class,
          MaintainCommand.class,
          TagCommand.class,
          RollbackCommand.class,
          RestoreCommand.class,
          LocksCommand.class,
          CompletionCommand.class);

  private static final Set<Class<?>> NEEDING_OTHERS =
      Set.of(DemoCommand.class, CompletionCommand.class);

  @CommandLine.Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Cli() {}

  /** Returns the exit code: 0 for success, 1 for a failure, 2 for a command that was mistyped. */
  public static int execute(String[] arguments, OutputStream out, OutputStream err) {
    Logging.silence();
    CommandLine cli =
        commandsFor(arguments)
            .setOut(
                new PrintWriter(new BufferedWriter(new OutputStreamWriter(out, UTF_8), 1 << 16)))
            .setErr(new PrintWriter(new OutputStreamWriter(err, UTF_8), true))
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExpandAtFiles(false)
            .setParameterExceptionHandler((e, unused) -> mistyped(e))
            .setExecutionExceptionHandler((e, command, unused) -> failed(e, command));
    int code = cli.execute(arguments);
    cli.getOut().flush();
    return code;
  }

  /**
   * Picocli takes long to inspect all commands, so it gets only the one that is named, unless that
   * needs the others.
   */
  private static CommandLine commandsFor(String[] arguments) {
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(
                command ->
                    !NEEDING_OTHERS.contains(command)
                        && arguments.length > 0
                        && command.getAnnotation(Command.class).name().equals(arguments[0]))
            .toList();
    CommandLine cli = new CommandLine(new Cli());
    (named.isEmpty() ? COMMANDS : named).forEach(cli::addSubcommand);
    return cli;
  }

  private static int mistyped(CommandLine.ParameterException e) {
    CommandLine command = e.getCommandLine();
    command.getErr().println("lockstep: " + e.getMessage());
    CommandLine.UnmatchedArgumentException.printSuggestions(e, command.getErr());
    command.getErr().printf("See '%s --help'.%n", command.getCommandSpec().qualifiedName());
    return 2;
  }

  private static int failed(Exception e, CommandLine command) {
    command.getOut().flush();
    command.getErr().println("lockstep: " + FailureText.of(e));
    if (System.getenv("LOCKSTEP_DEBUG") != null) {
      e.printStackTrace(command.getErr());
    }
    return 1;
  }
}

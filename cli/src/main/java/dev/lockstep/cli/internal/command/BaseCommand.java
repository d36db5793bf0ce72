package dev.lockstep.cli.internal.command;

import dev.lockstep.committer.internal.read.ReadLease;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.state.WarehouseState;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.function.ThrowingRunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** What every command has. Picocli fills the annotated fields of commands before it calls them. */
abstract class BaseCommand implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(BaseCommand.class);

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

  /** Reads under a pin, which also ends at Ctrl-C. */
  static void whilePinned(
      Timeline timeline, WarehouseState state, ThrowingRunnable<IOException> read)
      throws IOException {
    try (ReadLease lease = ReadLease.on(timeline, state)) {
      Thread onExit = ShutdownHookUtil.addShutdownHook(lease, "a pin", LOG);
      try {
        read.run();
      } finally {
        ShutdownHookUtil.removeShutdownHook(onExit, "a pin", LOG);
      }
    }
  }
}

package dev.lockstep.cli.internal.command;

import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.jobs.internal.run.StopSignals;
import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;

@CommandLine.Command(
    name = "serve",
    description =
        "Serve a status page, an Iceberg REST catalog and PostgreSQL's protocol, until Ctrl-C.")
final class ServeCommand extends BaseCommand {
  @CommandLine.Option(
      names = {"-w", "--warehouse"},
      required = true,
      paramLabel = "WAREHOUSE",
      description = "The warehouse's folder.")
  String warehouse;

  @CommandLine.Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = "Listen here; on 127.0.0.1 by default. Any other needs users and TLS.")
  String host = "127.0.0.1";

  @CommandLine.Option(
      names = "--port",
      paramLabel = "N",
      converter = Port.class,
      description = "The HTTP port; 8181 by default.")
  int port = 8181;

  @CommandLine.Option(
      names = "--sql-port",
      paramLabel = "N",
      converter = Port.class,
      description = "The SQL port; 5433 by default.")
  int sqlPort = 5433;

  @Override
  public Integer call() throws IOException {
    Logging.warningsToStandardError();
    try (LakeServer server =
        new LakeServer(
            warehouse, Options.withVariables(options, LakeServer.OPTIONS), host, port, sqlPort)) {
      CompletableFuture<Void> stop = StopSignals.install();
      err()
          .printf(
              "Serving %s until Ctrl-C.%nStatus page and Iceberg catalog: %s%nSQL:"
                  + " postgresql://%s:%d/lockstep%n",
              warehouse, server.uri(), server.uri().getHost(), server.sqlPort());
      stop.join();
    }
    return 0;
  }
}

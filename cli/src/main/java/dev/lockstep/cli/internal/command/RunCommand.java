package dev.lockstep.cli.internal.command;

import dev.lockstep.jobs.internal.pipeline.ForeignVariables;
import dev.lockstep.jobs.internal.pipeline.Pipeline;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.jobs.internal.pipeline.ReloadOptions;
import dev.lockstep.jobs.internal.run.OwnMetrics;
import dev.lockstep.jobs.internal.run.PipelineRun;
import dev.lockstep.jobs.internal.run.StopSignals;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.server.internal.http.HttpService;
import dev.lockstep.server.internal.status.Gauge;
import dev.lockstep.source.internal.connector.CatalogTable;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.transform.TableMapping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

@CommandLine.Command(
    name = "run",
    description = "Run a pipeline on an embedded Flink. It resumes where it last stopped.")
final class RunCommand extends BaseCommand {
  @CommandLine.Parameters(paramLabel = "PIPELINE.yaml")
  Path file;

  @CommandLine.Option(
      names = "--check",
      description = "Check the file, the source and the warehouse, and change nothing.")
  boolean check;

  @CommandLine.Option(
      names = "--metrics-port",
      paramLabel = "N",
      converter = Port.class,
      description = "Serve metrics for Prometheus at /metrics on this port.")
  @Nullable Integer metricsPort;

  @CommandLine.Option(
      names = "--metrics-host",
      paramLabel = "ADDRESS",
      description = "Serve them here, to anyone who can reach it; on 127.0.0.1 by default.")
  String metricsHost = "127.0.0.1";

  @CommandLine.Mixin ReloadOptions reloading;

  @CommandLine.Option(
      names = "-D",
      paramLabel = "KEY=VALUE",
      description = "Set one of Flink's options.")
  Map<String, String> flink = new LinkedHashMap<>();

  @Override
  public Integer call() throws Exception {
    Pipeline pipeline = PipelineFile.open(file).pipeline(options);
    ForeignVariables variables = new ForeignVariables(System.getenv());
    flink.replaceAll((key, value) -> variables.fill(key, value, UnaryOperator.identity()));
    if (metricsPort != null) {
      flink.putAll(OwnMetrics.SETTING);
    }
    PipelineRun run = new PipelineRun(pipeline, flink, reloading.reload(), err());
    if (check) {
      List<CatalogTable> tables = run.check();
      for (CatalogTable table : tables) {
        TableMapping mapping = pipeline.source().selection().mappingFor(table.name());
        mapping.lakeTables().forEach(target -> out().println(table.name() + " -> " + target));
        pipeline.source().selection().remarks(table.table()).forEach(err()::println);
      }
      try (Session session = pipeline.source().connector().connect()) {
        session
            .changes(tables)
            .forEach(statement -> err().println("A run will execute: " + statement));
      }
      err().println("The pipeline is ready to run.");
    } else {
      try (HttpService unused = metricsPort == null ? null : serveMetrics(metricsPort)) {
        run.run(StopSignals::install);
      }
    }
    return 0;
  }

  private HttpService serveMetrics(int port) throws IOException {
    HttpService.Route route =
        request ->
            Gauge.expose(
                OwnMetrics.read().stream()
                    .map(sample -> new Gauge(sample.name(), sample.labels(), sample.value()))
                    .toList());
    HttpService service = new HttpService(Access.open(metricsHost), port, Map.of("metrics", route));
    err().printf("Metrics are at %s/metrics%n", service.uri());
    return service;
  }
}

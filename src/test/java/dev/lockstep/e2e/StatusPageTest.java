package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.internal.demo.Bank;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.internal.demo.Tellers;
import dev.lockstep.cli.internal.demo.ThrowawayPostgres;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.server.internal.http.HttpService;
import dev.lockstep.server.internal.http.Response;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import dev.lockstep.table.testing.Seeds;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The distribution's server and a pipeline's metrics, as a browser and Prometheus see them. */
class StatusPageTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  @TempDir Path folder;

  @Test
  void thePageNoticesThatItsPipelineHasStopped() throws Exception {
    Path chromium =
        Installed.require(
            "Chromium", Optional.of(Path.of("/usr/bin/chromium")).filter(Files::isExecutable));
    String page = "http://127.0.0.1:" + Ports.free();
    int metrics = Ports.free();
    Process server = null;
    try (ThrowawayPostgres postgres = ThrowawayPostgres.start()) {
      Bank bank = Bank.create(postgres, 0);
      try (Tellers unused = new Tellers(bank, 20, Seeds.one(), id -> {});
          PipelineProcess pipeline =
              new PipelineProcess(
                  Files.writeString(folder.resolve("pipeline.yaml"), bank.pipeline()),
                  postgres.password(),
                  List.of(
                      "--metrics-port",
                      Integer.toString(metrics),
                      "-Dexecution.checkpointing.interval=300ms"))) {
        pipeline.await("the log", () -> pipeline.output().contains("streaming"));
        server =
            new ProcessBuilder(
                    System.getProperty("lockstep.dist") + "/bin/lockstep",
                    "serve",
                    "-w",
                    folder.resolve("lake").toString(),
                    "--port",
                    StringUtils.substringAfterLast(page, ":"),
                    "--sql-port",
                    "0")
                .inheritIO()
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectInput(ProcessBuilder.Redirect.PIPE)
                .start();
        until(page, "(?s).*Your data is fresh.*<polyline.*");
        until(
            page + "/metrics",
            "(?s).*lockstep_table_state\\{pipeline=\"bank\",state=\"live\",table=\"bank.audit\"}"
                + " 1.*");
        until(
            "http://127.0.0.1:" + metrics + "/metrics",
            "(?s).*flink_taskmanager_job_task_operator_lockstep_tablesLive\\{[^}]*job_name=\"bank\"[^}]*}"
                + " 2.*");
        String fresh = get(page);
        assertThat(pipeline.stop()).isZero();
        until(page, "(?s).*Pipeline bank is dead.*");
        assertThat(browse(chromium, fresh, get(page)))
            .contains("2 of 2 tables are not fresh.", "Start it again.", "verdict dead\" hidden")
            .doesNotContain("Your data is fresh");
        assertThat(browse(chromium, fresh, ""))
            .contains("Your data is fresh")
            .doesNotContain("verdict dead\" hidden");
      }
      server.destroy();
      assertThat(server.waitFor()).isZero();
    } finally {
      Optional.ofNullable(server).ifPresent(Process::destroyForcibly);
    }
  }

  /**
   * What a browser shows some seconds after it has loaded one page, if its later requests get
   * another.
   */
  private String browse(Path chromium, String first, String later) throws Exception {
    AtomicBoolean loaded = new AtomicBoolean();
    HttpService.Route pages =
        request -> Response.of("text/html; charset=utf-8", loaded.getAndSet(true) ? later : first);
    try (HttpService site = new HttpService(Access.open("127.0.0.1"), 0, Map.of("", pages))) {
      return String.join(
          "\n",
          Dist.execute(
                  folder,
                  Map.of("HOME", folder.toString()),
                  List.of(
                      chromium,
                      "--headless",
                      "--no-sandbox",
                      "--disable-gpu",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--no-proxy-server",
                      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                      "--virtual-time-budget=5000",
                      "--dump-dom",
                      site.uri()))
              .lines());
    }
  }

  private static void until(String address, String pattern) {
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreException(ConnectException.class)
        .untilAsserted(() -> assertThat(get(address)).matches(pattern));
  }

  private static String get(String address) throws Exception {
    return HTTP.send(
            HttpRequest.newBuilder(URI.create(address)).build(),
            HttpResponse.BodyHandlers.ofString())
        .body();
  }
}

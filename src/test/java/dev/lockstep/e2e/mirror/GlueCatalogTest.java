package dev.lockstep.e2e.mirror;

import static dev.lockstep.table.testing.PlainRows.insert;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.GlueClient;

/** Iceberg's Glue catalog, as the distribution bundles it, against moto. */
class GlueCatalogTest extends MirroredLakeTest {
  @Test
  void glueFollowsTheMirrors() throws Exception {
    int port = Ports.free();
    String endpoint = "http://127.0.0.1:" + port;
    Process moto =
        new ProcessBuilder(
                Installed.program("LOCKSTEP_TEST_MOTO", "moto_server").toString(),
                "-H",
                "127.0.0.1",
                "-p",
                Integer.toString(port))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (GlueClient glue =
        GlueClient.builder()
            .endpointOverride(URI.create(endpoint))
            .region(Region.US_EAST_1)
            .credentialsProvider(EnvironmentVariableCredentialsProvider.create())
            .build()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> glue.getDatabases(all -> {}).databaseList().isEmpty());
      Map.of("type", "glue", "glue.endpoint", endpoint, "client.region", "us-east-1")
          .forEach((key, value) -> settings.put(CataloguedLakeTest.PREFIX + key, value));
      TestWriter writer = writer("w");
      writer.write(ORDERS, insert(1L, "a"), insert(2L, "a")).write(LINES, insert(1L, "a")).commit();
      lockstep("mirror");
      writer.write(ORDERS, insert(1L, "b")).commit();
      statements().drop(latest().table(LINES.name()).layout());
      lockstep("mirror");
      assertThat(glue.getTables(tables -> tables.databaseName("db")).tableList())
          .singleElement()
          .satisfies(
              table ->
                  Shown.of(
                          ReaderProcess.java()
                              .ask("iceberg", table.parameters().get("metadata_location"), null))
                      .assertEqualTo(shown().get("db." + table.name()), "Glue's table"));
      assertThat(glue.getTables(tables -> tables.databaseName("_lockstep")).tableList()).hasSize(1);
    } finally {
      moto.destroyForcibly().waitFor();
    }
  }
}

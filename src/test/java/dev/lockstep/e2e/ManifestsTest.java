package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.lockstep.cli.testing.Outcome;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.testing.Certificates;
import dev.lockstep.table.testing.Installed;
import dev.lockstep.table.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the manifests against a real API server that knows the operator's resource definition. */
class ManifestsTest {
  private final String token = RandomIds.next();
  private final int port = Ports.free();
  private final List<Process> servers = new ArrayList<>();

  @TempDir Path folder;

  @AfterEach
  void stopServers() {
    servers.forEach(server -> server.destroyForcibly().onExit().join());
  }

  @Test
  void theyPassStrictValidationAndASlipDoesNot() throws Exception {
    Path definition = Path.of(System.getenv().getOrDefault("LOCKSTEP_TEST_FLINK_CRD", ""));
    if (!Files.isRegularFile(definition)) {
      System.err.println(
          "WARNING: SKIPPING a test, since LOCKSTEP_TEST_FLINK_CRD names no file with the"
              + " operator's FlinkDeployment definition.");
      Assumptions.abort();
    }
    startServers();
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(() -> kubectl("get", "namespace", "default").lines());
    kubectl("create", "-f", definition).lines();

    kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted").lines();

    for (String overlay : List.of("base", "pessimistic")) {
      String text = Manifests.render(folder, overlay).text();
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(apply(text).lines())
                      .filteredOn(line -> line.startsWith("flinkdeployment"))
                      .hasSize(3));
      assertThat(apply(text.replace("runAsNonRoot", "runAsNoRoot")).err())
          .contains("unknown field");
    }
    assertThat(apply(Manifests.render(folder, "server").text()).lines())
        .anyMatch(line -> line.startsWith("deployment.apps/lockstep-server"));
  }

  /** Only its warehouse, its files and its address are another than in a pod. */
  @Test
  void theServerStartsWithItsManifestsArguments() throws Exception {
    Manifests.Deployment pod = Manifests.render(folder, "server").container("lockstep-server");
    Certificates.pem(folder, "tls");
    Outcome.of("sql", "-w", folder.resolve("lake"), "-e", "CREATE TABLE t AS SELECT 7 AS n")
        .lines();
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("lockstep.dist") + "/bin/lockstep"));
    pod.arguments()
        .forEach(
            argument ->
                command.add(
                    argument
                        .replace("$(WAREHOUSE)", "lake")
                        .replace("/etc/tls/", "")
                        .replace("0.0.0.0", "127.0.0.1")));
    command.addAll(List.of("--port=0", "--sql-port=" + port));
    ProcessBuilder server =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    server.environment().putAll(pod.environment());
    server.environment().putAll(Map.of("READER_SECRET", token, "WRITER_SECRET", token + "w"));
    servers.add(server.start());
    assertThat(servers.get(0).inputReader(UTF_8).readLine()).startsWith("Serving");
    String address =
        "host=127.0.0.1 port=%d user=reader sslmode=verify-full sslrootcert=tls.crt"
            .formatted(port);
    assertThat(
            Dist.execute(
                    folder,
                    Map.of("PGPASSWORD", token),
                    List.of(
                        Installed.program("LOCKSTEP_TEST_POSTGRES_18", "psql"),
                        "-XAt",
                        "-c",
                        "SELECT n FROM t",
                        address))
                .lines())
        .containsExactly("7");
  }

  private Outcome apply(String text) throws Exception {
    return kubectl(
        "apply",
        "--dry-run=server",
        "--validate=strict",
        "--warnings-as-errors",
        "-f",
        Files.writeString(folder.resolve("all.yaml"), text));
  }

  private Outcome kubectl(Object... arguments) throws Exception {
    return Dist.execute(
        folder,
        Map.of("HOME", folder.toString(), "KUBECONFIG", folder.resolve("none").toString()),
        Stream.concat(
                Stream.of(
                    program("kubectl"),
                    "--server=https://127.0.0.1:" + port,
                    "--certificate-authority=certificates/apiserver.crt",
                    "--token=" + token),
                Arrays.stream(arguments))
            .toList());
  }

  private void startServers() throws Exception {
    String clients = "http://127.0.0.1:" + Ports.free();
    String peers = "http://127.0.0.1:" + Ports.free();
    start(
        "etcd",
        "--data-dir=etcd",
        "--listen-client-urls=" + clients,
        "--advertise-client-urls=" + clients,
        "--listen-peer-urls=" + peers,
        "--initial-advertise-peer-urls=" + peers,
        "--initial-cluster=default=" + peers);
    byte[] key = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();
    Files.writeString(
        folder.resolve("key.pem"),
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted("PRIVATE KEY", Base64.getMimeEncoder().encodeToString(key)));
    Files.writeString(folder.resolve("tokens.csv"), token + ",admin,1,system:masters\n");
    start(
        "kube-apiserver",
        "--etcd-servers=" + clients,
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--secure-port=" + port,
        "--endpoint-reconciler-type=none",
        "--cert-dir=certificates",
        "--token-auth-file=tokens.csv",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://127.0.0.1",
        "--service-account-key-file=key.pem",
        "--service-account-signing-key-file=key.pem");
  }

  private void start(String name, String... arguments) throws IOException {
    servers.add(
        new ProcessBuilder(
                Stream.concat(Stream.of(program(name).toString()), Arrays.stream(arguments))
                    .toList())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve(name + ".log").toFile())
            .start());
  }

  private static Path program(String name) {
    return Installed.program("LOCKSTEP_TEST_KUBERNETES", name);
  }
}

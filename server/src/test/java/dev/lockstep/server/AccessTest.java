package dev.lockstep.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.table.testing.Certificates;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Base64;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AccessTest extends ServerTest {
  private static final String READER = "the-secret-of-a-reader";
  private static final String WRITER = "the-secret-of-a-writer";
  private static final String[] USERS = {
    "server.reader.ann=" + READER + "\n", "server.writer.bob=" + WRITER
  };

  @TempDir Path folder;

  @Test
  void anAddressBeyondLoopbackNeedsUsersAndTls() throws Exception {
    String[] tls = tls();
    for (String[] options : List.of(new String[0], USERS, tls)) {
      assertThatThrownBy(() -> Access.of("0.0.0.0", options(options)))
          .hasMessageContaining("needs users and TLS");
    }
    assertThat(Access.of("0.0.0.0", options(ArrayUtils.addAll(USERS, tls))).tls()).isNotNull();
  }

  @Test
  void aSettingThatIsUnsafeOrWrongIsNamed() {
    assertThatThrownBy(() -> serve("server.writer.bob=hunter2"))
        .hasMessageContaining("16 or more")
        .message()
        .doesNotContain("hunter2");
    assertThatThrownBy(() -> serve("server.tls.key=" + folder))
        .hasMessageContaining("two PEM files");
    assertThatThrownBy(
            () ->
                new LakeServer(lake.toString(), options(), "127.0.0.1", server.uri().getPort(), 0))
        .hasMessageContaining("Choose another");
    assertThatThrownBy(
            () -> new LakeServer(lake.toString(), options(), "127.0.0.1", 0, server.sqlPort()))
        .hasMessageContaining("Choose another");
  }

  @Test
  void onLoopbackARequestForAnotherHostIsRefused() throws IOException {
    for (String host :
        List.of(
            "localhost:1", "127.0.0.1", "[::1]:8181", "pages.example", "localhost.pages.example")) {
      try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.uri().getPort())) {
        socket
            .getOutputStream()
            .write(
                "GET /metrics HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n"
                    .formatted(host)
                    .getBytes(UTF_8));
        assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
            .startsWith(host.endsWith("example") ? "HTTP/1.1 403" : "HTTP/1.1 200");
      }
    }
  }

  @Test
  void sqlNeedsTlsAndAPasswordAndAReaderCannotWrite() throws Exception {
    serve(ArrayUtils.addAll(USERS, tls()));
    String verified = "sslmode=verify-full&sslrootcert=" + folder.resolve("tls.crt");
    assertThat(failure(() -> connect("sslmode=disable", "user=bob", "password=" + WRITER)))
        .startsWith("28000");
    assertThat(failure(() -> connect(verified, "user=bob", "password=" + READER)))
        .startsWith("28P01")
        .isEqualTo(failure(() -> connect(verified, "user=nobody", "password=" + READER)));
    Connection reader = connect(verified, "user=ann", "password=" + READER);
    for (String change :
        List.of(
            "DELETE FROM wallets",
            "BEGIN ATOMIC IF TRUE THEN DELETE FROM wallets; END IF; END",
            "DELETE FROM wallets RETURNING owner",
            "TRUNCATE wallets",
            "CREATE SCHEMA s")) {
      assertThat(failure(() -> run(reader, change))).startsWith("42501");
    }
    run(connect(verified, "user=bob", "password=" + WRITER), "DELETE FROM wallets WHERE owner = 1");
    assertThat(run(reader, "SELECT owner, current_user FROM wallets")).containsExactly("2|ann");
  }

  @Test
  void httpNeedsATokenOrAPassword() throws Exception {
    serve(USERS);
    for (String path : List.of("/", "/metrics", "/v1/config")) {
      assertThat(get(path).statusCode()).isEqualTo(401);
      assertThat(get(path, "Authorization", "Bearer " + READER + "x").statusCode()).isEqualTo(401);
      assertThat(get(path, "Authorization", basic("bob:" + READER)).statusCode()).isEqualTo(401);
      assertThat(get(path, "Authorization", "Bearer " + READER).statusCode()).isEqualTo(200);
      assertThat(get(path, "Authorization", basic("bob:" + WRITER)).statusCode()).isEqualTo(200);
    }
  }

  @Test
  void httpGoesThroughTls() throws Exception {
    serve(tls());
    JdkSslContext trusting =
        (JdkSslContext)
            SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .trustManager(folder.resolve("tls.crt").toFile())
                .build();
    HttpRequest request = HttpRequest.newBuilder(server.uri().resolve("/metrics")).build();
    assertThat(
            HttpClient.newBuilder()
                .sslContext(trusting.context())
                .build()
                .send(request, HttpResponse.BodyHandlers.ofString())
                .body())
        .contains("lockstep_commit");
  }

  @Test
  void aClientReachesNoFileAndNoVariable() throws Exception {
    Path file = Files.writeString(folder.resolve("private.csv"), "word\nhidden\n");
    embedded(
        "CREATE EXTERNAL TABLE e USING csv LOCATION '%s'; CREATE VIEW v AS SELECT * FROM e"
            .formatted(file));
    Connection db = connect();
    for (String statement :
        List.of(
            "SELECT * FROM e",
            "SELECT * FROM v",
            "CREATE TABLE copy AS SELECT * FROM e",
            "CREATE EXTERNAL TABLE f USING csv LOCATION '%s'".formatted(file))) {
      assertThat(failure(() -> run(db, statement))).startsWith("42501");
    }
    for (String statement :
        List.of(
            "SET sql.time-zone = '${PATH}'",
            "SET TIME ZONE '${PATH}'",
            "CREATE TABLE t (x INT) WITH ('buckets' = '${PATH}')",
            "SET s3.endpoint = '${PATH}'")) {
      assertThat(failure(() -> run(db, statement))).doesNotContain(System.getenv("PATH"), "XX000");
    }
  }

  private String[] tls() throws Exception {
    return new String[] {
      "server.tls.certificate=" + Certificates.pem(folder, "tls"),
      "server.tls.key=" + folder.resolve("tls.key")
    };
  }

  private static String basic(String pair) {
    return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
  }
}

package dev.lockstep.server;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.Lists;
import dev.lockstep.committer.testing.LakeTest;
import dev.lockstep.server.internal.LakeServer;
import dev.lockstep.table.internal.config.Options;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A warehouse with wallets, a server on it, and PostgreSQL's own driver. */
abstract class ServerTest extends LakeTest {
  static final HttpClient HTTP = HttpClient.newHttpClient();

  private final List<AutoCloseable> opened = new ArrayList<>();
  LakeServer server;

  @BeforeEach
  void openWallets() throws Exception {
    embedded(
        """
        CREATE TABLE wallets (owner BIGINT PRIMARY KEY, cents BIGINT NOT NULL CHECK (cents >= 0));
        INSERT INTO wallets VALUES (1, 1000), (2, 1000)\
        """);
    serve();
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : Lists.reverse(opened)) {
      each.close();
    }
  }

  /** Starts another server, which later calls use. */
  void serve(String... options) throws IOException {
    server = closing(new LakeServer("faulty:" + lake, options(options), "127.0.0.1", 0, 0));
  }

  static Options options(String... options) {
    return Options.parse(
        Stream.of(options)
            .map(option -> option.split("=", 2))
            .collect(toMap(pair -> pair[0], pair -> pair[1])),
        LakeServer.OPTIONS);
  }

  <T extends AutoCloseable> T closing(T resource) {
    opened.add(resource);
    return resource;
  }

  Connection connect(String... properties) throws SQLException {
    return closing(
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:%d/any?%s"
                .formatted(server.sqlPort(), String.join("&", properties))));
  }

  List<String> embedded(String script) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:lockstep:" + lake)) {
      return run(connection, script);
    }
  }

  /** The rows of all its queries, each with bars between its values. */
  static List<String> run(Connection connection, String script) throws SQLException {
    List<String> lines = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      for (boolean rows = statement.execute(script);
          rows || statement.getUpdateCount() >= 0;
          rows = statement.getMoreResults()) {
        lines.addAll(rows ? lines(statement.getResultSet()) : List.of());
      }
    }
    return lines;
  }

  static List<String> lines(ResultSet rows, String... columns) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (int column = 0;
          column < (columns.length > 0 ? columns.length : rows.getMetaData().getColumnCount());
          column++) {
        values.add(
            columns.length > 0 ? rows.getString(columns[column]) : rows.getString(column + 1));
      }
      lines.add(String.join("|", values));
    }
    return lines;
  }

  /** Its SQLSTATE and message. */
  static String failure(ThrowableAssert.ThrowingCallable action) {
    Throwable thrown = catchThrowable(action);
    assertThat(thrown).isInstanceOf(SQLException.class);
    return ((SQLException) thrown).getSQLState() + " " + thrown.getMessage();
  }

  HttpResponse<String> get(String path, String... headers)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(server.uri().resolve(path));
    return HTTP.send(
        (headers.length == 0 ? request : request.headers(headers)).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  double metric(String name) throws Exception {
    return Double.parseDouble(
        StringUtils.substringBetween(get("/metrics").body(), "\n" + name + " ", "\n"));
  }
}

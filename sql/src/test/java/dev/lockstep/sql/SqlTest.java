package dev.lockstep.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.lockstep.committer.testing.LakeTest;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A warehouse, and connections to it. */
abstract class SqlTest extends LakeTest {
  private final List<Connection> opened = new CopyOnWriteArrayList<>();
  Connection db;

  @BeforeEach
  void connectOnce() throws SQLException {
    db = connect();
  }

  @AfterEach
  void disconnect() throws SQLException {
    for (Connection connection : opened) {
      connection.close();
    }
  }

  Connection connect(String... options) throws SQLException {
    Connection connection =
        DriverManager.getConnection(
            "jdbc:lockstep:faulty:"
                + lake
                + "?"
                + Stream.concat(Stream.of("writer.name=test"), Stream.of(options))
                    .collect(joining("&")));
    opened.add(connection);
    return connection;
  }

  void sql(String script) throws SQLException {
    sql(db, script);
  }

  static void sql(Connection connection, String script) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(script);
    }
  }

  List<String> query(String query) throws SQLException {
    return query(db, query);
  }

  static List<String> query(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return lines(statement.executeQuery(query));
    }
  }

  /** Each row's values with bars between them. */
  static List<String> lines(ResultSet rows) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
        values.add(rows.getString(column));
      }
      lines.add(String.join("|", values));
    }
    return lines;
  }

  String failure(String script) {
    return failure(db, script);
  }

  /** Its SQLSTATE and message. */
  static String failure(Connection connection, String script) {
    Throwable thrown =
        catchThrowable(
            () -> {
              try (Statement statement = connection.createStatement()) {
                if (statement.execute(script)) {
                  lines(statement.getResultSet());
                }
              }
            });
    assertThat(thrown).as(script).isInstanceOf(SQLException.class);
    return ((SQLException) thrown).getSQLState() + " " + thrown.getMessage();
  }

  void openWallets() throws SQLException {
    sql(
        """
        CREATE TABLE wallets (owner BIGINT PRIMARY KEY, cents BIGINT NOT NULL CHECK (cents >= 0)) WITH ('buckets' = '1');
        CREATE TABLE moves (payer BIGINT, payee BIGINT, cents BIGINT, at TIMESTAMP);
        INSERT INTO wallets VALUES (1, 1000), (2, 1000), (17, 1000), (42, 1000);
        """);
  }

  /** Each line has a query, an arrow, and its rows in order or a part of its error. */
  void answers(String lines) {
    assertSoftly(
        softly -> {
          for (String line : lines.lines().toList()) {
            String[] parts = line.split(" => ", 2);
            softly.check(() -> answer(parts[0], parts[1]));
          }
        });
  }

  private void answer(String query, String expected) {
    if (expected.startsWith("error ")) {
      assertThat(failure(query)).as(query).contains(expected.substring("error ".length()));
      return;
    }
    try {
      assertThat(String.join(";", query(query))).as(query).isEqualTo(expected);
    } catch (SQLException e) {
      throw new AssertionError(query + ": " + e.getMessage(), e);
    }
  }
}

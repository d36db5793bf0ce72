package dev.lockstep.cli;

import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.cli.testing.Manual;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.mysql.internal.MySqlServer;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.testing.Certificates;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Starting, stopping and failing over on MySQL, and its kinds of transactions. */
class MySqlLifecycleTest extends MySqlTest {
  @BeforeEach
  void createTable() throws IOException {
    sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)");
  }

  @Test
  void xaRowsLandAtTheirCommitOrNeverAlsoFromBeforeTheStartAndAcrossARestart() throws Exception {
    prepareXa("early", 2);
    sql("FLUSH BINARY LOGS");
    try (Running run = start()) {
      run.follow();
      prepareXa("undone", 3);
      prepareXa("late", 4);
      run.follow(
          "XA ROLLBACK 'undone'",
          "XA START 'one'; UPDATE t SET v = 1 WHERE id = 1; XA END 'one'; XA COMMIT 'one' ONE"
              + " PHASE");
      assertThat(rows(schema() + ".t")).containsExactly(values(1, 1));
      run.follow("XA COMMIT 'early'");
      prepareXa("undone", 5);
      run.follow("INSERT INTO t VALUES (6, 0)");
    }
    sql("XA COMMIT 'late'", "XA COMMIT 'undone'");
    try (Running run = start()) {
      run.follow();
    }
    assertThat(rows(schema() + ".t"))
        .map(row -> row.get(0))
        .containsExactlyInAnyOrder(1, 2, 4, 5, 6);
    assertThat(reloads("t")).isZero();
  }

  @Test
  void compressedTransactionsAndSavepointsAreFollowed() throws Exception {
    assumeTrue(isRecent(), "Others compress no transactions.");
    try (Running run = start()) {
      run.follow();
      run.follow(
          "SET binlog_transaction_compression = ON; INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 2"
              + " UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT i, 0 FROM n");
      run.follow("BEGIN; UPDATE t SET v = 1; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT");
      assertThat(reloads("t")).isZero();
      // The server logs what it undoes once it has met something that it cannot undo.
      run.follow(
          "BEGIN; UPDATE t SET v = 2; SAVEPOINT s; DELETE FROM t; CREATE TEMPORARY TABLE kept (n"
              + " int); ROLLBACK TO s; COMMIT");
      run.follow("CREATE TABLE loose (id int PRIMARY KEY) ENGINE MyISAM");
      run.follow("INSERT INTO loose VALUES (2)");
    }
  }

  @Test
  void aTableWithoutAKeyIsAppendedOnceUnderInsertsAndThroughAServerCrash() throws Exception {
    sql("CREATE TABLE audit (n int)");
    try (Running run = start()) {
      run.until(
          () -> {
            sql("INSERT INTO audit VALUES (1), (1)");
            assertThat(messages.toString()).contains("streaming");
          });
      sql("INSERT INTO audit VALUES (2)");
      server.crashAndStart();
      run.follow("INSERT INTO audit VALUES (3)");
      run.follow("DELETE FROM audit WHERE n = 1 LIMIT 1");
    }
  }

  @Test
  void itStartsFromAGtidSetUnlessATableHasChangedSince() throws Exception {
    String[] from = {
      "scan.startup.mode: specific-offset", "scan.startup.specific-offset.gtid-set: " + gtids()
    };
    sql("INSERT INTO t VALUES (2, 0)");
    try (Running run = start(from)) {
      run.awaitRows(schema() + ".t", values(2, 0));
    }
    sql("ALTER TABLE t RENAME COLUMN v TO w");
    lake = folder.resolve("another");
    try (Running run = start(from)) {
      assertThat(run.awaitState("t", "skipped"))
          .contains(".t was altered", "after the position that the pipeline was to start from");
    }
    try (Running run = new Running(prepare(pipeline(from), true))) {
      run.follow();
    }
  }

  @Test
  void itStartsFromTheLogsEndOrTakesOnlyASnapshot() throws Exception {
    try (Running run = start("scan.startup.mode: latest-offset")) {
      run.until(() -> assertThat(messages.toString()).contains("streaming"));
      sql("INSERT INTO t VALUES (2, 0)");
      run.awaitRows(schema() + ".t", values(2, 0));
    }
    try (Running run = new Running(prepare(pipeline("scan.startup.mode: snapshot"), true))) {
      run.awaitEnd();
    }
    assertInStep();
  }

  @Test
  void aPurgedLogStopsItWithTheWayOut() throws Exception {
    try (Running run = start()) {
      run.follow();
    }
    sql("INSERT INTO t VALUES (2, 0)");

    await()
        .until(
            () -> {
              // A file stays for as long as the last run's sender has it open.
              cutConnections();
              sql("FLUSH BINARY LOGS");
              List<String> files =
                  source().with(connection -> Sql.column(connection, "SHOW BINARY LOGS"));
              sql("PURGE BINARY LOGS TO '%s'".formatted(files.get(files.size() - 1)));
              return source().with(connection -> Sql.column(connection, "SHOW BINARY LOGS")).size()
                  == 1;
            });
    try (Running run = start()) {
      assertThat(run.failure()).contains("has purged binary logs", "--reload");
    }
    try (Running run = new Running(prepare(pipeline(), true))) {
      run.follow();
    }
  }

  @Test
  void oneReportLeadsAUserThroughEverySettingAndGrant() throws Exception {
    sql(
        "CREATE TABLE audit (n int); CREATE TABLE fleeting (id int PRIMARY" + " KEY) ENGINE MEMORY",
        "CREATE USER weak IDENTIFIED BY '%s'; GRANT INSERT ON %s.* TO weak"
            .formatted(password(), schema()),
        "SET GLOBAL binlog_row_image = MINIMAL");
    String pipeline = pipeline().replace("username: reader", "username: weak");
    String report;
    try {
      report = refusal(pipeline);
    } finally {
      sql("SET GLOBAL binlog_row_image = FULL");
    }
    assertThat(report)
        .contains(
            " binlog_row_image = FULL",
            "REPLICATION SLAVE",
            "REPLICATION CLIENT",
            "LOCK TABLES",
            "engine MEMORY");
    cure(report);
    try (Running run = startWith(pipeline)) {
      run.follow();
      run.follow("INSERT INTO audit VALUES (1)");
    }
  }

  @Test
  void theManualsSetUpSurvivesWhatTheApplicationCreates() throws Exception {
    String user = "lockstep_" + schema();
    sql(
        Manual.sqlOf("mysql.md")
            .replace("'secret'", "'%s'".formatted(password()))
            .replace("lockstep", user)
            .replace("shop", schema()));
    try (Running run = startWith(pipeline().replace("username: reader", "username: " + user))) {
      run.follow();
      run.follow(
          "CREATE TABLE bag (t int, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE); INSERT"
              + " INTO bag VALUES (1), (1)");
      run.followWithoutLoads("DELETE FROM t");

      sql(
          "CREATE DATABASE %1$s_other; CREATE TABLE %1$s_other.p (id int PRIMARY KEY); CREATE TABLE kid (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES %1$s_other.p (id) ON DELETE CASCADE)"
              .formatted(schema()));
      // MySQL 9.6 logs the cascade, so the parent is not needed.
      if (!version().equals("9.6")) {
        cure(run.awaitState("kid", "skipped"));
      }
      run.follow();
    }
  }

  @Test
  void aConnectionThatIsCutInItsHandshakeMayPass() throws Exception {
    assumeTrue(isRecent(), "Others make no certificate of their own.");
    try (ServerSocket relay = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      MySqlServer relayed =
          new MySqlServer(
              "127.0.0.1",
              relay.getLocalPort(),
              ThrowawayMySql.READER,
              Map.of("sslMode", "REQUIRED"));
      FutureTask<Throwable> failure =
          new FutureTask<>(() -> catchThrowable(() -> relayed.run(connection -> {})));
      new Thread(failure).start();
      try (Socket client = relay.accept();
          Socket real = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
        byte[] header = real.getInputStream().readNBytes(4);
        client.getOutputStream().write(header);
        client.getOutputStream().write(real.getInputStream().readNBytes(header[0] & 0xFF));
        // The request for TLS, and the start of the client's hello.
        client.getInputStream().readNBytes(40);
        client.shutdownOutput();
        assertThat(failure.get()).isInstanceOf(IOException.class).hasMessageContaining("SSL");
      }
    }
  }

  @Test
  void itReadsOverTlsAndChecksTheCertificate() throws Exception {
    assumeTrue(isRecent(), "Others make no certificate of their own.");
    sql(
        "CREATE USER secure IDENTIFIED BY '%s' REQUIRE SSL; GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO secure"
            .formatted(password()));
    Path store = folder.resolve("trust.p12");
    UnaryOperator<String> asSecure =
        pipeline -> pipeline.replace("username: reader", "username: secure");
    assertThat(refusal(pipeline().replace("${PGPASSWORD}", "hunter2")))
        .contains("Access denied")
        .doesNotContain("hunter2");
    assertThat(refusal(asSecure.apply(pipeline("jdbc.properties.useSSL: false"))))
        .contains("TLS settings");
    assertThat(
            refusal(
                pipeline(
                    Certificates.trustingOnly(
                        Certificates.pem(folder, "stranger"), store, "VERIFY_CA"))))
        .contains("TLS settings");
    assertThat(
            refusal(
                pipeline(Certificates.trustingOnly(server.authority(), store, "VERIFY_IDENTITY"))))
        .contains("TLS settings");
    try (Running run =
        startWith(
            asSecure.apply(
                pipeline(Certificates.trustingOnly(server.authority(), store, "verify_ca"))))) {
      run.follow();
      run.follow("INSERT INTO t VALUES (2, 0)");
    }
  }

  private void prepareXa(String id, int key) throws IOException {
    sql(
        "XA START '%1$s'; INSERT INTO t VALUES (%2$d, 0); XA END '%1$s'; XA PREPARE '%1$s'"
            .formatted(id, key));
  }
}

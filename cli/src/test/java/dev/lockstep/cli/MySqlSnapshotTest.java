package dev.lockstep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.testing.ThrowawayMySql;
import dev.lockstep.jobs.internal.pipeline.PipelineFile;
import dev.lockstep.lock.testing.Relay;
import dev.lockstep.source.internal.connector.Chunk;
import dev.lockstep.source.internal.connector.Connector;
import dev.lockstep.source.internal.connector.Session;
import dev.lockstep.source.internal.connector.SourceTable;
import dev.lockstep.source.internal.connector.TableCopier;
import dev.lockstep.source.internal.jdbc.Sql;
import dev.lockstep.table.TableName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The snapshot in which a table without a key is loaded, beside the application's writers. */
class MySqlSnapshotTest extends MySqlTest {
  private static final int READERS = 8;

  /** Between a writer's bursts, so that there are moments without a commit. */
  private static final Duration LULL = Duration.ofMillis(3);

  private final ExecutorService threads = Executors.newCachedThreadPool();

  /** The sum of {@code bag}, and the number of the last GTID that the snapshot names. */
  private record Snapshot(long sum, long gtids) {}

  @BeforeEach
  void createTables() throws IOException {
    sql(
        """
        CREATE TABLE top (id int PRIMARY KEY);
        CREATE TABLE middle (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id) ON UPDATE CASCADE);
        CREATE TABLE bag (id int, FOREIGN KEY (id) REFERENCES middle (id) ON UPDATE CASCADE);
        INSERT INTO top VALUES (-1), (0), (1000000000); INSERT INTO middle SELECT * FROM top; INSERT INTO bag SELECT * FROM top
        """);
  }

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"INSERT INTO middle VALUES (7)", "INSERT INTO bag VALUES (-1)"})
  void aLoadNeitherWaitsForAnOpenTransactionNorDeadlocksWithIt(String write) throws Exception {
    try (Connection application = source().connect()) {
      Sql.execute(application, "BEGIN; INSERT INTO top VALUES (7); " + write);
      try (Running run = start()) {
        run.follow();
        Sql.execute(application, "INSERT INTO bag VALUES (0); COMMIT");
        run.followWithoutLoads();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSnapshotHasExactlyTheTransactionsThatItNames(boolean alwaysWritten) throws Exception {
    Connector connector = connector(pipeline());
    Snapshot atRest = snapshot(connector);
    AtomicBoolean done = new AtomicBoolean();
    List<Future<?>> writers = new ArrayList<>();
    try (Connection idler = source().connect()) {
      Sql.execute(idler, alwaysWritten ? "BEGIN; INSERT INTO bag VALUES (-1)" : "DO 0");
      for (int first : List.of(0, 1_000_000_000)) {
        writers.add(threads.submit(() -> countUp(first, done)));
      }
      for (Snapshot seen : snapshots(connector)) {
        assertThat(seen.sum - atRest.sum).isEqualTo(seen.gtids - atRest.gtids);
      }
    } finally {
      done.set(true);
      for (Future<?> writer : writers) {
        writer.get();
      }
    }
  }

  /** Each has two GTIDs. One whose session has ended may have lost its locks. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSnapshotHasExactlyTheXaTransactionsThatItNames(boolean detached) throws Exception {
    sql("ALTER TABLE bag DROP FOREIGN KEY bag_ibfk_1");
    Connector connector = connector(pipeline());
    Snapshot atRest = snapshot(connector);
    AtomicBoolean done = new AtomicBoolean();
    try (Connection idler = source().connect()) {
      Sql.execute(idler, detached ? "DO 0" : "BEGIN; INSERT INTO bag VALUES (-1)");
      Future<?> writer = threads.submit(() -> insertByXa(detached, done));
      try {
        for (Snapshot seen : snapshots(connector)) {
          assertThat(seen.sum - atRest.sum).isEqualTo((seen.gtids - atRest.gtids) / 2);
        }
      } finally {
        done.set(true);
        writer.get();
      }
    }
  }

  @Test
  void aLoadDoesNotWaitForAnXaTransactionThatStaysPrepared() throws Exception {
    sql("XA START 'stays'; INSERT INTO bag VALUES (0); XA END 'stays'; XA PREPARE 'stays'");
    try (Running run = start()) {
      run.follow();
      run.followWithoutLoads("XA COMMIT 'stays'");
    }
  }

  @Test
  void aLoadThatFindsNoQuietMomentSaysSoAndGoesOn() throws Exception {
    assumeFalse(version().equals(ThrowawayMySql.MARIADB), "It has no owned GTIDs.");
    try (Connection application = source().connect()) {
      // A session that owns a GTID looks like a commit that never ends.
      Sql.execute(application, "SET gtid_next = '%s:1'".formatted(UUID.randomUUID()));
      Sql.execute(application, "BEGIN; INSERT INTO bag VALUES (0)");
      try (Running run = start()) {
        run.until(() -> assertThat(status("bag").reason()).contains("a moment with no commit"));
        Sql.execute(application, "ROLLBACK");
        run.follow("INSERT INTO bag VALUES (-1)");
      }
    }
  }

  @Test
  void aPipelineThatIsCutOffLosesItsLock() throws Exception {
    assumeFalse(version().equals("5.7"), "It locks no table that cascades reach.");
    try (Relay relay = new Relay(server::port);
        Connection application = source().connect();
        Session session =
            connector(pipeline().replace("port: " + server.port(), "port: " + relay.port()))
                .connect()) {
      SourceTable bag = bag(session);
      Sql.execute(application, "BEGIN; INSERT INTO bag VALUES (0)");
      Future<?> load =
          threads.submit(
              () -> {
                while (true) {
                  session.copier().freeze(bag);
                }
              });
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  Sql.column(application, "SELECT info FROM information_schema.processlist")
                      .stream()
                      .anyMatch(statement -> String.valueOf(statement).startsWith("LOCK")));
      relay.silence();

      Sql.execute(application, "COMMIT");
      Sql.execute(application, "DELETE FROM bag");

      assertThat(value("SELECT count(*) FROM bag")).isEqualTo("0");
      load.cancel(true);
    }
  }

  /** Each transaction adds one to a row of {@code bag}, by a cascade through two keys. */
  private Void countUp(int first, AtomicBoolean done) throws IOException {
    source()
        .run(
            connection -> {
              Sql.execute(connection, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
              for (int id = first; !done.get(); id++) {
                Sql.execute(connection, "UPDATE top SET id = id + 1 WHERE id = " + id);
                LockSupport.parkNanos(id % 16 == 0 ? LULL.toNanos() : 0);
              }
            });
    return null;
  }

  private Void insertByXa(boolean detached, AtomicBoolean done) throws Exception {
    try (Connection manager = source().connect()) {
      for (int id = 0; !done.get(); id++) {
        String prepare =
            "XA START '%1$d'; INSERT INTO bag VALUES (1); XA END '%1$d'; XA PREPARE '%1$d'"
                .formatted(id);
        if (detached) {
          runAndDisconnect(prepare, manager);
        } else {
          Sql.execute(manager, prepare);
        }
        Sql.execute(manager, "XA COMMIT '%d'".formatted(id));
        LockSupport.parkNanos(id % 16 == 0 ? LULL.toNanos() : 0);
      }
    }
    return null;
  }

  /** MariaDB logs but loses an XA COMMIT that comes before InnoDB has let go of the session. */
  private void runAndDisconnect(String statements, Connection observer) throws Exception {
    String session;
    try (Connection connection = source().connect()) {
      session = "thread id %s,".formatted(Sql.value(connection, "SELECT connection_id()"));
      Sql.execute(connection, statements);
    }
    await()
        .pollInSameThread()
        .pollInterval(LULL)
        .until(() -> !Sql.firstRow(observer, "SHOW ENGINE INNODB STATUS").get(2).contains(session));
  }

  private List<Snapshot> snapshots(Connector connector) throws Exception {
    Callable<Snapshot> reader = () -> snapshot(connector);
    List<Snapshot> all = new ArrayList<>();
    for (int round = 3; round > 0; round--) {
      for (Future<Snapshot> seen : threads.invokeAll(Collections.nCopies(READERS, reader))) {
        all.add(seen.get());
      }
    }
    return all;
  }

  private Snapshot snapshot(Connector connector) throws IOException {
    try (Session session = connector.connect()) {
      SourceTable bag = bag(session);
      String gtids = StringUtils.substringBefore(session.copier().freeze(bag), ",");
      long sum = 0;
      TableCopier.Rows rows = session.copier().read(bag, new int[] {0}, Chunk.WHOLE);
      for (byte[][] row = rows.next(); row != null; row = rows.next()) {
        sum += Long.parseLong(new String(row[0], UTF_8));
      }
      return new Snapshot(sum, Long.parseLong(StringUtils.substringAfterLast(gtids, "-")));
    }
  }

  private SourceTable bag(Session session) throws IOException {
    return Iterables.getOnlyElement(session.tables(new TableName(schema(), "bag")::equals)).table();
  }

  private Connector connector(String pipeline) throws IOException {
    Path file = Files.writeString(folder.resolve("pipeline.yaml"), pipeline);
    return PipelineFile.read(file, Map.of("PGPASSWORD", password()), Map.of()).source().connector();
  }
}

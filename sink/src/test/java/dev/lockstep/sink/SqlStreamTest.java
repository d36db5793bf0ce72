package dev.lockstep.sink;

import static dev.lockstep.table.testing.PlainRows.delete;
import static dev.lockstep.table.testing.PlainRows.insert;
import static dev.lockstep.table.testing.PlainRows.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.committer.Snapshot;
import dev.lockstep.committer.Warehouse;
import dev.lockstep.committer.internal.publish.Publisher;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.internal.timeline.Action;
import dev.lockstep.committer.internal.timeline.Completion;
import dev.lockstep.committer.internal.timeline.Pins;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.committer.testing.TestWriter;
import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.internal.storage.RandomIds;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Streams from one table into others, so both ends must be exact for a result to be. */
class SqlStreamTest extends SqlTest {
  private static final String FAN_OUT =
      """
      EXECUTE STATEMENT SET BEGIN
        INSERT INTO copied SELECT * FROM orders WHERE trap(id) >= 0;
        INSERT INTO total SELECT 0, COUNT(*) FROM orders WHERE trap(id) >= 0;
      END\
      """;
  private static final String COPY =
      "INSERT INTO copied SELECT * FROM orders /*+ OPTIONS('scan.poll-interval' = '10ms' %s) */";

  private TestWriter source;

  @BeforeEach
  void createTables() throws IOException {
    source = writer("source");
    source.write(ORDERS, insert(1L, "a")).commit();
    sql(
        "CREATE TABLE copied LIKE orders",
        "CREATE TABLE total (k INT PRIMARY KEY NOT ENFORCED, n BIGINT)");
  }

  @Test
  void aStatementSetKeepsItsTablesInStepThroughFailovers() throws Exception {
    Random random = new Random(Seeds.one());
    start(streaming(), FAN_OUT);
    for (int round = 1; round <= 12; round++) {
      if (round % 3 == 0) {
        Trap.FAILURES_DUE.set(1);
      }
      String value = "v" + round;
      source
          .write(
              ORDERS,
              random
                  .longs(300, 0, 500)
                  .mapToObj(key -> random.nextInt(4) == 0 ? delete(key, null) : insert(key, value))
                  .toArray(RowData[]::new))
          .commit();
      awaitRows("db.copied", rows(ORDERS));
    }

    assertThat(Trap.FAILED).hasValue(4);
    try (Warehouse warehouse = Warehouse.open(lake.toString())) {
      for (long commit = 1; commit <= head(); commit++) {
        Snapshot snapshot = warehouse.at(commit);
        assertThat(
                Lakes.rows(snapshot, "db.total").stream().mapToLong(row -> (long) row.get(1)).sum())
            .as("commit %d", commit)
            .isEqualTo(Lakes.rows(snapshot, "db.copied").size());
      }
    }
  }

  @Test
  void aStatementSetHasOneCommitterAndThePlannerAddsNoState() {
    String plan = streaming().explainSql(FAN_OUT, ExplainDetail.JSON_EXECUTION_PLAN);
    assertThat(plan).containsOnlyOnce("\"type\" : \"Lockstep: Committer\"");

    StreamExecutionEnvironment job =
        StreamExecutionEnvironment.getExecutionEnvironment().enableCheckpointing(1000);
    StreamTableEnvironment session = StreamTableEnvironment.create(job);
    session.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'lockstep', 'warehouse' = '%s')".formatted(lake));
    for (ChangelogMode mode : List.of(ChangelogMode.all(), ChangelogMode.upsert())) {
      org.apache.flink.table.api.Table changes =
          session.fromChangelogStream(
              job.fromData(Row.of(1L, "a")).returns(Types.ROW(Types.LONG, Types.STRING)),
              keyedBy("STRING"),
              mode);
      assertThat(changes.insertInto("lake.db.orders").explain(ExplainDetail.JSON_EXECUTION_PLAN))
          .contains("Lockstep: Writer")
          .doesNotContain("Materialize", "ChangelogNormalize");
    }
  }

  @Test
  void aKeylessStreamIsExactAcrossASavepointAndARescale() throws Exception {
    TableDefinition log = TableDefinition.builder("db.log").column("n", DataTypes.BIGINT()).build();
    source.write(log, insert(0L)).commit();
    sql("CREATE TABLE log_copy LIKE log");
    String copy = "INSERT INTO log_copy SELECT trap(n) FROM log";
    String[] settings = {
      "table.exec.uid.generation=ALWAYS", "table.exec.uid.format=<type>_<transformation>"
    };
    JobClient job = start(streaming(settings), copy);
    for (long n = 1; n < 20; n++) {
      source.write(log, insert(n), insert(n)).commit();
      if (n == 10) {
        awaitRows("db.log_copy", rows(log));
        String savepoint = Clusters.savepointAndStop(job, folder);
        sql("CALL sys.compact(`full` => TRUE)");
        Trap.FAILURES_DUE.set(1);
        start(
            streaming(
                settings[0],
                settings[1],
                "parallelism.default=3",
                "execution.state-recovery.path=" + savepoint),
            copy);
      }
    }
    awaitRows("db.log_copy", rows(log));
    assertThat(Trap.FAILED).hasValue(1);
  }

  @Test
  void aRunningInsertFollowsRenamesAndADroppedColumnButStopsAtADroppedTable() throws Exception {
    sql("ALTER TABLE copied ADD extra STRING");
    JobClient job =
        start(streaming(), "INSERT INTO copied SELECT trap(id), `value`, 'x' FROM orders");
    awaitRows("db.copied", List.of(values(1L, "a", "x")));

    sql(
        "ALTER TABLE copied RENAME `value` TO renamed",
        "ALTER TABLE copied DROP extra",
        "ALTER TABLE copied RENAME TO moved");
    Trap.FAILURES_DUE.set(1);
    source.write(ORDERS, insert(2L, "b")).commit();
    awaitRows("db.moved", rows(ORDERS));
    assertThat(query("SHOW TABLES")).doesNotContain("copied");

    sql("DROP TABLE moved");
    source.write(ORDERS, insert(3L, "c")).commit();
    assertThat(refusal(() -> job.getJobExecutionResult().get()))
        .contains("db.moved was dropped", "lockstep restore");
  }

  @Test
  void aNamedConsumerKeepsWhatItNeedsAndAnyOtherReaderIsToldOfTheExpiry() throws Exception {
    sql("CREATE TABLE other LIKE orders");
    String pinned = COPY.formatted(", 'scan.consumer' = 'copier'");
    String unpinned = COPY.formatted("").replace("copied", "other");
    String[] uids = {
      "table.exec.uid.generation=ALWAYS", "table.exec.uid.format=<type>_<transformation>"
    };
    JobClient early = start(streaming(uids), unpinned);
    awaitRows("db.other", rows(ORDERS));
    String tooOld = "execution.state-recovery.path=" + Clusters.savepointAndStop(early, folder);
    rewriteOrders("b");
    JobClient consumer = start(streaming(uids), pinned);
    awaitRows("db.copied", rows(ORDERS));
    String kept = "execution.state-recovery.path=" + Clusters.savepointAndStop(consumer, folder);

    rewriteOrders("c");
    Lakes.configure(lake, Lakes.NO_HISTORY);
    assertThat(query("CALL sys.clean()").get(0)).contains("a reader's pin keeps the files");

    JobClient late = start(streaming(uids[0], uids[1], tooOld), unpinned);
    assertThat(refusal(() -> late.getJobExecutionResult().get()))
        .contains("which has expired", "scan.consumer");
    assertThat(Lakes.rows(lake, "db.other")).containsExactly(values(1L, "a"));

    long paused = head();
    start(
        streaming(uids[0], uids[1], kept),
        COPY.formatted(", 'scan.consumer' = 'copier', 'scan.consumer-expiry' = '1s'"));
    awaitRows("db.copied", rows(ORDERS));
    Clusters.until(
        () ->
            assertThat(new Pins(storage()).list())
                .singleElement()
                .matches(pin -> pin.commit() >= paused));
  }

  @Test
  void aCompiledPlanRunsLaterThroughConnectorTables() throws Exception {
    TableEnvironment session = streaming();
    for (String table : List.of("copied", "total")) {
      session.executeSql(
          """
          CREATE TABLE default_catalog.default_database.%1$s
          WITH ('connector' = 'lockstep', 'warehouse' = '%2$s', 'table' = 'db.%1$s') LIKE %1$s\
          """
              .formatted(table, lake));
    }
    session.useCatalog("default_catalog");
    String plan =
        session
            .createStatementSet()
            .addInsertSql("INSERT INTO copied SELECT * FROM lake.db.orders")
            .addInsertSql("INSERT INTO total SELECT 0, COUNT(*) FROM lake.db.orders WHERE id > 0")
            .compilePlan()
            .asJsonString();

    source.write(ORDERS, insert(2L, "b")).commit();

    JobClient job =
        session.loadPlan(PlanReference.fromJsonString(plan)).execute().getJobClient().orElseThrow();
    try {
      awaitRows("db.total", List.of(values(0, 2L)));
      assertThat(Lakes.rows(lake, "db.copied")).hasSize(2);
    } finally {
      Clusters.stop(job);
    }
  }

  @Test
  void aDeleteThatHasOnlyItsKeyLandsInEveryKindOfTable() throws Exception {
    sql(
        "CREATE TABLE plain (id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT)",
        "CREATE TABLE strict (id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT NOT NULL)",
        "CREATE TABLE ordered WITH ('ordering.field' = 'v') LIKE plain");
    StreamExecutionEnvironment job = StreamExecutionEnvironment.getExecutionEnvironment();
    StreamTableEnvironment session = StreamTableEnvironment.create(job.setParallelism(1));
    session.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'lockstep', 'warehouse' = '%s')".formatted(lake));
    for (String table : List.of("plain", "strict", "ordered")) {
      DataStream<Row> upserts =
          job.fromData(
              Types.ROW(Types.LONG, Types.LONG),
              Row.of(1L, 5L),
              Row.of(2L, 5L),
              Row.ofKind(RowKind.DELETE, 1L, null));
      session
          .fromChangelogStream(upserts, keyedBy("BIGINT"), ChangelogMode.upsert())
          .executeInsert("lake.db." + table)
          .await();
      assertThat(Lakes.rows(lake, "db." + table)).containsExactly(values(2L, 5L));
    }
  }

  private static org.apache.flink.table.api.Schema keyedBy(String valueType) {
    return org.apache.flink.table.api.Schema.newBuilder()
        .column("f0", "BIGINT NOT NULL")
        .column("f1", valueType)
        .primaryKey("f0")
        .build();
  }

  private void rewriteOrders(String value) throws IOException {
    source.write(ORDERS, insert(1L, value)).commit();
    sql("CALL sys.compact('db.orders', TRUE)");
  }

  @Test
  void aRowThatMovesToAnotherDayLeavesBeforeItArrives() throws Exception {
    TableDefinition days =
        TableDefinition.builder("db.days")
            .column("id", DataTypes.BIGINT())
            .column("made", DataTypes.DATE())
            .primaryKey("id")
            .partitionedBy("made")
            .option("partition.unit", "day")
            .build();
    source.write(days, insert(1L, 5), insert(2L, 5));
    commitAsAPipeline();
    sql("CREATE TABLE flat (id BIGINT PRIMARY KEY NOT ENFORCED, made DATE)");
    start(
        streaming("table.exec.sink.upsert-materialize=NONE"),
        "INSERT INTO flat SELECT * FROM days");
    awaitRows("db.flat", rows(days));

    source.write(days, delete(1L, 5), insert(1L, 4), delete(2L, 5), insert(2L, 6), insert(3L, 5));
    commitAsAPipeline();
    assertThat(rows(days)).hasSize(3);
    awaitRows("db.flat", rows(days));

    assertThat(refusal(() -> writer("other").write(days, insert(1L, 9)).commit()))
        .contains("only its pipeline");
  }

  /** Only a pipeline may write a table whose rows move, so this passes by that check. */
  private void commitAsAPipeline() throws IOException {
    Completion rows =
        Completion.of(RandomIds.nextTimed(), Action.RESTORE, null, source.stage().operations());
    new Publisher(Timeline.open(new LocalStorage(lake)), TestWriter.HASTY)
        .publish(state -> List.of(rows));
  }
}

package dev.lockstep.e2e;

import static dev.lockstep.table.testing.PlainRows.insert;

import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.jobs.internal.run.Logging;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.LockstepSink;
import dev.lockstep.table.TableDefinition;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Writes 1,000 tables, and far more than its heap to five of them. Argument: the warehouse. */
final class ManyTablesJob {
  static final int HOT_ROWS = 200_000;
  private static final List<TableDefinition> TABLES =
      IntStream.range(0, 1000).mapToObj(n -> Lakes.keyValue("db.t" + n)).toList();

  private ManyTablesJob() {}

  public static void main(String[] arguments) throws Exception {
    Logging.silence();
    Configuration flink = new Configuration();
    Stream.of("rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host")
        .forEach(key -> flink.setString(key, "127.0.0.1"));
    flink.setString("execution.checkpointing.interval", "1h");
    flink.setString("execution.checkpointing.min-pause", "1s");
    flink.setString("restart-strategy.type", "none");
    StreamExecutionEnvironment job = StreamExecutionEnvironment.createLocalEnvironment(2, flink);
    LockstepSink.builder()
        .warehouse(arguments[0])
        .option("write.buffer-size", "96mb")
        .attachTo(
            job.fromSequence(0, 995 + 5L * HOT_ROWS - 1)
                .map(
                    n ->
                        Change.row(
                            TABLES.get((int) (n < 995 ? n + 5 : n % 5)),
                            insert(n, "x".repeat(1000)))));
    job.execute();
  }
}

package dev.lockstep.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.cli.internal.command.Cli;
import dev.lockstep.sink.Change;
import dev.lockstep.sink.LockstepSink;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** 20,000 random upserts a second into 10 million {@link Orders}, with 1 s checkpoints. */
final class SteadyIngest {
  static final int RATE = 20_000;
  static final long KEYS = 10_000_000;

  private SteadyIngest() {}

  /** Makes the table, with one run in each bucket. */
  static void load(Path lake, long keys) throws Exception {
    run(
        lake,
        Map.of(),
        job ->
            job.setRuntimeMode(RuntimeExecutionMode.BATCH)
                .fromSequence(0, keys - 1)
                .map(key -> Orders.upsert(key, 0)));
    cli(lake, "compact", "--full");
  }

  static CheckpointStatsSnapshot upsert(Path lake, Map<String, String> options, long seconds)
      throws Exception {
    return upsert(lake, options, seconds, RATE, KEYS);
  }

  static CheckpointStatsSnapshot upsert(
      Path lake, Map<String, String> options, long seconds, int rate, long keys) throws Exception {
    return requireNonNull(
        run(
            lake,
            options,
            job ->
                job.enableCheckpointing(1000)
                    .fromSource(
                        new DataGeneratorSource<>(
                            n -> n,
                            rate * seconds,
                            RateLimiterStrategy.perSecond(rate),
                            Types.LONG),
                        WatermarkStrategy.noWatermarks(),
                        "upserts")
                    .map(n -> Orders.upsert(new SplittableRandom(n).nextLong(keys), n + 1))));
  }

  static void cli(Path lake, String... command) {
    String[] arguments =
        Stream.concat(
                Stream.of(command),
                Stream.of("-w", lake.toString(), "-o", "compaction.io-budget=10gb"))
            .toArray(String[]::new);
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    if (Cli.execute(arguments, messages, messages) != 0) {
      throw new IllegalStateException(messages.toString(UTF_8));
    }
  }

  /** Runs a job to its end. It may not restart. */
  private static @Nullable CheckpointStatsSnapshot run(
      Path lake,
      Map<String, String> options,
      Function<StreamExecutionEnvironment, DataStream<Change>> source)
      throws Exception {
    Configuration flink =
        Configuration.fromMap(
            Map.of(
                "rest.bind-address",
                "127.0.0.1",
                "rest.bind-port",
                "0",
                "jobmanager.bind-host",
                "127.0.0.1",
                "web.checkpoints.history",
                "100000",
                "restart-strategy.type",
                "none",
                "execution.checkpointing.dir",
                lake.resolveSibling("checkpoints").toUri().toString()));
    StreamExecutionEnvironment job = new StreamExecutionEnvironment(flink).setParallelism(2);
    LockstepSink.Builder sink = LockstepSink.builder().warehouse(lake.toString());
    options.forEach(sink::option);
    sink.attachTo(source.apply(job));
    try (MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(flink)
                .setCommonBindAddress("127.0.0.1")
                .setNumSlotsPerTaskManager(2)
                .build())) {
      cluster.start();
      JobID id = cluster.executeJobBlocking(job.getStreamGraph().getJobGraph()).getJobID();
      return cluster.getExecutionGraph(id).get().getCheckpointStatsSnapshot();
    }
  }
}

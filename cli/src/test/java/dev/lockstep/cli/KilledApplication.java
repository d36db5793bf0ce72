package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.internal.demo.PipelineProcess;
import dev.lockstep.cli.testing.RandomApplication;
import dev.lockstep.committer.internal.read.StateSnapshot;
import dev.lockstep.committer.internal.state.Timeline;
import dev.lockstep.committer.testing.Lakes;
import dev.lockstep.source.internal.runtime.PipelineStatus;
import dev.lockstep.table.internal.storage.LocalStorage;
import dev.lockstep.table.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/**
 * The {@link RandomApplication} under a pipeline that is killed now and then. Every commit must
 * equal one of its states.
 */
final class KilledApplication {
  private static final Duration LENGTH =
      Duration.ofSeconds(Integer.getInteger("application.seconds", 12));

  /** A kill loses the changes that it holds back while a partition is replaced. */
  private static final String KEYLESS_AND_PARTITIONED = "visit";

  private final PipelineTest test;
  private final Random random;
  private final RandomApplication application;
  private long checked;

  private KilledApplication(PipelineTest test, Random random, RandomApplication application) {
    this.test = test;
    this.random = random;
    this.application = application;
  }

  static void check(PipelineTest test) throws Exception {
    Random random = new Random(Seeds.one());
    try (RandomApplication application =
        new RandomApplication(test.source(), test.schema(), random)) {
      new KilledApplication(test, random, application).run();
    }
  }

  private void run() throws Exception {
    Path file =
        Files.writeString(
            test.folder.resolve("pipeline.yaml"),
            test.pipeline("scan.incremental.snapshot.chunk.size: 11"));
    Map<String, Long> firstLoads = new HashMap<>();
    long end = Long.MAX_VALUE;
    int kills = 0;
    for (boolean last = false; !last; kills++) {
      try (PipelineProcess pipeline =
          new PipelineProcess(
              file, test.password(), List.of("-D", "execution.checkpointing.interval=300ms"))) {
        // The application goes on while the pipeline starts and loads.
        int started = application.tick();
        pipeline.await(
            "a commit with all tables",
            () -> {
              assertDoesNotThrow(application::step);
              return checkCommits() > started;
            });
        if (firstLoads.isEmpty()) {
          end = System.nanoTime() + LENGTH.toNanos();
          for (String table : RandomApplication.TABLES) {
            firstLoads.put(table, test.reloads(table));
          }
        }
        last = end - System.nanoTime() < 0;
        long kill =
            System.nanoTime()
                + random.nextLong(Math.min(LENGTH.toNanos(), TimeUnit.MINUTES.toNanos(1)));
        while (!last && System.nanoTime() - Math.min(kill, end) < 0) {
          application.work();
          checkCommits();
          pipeline.runFor(Duration.ofMillis(20));
        }
        if (last) {
          pipeline.await("the last state", () -> checkCommits() == application.tick());
        }
      }
      if (isReplacingAPartition(KEYLESS_AND_PARTITIONED)) {
        application.rewrites.merge(KEYLESS_AND_PARTITIONED, 1, Integer::sum);
      }
    }
    System.out.printf(
        "The application made %d transactions in %d commits, through %d kills, with the rewrites"
            + " %s%n",
        application.tick(), checked, kills, application.rewrites);
    for (String table : RandomApplication.TABLES) {
      assertThat(test.reloads(table) - firstLoads.get(table))
          .as("loads of %s", table)
          .isLessThanOrEqualTo((long) application.rewrites.getOrDefault(table, 0));
    }
    assertThat(Lakes.faults(test.lake)).isEmpty();
  }

  private boolean isReplacingAPartition(String table) throws IOException {
    try (Timeline timeline = Timeline.open(new LocalStorage(test.lake))) {
      return Iterables.getOnlyElement(PipelineStatus.readAll(timeline)).outOfStep().stream()
          .anyMatch(
              line ->
                  line.table().table().equals(table)
                      && line.reason().contains("has had a partition attached"));
    }
  }

  /** Returns the tick of the last commit that has all tables in step, or -1. */
  private int checkCommits() throws IOException {
    if (Files.exists(test.lake.resolve("_lockstep/warehouse.json"))) {
      try (Timeline timeline = Timeline.open(new LocalStorage(test.lake))) {
        for (long head = timeline.latest().head().number(); checked < head; ) {
          application.history.check(new StateSnapshot(timeline.at(++checked)));
        }
      }
    }
    return application.history.reached();
  }
}

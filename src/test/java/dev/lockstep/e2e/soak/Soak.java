package dev.lockstep.e2e.soak;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.FormatMethod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Keeps a {@link Deployment} busy and checked, injects faults in rounds, and demands that it
 * recovers from each round.
 */
final class Soak implements AutoCloseable {
  private static final int FAULTS_IN_A_ROUND = 10;
  private static final int ROUNDS_BETWEEN_LONG_PAUSES = 15;
  private static final Duration PATIENCE = Duration.ofMinutes(6);

  final Deployment deployment;
  private final Duration retention;
  private final Random random;
  private final Checker checker;
  private final Faults faults;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final CompletableFuture<Void> failure = new CompletableFuture<>();
  private final Map<String, Object> turns = new HashMap<>();
  private final Map<String, Integer> injected = new TreeMap<>();
  private final Stopwatch clock = Stopwatch.createStarted();
  private int mirrorChecks;

  Soak(Path folder, Duration retention, long seed) throws Exception {
    this.retention = retention;
    random = new Random(seed);
    deployment = new Deployment(folder, retention, random);
    checker = new Checker(deployment);
    faults = new Faults(deployment, random);
    deployment.databases.forEach(
        database -> repeat(Duration.ofMillis(200), database.application::work));
    deployment.services.forEach(service -> repeat(Duration.ofSeconds(1), service::supervise));
    for (int i = 0; i < 2; i++) {
      Random own = new Random(random.nextLong());
      repeat(Duration.ofSeconds(3), () -> deployment.tellers.transfer(own));
    }
    repeat(Duration.ofMillis(500), checker::checkNewCommits);
  }

  void inject(int count) throws Exception {
    for (int done = 0, round = 1; done < count; round++) {
      List<Future<?>> running = new ArrayList<>();
      if (round % ROUNDS_BETWEEN_LONG_PAUSES == 2) {
        faults.longPause().forEach(fault -> running.add(start(fault)));
      }
      while (running.size() < Math.min(FAULTS_IN_A_ROUND, count - done)) {
        running.add(start(faults.next()));
        runFor(Duration.ofMillis(random.nextInt(4000)));
      }
      done += running.size();
      await("the faults have ended", () -> running.stream().allMatch(Future::isDone));
      awaitRecovery();
      deployment.removePinsOlderThan(retention);
      say("%d faults survived: %s", done, injected);
    }
  }

  /**
   * Waits until the lake and its mirrors have all that the databases have now, and a transfer has
   * landed.
   */
  void awaitRecovery() throws Exception {
    long transfers = deployment.tellers.acknowledged.get();
    Map<Database, Integer> ticks =
        Maps.toMap(deployment.databases, database -> database.application.tick());
    for (Database database : deployment.databases) {
      await(
          database.name + "'s tables are in step",
          () -> database.application.history.reached() > ticks.get(database));
    }
    await("a transfer has landed", () -> deployment.tellers.acknowledged.get() > transfers);
    long commit = checker.checked();
    await(
        "there are mirrors",
        () -> !deployment.storage.list("_lockstep/delta_versions/_delta_log").isEmpty());
    await(
        "the mirrors have caught up",
        () -> {
          mirrorChecks++;
          return checker.checkMirrors() >= commit;
        });
    say("Checked %d commits, and the mirrors %d times.", checker.checked(), mirrorChecks);
  }

  /** Throws as soon as anything has failed. */
  void runFor(Duration time) throws InterruptedException, ExecutionException {
    try {
      failure.get(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      // Nothing has.
    }
  }

  @FormatMethod
  void say(String format, Object... arguments) {
    System.out.printf("%5d s  %s%n", clock.elapsed().toSeconds(), format.formatted(arguments));
  }

  /** Leaves a copy of the warehouse. */
  @Override
  public void close() throws Exception {
    threads.shutdownNow();
    try (deployment) {
      threads.awaitTermination(1, TimeUnit.MINUTES);
      deployment.services.forEach(Service::close);
      deployment.copyWarehouse();
    }
  }

  private Future<?> start(Faults.Fault fault) {
    injected.merge(fault.kind(), 1, Integer::sum);
    Object turn = turns.computeIfAbsent(fault.victim(), victim -> new Object());
    return submit(
        () -> {
          synchronized (turn) {
            say("%s: %s", fault.victim(), fault.kind());
            fault.action().run();
          }
        });
  }

  private void await(String what, Callable<Boolean> condition) throws Exception {
    for (Stopwatch waited = Stopwatch.createStarted();
        !condition.call();
        runFor(Duration.ofMillis(500))) {
      if (waited.elapsed().compareTo(PATIENCE) > 0) {
        throw new AssertionError(
            "It has not come about that %s.%n%s%s"
                .formatted(
                    what, deployment.command("status").out(), deployment.tellers.lastFailure));
      }
    }
    runFor(Duration.ZERO);
  }

  /** The rest between two runs sets their rate. */
  private void repeat(Duration rest, ThrowingRunnable<Exception> work) {
    var unused =
        submit(
            () -> {
              while (true) {
                work.run();
                Thread.sleep(rest.toMillis());
              }
            });
  }

  private Future<?> submit(ThrowingRunnable<Exception> work) {
    return threads.submit(
        () -> {
          try {
            work.run();
          } catch (Exception | AssertionError e) {
            failure.completeExceptionally(e);
          }
        });
  }
}

package dev.lockstep.bench;

import dev.lockstep.bench.shared.Percentiles;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Threads that each repeat an operation for a time, and what came of it. */
final class Clients {
  /** One commit. Returns how many times it was aborted first. */
  interface Client {
    int run() throws IOException;
  }

  /**
   * The outcome. Operations that were under way at the end count for all but the rate.
   *
   * @param fewest the commits of the client that made the fewest
   */
  record Tally(double perSecond, long aborts, long fewest, List<Long> millis) {
    long percentile(int percent) {
      return Percentiles.of(millis.stream().mapToLong(Long::longValue).sorted().toArray(), percent);
    }
  }

  private Clients() {}

  static Tally run(List<Client> clients, Duration time)
      throws InterruptedException, ExecutionException {
    long end = System.nanoTime() + time.toNanos();
    AtomicLong inTime = new AtomicLong();
    AtomicLong aborts = new AtomicLong();
    List<Callable<List<Long>>> loops = new ArrayList<>();
    for (Client client : clients) {
      loops.add(
          () -> {
            List<Long> millis = new ArrayList<>();
            for (long start = System.nanoTime(); start - end < 0; start = System.nanoTime()) {
              aborts.addAndGet(client.run());
              millis.add(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
              inTime.addAndGet(System.nanoTime() - end < 0 ? 1 : 0);
            }
            return millis;
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(clients.size());
    try {
      List<Long> all = new ArrayList<>();
      long fewest = Long.MAX_VALUE;
      for (Future<List<Long>> loop : threads.invokeAll(loops)) {
        all.addAll(loop.get());
        fewest = Math.min(fewest, loop.get().size());
      }
      return new Tally(inTime.get() * 1000.0 / time.toMillis(), aborts.get(), fewest, all);
    } finally {
      threads.shutdownNow();
    }
  }
}

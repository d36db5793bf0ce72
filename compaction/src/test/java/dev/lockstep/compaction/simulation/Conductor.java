package dev.lockstep.compaction.simulation;

import dev.lockstep.table.internal.storage.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Runs actors on threads of their own, but only ever one at a time, and changes between them only
 * where a seeded random says. It is also their clock and their source of ids.
 */
final class Conductor extends Host {
  private static final class Actor {
    final Semaphore turn = new Semaphore(0);
    long pausedUntil;
    long clockSkew;
  }

  final Random random;
  private final List<Actor> alive = new ArrayList<>();
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private Actor running = new Actor();
  private long step;

  Conductor(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** Runs all to their ends, and throws the first failure of any. */
  void run(List<ThrowingRunnable<Exception>> bodies) {
    List<Thread> threads = new ArrayList<>();
    for (ThrowingRunnable<Exception> body : bodies) {
      Actor actor = new Actor();
      actor.clockSkew = random.nextInt(-200, 200);
      alive.add(actor);
      threads.add(new Thread(() -> live(actor, body)));
    }
    threads.forEach(Thread::start);
    passTurn();
    try {
      done.join();
    } finally {
      threads.forEach(Thread::interrupt);
      running = new Actor();
    }
  }

  /** A point at which others may run. With the given chance, they run for long. */
  void point(double pauseChance) {
    if (++step > 1_000_000) {
      throw new AssertionError("No progress after a million steps");
    }
    boolean pause = chance(pauseChance);
    if (!alive.isEmpty() && (pause || chance(0.15))) {
      Actor self = running;
      self.pausedUntil = pause ? step + random.nextInt(4000) : 0;
      passTurn();
      awaitTurn(self);
    }
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @Override
  public long random() {
    return random.nextLong();
  }

  @Override
  public long millis() {
    return 1_000_000 + step + running.clockSkew;
  }

  @Override
  public void sleep(long nanos) {
    point(0);
  }

  private void live(Actor actor, ThrowingRunnable<Exception> body) {
    try {
      enter();
      awaitTurn(actor);
      body.run();
      alive.remove(actor);
      passTurn();
    } catch (Throwable failure) {
      done.completeExceptionally(failure);
    }
  }

  private void passTurn() {
    if (alive.isEmpty()) {
      done.complete(null);
      return;
    }
    List<Actor> awake = alive.stream().filter(actor -> actor.pausedUntil <= step).toList();
    running = pick(awake.isEmpty() ? alive : awake);
    running.turn.release();
  }

  private static void awaitTurn(Actor actor) {
    try {
      actor.turn.acquire();
    } catch (InterruptedException e) {
      throw new AssertionError("Another actor has failed", e);
    }
  }
}

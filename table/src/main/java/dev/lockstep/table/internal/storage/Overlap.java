package dev.lockstep.table.internal.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;

/**
 * Lets one thread have several calls to remote storage under way, so that their round trips do not
 * add up. On local storage each call is made at once, by that thread.
 */
public final class Overlap {
  private static final int MOST_UNDER_WAY = 16;

  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(new ExecutorThreadFactory("lockstep-storage"));

  private final boolean remote;
  private final Deque<Future<?>> underWay = new ArrayDeque<>();

  public Overlap(Storage storage) {
    remote = storage.isRemote();
  }

  /** Starts a call. It may throw the failure of an earlier one. */
  public void start(ThrowingRunnable<IOException> call) throws IOException {
    if (!remote) {
      call.run();
      return;
    }
    awaitAllBut(MOST_UNDER_WAY - 1);
    underWay.add(
        THREADS.submit(
            () -> {
              call.run();
              return call;
            }));
  }

  /** Returns once every call has succeeded. */
  public void await() throws IOException {
    awaitAllBut(0);
  }

  private void awaitAllBut(int left) throws IOException {
    while (underWay.size() > left) {
      try {
        underWay.remove().get();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("Interrupted while waiting for storage");
      } catch (ExecutionException e) {
        org.apache.flink.util.ExceptionUtils.rethrowIOException(requireNonNull(e.getCause()));
      }
    }
  }
}

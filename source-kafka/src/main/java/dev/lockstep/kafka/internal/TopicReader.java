package dev.lockstep.kafka.internal;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.source.internal.connector.LogReader;
import dev.lockstep.source.internal.connector.Store;
import dev.lockstep.source.internal.connector.Subscriptions;
import java.io.IOException;
import java.util.OptionalLong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Sequencer} on a thread of its own, so that neither Kafka nor JSON holds up a
 * checkpoint.
 */
final class TopicReader implements LogReader {
  private static final int WAITING_PIECES = 4;
  private static final long HEAP_BYTES = 24 << 20;
  private static final long RETRY_MILLIS = 500;

  private final BlockingQueue<Handover.Piece> pieces = new ArrayBlockingQueue<>(WAITING_PIECES);
  private final Thread thread;
  private volatile @Nullable Throwable failure;
  private volatile @Nullable String stall;
  private volatile boolean closed;
  private String position;
  private long time;

  /** It closes the cluster. */
  TopicReader(
      Cluster cluster,
      Debezium debezium,
      String position,
      Subscriptions subscriptions,
      Store store) {
    this.position = position;
    Position start = Position.parse(position);
    Handover handover = new Handover(subscriptions, this::put);
    thread =
        new Thread(
            () ->
                run(
                    cluster,
                    () ->
                        new Sequencer(
                            cluster,
                            debezium,
                            start,
                            handover,
                            store,
                            HEAP_BYTES,
                            System::currentTimeMillis)),
            "lockstep-kafka");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public boolean poll() throws IOException, InterruptedException {
    boolean begun = false;
    while (true) {
      Throwable failed = failure;
      Handover.Piece piece =
          begun ? pieces.poll(RETRY_MILLIS, TimeUnit.MILLISECONDS) : pieces.poll();
      if (piece != null) {
        begun = true;
        piece.steps().forEach(Runnable::run);
        if (piece.position() != null) {
          position = piece.position();
          time = piece.millis();
          return true;
        }
      } else if (failed != null) {
        ExceptionUtils.rethrowIOException(failed);
      } else if (!begun) {
        return false;
      }
    }
  }

  @Override
  public String position() {
    return position;
  }

  /** A position has the topics' ids. */
  @Override
  public String witness() {
    return "";
  }

  @Override
  public long time() {
    return time;
  }

  @Override
  public void confirm(String confirmed) {}

  @Override
  public OptionalLong retainedBytes() {
    return OptionalLong.empty();
  }

  @Override
  public @Nullable String stall() {
    return stall;
  }

  /** It waits for the thread, which may be using the store. */
  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    Uninterruptibles.joinUninterruptibly(thread);
  }

  private void run(Cluster cluster, SupplierWithException<Sequencer, IOException> opening) {
    try (cluster;
        Sequencer sequencer = opening.get()) {
      while (!closed) {
        try {
          sequencer.turn();
          stall = sequencer.stall();
        } catch (IOException e) {
          stall = e.getMessage();
          Thread.sleep(RETRY_MILLIS);
        }
      }
    } catch (Throwable e) {
      failure = e;
    }
  }

  private void put(Handover.Piece piece) {
    try {
      pieces.put(piece);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}

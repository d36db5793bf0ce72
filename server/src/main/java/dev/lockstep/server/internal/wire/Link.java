package dev.lockstep.server.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/**
 * Joins a connection's channel to the thread of its session, which may block. The channel reads
 * only while that thread waits for a message, or little has arrived; and the thread waits while the
 * client does not take its replies.
 */
final class Link {
  private static final int READ_AHEAD = 1 << 16;
  private static final int BATCH = 1 << 15;

  /** Counts for each message beside its body. */
  private static final int OVERHEAD = 64;

  private final Channel channel;
  private final Deque<Message> inbox = new ArrayDeque<>();
  private long waitingBytes;
  private @Nullable Hangup end;
  private ByteBuf outbox = Unpooled.buffer();
  private Duration patience;
  private volatile int largestMessage;

  Link(Channel channel, Duration patience, int largestMessage) {
    this.channel = channel;
    this.patience = patience;
    this.largestMessage = largestMessage;
  }

  /** Replaces the limits for a client that has not yet logged in. */
  void admit(Duration idle, int largest) {
    patience = idle;
    largestMessage = largest;
  }

  int largestMessage() {
    return largestMessage;
  }

  synchronized void receive(Message message) {
    inbox.add(message);
    waitingBytes += OVERHEAD + message.body().capacity();
    channel.config().setAutoRead(waitingBytes < READ_AHEAD);
    notifyAll();
  }

  /** No more messages will come. Those that wait are still answered, unless the client has gone. */
  synchronized void endWith(Hangup hangup) {
    end = end == null || hangup.reason == null ? hangup : end;
    notifyAll();
  }

  synchronized void requireOpen() {
    if (end != null && end.reason == null) {
      throw end;
    }
  }

  Message take() {
    Message next = peek();
    synchronized (this) {
      inbox.poll();
      waitingBytes -= OVERHEAD + next.body().capacity();
      channel.config().setAutoRead(waitingBytes < READ_AHEAD);
    }
    return next;
  }

  /** Waits for the next message, and leaves it. */
  synchronized Message peek() {
    long deadline = System.nanoTime() + patience.toNanos();
    try {
      for (requireOpen(); inbox.isEmpty(); requireOpen()) {
        if (end != null || deadline - System.nanoTime() <= 0) {
          throw end != null ? end : idle();
        }
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Hangup();
    }
    return inbox.element().copy();
  }

  /** Adds a message to the replies. One whose {@code content} throws leaves nothing. */
  void send(char type, Consumer<ByteBuf> content) {
    int start = outbox.writerIndex();
    try {
      content.accept(outbox.writeByte(type).writeInt(0));
    } catch (RuntimeException e) {
      outbox.writerIndex(start);
      throw e;
    }
    outbox.setInt(start + 1, outbox.writerIndex() - start - 1);
    // An error is followed by a flush, or is the last word.
    if (outbox.readableBytes() >= BATCH && type != 'E') {
      flush();
    }
  }

  void flush() {
    ChannelFuture written = channel.writeAndFlush(outbox);
    outbox = Unpooled.buffer();
    if (!channel.isWritable() && !written.awaitUninterruptibly(patience.toMillis())) {
      throw idle();
    }
    requireOpen();
  }

  /** Sends the last replies, unless the client takes none. */
  void close() {
    channel.writeAndFlush(outbox).awaitUninterruptibly(1, TimeUnit.SECONDS);
    var unused = channel.close();
  }

  private Hangup idle() {
    return new Hangup(
        "57P05",
        "The connection was idle for %s, and is closed."
            .formatted(TimeUtils.formatWithHighestUnit(patience)));
  }
}

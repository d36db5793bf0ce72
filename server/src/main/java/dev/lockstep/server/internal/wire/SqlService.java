package dev.lockstep.server.internal.wire;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.compaction.internal.plan.Share;
import dev.lockstep.server.internal.access.Access;
import dev.lockstep.server.internal.access.ServerOptions;
import dev.lockstep.server.internal.dialect.ClientSession;
import dev.lockstep.server.internal.dialect.Order;
import dev.lockstep.sql.internal.SessionOptions;
import dev.lockstep.sql.internal.value.SqlError;
import dev.lockstep.table.LockstepException;
import dev.lockstep.table.internal.config.Options;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens for PostgreSQL's clients, and gives each a session on a thread of its own. */
public final class SqlService implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(SqlService.class);
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Duration LOGIN_TIME = Duration.ofSeconds(20);
  private static final Duration STOP_TIME = Duration.ofSeconds(10);
  private static final int LARGEST_LOGIN_MESSAGE = 10_000;

  /**
   * Sockets beyond the limit on sessions, for logging in, for cancelling, and for being told of
   * that limit.
   */
  private static final int SPARE_SOCKETS = 100;

  private final String warehouse;
  private final Options options;
  private final Access access;
  private final SharedMemory memory;
  private final Semaphore places;
  private final Map<Long, Peer> byCancelKey = new ConcurrentHashMap<>();
  private final EventLoopGroup loop =
      new NioEventLoopGroup(1, new ExecutorThreadFactory("lockstep-sql-io"));
  private final ChannelGroup sockets = new DefaultChannelGroup(loop.next());
  private final ExecutorService threads =
      Executors.newCachedThreadPool(new ExecutorThreadFactory("lockstep-sql"));
  private final Channel listener;

  /** Sessions get those of the {@code options} that are theirs. */
  public SqlService(String warehouse, Options options, Access access, int port) {
    this.warehouse = warehouse;
    this.options = options;
    this.access = access;
    memory = new SharedMemory(options.get(ServerOptions.MEMORY));
    places = new Semaphore(options.get(ServerOptions.MOST_CONNECTIONS));
    ChannelFuture bound =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    accept(channel);
                  }
                })
            .bind(access.address(), port)
            .awaitUninterruptibly();
    listener = bound.channel();
    if (!bound.isSuccess()) {
      close();
      throw access.cannotBind(port, bound.cause());
    }
  }

  public int port() {
    return ((InetSocketAddress) listener.localAddress()).getPort();
  }

  public int sessions() {
    return options.get(ServerOptions.MOST_CONNECTIONS) - places.availablePermits();
  }

  public long reservedBytes() {
    return memory.used();
  }

  /** Open transactions are rolled back. */
  @Override
  public void close() {
    listener.close().awaitUninterruptibly();
    sockets.close().awaitUninterruptibly();
    threads.shutdown();
    if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, STOP_TIME)) {
      LOG.warn("Some sessions have not ended. Their locks and pins will lapse.");
    }
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private void accept(Channel channel) {
    if (sockets.size() >= options.get(ServerOptions.MOST_CONNECTIONS) + SPARE_SOCKETS) {
      refuse(channel);
      return;
    }
    sockets.add(channel);
    Link link = new Link(channel, LOGIN_TIME, LARGEST_LOGIN_MESSAGE);
    Future<?> deadline =
        channel
            .eventLoop()
            .schedule(() -> refuse(channel), LOGIN_TIME.toMillis(), TimeUnit.MILLISECONDS);
    channel
        .pipeline()
        .addLast(
            new Frames(
                link,
                access.tls(),
                this::cancel,
                encrypted -> threads.execute(() -> serve(link, encrypted, deadline))));
  }

  private static void refuse(Channel channel) {
    var unused = channel.close();
  }

  private void cancel(long key) {
    Optional.ofNullable(byCancelKey.get(key)).ifPresent(Peer::cancel);
  }

  private void serve(Link link, boolean encrypted, Future<?> deadline) {
    Replies replies = new Replies(link);
    try {
      Login login = Login.of(replies, access, encrypted);
      deadline.cancel(false);
      if (!places.tryAcquire()) {
        throw new Hangup(
            "53300",
            "The server has all the connections that 'server.max-connections' allows. Close one, or"
                + " raise that.");
      }
      try {
        link.admit(
            options.get(ServerOptions.LONGEST_IDLE),
            options.get(ServerOptions.LARGEST_MESSAGE).intValue());
        converse(login, replies);
      } finally {
        places.release();
      }
    } catch (Hangup e) {
      Optional.ofNullable(e.reason).ifPresent(replies::fatal);
    } catch (IOException | LockstepException e) {
      replies.fatal(
          new SqlError(SqlError.stateOf(e).orElseThrow(), String.valueOf(e.getMessage())));
    } catch (RuntimeException e) {
      LOG.error("A connection has failed.", e);
    } finally {
      link.close();
    }
  }

  private void converse(Login login, Replies replies) throws IOException {
    // Clients show the first half as a process id.
    long key = RANDOM.nextLong() >>> 1;
    try (SharedMemory.Share share = memory.new Share()) {
      Peer peer = new Peer(login, replies, share);
      byCancelKey.put(key, peer);
      try (ClientSession session =
              new ClientSession(warehouse, options.only(SessionOptions.SERVED).asMap(), peer);
          Conversation conversation = new Conversation(peer, replies, session)) {
        for (Map.Entry<String, String> setting : login.settings().entrySet()) {
          session.execute(new Order.Set(setting.getKey(), setting.getValue()), false).close();
        }
        replies.cancelKey(key);
        conversation.run();
      }
    } finally {
      byCancelKey.remove(key);
    }
  }
}

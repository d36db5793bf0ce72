package dev.lockstep.lock.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Named locks on one session, granted in the order in which they were asked for. Thread-safe; a
 * lock belongs to no thread, and is not reentrant.
 *
 * <p>A holder can pause, lose its session, and wake believing that it still holds its lock. So
 * whatever a lock guards must be safe without it.
 */
public final class ZooKeeperLocks implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperLocks.class);

  /** One lock's line, with its holder first. */
  public record Line(String name, List<String> owners) {}

  private final ZooKeeperSettings settings;
  private final String root;
  private final CuratorFramework client;
  private final AtomicInteger sessionsLost = new AtomicInteger();

  /** Starts to connect. Only locks of one scope exclude each other. */
  public ZooKeeperLocks(ZooKeeperSettings settings, String scope) {
    this.settings = settings;
    this.root = settings.basePath().replaceFirst("/$", "") + "/" + node(scope);
    CuratorFrameworkFactory.Builder builder =
        CuratorFrameworkFactory.builder()
            .connectString(settings.url())
            .ensembleTracker(false)
            .defaultData(new byte[0])
            .sessionTimeoutMs(Math.toIntExact(settings.sessionTimeout().toMillis()))
            .connectionTimeoutMs(Math.toIntExact(settings.connectionTimeout().toMillis()))
            .retryPolicy(new RetryOneTime(50))
            .aclProvider(
                new Access(
                    settings.restricted()
                        ? ZooDefs.Ids.CREATOR_ALL_ACL
                        : ZooDefs.Ids.OPEN_ACL_UNSAFE));
    if (settings.credentials() != null) {
      builder.authorization("digest", settings.credentials().getBytes(UTF_8));
    }
    client = builder.build();
    client
        .getConnectionStateListenable()
        .addListener(
            (unused, state) -> {
              if (state == ConnectionState.LOST) {
                sessionsLost.incrementAndGet();
              }
            });
    client.start();
  }

  public boolean isConnected() {
    return client.getZookeeperClient().isConnected();
  }

  /**
   * Waits for a lock. A session that ends meanwhile queues again. If the ensemble goes away in
   * mid-call, the wait can overrun by a few connection timeouts.
   *
   * @param owner what others are told while we hold it
   */
  public Held acquire(String name, String owner, Duration timeout) throws IOException {
    long deadline = System.nanoTime() + timeout.toNanos();
    try {
      do {
        Mutex mutex = new Mutex(client, root + "/" + node(name), owner);
        try {
          if (!client.blockUntilConnected(
              Math.max(1, millisUntil(deadline)), TimeUnit.MILLISECONDS)) {
            break;
          }
          if (mutex.acquire(millisUntil(deadline), TimeUnit.MILLISECONDS)) {
            return new Held(name, mutex.node());
          }
        } catch (KeeperException.ConnectionLossException
            | KeeperException.SessionExpiredException
            | KeeperException.NoNodeException e) {
          LOG.warn("Lost {} while waiting for the lock on {}.", settings, name);
        }
      } while (millisUntil(deadline) > 0);
      throw timedOut(name, timeout);
    } catch (Exception e) {
      throw explain(e);
    }
  }

  /** The locks that are held, in name order. */
  public List<Line> list() throws IOException {
    try {
      if (!client.blockUntilConnected(
          Math.toIntExact(settings.connectionTimeout().toMillis()), TimeUnit.MILLISECONDS)) {
        throw unreachable(settings.connectionTimeout());
      }
      List<Line> lines = new ArrayList<>();
      for (String node : children(root)) {
        lines.add(new Line(URLDecoder.decode(node, UTF_8), owners(root + "/" + node)));
      }
      return lines.stream()
          .filter(line -> !line.owners.isEmpty())
          .sorted(Comparator.comparing(Line::name))
          .toList();
    } catch (Exception e) {
      throw explain(e);
    }
  }

  /** Ends the session, and with it all locks. */
  @Override
  public void close() {
    // A cancelled task is interrupted, and would leave its session to linger until it times out.
    boolean interrupted = Thread.interrupted();
    client.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** A lock that was won. */
  public final class Held implements AutoCloseable {
    private final String name;
    private final String node;
    private final int session = sessionsLost.get();

    private Held(String name, String node) {
      this.name = name;
      this.node = node;
    }

    /**
     * True once the session that held it is known to have ended. Reconnecting does not undo that.
     */
    public boolean isLost() {
      return sessionsLost.get() != session;
    }

    /** Never waits and never fails: without a connection, it is released once there is one. */
    @Override
    public void close() {
      if (isLost()) {
        LOG.warn("The lock on {} was lost with its session, so others may have gone ahead.", name);
      }
      try {
        client.delete().guaranteed().inBackground().forPath(node);
      } catch (Exception e) {
        LOG.warn("The lock on {} stays until its session ends.", name, e);
      }
    }
  }

  private List<String> owners(String lock) throws Exception {
    List<String> owners = new ArrayList<>();
    // A node's name ends in its number in the line, of ten digits.
    for (String node :
        children(lock).stream()
            .sorted(
                Comparator.comparing(child -> child.substring(Math.max(0, child.length() - 10))))
            .toList()) {
      try {
        owners.add(new String(client.getData().forPath(lock + "/" + node), UTF_8));
      } catch (KeeperException.NoNodeException e) {
        LOG.debug("{} left the line while it was listed.", node);
      }
    }
    return owners;
  }

  private List<String> children(String path) throws Exception {
    try {
      return client.getChildren().forPath(path);
    } catch (KeeperException.NoNodeException e) {
      return List.of();
    }
  }

  private LockUnavailableException timedOut(String name, Duration timeout) throws Exception {
    if (!isConnected()) {
      return unreachable(timeout);
    }
    String holder =
        owners(root + "/" + node(name)).stream()
            .findFirst()
            .orElse("a writer that has just let go");
    return new LockUnavailableException(
        "The lock on %s was not won within %d ms: it is held by %s. Try again, end that holder, or raise lock.wait-timeout."
            .formatted(name, timeout.toMillis(), holder),
        null);
  }

  private LockUnavailableException unreachable(Duration waited) {
    return new LockUnavailableException(
        "%s did not answer within %d ms. Check lock.zookeeper.url, and that the ensemble has a quorum."
            .formatted(settings, waited.toMillis()),
        null);
  }

  private IOException explain(Exception failure) {
    if (failure instanceof LockUnavailableException explained) {
      return explained;
    }
    if (failure instanceof InterruptedException) {
      Thread.currentThread().interrupt();
      return new InterruptedIOException("Interrupted while waiting for " + settings);
    }
    boolean refused =
        failure instanceof KeeperException.NoAuthException
            || failure instanceof KeeperException.InvalidACLException
            || failure instanceof KeeperException.AuthFailedException;
    return new LockUnavailableException(
        refused
            ? "%s does not let this client use %s. Give all writers the same lock.zookeeper.username and password."
                .formatted(settings, root)
            : "%s failed (%s). Check the ensemble.".formatted(settings, failure.getMessage()),
        failure);
  }

  private static int millisUntil(long deadline) {
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            Math.max(0, TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime())));
  }

  /** Any text as one node's name. */
  private static String node(String name) {
    return URLEncoder.encode(name, UTF_8).replaceFirst("^\\.", "%2E");
  }

  private record Access(List<ACL> acl) implements ACLProvider {
    @Override
    public List<ACL> getDefaultAcl() {
      return acl;
    }

    @Override
    public List<ACL> getAclForPath(String path) {
      return acl;
    }
  }

  /** Curator's mutex ties its release to a thread, so it only queues, and we delete its node. */
  private static final class Mutex extends InterProcessMutex {
    private final String owner;

    Mutex(CuratorFramework client, String path, String owner) {
      super(client, path);
      this.owner = owner;
    }

    String node() {
      return getLockPath();
    }

    @Override
    protected byte[] getLockNodeBytes() {
      return owner.getBytes(UTF_8);
    }
  }
}

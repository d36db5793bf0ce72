package dev.lockstep.lock.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntSupplier;

/** Forwards connections on loopback, and cuts or silences them as a network may. */
public final class Relay implements AutoCloseable {
  private final class Link {
    final Socket client;
    final Socket server;
    volatile boolean silent = silencing;

    Link(Socket client, Socket server) {
      this.client = client;
      this.server = server;
    }

    void close() {
      drop(client);
      drop(server);
      links.remove(this);
    }
  }

  private final ServerSocket listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private volatile boolean cut;
  private volatile boolean silencing;

  /** Asks for the server's port at each new connection. */
  public Relay(IntSupplier target) throws IOException {
    threads.execute(() -> accept(target));
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Closes all connections, and new ones until {@link #reconnect}. */
  public void cut() {
    cut = true;
    links.forEach(Link::close);
  }

  /**
   * Swallows all that connections carry, and their ends too, as a firewall does that has forgotten
   * them. It lasts for ever, but spares those that come after {@link #reconnect}.
   */
  public void silence() {
    silencing = true;
    links.forEach(link -> link.silent = true);
  }

  /** The same for the connection that the server sees come from one port. */
  public void silence(int port) {
    links.forEach(link -> link.silent |= link.server.getLocalPort() == port);
  }

  public void reconnect() {
    cut = false;
    silencing = false;
  }

  @Override
  public void close() {
    cut();
    drop(listener);
    threads.shutdown();
  }

  private void accept(IntSupplier target) {
    while (!listener.isClosed()) {
      Socket client = null;
      try {
        client = listener.accept();
        Link link =
            new Link(client, new Socket(InetAddress.getLoopbackAddress(), target.getAsInt()));
        links.add(link);
        threads.execute(() -> pump(link, link.client, link.server));
        threads.execute(() -> pump(link, link.server, link.client));
      } catch (IOException | RejectedExecutionException e) {
        drop(client);
      }
    }
  }

  private void pump(Link link, Socket from, Socket to) {
    byte[] buffer = new byte[16_384];
    try (from) {
      to.setTcpNoDelay(true);
      for (int count; !cut && (count = from.getInputStream().read(buffer)) > 0; ) {
        to.getOutputStream().write(buffer, 0, link.silent ? 0 : count);
      }
    } catch (IOException e) {
      drop(from);
    }
    if (!link.silent || to.isClosed()) {
      link.close();
    }
  }

  private static void drop(Closeable socket) {
    try (socket) {
      // Closing is all.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

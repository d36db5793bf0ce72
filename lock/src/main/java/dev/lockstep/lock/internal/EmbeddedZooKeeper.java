package dev.lockstep.lock.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.apache.zookeeper.server.embedded.ExitHandler;
import org.apache.zookeeper.server.embedded.ZooKeeperServerEmbedded;

/** A ZooKeeper server in this process, on loopback, for the demo, tests and benchmarks. */
public final class EmbeddedZooKeeper implements AutoCloseable {
  private final int port;
  private final ZooKeeperServerEmbedded server;

  /** Starts a server with more settings. Its data is in {@code folder/data}. */
  public EmbeddedZooKeeper(Path folder, int port, Map<String, String> more) throws Exception {
    this.port = port;
    Properties settings = new Properties();
    settings.putAll(
        Map.of(
            "clientPortAddress",
            "127.0.0.1",
            "clientPort",
            Integer.toString(port),
            "admin.enableServer",
            "false",
            "tickTime",
            "500",
            "maxSessionTimeout",
            "60000",
            "maxClientCnxns",
            "0"));
    settings.putAll(more);
    server =
        ZooKeeperServerEmbedded.builder()
            .baseDir(Files.createDirectories(folder))
            .configuration(settings)
            .exitHandler(ExitHandler.LOG_ONLY)
            .build();
    server.start();
  }

  /** A server that stands alone. */
  public static EmbeddedZooKeeper start(Path folder) throws Exception {
    return new EmbeddedZooKeeper(folder, freePort(), Map.of());
  }

  public static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  public String url() {
    return "127.0.0.1:" + port;
  }

  @Override
  public void close() {
    server.close();
  }
}

package dev.lockstep.lock.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.awaitility.Awaitility.await;

import dev.lockstep.lock.internal.EmbeddedZooKeeper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Three real ZooKeeper servers on loopback. */
public final class Ensemble implements AutoCloseable {
  private final Path folder;
  private final List<Integer> ports = new ArrayList<>();
  private final Map<String, String> settings =
      new HashMap<>(Map.of("initLimit", "20", "syncLimit", "10", "forceSync", "no"));
  private final Map<Integer, EmbeddedZooKeeper> running = new HashMap<>();

  public Ensemble(Path folder) throws Exception {
    this.folder = folder;
    Set<Integer> free = new LinkedHashSet<>();
    while (free.size() < 9) {
      free.add(EmbeddedZooKeeper.freePort());
    }
    Iterator<Integer> port = free.iterator();
    for (int id = 0; id < 3; id++) {
      ports.add(port.next());
      settings.put("server." + (id + 1), "127.0.0.1:%d:%d".formatted(port.next(), port.next()));
      Files.writeString(
          Files.createDirectories(folder.resolve(id + "/data")).resolve("myid"),
          Integer.toString(id + 1));
    }
    for (int id = 0; id < 3; id++) {
      start(id);
    }
    awaitServing();
  }

  public String url() {
    return ports.stream().map(port -> "127.0.0.1:" + port).collect(joining(","));
  }

  public List<Integer> ports() {
    return ports;
  }

  /** Stops the leader, waits until the others have chosen a new one, and starts it again. */
  public void loseLeader() throws Exception {
    int leader =
        running.keySet().stream()
            .filter(id -> status(id).contains("Mode: leader"))
            .findFirst()
            .orElseThrow();
    running.remove(leader).close();
    awaitServing();
    start(leader);
    awaitServing();
  }

  /** Those of clients, without the one that asks. */
  public int connections() {
    return running.keySet().stream()
        .mapToInt(
            id ->
                Integer.parseInt(status(id).replaceFirst("(?s).*Connections: (\\d+).*", "$1")) - 1)
        .sum();
  }

  @Override
  public void close() {
    running.values().forEach(EmbeddedZooKeeper::close);
  }

  private void start(int id) throws Exception {
    running.put(
        id, new EmbeddedZooKeeper(folder.resolve(Integer.toString(id)), ports.get(id), settings));
  }

  private void awaitServing() {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                running.keySet().stream()
                    .map(id -> status(id).replaceFirst("(?s).*Mode: (\\w+).*", "$1"))
                    .collect(toSet())
                    .equals(Set.of("leader", "follower")));
  }

  private String status(int id) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), ports.get(id))) {
      socket.getOutputStream().write("srvr".getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException e) {
      return "down";
    }
  }
}
